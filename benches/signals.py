"""Sets of raw recordings, and the buffered features that the peers take from them."""

import json
import tarfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars
from common import WORK, Array, Model, fit
from numpy.lib.stride_tricks import sliding_window_view

MODEL = WORK / "signals.bin"


@dataclass
class Signals:
    """train/ and test/ hold CLASS/RECORDING.csv, or recordings with a `label` column."""

    folder: Path
    about: dict[str, Any]

    def fit(self, *flags: object, window: object = None) -> Model:
        """With the set's own window and hop, unless `window` has other flags for them."""
        own = ["--window", self.about["window"], "--hop", self.about["hop"]]
        test = ["--test", self.folder / "test", "--group-pattern", "^[^-]+"]
        cut = own if window is None else str(window).split()
        return fit(self.folder / "train", MODEL, *test, *cut, *flags)[0]

    def recordings(self, part: str) -> list[tuple[Array, Array]]:
        """Each one's samples, and their labels."""
        found = []
        for path in sorted((self.folder / part).rglob("*.csv")):
            log = polars.read_csv(path, infer_schema_length=None)
            marks = log["label"].cast(str) if "label" in log else [path.parent.name] * len(log)
            found.append((log[self.about["channels"]].to_numpy().astype(float), np.array(marks)))
        return found

    def windows(self, part: str) -> tuple[Array, Array]:
        """Each window's features, and the label of its last sample."""
        size, hop, rows, marks = self.about["window"], self.about["hop"], [], []
        for samples, labels in self.recordings(part):
            picks = np.arange(max(len(samples), size)).clip(0, len(samples) - 1)
            rows.append(buffered(sliding_window_view(samples[picks], size, axis=0)[::hop]))
            marks.append(labels[picks][size - 1 :: hop])
        return np.vstack(rows), np.concatenate(marks)


def buffered(windows: Array) -> Array:
    """For each channel: its level, spread and range, and the log power of its top five octaves."""
    level = windows.mean(axis=2)
    tapered = (windows - level[..., None]) * np.hanning(windows.shape[2])
    power = np.abs(np.fft.rfft(tapered)) ** 2
    tops = [top for octave in range(5) if (top := power.shape[2] >> octave) > 1]
    octaves = [np.log(power[..., top // 2 : top].sum(axis=2) + 1e-9) for top in tops]
    return np.hstack(
        [level, windows.std(axis=2), windows.min(axis=2), windows.max(axis=2), *octaves]
    )


def unpacked(folder: Path) -> dict[str, Signals]:
    """Each NAME.tar.xz of a folder."""
    sets = {}
    for archive in sorted(folder.glob("*.tar.xz")):
        name = archive.name.split(".")[0]
        if not (WORK / "signals" / name).exists():
            with tarfile.open(archive) as packed:
                packed.extractall(WORK / "signals" / name)
        about = next((WORK / "signals" / name).rglob("about.json"))
        sets[name] = Signals(about.parent, json.loads(about.read_text()))
    return sets
