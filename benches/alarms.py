"""Budgets in time: how often a promise breaks, and the events caught beside two simple alarms.

    python benches/alarms.py SIGNALS SPLITS

The peers follow our model's own scores. Each gets the setting that catches most on the test log
itself, with no more false alarms than ours raised there.
"""

import io
import sys
from pathlib import Path

import numpy as np
import polars
from common import WORK, Array, Model, fit, labels, run, table, trainer, write_csv
from numpy.lib.stride_tricks import sliding_window_view
from signals import unpacked
from simulate import with_events

MODEL = WORK / "alarm.bin"
SEEDS, ROWS, NEW_ROWS, AN_HOUR = 30, 100_000, 400_000, 1
# Each log's scores, and whether each verdict is in an event.
Logs = list[tuple[Array, Array]]


def scored(data: Path) -> tuple[Array, Array]:
    printed = polars.read_csv(
        io.StringIO(run(trainer(), "predict", MODEL, data)), infer_schema_length=None
    )
    is_event = np.isin(labels(data), ["1", "anomaly"])
    return printed["score"].to_numpy(), is_event[
        printed["row"].to_numpy() - 1
    ] if "row" in printed else is_event


def caught(logs: Logs, length: int, by_mean: bool, false_alarms: int) -> int:
    """By an alarm that starts when the last `length` scores, all or on average, are high."""
    levels, events = [], []
    for scores, is_event in logs:
        recent = sliding_window_view(np.r_[np.full(length - 1, np.median(scores)), scores], length)
        levels.append(np.r_[-np.inf, recent.mean(axis=1) if by_mean else recent.min(axis=1)])
        events.append(np.r_[False, is_event])
    level, is_event = np.concatenate(levels), np.concatenate(events)
    numbers = np.cumsum(np.diff(is_event, prepend=False) & is_event)[1:]
    rises = level[1:] > level[:-1]
    low, high, is_event, numbers = (
        level[:-1][rises],
        level[1:][rises],
        is_event[1:][rises],
        numbers[rises],
    )
    thresholds = np.sort(high[~is_event])[::-1]
    starts = np.searchsorted(np.sort(low[~is_event]), thresholds, "right") - np.searchsorted(
        thresholds[::-1], thresholds, "right"
    )
    too_many = np.flatnonzero(starts > false_alarms)
    lowest = thresholds[too_many[0] - 1] if len(too_many) else thresholds[-1]
    tried = np.r_[lowest, np.quantile(high[high >= lowest], np.linspace(0, 1, 9))]
    return max(
        len(set(numbers[is_event & (low <= threshold) & (high > threshold)])) for threshold in tried
    )


def counts(test: Model, logs: Logs) -> list[int]:
    lengths = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64]
    peers = [
        max(caught(logs, length, by_mean, test["false_alarms"]) for length in lengths)
        for by_mean in (False, True)
    ]
    return [test["events"], test["false_alarms"], test["events_caught"], *peers]


def simulated(correlation: float) -> list[object]:
    new = write_csv(WORK / "new.csv", *with_events(NEW_ROWS, correlation, np.random.default_rng(0)))
    broken, totals = 0, []
    for seed in range(1, SEEDS + 1):
        log = write_csv(
            WORK / "log.csv", *with_events(ROWS, correlation, np.random.default_rng(seed))
        )
        test = fit(log, MODEL, "--rate", 1, "--false-alarm", f"{AN_HOUR}/hour", "--test", new)[0][
            "test"
        ]
        broken += test["false_alarms"] > AN_HOUR * test["hours"]
        if seed <= 5:
            totals.append(counts(test, [scored(new)]))
    return [
        f"simulated, correlation {correlation}",
        f"{broken} of {SEEDS}",
        *np.sum(totals, axis=0),
    ]


def real(name: str, train: Path, test: Path, *flags: object) -> list[object]:
    figures = fit(train, MODEL, "--test", test, *flags)[0]["test"]
    files = sorted(test.rglob("*.csv")) if test.is_dir() else [test]
    return [name, "", *counts(figures, [scored(file) for file in files])]


def main(signals: Path, splits: Path) -> None:
    trainer()
    skab = unpacked(signals)["skab"].folder
    flags = [
        "--positive",
        "anomaly",
        "--window",
        60,
        "--hop",
        1,
        "--rate",
        1,
        "--false-alarm",
        "5/hour",
    ]
    occupancy = [splits / f"occupancy.{part}.csv" for part in ("train", "test")]
    rows = [
        real("skab, 5/hour", skab / "train", skab / "test", *flags),
        real(
            "occupancy, 2/day",
            occupancy[0],
            occupancy[1],
            "--rate",
            1 / 60,
            "--false-alarm",
            "2/day",
        ),
        *(simulated(correlation) for correlation in (0.9, 0.99)),
    ]
    table(
        [
            "Log",
            "Promises broken",
            "Events",
            "False alarms",
            "Ours",
            "k in a row",
            "Mean of a buffer",
        ],
        rows,
    )


if __name__ == "__main__":
    main(*(Path(word).resolve() for word in sys.argv[1:3]))
