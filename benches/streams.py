"""Windows of raw samples: accuracy beside buffered pipelines, and the cost on a Cortex-M0.

python benches/streams.py SIGNALS   a folder of NAME.tar.xz, as `signals.py` reads them
"""

import csv
import sys
import time
import warnings
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np
from common import run, table, trainer
from images import Job, measure
from signals import MODEL, Signals, unpacked
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

# Each has a set, its window and hop, and its other flags.
CAPPED = [
    ("hapt", 128, 64, "--features ax,ay,az --max-instructions 170 --max-ram 192"),
    ("cwru", 1024, 1024, "--max-instructions 138"),
]


def positive(name: str) -> list[str]:
    return ["--positive", "anomaly"] * (name == "skab")


def job(name: str, signals: Signals, window: int, hop: int, flags: list[str], count: int) -> Job:
    channels = 3 if "--features" in flags else None
    samples = max((take for take, _ in signals.recordings("test")), key=len)[:count, :channels]
    rows = samples.astype("<i2" if np.array_equal(samples, samples.astype("<i2")) else "<f4")
    cut = [
        "--window",
        window,
        "--hop",
        hop,
        "--group-pattern",
        "^[^-]+",
        "--test",
        signals.folder / "test",
    ]
    return Job(
        name, signals.folder / "train", [*cut, *positive(name), *flags], rows, arithmetic="fixed"
    )


def accuracy(sets: dict[str, Signals]) -> None:
    results = defaultdict[str, list[list[float]]](list)
    for name, signals in sets.items():
        for title, flags, window in (
            ("no other flags", [], None),
            ("`--max-ram 384`", ["--max-ram", "384"], None),
            ("`--window auto`", [], "--window auto"),
        ):
            start = time.perf_counter()
            model = signals.fit(*positive(name), *flags, window=window)
            shares = [model["test"]["accuracy"], model["test"]["balanced_accuracy"]]
            results[title].append([*shares, model["ram_bytes"], time.perf_counter() - start])
        (x, y), (test_x, test_y) = signals.windows("train"), signals.windows("test")
        network = MLPClassifier((20, 10), max_iter=500, random_state=0)
        for title, peer in (
            ("buffered, forest of 10", RandomForestClassifier(10, max_depth=10, random_state=0)),
            ("buffered, network of 20 and 10", make_pipeline(StandardScaler(), network)),
        ):
            found = peer.fit(x, y).predict(test_x)
            buffer = 2 * signals.about["window"] * len(signals.about["channels"])
            results[title].append(
                [np.mean(found == test_y), balanced_accuracy_score(test_y, found), buffer, np.nan]
            )

    def cells(title: str) -> list[str]:
        plain, balanced, ram, seconds = np.array(results[title]).T
        figures = (
            f"{plain.mean():.3f}|{balanced.mean():.3f}|{np.median(ram):,.0f}|{seconds.max():.1f}"
        )
        return [title, *figures.replace("nan", "").split("|")]

    table(
        ["Pipeline", "Accuracy", "Balanced", "Median state, bytes", "Longest fit, s"],
        map(cells, results),
    )


def on_the_device(sets: dict[str, Signals]) -> None:
    own = []
    for name, signals in sets.items():
        window = signals.about["window"]
        own.append(job(name, signals, window, signals.about["hop"], [], 1))
        own[-1].ways, own[-1].rows = ["exported"], own[-1].rows.repeat(window + 1, axis=0)
    capped = [
        job(name, sets[name], window, hop, flags.split(), 8192)
        for name, window, hop, flags in CAPPED
    ]
    measure(own + capped, "m0")
    costs = [(each.costs["m0", "exported"], each.models["m0"]["ram_bytes"]) for each in own]
    flash, ram = np.median([(cost.flash, cost.stack + state) for cost, state in costs], axis=0)
    print(
        f"\nExported for Cortex-M0, the medians are {flash:,.0f} B of flash and {ram:,.0f} B of RAM"
    )

    def cells(each: Job) -> list[object]:
        model, exported = each.models["m0"], each.costs["m0", "exported"]
        means = [f"{each.costs['m0', way].mean:.0f}" for way in ("exported", "c", "loaded")]
        sizes = [exported.worst, model["ram_bytes"] + exported.stack, exported.flash]
        return [each.name, f"{model['test']['accuracy']:.3f}", *means, *sizes]

    header = [
        "Set",
        "Accuracy",
        "Exported",
        "C header",
        "Loaded",
        "Worst call",
        "RAM with stack",
        "Flash",
    ]
    table(header, map(cells, capped))


def flips(signals: Signals) -> int:
    """Of the latest model's verdicts on the test recordings."""
    count = 0
    for path in (signals.folder / "test").rglob("*.csv"):
        lines = csv.DictReader(run(trainer(), "predict", MODEL, path).splitlines())
        count += sum(before["class"] != after["class"] for before, after in pairwise(lines))
    return count


def smoothing(signals: Signals) -> None:
    rows = []
    for title, window in (("the set's windows", None), ("`--window off`", "--window off")):
        raw = signals.fit(window=window)["test"]
        # Single rows with no smoothing are no stream, so their summary counts no flips.
        raw_flips = flips(signals)
        steady = signals.fit("--smooth", "auto", window=window)["test"]
        shares = [f"{test['accuracy']:.3f}" for test in (raw, steady)]
        rates = [f"{count / steady['true_changes']:.2f}" for count in (raw_flips, steady["flips"])]
        rows.append([title, *shares, *rates])
    table(["Verdicts on", "Accuracy", "smoothed", "Flips for each true change", "smoothed"], rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    trainer()
    all_sets = unpacked(Path(sys.argv[1]))
    smoothing(all_sets["phone_gestures"])
    on_the_device(all_sets)
    accuracy(all_sets)
