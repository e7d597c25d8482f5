"""Models and rows for firmware to replay, with the answers that `trainer predict` gives."""

import csv
import json
import shutil
import struct
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from common import ROOT, Array, Model, fit, readings, run, trainer, write_csv
from simulate import with_events

DATA = ROOT / "data"
FROZEN = ROOT / "tests" / "frozen"
RULES_TAG = 6
ABOVE, MISSING = 4, 8
NONE, ALARM = 256, 512
# Readings that a model may refuse. The host says which it does.
EXTREMES = [np.nan, np.inf, -np.inf, 3e38, -3e38, 1e9, -999, 1e-40]


@dataclass
class Case:
    """A folder with named.bin, model.bin and rows.bin, as `src/lib.rs` reads them."""

    folder: Path
    title: str
    model: Model
    x: Array
    # The contributions that `--explain` gives for the first row.
    reasons: list[float]

    @property
    def is_stream(self) -> bool:
        return bool(self.model["ram_bytes"])

    @property
    def is_named(self) -> bool:
        return "biases" in self.model

    @property
    def is_yes_no(self) -> bool:
        return not self.is_named and self.model["kind"] != "anomaly"

    @property
    def has_alarm(self) -> bool:
        return "alarms a" in (self.model["promise"] or "")

    @property
    def learns(self) -> bool:
        return (self.folder / "learned.bin").exists()

    def predict(self, marks: Array) -> dict[int, dict[str, str]]:
        """The host's line for each row that has one. In a stream, a mark ends a file."""
        header = ",".join(f"c{at + 1}" for at in range(self.x.shape[1])) + ",label"
        ends = [*(np.flatnonzero(marks[:-1]) + 1 if self.is_stream else []), len(marks)]
        starts = dict[str, int]()
        for start, end in zip([0, *ends], ends, strict=False):
            # The last column keeps a row of blanks from being an empty line.
            cells, name = np.column_stack([self.x, marks])[start:end], f"rows{start}.csv"
            np.savetxt(self.folder / name, cells, "%.9g", ",", header=header, comments="")
            starts[name] = start
        command: list[str | Path] = [trainer(), "predict", "model.bin", *starts, "--explain"]
        printed = subprocess.run(command, cwd=self.folder, capture_output=True, text=True).stdout
        lines = [*enumerate(csv.DictReader(printed.splitlines()))]
        if self.model["window"]:
            return {starts[line["file"]] + int(line["row"]) - 1: line for _, line in lines}
        return {row: line for row, line in lines if line["class"]}

    def answer(self, marks: Array) -> "Case":
        """Writes rows.bin, with what the host makes of each row."""
        lines, answers = self.predict(marks), np.tile([NONE, 0, 0], (len(marks), 1))
        for row, line in lines.items():
            numbers = np.array([line["score"], line["probability"] or 0], dtype="<f4").view("<u4")
            answers[row] = [int(line["class"]) + ALARM * int(line.get("alarm", 0)), *numbers]
        words: list[Any] = [self.x.view("<u4"), marks, answers]
        (self.folder / "rows.bin").write_bytes(np.column_stack(words).astype("<u4").tobytes())
        (self.folder / "name.txt").write_text(self.folder.name.split("_")[0])
        reasons = filter(None, lines[min(lines)]["reasons"].split(" | "))
        return replace(self, reasons=[float(part.rsplit("(", 1)[1][:-1]) for part in reasons])


def drifted(data: Path, out: Path) -> Path:
    """A copy in which the 0/1 labels that end the last third of the lines are flipped."""
    lines = data.read_text().splitlines()
    kept = len(lines) * 2 // 3
    flipped = [line[:-1] + "10"[int(line[-1])] for line in lines[kept:]]
    out.write_text("\n".join(lines[:kept] + flipped))
    return out


