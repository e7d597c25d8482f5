"""Named classes, beside the peers.

python benches/classes.py CLASSES   a folder of NAME.train.csv and NAME.test.csv pairs
"""

import sys
import time
import warnings
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from common import WORK, fit, labels, one_hot, readings, splits, table, trainer
from lightgbm import LGBMClassifier
from packed_peers import boosted, small_network
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

CAP = 2048
OURS = ["", f"--max-bytes {CAP}", "--model winnow"]


def main(folder: Path) -> None:
    warnings.simplefilter("ignore")
    trainer()
    results = defaultdict[str, list[list[float]]](list)
    for _, train, test in splits(folder):
        for flags in OURS:
            start = time.perf_counter()
            model = fit(train, WORK / "classes.bin", "--test", test, *flags.split())[0]
            figures = [model["test"]["accuracy"], model["test"]["log_loss"], model["device_bytes"]]
            results[f"`{flags}`" if flags else "no flags"].append(
                [*figures, time.perf_counter() - start]
            )
        x, test_x = (one_hot(readings(path, model)[0], model) for path in (train, test))
        y, test_y = labels(train), labels(test)
        whole: dict[str, Any] = {
            "LightGBM, defaults": LGBMClassifier(verbose=-1),
            "forest of 100": RandomForestClassifier(random_state=0),
            "forest of 10, depth 10": RandomForestClassifier(10, max_depth=10, random_state=0),
            "multinomial logistic": make_pipeline(
                StandardScaler(), LogisticRegression(max_iter=2000)
            ),
        }
        peers = {name: (peer.fit(x, y), np.nan) for name, peer in whole.items()}
        peers[f"LightGBM in {CAP} B"] = boosted(x, y, CAP)
        peers[f"int8 network in {CAP} B"] = small_network(x, y, CAP)
        for name, (peer, size) in peers.items():
            loss = log_loss(test_y, peer.predict_proba(test_x).clip(1e-7, 1), labels=peer.classes_)
            results[name].append([peer.score(test_x, test_y), loss, size, np.nan])

    def cells(name: str) -> list[str]:
        accuracy, loss, size, seconds = np.array(results[name]).T
        figures = (
            f"{accuracy.mean():.4f}|{loss.mean():.3f}|{np.median(size):,.0f}|{seconds.max():.1f}"
        )
        return [name, *figures.replace("nan", "").split("|")]

    table(["Model", "Accuracy", "Log-loss", "Median bytes", "Longest fit, s"], map(cells, results))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
