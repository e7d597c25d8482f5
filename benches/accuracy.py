"""Accuracy against flash on fixed train and test files, beside the peers.

python benches/accuracy.py SPLITS   prints the tables, and draws docs/accuracy.svg
"""

import re
import statistics
import sys
import warnings
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import c_peers
import numpy as np
from common import (
    ROOT,
    WEKA,
    WORK,
    Array,
    as_exported,
    fit,
    one_hot,
    readings,
    run,
    splits,
    table,
    trainer,
)
from emulator import flash
from images import Job, measure
from matplotlib import pyplot
from packed_peers import boosted, small_network
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

MODEL = WORK / "accuracy.bin"
OURS: dict[str, list[object]] = {
    **{f"`--max-bytes {most}`": ["--max-bytes", most] for most in (128, 256, 1024)},
    "no flags": [],
    "`--model winnow`": ["--model", "winnow"],
    "`--ramps off`": ["--ramps", "off"],
    "`--model probit --rules off`": ["--model", "probit", "--rules", "off"],
}
FORESTS = [(3, 5), (5, 7), (10, 10), (30, 12)]
NETWORKS = [4, 16]
PACKED_BYTES = [256, 1024]
Rows = tuple[Array, Array]


@dataclass
class Result:
    accuracy: float
    auc: float = np.nan
    # The model alone, and with all the code that runs it.
    model_bytes: float = np.nan
    flash: float = np.nan


def judged(model: Any, test: Rows, peer: c_peers.Peer | None = None) -> Result:  # noqa: ANN401
    result = Result(model.score(*test), roc_auc_score(test[1], model.predict_proba(test[0])[:, 1]))
    if peer:
        result.flash = flash(peer.build("m4f", "-Os"))
    return result


def weka(train: Rows, test: Rows, seed: int) -> float:
    """Eight quantile bins, and the better of plain and balanced Winnow."""
    cuts = [np.unique(np.quantile(column, np.arange(1, 8) / 8)) for column in train[0].T]
    cuts = [
        np.array([0.5]) if np.isin(x, (0, 1)).all() else cut
        for x, cut in zip(train[0].T, cuts, strict=True)
    ]
    firsts = np.cumsum([0] + [len(cut) + 1 for cut in cuts])
    header = "".join(f"@attribute a{at} {{0,1}}\n" for at in range(firsts[-1] + 1))
    # It learns in the file's order, and some files are sorted by class.
    order = np.random.default_rng(seed).permutation(len(train[1]))
    for name, (x, y) in (("train", (train[0][order], train[1][order])), ("test", test)):
        bins = [np.searchsorted(cut, column) for cut, column in zip(cuts, x.T, strict=True)]
        lines = (
            "{" + "".join(f"{bit} 1," for bit in bits) + f"{firsts[-1]} {label:d}}}\n"
            for bits, label in zip(np.column_stack(bins) + firsts[:-1], y.tolist(), strict=True)
        )
        (WORK / f"{name}.arff").write_text(f"@relation r\n{header}@data\n{''.join(lines)}")
    files = ["-t", WORK / "train.arff", "-T", WORK / "test.arff", "-o", "-v"]
    outputs = [run(*WEKA, *files, *flags) for flags in ([], ["-L"])]
    pattern = r"Correctly Classified Instances +\d+ +([\d.]+)"
    return max(float(re.findall(pattern, text)[-1]) for text in outputs) / 100