def on_rows(folder: Path, title: str, data: Path) -> Case:
    """The model in the folder's named.bin, on the rows of a file or of a folder of recordings."""
    model = json.loads(run(trainer(), "inspect", "named.bin", "--json", cwd=folder))["models"][0]
    run(trainer(), "export", "named.bin", "--bin", "model.bin", cwd=folder)
    if not model["ram_bytes"]:
        x, y = readings(data, model)
        return Case(folder, title, model, x, []).answer(y)
    files = sorted(data.glob("*/0[12].csv")) if data.is_dir() else [data]
    takes = [readings(file, model)[0][:6000] for file in files]
    # One take is shorter than any window, and the next is saturated.
    takes[1:1] = [takes[0][:3], np.where(takes[0][:200] % 2 > 0.5, 32767, -32768).astype("<f4")]
    marks = np.concatenate([np.arange(len(take)) == len(take) - 1 for take in takes])
    return Case(folder, title, model, np.concatenate(takes), []).answer(marks)


def fitted(folder: Path, data: object, *flags: object) -> Case:
    assert isinstance(data, Path)
    folder.mkdir()
    fit(data, folder / "named.bin", *flags)
    title = " ".join(map(str, [data.name, *flags]))
    if "--learnable" in flags:
        data = drifted(data, folder / "drifted.csv")
        run(trainer(), "learn", "named.bin", data, "--out", "taught.bin", cwd=folder)
        run(trainer(), "export", "taught.bin", "--bin", "learned.bin", cwd=folder)
    return on_rows(folder, title, data)


def frozen(folder: Path) -> Iterator[Case]:
    lines = (FROZEN / "list.txt").read_text().splitlines()
    for at, (name, rows, *_) in enumerate(line.split() for line in lines if line[0] != "#"):
        (own := folder / f"frozen{at}").mkdir()
        shutil.copy(FROZEN / f"{name}.bin", own / "named.bin")
        yield on_rows(own, f"{name}.bin", FROZEN / rows)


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


def around_cuts(case: Case) -> Iterator[Array]:
    """Rows that reach each rule, with its input on the cut and one ulp either side."""
    path = [(1 << 30, case.x[0])]
    file = (case.folder / "model.bin").read_bytes()
    for at, (column, test, nested, cut) in enumerate(rules(file)):
        path = [step for step in path if step[0] >= at]
        above, below = (np.nextafter(cut, np.float32(side)) for side in (np.inf, -np.inf))
        trials = np.tile(path[-1][1], (3, 1))
        trials[:, column] = np.nan if test == MISSING else [cut, above, below]
        yield from trials
        path.append((at + nested, trials[int(test & ABOVE != 0)]))


def with_extremes(case: Case) -> Iterator[Array]:
    for column in range(min(case.x.shape[1], 12)):
        trials = np.tile(case.x[0], (len(EXTREMES), 1))
        trials[:, column] = EXTREMES
        yield from trials


def edges(case: Case) -> Case | None:
    """The same model on rows that lie at its cuts, and on rows that it must refuse."""
    if all(spec["kind"] == "bit" and not spec["optional"] for spec in case.model["inputs"]):
        return None
    folder = case.folder.with_name(f"{case.folder.name}_edges")
    shutil.copytree(case.folder, folder, ignore=shutil.ignore_patterns("learned.bin"))
    x = np.array([case.x[0], *with_extremes(case)], dtype="<f4")
    if case.is_stream:
        x = np.concatenate([case.x[:300], np.insert(case.x[: len(x)], range(len(x)), x, axis=0)])
    else:
        x = np.array([*x, *around_cuts(case)], dtype="<f4")
    return replace(case, folder=folder, title=f"{case.title}, at edges", x=x).answer(
        np.arange(len(x)) == len(x) - 1
    )


