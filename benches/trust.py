"""Whether the figures that `fit` prints hold on new data, on simulated logs.

python benches/trust.py SPLITS   prints the tables; SPLITS holds occupancy and ai4i
"""

import json
import statistics
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from common import WORK, Array, Model, fit, run, table, trainer, write_csv
from scipy.signal import lfilter

MODEL = WORK / "trust.bin"
Random = np.random.Generator
Log = tuple[Array, Array]


def drifting(random: Random, rows: int, columns: int, correlation: float) -> Array:
    """Unit-variance noise in which each row follows the last."""
    settling = 1000
    fresh = random.normal(size=(settling + rows, columns)) * np.sqrt(1 - correlation**2)
    return np.asarray(lfilter([1], [1, -correlation], fresh, axis=0))[settling:]


def takes(random: Random, runs: int) -> Log:
    """Runs of 50 rows, each with a label and an offset of its own."""
    y = np.repeat(random.random(runs) < 0.5, 50)
    x = np.repeat(random.normal(size=(runs, 5)), 50, axis=0) + random.normal(0, 0.2, (len(y), 5))
    x[:, :2] += np.outer(y, [1.2, 0.8])
    return x, y


def slow(random: Random, runs: int) -> Log:
    """Slow readings, and a label that follows two of them and something unmeasured."""
    x = drifting(random, 100 * runs, 6, 0.98)
    return x[:, :5], x[:, 0] + 0.7 * x[:, 1] + 0.8 * x[:, 5] > 0.3


def evaluate(data: Path) -> Model:
    summary = json.loads(run(trainer(), "eval", MODEL, data, "--json"))
    return dict(summary["models"][0]["test"])


def reported_and_true(make: Callable[[Random, int], Log]) -> list[str]:
    found = []
    for seed in range(20):
        random = np.random.default_rng(seed)
        log = write_csv(WORK / "log.csv", *make(random, 60))
        new = write_csv(WORK / "new.csv", *make(random, 600))
        test = fit(log, MODEL)[0]["test"]
        true = evaluate(new)["accuracy"]
        low, high = test["intervals"]["accuracy"]
        fit(log, MODEL, "--model", "probit", "--rules", "off")
        found.append([test["accuracy"], true, evaluate(new)["accuracy"], low <= true <= high])
    return [f"{100 * statistics.mean(column):.1f}%" for column in zip(*found, strict=True)]


def faults(random: Random, negatives: int, correlation: float) -> Log:
    """Healthy rows, and a tenth as many faulty ones in bursts of 50."""
    y = np.arange(negatives * 11 // 10) % 550 >= 500
    x = drifting(random, len(y), 4, correlation)
    x[:, :2] += np.outer(y, [2.0, 1.5])
    return x, y


def promises(correlation: float, negatives: int, fits: int = 60) -> list[object]:
    made = broken = 0
    new = write_csv(WORK / "new.csv", *faults(np.random.default_rng(999), 300_000, 0))
    for seed in range(fits):
        log = faults(np.random.default_rng(seed), negatives, correlation)
        flags = ["--out", str(MODEL), "--holdout", "0", "--false-alarm", "0.01"]
        command = [str(trainer()), "fit", str(write_csv(WORK / "log.csv", *log)), *flags]
        if subprocess.run(command, capture_output=True).returncode == 0:
            made += 1
            broken += evaluate(new)["false_alarm_rate"] > 0.01
    return [correlation, f"{negatives:,}", f"{made} of {fits}", broken]


def one_class_streams(folder: Path, name: str, kind: str) -> list[str]:
    """Recall and false alarms as fitted, and after learning from each of three streams."""
    train, test = (folder / f"{name}.{part}.csv" for part in ("train", "test"))
    header, *lines = train.read_text().splitlines(keepends=True)
    healthy, faulty = ([line for line in lines if line.endswith(f",{y}\n")] for y in (0, 1))
    fitted, field = WORK / "fitted.bin", WORK / "field.csv"
    fit(train, fitted, "--holdout", 0, "--learnable", "--model", kind)
    cells = [name, kind]
    for stream in (healthy[:1], healthy[:5000], (faulty * 50)[:5000], lines):
        field.write_text(header + "".join(stream))
        run(trainer(), "learn", fitted, field, "--out", MODEL)
        found = evaluate(test)
        cells.append(f"{found['recall']:.1%} / {found['false_alarm_rate']:.1%}")
    return cells


def main(folder: Path) -> None:
    trainer()
    table(
        ["Set", "Model", "As fitted", "5,000 healthy rows", "5,000 faulty rows", "The whole log"],
        (
            one_class_streams(folder, name, kind)
            for name in ("occupancy", "ai4i")
            for kind in ("probit", "winnow")
        ),
    )
    table(
        ["Log", "Reported", "On new runs", "A plain probit there", "Intervals that hold it"],
        ([make.__name__, *reported_and_true(make)] for make in (takes, slow)),
    )
    sizes = [(0, 1000), (0, 15_000), (0.9, 6000), (0.9, 15_000), (0.99, 15_000), (0.99, 120_000)]
    table(
        ["Correlation", "Negative rows", "Fits that promise 1%", "Broken"],
        (promises(*size) for size in sizes),
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
