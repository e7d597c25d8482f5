"""Wall time and peak memory of whole processes, beside the peers.

python benches/host.py [SPLITS] [--only probit,winnow,splits,scaling,large]
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import host_data
import numpy as np
from common import ROOT, WEKA, WORK, fit, splits, table, trainer

PLAIN = ["--model", "probit", "--penalty", "none", "--holdout", "0"]
MODEL, OUTPUT = WORK / "host.bin", WORK / "host.out"


@dataclass(order=True)
class Timing:
    seconds: float
    mebibytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s, {self.mebibytes:.0f} MiB"


def timed(*command: object, runs: int = 7, cap: int | None = None) -> Timing:
    """The fastest run. `cap` limits the process's data, in bytes."""

    def limit() -> None:
        if cap:
            resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))

    # A pinned BLAS kernel would slow the peers.
    environment = {key: value for key, value in os.environ.items() if "OPENBLAS" not in key}
    words = ["/usr/bin/time", "-f", "%M", *map(str, command)]
    timings = []
    for _ in range(runs):
        with OUTPUT.open("w") as out:
            start = time.perf_counter()
            done = subprocess.run(
                words,
                stdout=out,
                stderr=subprocess.PIPE,
                text=True,
                env=environment,
                preexec_fn=limit if cap else None,
            )
            seconds = time.perf_counter() - start
        if done.returncode:
            raise SystemExit(f"failed: {' '.join(words)}\n{done.stderr}")
        timings.append(Timing(seconds, int(done.stderr.split()[-1]) / 1024))
    return min(timings)


def ours(data: Path, *flags: object, runs: int = 7, cap: int | None = None) -> Timing:
    return timed(trainer(), "fit", data, "--out", MODEL, *flags, runs=runs, cap=cap)


def peer(job: str, data: Path, runs: int = 3) -> Timing:
    return timed(sys.executable, ROOT / "benches" / "host_peers.py", job, data, runs=runs)


def versus(job: str, name: str, theirs: Timing, mine: Timing) -> list[object]:
    return [job, name, theirs, mine, f"**{theirs.seconds / mine.seconds:.1f}**"]


HEADER = ["Job", "Peer", "Peer's cost", "Ours", "Times as fast"]


def estimates(model: dict[str, list[dict[str, float]]]) -> list[float]:
    return [line["estimate"] for line in model["coefficients"]]


def probit() -> None:
    rows = []
    for count, columns in ((1_000_000, 32), (100_000, 256)):
        data, shape = host_data.normal(count, columns), f"{count:,} × {columns}"
        theirs, method = min((peer(method, data), method) for method in ("lbfgs", "newton"))
        exact = json.loads(OUTPUT.read_text())
        assert np.allclose(estimates(fit(data, MODEL, *PLAIN)[0]), exact, rtol=0, atol=1e-6)
        name, plain = f"statsmodels, {method}", ours(data, *PLAIN)
        rows.append(versus(f"probit, {shape}", name, theirs, plain))
        rows.append(
            versus(f"default `fit`, {shape}", "the same one fit", theirs, ours(data, runs=3))
        )
        for command in ("predict", "eval") * (columns == 32):
            rows.append(
                versus(
                    f"`{command}`, {shape}",
                    "our probit fit",
                    plain,
                    timed(trainer(), command, MODEL, data),
                )
            )
    table(HEADER, rows)


def winnow() -> None:
    rows, flags = [], ["--model", "winnow", "--classic", "--epochs", "1", "--holdout", "0"]
    for width, count, form in ((256, 24, "csv"), (65_536, 50, "svm")):
        job, mine = (
            f"Winnow, 200,000 × {width:,}",
            ours(host_data.bits(200_000, width, count, form), *flags, runs=15),
        )
        rows.append(
            versus(
                job,
                "Vowpal Wabbit",
                peer("vw", host_data.bits(200_000, width, count, "vw"), 7),
                mine,
            )
        )
        if form == "csv":
            arff = host_data.bits(200_000, width, count, "arff")
            rows.append(
                versus(job, "Weka", timed(*WEKA, "-t", arff, "-no-cv", "-v", "-o", runs=2), mine)
            )
    table(HEADER, rows)


def small_sets(folder: Path) -> None:
    rows = [
        versus(name, "forest and emlearn", peer("forest", train), ours(train, runs=3))
        for name, train, _ in splits(folder)
    ]
    table(HEADER, rows)


def scaling() -> None:
    def commands(data: Path) -> list[float]:
        timings = [ours(data, "--learnable", runs=2)]
        for command in (["predict"], ["eval"], ["learn", "--out", WORK / "learned.bin"]):
            timings.append(timed(trainer(), *command, MODEL, data, "--model", "probit", runs=3))
        return [timing.seconds for timing in timings]

    rows, large = [], host_data.forms(1_000_000)
    for name, small in host_data.forms(100_000).items():
        pairs = zip(commands(small), commands(large[name]), strict=True)
        rows.append([name, *(f"{slow:.2f} s (×{slow / quick:.1f})" for quick, slow in pairs)])
    table(["1,000,000 rows (× the time of 100,000)", "fit", "predict", "eval", "learn"], rows)


def larger_than_memory() -> None:
    data = host_data.three_gigabytes()
    rows = [["probit, in memory", ours(data, *PLAIN, "--memory", 8192, runs=1)]]
    in_memory = MODEL.read_bytes()
    rows.append(["probit, capped at 512 MiB", ours(data, *PLAIN, runs=1, cap=512 << 20)])
    assert MODEL.read_bytes() == in_memory
    rows.append(["default `fit`, capped at 512 MiB", ours(data, runs=1, cap=512 << 20)])
    table([f"A {data.stat().st_size / 1e9:.1f} GB CSV", "Ours"], rows)
    data.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("splits", nargs="?", type=Path)
    parser.add_argument("--only", default="probit,winnow,splits,scaling,large")
    args = parser.parse_args()
    trainer()
    parts = {
        "probit": probit,
        "winnow": winnow,
        "splits": lambda: small_sets(args.splits) if args.splits else None,
        "scaling": scaling,
        "large": larger_than_memory,
    }
    for name in args.only.split(","):
        parts[name]()


if __name__ == "__main__":
    main()
