"""Anomalies from normal data alone: the AUC of our model in 2 KiB, and of the peers at any size.

    python benches/anomalies.py SIGNALS SPLITS

Each method is fitted on the normal rows of a training part, and scores the whole test part. The
peers take at most 4,000 standardised rows, of the features in `signals.py`.
"""

import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

import c_peers
import numpy as np
from common import WORK, Array, Model, fit, labels, readings, table, trainer
from images import Job, measure
from signals import Signals, unpacked
from sklearn.cluster import KMeans
from sklearn.covariance import EllipticEnvelope, EmpiricalCovariance
from sklearn.metrics import roc_auc_score
from sklearn.mixture import GaussianMixture

CAP = ["--max-bytes", 2048]
UNSEEN = ["ceiling_fan", "cwru", "hapt"]
TABLES = "ai4i banknote ionosphere mammography occupancy phoneme pima spambase".split()


def standardised(normal: Array, test: Array) -> tuple[Array, Array]:
    normal = normal[:: -(-len(normal) // 4000)]
    varies = normal.std(axis=0) > 0
    first, second = (
        (x - normal.mean(axis=0))[:, varies] / normal.std(axis=0)[varies] for x in (normal, test)
    )
    return first, second


def aucs(ours: Model, normal: Array, test: Array, is_odd: Array) -> list[float]:
    normal, test = standardised(normal.astype(float), test.astype(float))
    scores = [
        KMeans(32, n_init=1, random_state=0).fit(normal).transform(test).min(axis=1),
        EmpiricalCovariance().fit(normal).mahalanobis(test),
        -GaussianMixture(3, random_state=0).fit(normal).score_samples(test),
    ]
    return [ours["test"]["auc"], *(roc_auc_score(is_odd, score) for score in scores)]


def on_signals(signals: Signals, odd_ones: bool) -> Iterator[list[float]]:
    """With the set's normal class, or with all but each class in turn as normal."""
    if odd_ones:
        signals = Signals(
            signals.folder,
            signals.about | {"hop": max(signals.about["hop"], signals.about["window"] // 2)},
        )
    (x, y), (test_x, test_y) = signals.windows("train"), signals.windows("test")
    classes = sorted(set(y))
    choices = [[other for other in classes if other != odd] for odd in classes]
    for normal in choices if odd_ones else [[signals.about["normal"]]]:
        ours = signals.fit("--normal", ",".join(normal), *CAP)
        yield aucs(ours, x[np.isin(y, normal)], test_x, ~np.isin(test_y, normal))


def on_table(folder: Path, name: str) -> list[float]:
    train, test = (folder / f"{name}.{part}.csv" for part in ("train", "test"))
    inputs = fit(train, WORK / "odd.bin", "--normal", 0)[0]["inputs"]
    numbers = ",".join(spec["name"] for spec in inputs if spec["kind"] != "category")
    ours = fit(train, WORK / "odd.bin", "--normal", 0, "--test", test, "--features", numbers, *CAP)[
        0
    ]
    x, test_x = (readings(path, ours)[0] for path in (train, test))
    return aucs(ours, x[labels(train) == "0"], test_x, labels(test) != "0")


def on_the_device(data: Path) -> None:
    """emlearn's Mahalanobis distance, and ours with few centres and with all that it would take."""
    x, y = readings(data, fit(data, WORK / "odd.bin", "--normal", 0)[0])
    rows = []
    for core in ("m0", "m4f"):
        caps: list[list[object]] = [["--max-bytes", 160], []]
        jobs = [
            Job(
                " ".join(map(str, cap)) or "no cap",
                data,
                ["--normal", 0, *cap],
                x[:50],
                ways=["exported"],
            )
            for cap in caps
        ]
        measure(jobs, core)
        peer = c_peers.converted(
            EllipticEnvelope(random_state=0).fit(x[~y][:1000]), x[:50], method="inline"
        )
        costs = {job.name: job.costs[core, "exported"] for job in jobs}
        costs["emlearn's Mahalanobis"] = c_peers.best([peer], core)
        rows += [[core, name, f"{cost.mean:.0f}", cost.flash] for name, cost in costs.items()]
    table(["Core", f"Model on {x.shape[1]} inputs", "Instructions", "Flash"], rows)


def main(signals: Path, splits: Path) -> None:
    warnings.simplefilter("ignore")
    trainer()
    sets = unpacked(signals)
    suites = {
        "signal sets": {
            name: [*on_signals(one, False)] for name, one in sets.items() if one.about["normal"]
        },
        "an unseen class": {name: [*on_signals(sets[name], True)] for name in UNSEEN},
        "tables": {name: [on_table(splits, name)] for name in TABLES},
    }
    rows = []
    for suite, results in suites.items():
        means = {name: np.mean(found, axis=0) for name, found in results.items()}
        means[f"**{suite}**"] = np.mean(list(means.values()), axis=0)
        rows += [[name, *(f"{auc:.3f}" for auc in found)] for name, found in means.items()]
    table(["AUC", "ours", "k-means of 32", "Mahalanobis", "mixture of 3"], rows)
    on_the_device(splits / "mammography.train.csv")


if __name__ == "__main__":
    main(*(Path(word).resolve() for word in sys.argv[1:3]))
