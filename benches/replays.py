"""Models and rows for firmware to replay, with the answers that `trainer predict` gives."""

import csv
import shutil
import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from common import Array, as_exported, fit, packed, readings, run, trainer

RULES_TAG = 6
ABOVE, MISSING = 4, 8


@dataclass
class Case:
    """A folder with named.bin, model.bin and rows.bin, as `replay.rs` reads them."""

    folder: Path
    title: str
    # The readings' bits, the label, and the host's class, score and probability.
    rows: Array
    is_packed: bool

    def for_export(self, most_bytes: int) -> bytes:
        """Some of the rows, in the form that an exported model takes."""
        rows = self.rows
        if self.is_packed:
            rows = np.column_stack([packed(rows[:, :-4].view("<f4") > 0.5), rows[:, -4:]])
        return rows[:: 1 + rows.nbytes // most_bytes].tobytes()


def answered(folder: Path, model: str, data: Path, x: Array, y: Array, positive: str) -> Array:
    lines = list(csv.reader(run(trainer(), "predict", folder / model, data).splitlines()))[1:]
    numbers = np.array([line[1:] for line in lines], dtype="<f4").view("<u4")
    classes = [line[0] == positive for line in lines]
    rows: Array = np.column_stack([x.view("<u4"), y, classes, numbers]).astype("<u4")
    (folder / "rows.bin").write_bytes(rows.tobytes())
    return rows


def drifted(data: Path, out: Path) -> Path:
    """A copy in which the 0/1 labels that end the last third of the lines are flipped."""
    lines = data.read_text().splitlines()
    kept = len(lines) * 2 // 3
    flipped = [line[:-1] + "10"[int(line[-1])] for line in lines[kept:]]
    out.write_text("\n".join(lines[:kept] + flipped))
    return out


def replay_of(folder: Path, data: object, *flags: object) -> Case:
    assert isinstance(data, Path)
    folder.mkdir()
    model = fit(data, folder / "named.bin", *flags)[0]
    run(trainer(), "export", "named.bin", "--bin", "model.bin", cwd=folder)
    if "--learnable" in flags:
        data = drifted(data, folder / "drifted.csv")

        run(trainer(), "learn", "named.bin", data, "--out", "taught.bin", cwd=folder)
        run(trainer(), "export", "taught.bin", "--bin", "learned.bin", cwd=folder)
    x, y = readings(data, model)
    rows = answered(folder, "named.bin", data, x, y, model["label"]["classes"][1])
    is_packed = as_exported(x, model) is not x
    return Case(folder, " ".join(map(str, [data.name, *flags])), rows, is_packed)


def rules(file: bytes) -> Iterator[tuple[int, int, int, np.float32]]:
    """Each rule's input, test, count of nested rules and cut, as docs/format.md lays them out."""
    at = 9
    while at < len(file) - 4:
        tag, length, shift = file[at], 0, 0
        while True:
            at += 1
            length, shift = length | (file[at] & 127) << shift, shift + 7
            if file[at] < 128:
                break
        payload, at = file[at + 1 : at + 1 + length], at + 1 + length
        for column, shape, rank in struct.iter_unpack("<HHi", payload * (tag == RULES_TAG)):
            size = np.uint32(abs(rank)).view("<f4")
            yield column, shape & 15, shape >> 4, -size if rank < 0 else size


def around_cuts(case: Case) -> Case | None:
    """Rows that reach each rule, with its input on the cut and one ulp either side."""
    x, edges = case.rows[:, :-4].view("<f4"), list[Array]()
    path = [(1 << 30, x[0])]
    for at, (column, test, nested, cut) in enumerate(
        rules((case.folder / "model.bin").read_bytes())
    ):
        path = [step for step in path if step[0] >= at]
        above, below = (np.nextafter(cut, np.float32(side)) for side in (np.inf, -np.inf))
        trials = np.tile(path[-1][1], (3, 1))
        trials[:, column] = np.nan if test == MISSING else [cut, above, below]
        edges.extend(trials)
        path.append((at + nested, trials[int(test & ABOVE != 0)]))
    if not edges or case.is_packed:
        return None
    folder = case.folder.with_name(f"{case.folder.name}_cuts")
    shutil.copytree(case.folder, folder, ignore=shutil.ignore_patterns("learned.bin"))
    data, x = folder / "rows.csv", np.array(edges)
    np.savetxt(
        data,
        x,
        fmt="%.9g",
        delimiter=",",
        header=",".join(f"c{i + 1}" for i in range(x.shape[1])),
        comments="",
    )
    rows = answered(folder, "model.bin", data, x, np.zeros(len(x)), "1")
    return replace(case, folder=folder, title=f"{case.title}, around each cut", rows=rows)
