"""What the benchmarks and the firmware checks share."""

import csv
import json
import os
import subprocess
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parent.parent
WORK = ROOT / "target" / "bench"
TARGETS = {
    "m0": "thumbv6m-none-eabi",
    "m4f": "thumbv7em-none-eabihf",
    "rv32": "riscv32imc-unknown-none-elf",
}
GCC_FLAGS = {
    "m0": ["-mcpu=cortex-m0", "-mthumb"],
    "m4f": ["-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"],
}

WEKA = ["java", "-cp", "/usr/share/java/weka.jar", "weka.classifiers.functions.Winnow"]
Array = NDArray[Any]
# One model of what `--json` prints.
Model = dict[str, Any]


def run(*command: object, cwd: Path = ROOT, timeout: int = 1800) -> str:
    """A command's standard output. A failure ends the script with all that it printed."""
    words = [str(word) for word in command]
    done = subprocess.run(words, cwd=cwd, capture_output=True, text=True, timeout=timeout)
    if done.returncode:
        raise SystemExit(f"failed: {' '.join(words)}\n{done.stdout}{done.stderr}")
    return done.stdout


@cache
def trainer() -> Path:
    """The binary that TRAINER names, or else the release one, built now."""
    WORK.mkdir(parents=True, exist_ok=True)
    if "TRAINER" in os.environ:
        return Path(os.environ["TRAINER"])
    run("cargo", "build", "--release", "-p", "trainer", "--target-dir", ROOT / "target")
    return ROOT / "target" / "release" / "trainer"


def fit(data: Path, out: Path, *flags: object) -> list[Model]:
    """Fits models, and returns their summaries with the primary first."""
    summary = json.loads(run(trainer(), "fit", data, "--out", out, "--json", *flags))
    return list(summary["models"])


def splits(folder: Path) -> list[tuple[str, Path, Path]]:
    """Each NAME.train.* and NAME.test.* pair in a folder."""
    trains = sorted(folder.resolve().glob("*.train.*"))
    if not trains:
        raise SystemExit(f"{folder} has no NAME.train.csv or NAME.train.svm")
    return [
        (p.name.split(".")[0], p, p.with_name(p.name.replace(".train.", ".test."))) for p in trains
    ]


def readings(data: Path, model: Model) -> tuple[Array, Array]:
    """A plain CSV or svmlight file as a device's readings, and its labels."""
    inputs, label = model["inputs"], model["label"]
    lines = data.read_text(encoding="utf-8").splitlines()
    if data.suffix == ".svm":
        split = [line.split() for line in lines]
        rows = [{"label": w[0]} | dict(f"c{pair}".split(":") for pair in w[1:]) for w in split]
    else:
        cells = list(csv.reader(lines))
        first = cells[0]
        named = label["column"] in first or inputs[0]["name"] in first
        names = first if named else [f"c{i + 1}" for i in range(len(first))]
        rows = [dict(zip(names, row, strict=True)) for row in cells[named:]]

    def value(cell: str, spec: dict[str, Any]) -> float:
        if cell in ("", "?"):
            return np.nan
        if levels := spec.get("levels"):
            return float(levels.index(cell) if cell in levels else len(levels))
        return float(
            {"y": "1", "t": "1", "yes": "1", "n": "0", "f": "0", "no": "0"}.get(cell, cell)
        )

    x = [[value(row.get(spec["name"], "0"), spec) for spec in inputs] for row in rows]
    y = [row.get(label["column"]) == label["classes"][1] for row in rows]
    return np.array(x, dtype="<f4"), np.array(y)


def one_hot(x: Array, model: Model) -> Array:
    """Readings as scikit-learn takes them: a column per level."""
    columns = []
    for column, spec in zip(x.T, model["inputs"], strict=True):
        levels = range(len(spec.get("levels", [])))
        columns += [column == level for level in levels] or [np.nan_to_num(column)]
    return np.array(columns, dtype="<f4").T.copy()


def packed(bits: Array) -> Array:
    """Rows of zeros and ones as 32-bit words."""
    padded = np.pad(bits.astype(np.uint8), ((0, 0), (0, -bits.shape[1] % 32)))
    return np.packbits(padded, axis=1, bitorder="little").view("<u4")


def is_packed(model: Model) -> bool:
    """Whether `export --rust` takes packed words, as it does for over 32 plain bits."""
    plain_bits = all(spec["kind"] == "bit" and not spec["optional"] for spec in model["inputs"])
    return plain_bits and len(model["inputs"]) > 32


def as_exported(x: Array, model: Model) -> Array:
    return packed(x) if is_packed(model) else x


def write_csv(path: Path, x: Array, y: Array, form: str = "%.6g") -> Path:
    """Columns x0, x1, ... and label."""
    header = ",".join([f"x{i}" for i in range(x.shape[1])] + ["label"])
    np.savetxt(path, np.column_stack([x, y]), fmt=form, delimiter=",", header=header, comments="")
    return path


def labels(data: Path) -> Array:
    """The `label` column of a CSV file."""
    with data.open() as file:
        return np.array([row["label"] for row in csv.DictReader(file)])


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints a Markdown table."""
    print()
    for row in chain([header, ["---"] * len(header)], rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