def awkward_names(folder: Path) -> Path:
    names = ["type", "self", "Temp (°C)", "temp c", "temp_c", "9 lives", "温度", '*/ // "q" \\']
    names += ["a" * 150, "inputs", "Option", "???/", "label"]
    levels = ["Self", "-1 V", "+1 V", "unseen", "/* x", "é", "NULL ptr"]
    random = np.random.default_rng(2)
    with (folder / "names.csv").open("w", encoding="utf-8", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(names)
        for x in random.normal(size=(400, 8)).round(2):
            blank = "" if x[7] > 1 else int(x[6] > 0)
            rows.writerow([*x, blank, *random.choice(levels, 3), int(x[0] * x[1] + x[2] > 0)])
    return folder / "names.csv"


def wild_readings(folder: Path) -> Path:
    """A code for no reading in one column, and glitches in another."""
    random = np.random.default_rng(4)
    x = random.normal(size=(1500, 3))
    y = x.sum(axis=1) + random.normal(size=len(x)) > 0
    x[::100, 0], x[1::500, 1] = -999, [4e4, -3e5, 7e3]
    return write_csv(folder / "wild.csv", x, y)


def stages(folder: Path) -> list[list[object]]:
    """A fit for each stage beyond slopes and rules."""
    random, fixed = np.random.default_rng(5), ["--arithmetic", "fixed"]
    x = random.normal(size=(1500, 4))
    slanted = np.abs(x @ [1, 1, -1, 0]) + np.abs(x @ [1, -1, 0, 1]) > 2.6
    ramps = write_csv(folder / "ramps.csv", (300 * x + [0, 0, 2e4, 0]).round(), slanted)
    kinds = (x[:, 0] > x[:, 1]) + 2 * slanted + (x[:, 2] > 1)
    x[::50, 1], x[::70, 3] = np.nan, -999
    classes = write_csv(folder / "classes.csv", x, kinds)
    x, y = with_events(12_000, 0.9, random, every=500, length=60)
    events = write_csv(folder / "events.csv", (100 * x).round(), y)
    x[::40, 0], x[::90, 2] = np.nan, -999
    holed = write_csv(folder / "holed.csv", x, y)
    budget = ["--rate", 1, "--false-alarm", "5/hour"]
    return [
        [ramps],
        [ramps, *fixed],
        [classes],
        [classes, "--model", "winnow", "--max-bytes", 1500],
        [classes, "--normal", 0],
        [DATA / "pump.csv", "--target", "fault", "--normal", 0, "--max-bytes", 400],
        [events, *budget],
        [events, *budget, "--normal", 0],
        [events, *budget, *fixed, "--window", 20, "--hop", 2],
        [holed, "--window", 48, "--hop", 60],
        [DATA / "gestures"],
        [DATA / "gestures", "--window", 30, "--hop", 6, "--smooth", "auto", "--model", "winnow"],
        [DATA / "gestures", "--window", 64, "--normal", "wave"],
    ]


def all_cases(folder: Path, others: list[Path]) -> list[Case]:
    bits = np.random.default_rng(3).random((1500, 70)) < 0.3
    wide: list[object] = [write_csv(folder / "wide.csv", bits, bits[:, :40].sum(axis=1) > 12, "%d")]
    votes: list[object] = [DATA / "house-votes-84.data", "--target", "c1"]
    votes += ["--positive", "republican"]
    pump: list[object] = [DATA / "pump.csv", "--target", "fault"]
    sets: list[list[object]] = [
        votes,
        [DATA / "mroz.csv", "--target", "inlf"],
        pump,
        [awkward_names(folder)],
        wide,
    ]
    sets += [[path.resolve()] for path in others]
    kinds = [["--model", kind] for kind in ("probit", "winnow")]
    fixed = [[*kind, "--arithmetic", "fixed"] for kind in kinds]
    lines: list[list[object]] = [[*data, *flags] for data in sets for flags in kinds + fixed]
    lines += [
        [*data, *flags, "--learnable"] for data in (pump, wide) for flags in kinds + fixed[1:]
    ]
    lines += [[*votes, *kind, "--classic"] for kind in kinds]
    wild = wild_readings(folder)
    lines += [[wild, *flags] for flags in (["--learnable"], fixed[0])]
    x = np.random.default_rng(6).normal(size=(900, 7)) * 3
    linear = write_csv(folder / "linear.csv", x[:, :6], x.sum(axis=1) + 2 * x[:, 6] > 0)
    lines += [[linear, *fixed[0], "--rules", "off"], *stages(folder)]
    return [fitted(folder / f"case{at}", *line) for at, line in enumerate(lines)] + [
        *frozen(folder)
    ]
