"""Peers under a cap on their bytes, each the best of its kind by validation. They are charged
generously: 2 bytes a split and 1 a leaf, or 1 byte a weight, with no header or code."""

from typing import Any

import numpy as np
from common import Array
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.feature_selection import SelectKBest
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

Sized = tuple[Any, int]


def validated(candidates: list[Sized], x: Array, y: Array) -> Sized:
    """The candidate with the lowest loss on a held quarter, fitted again on all the rows."""
    fit_x, held_x, fit_y, held_y = train_test_split(x, y, stratify=y, random_state=0)

    def loss(candidate: Sized) -> float:
        return float(log_loss(held_y, clone(candidate[0]).fit(fit_x, fit_y).predict_proba(held_x)))

    model, size = min(candidates, key=loss)
    return model.fit(x, y), size


def boosted(x: Array, y: Array, most_bytes: int) -> Sized:
    classes = len(np.unique(y))
    candidates = []
    for leaves in (2, 4, 8, 16):
        round_bytes = (3 * leaves - 2) * (classes if classes > 2 else 1)
        rounds = most_bytes // round_bytes
        for rate in (0.1, 0.3, 0.7) if rounds else ():
            options: dict[str, Any] = {
                "n_estimators": rounds,
                "num_leaves": leaves,
                "learning_rate": rate,
            }
            model = LGBMClassifier(**options, reg_lambda=1, verbose=-1, n_jobs=1)
            candidates.append((model, rounds * round_bytes))
    return validated(candidates, x, y)


def small_network(x: Array, y: Array, most_bytes: int) -> Sized:
    """One hidden layer, on the most telling inputs where all would not fit."""
    classes, candidates = len(np.unique(y)), []
    outputs = classes if classes > 2 else 1
    for units in (2, 8, 32):
        inputs = min(x.shape[1], (most_bytes - outputs) // units - 1 - outputs)
        for alpha in (1e-3, 0.3) if inputs > 1 else ():
            network = MLPClassifier((units,), alpha=alpha, learning_rate_init=0.01, random_state=0)
            model = make_pipeline(SelectKBest(k=inputs), StandardScaler(), network)
            candidates.append((model, units * (inputs + 1 + outputs) + outputs))
    model, size = validated(candidates, x, y)
    for weights in model[-1].coefs_:
        step = np.abs(weights).max() / 127
        weights[:] = (weights / step).round() * step
    return model, size