def peers(train: Rows, test: Rows) -> dict[str, Result]:
    results = {}
    shorts = [(c_peers.as_shorts(train[0], x), y) for x, y in (train, test)]
    for trees, depth in FORESTS:
        model, peer = c_peers.forest(*shorts[0], shorts[1][0], trees, depth)
        results[f"forest of {trees}, depth {depth}"] = judged(model, shorts[1], peer)
    for most in PACKED_BYTES:
        for name, best in (("LightGBM", boosted), ("int8 network", small_network)):
            model, size = best(*train, most)
            results[f"{name} in {most} B"] = replace(judged(model, test), model_bytes=size)
    results["Weka's Winnow"] = Result(max(weka(train, test, seed) for seed in range(3)))
    scaler = StandardScaler().fit(train[0])
    train, test = ((scaler.transform(x), y) for x, y in (train, test))
    results["logistic regression"] = judged(LogisticRegression(max_iter=2000).fit(*train), test)
    for units in NETWORKS:
        model = MLPClassifier((units,), max_iter=500, random_state=0).fit(*train)
        peer = c_peers.converted(model, test[0], method="loadable")
        results[f"network, {units} hidden units"] = judged(model, test, peer)
    return results


def mean_of(results: list[Result]) -> Result:
    accuracy, auc, model_bytes, whole = zip(
        *(vars(result).values() for result in results), strict=True
    )
    return Result(
        statistics.mean(accuracy),
        statistics.mean(auc),
        statistics.median(model_bytes),
        statistics.median(whole),
    )


def plot(means: dict[str, Result]) -> None:
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "accuracy"})
    figure, axes = pyplot.subplots(figsize=(7, 4), layout="constrained")
    for label, pattern, size, style in (
        ("ours, the model alone", "`--max|no flags", "model_bytes", "o--C0"),
        ("ours, with its code", "`--max|no flags", "flash", "o-C0"),
        ("LightGBM, packed, the model alone", "LightGBM", "model_bytes", "D--C3"),
        ("int8 networks, the weights alone", "int8", "model_bytes", "v--C4"),
        ("emlearn forests", "forest", "flash", "s-C1"),
        ("emlearn networks", "network", "flash", "^-C2"),
    ):
        line = [result for name, result in means.items() if re.match(pattern, name)]
        axes.semilogx(
            [getattr(r, size) for r in line], [r.accuracy for r in line], style, label=label
        )
    axes.set(xlabel="median flash on Cortex-M4F, bytes", ylabel="mean test accuracy")
    axes.grid(alpha=0.3)
    axes.legend(fontsize="small")
    figure.savefig(ROOT / "docs" / "accuracy.svg", metadata={"Date": None, "Creator": None})


def main(folder: Path) -> None:
    warnings.simplefilter("ignore")
    trainer()
    results, errors, jobs = defaultdict[str, list[Result]](list), [], []
    for name, train, test in splits(folder):
        for title, flags in OURS.items():
            model = fit(train, MODEL, "--test", test, *flags)[0]
            result = Result(model["test"]["accuracy"], model["test"]["auc"], model["device_bytes"])
            results[title].append(result)
            sample = as_exported(readings(test, model)[0][:1], model)
            jobs.append(
                (
                    result,
                    Job(
                        name,
                        train,
                        ["--holdout", 0, *flags],
                        sample,
                        export=["--compact"],
                        ways=["exported"],
                    ),
                )
            )
        tables = [(one_hot(x, model), y) for x, y in (readings(p, model) for p in (train, test))]
        for title, result in peers(*tables).items():
            results[title].append(result)
        fixed = fit(train, MODEL, "--arithmetic", "fixed")
        assert not any(model["fixed_point"]["refused_rows"] for model in fixed)
        errors += [model["fixed_point"]["largest_probability_error"] for model in fixed]

    measure([job for _, job in jobs], "m4f")
    for result, job in jobs:
        result.flash = job.costs["m4f", "exported"].flash

    means = {title: mean_of(found) for title, found in results.items()}
    cells = [
        [title, f"{r.accuracy:.4f}", f"{r.auc:.4f}", f"{r.model_bytes:,.0f}", f"{r.flash:,.0f}"]
        for title, r in means.items()
    ]
    table(
        ["Model", "Accuracy", "AUC", "Model bytes", "Flash with code"],
        [[cell.replace("nan", "") for cell in row] for row in cells],
    )
    print(f"\nFixed-point probabilities are within {max(errors):.1e} of the float models'")
    plot(means)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
