"""Instructions, stack and flash on three emulated cores, beside the C peers.

python benches/device.py [SPLITS]   every table; SPLITS is a folder of train and test files
python benches/device.py --check    only our side, held to budgets.json
python benches/device.py --record   write budgets.json
"""

import argparse
import json
import re
from collections import defaultdict
from pathlib import Path

import c_peers
import images
import jobs as job_lists
import numpy as np
from common import GCC_FLAGS, ROOT, TARGETS, WORK, run, table, trainer
from emulator import Cost, Machine
from images import Job

BUDGETS = ROOT / "benches" / "budgets.json"
# These limits are promised, so recording cannot move them.
MOST_STACK = 256
# These keep 64 sums, distances or features on the stack, so only their budgets hold them.
WITH_TABLE = r"anomaly|(ramps|4 classes|gestures|3 inputs with an alarm).*loaded"
# `predict(&Inputs)` adds a copy of the jobs' 16 readings.
INPUTS_STACK = 64
MOST_FLASH = {"exported": 2048, "plain": 6144}
FLASH_PROMISES = [
    ("probit probability, f32, 16 inputs", "m0"),
    ("probit probability, f32, 16 inputs", "m4f"),
    ("the same in float, with libm", "m4f"),
]


def check_bounds(jobs: list[Job]) -> None:
    """Holds the worst cases that `inspect` states to the measured ones."""
    shares = {
        f"{job.name}; {core}": cost.worst / job.models[core]["worst_case_instructions"][core]
        for job in jobs
        for (core, way), cost in job.costs.items()
        if way == "loaded"
    }
    print(f"\nWorst cases take {min(shares.values()):.0%} to {max(shares.values()):.0%} of bounds")
    for job in jobs:
        for core in TARGETS:
            stated = job.models[core]["exported_instructions"][core]
            if job.answer(core) == "class":
                shares[f"{job.name}; {core}; exported"] = job.costs[core, "exported"].mean / stated
    if over := {key: share for key, share in shares.items() if share > 1}:
        raise SystemExit(f"over the stated bound: {over}")


def check_budgets(jobs: list[Job], record: bool) -> None:
    found = {
        f"{job.name}; {core}; {way}": [cost.mean, cost.stack, cost.flash]
        for job in jobs
        for (core, way), cost in job.costs.items()
        if way in job.ways
    }
    if record:
        slack = {key: [round(1.04 * x) + 2 for x in costs] for key, costs in found.items()}
        lines = (f"  {json.dumps(key)}: {costs}" for key, costs in slack.items())
        BUDGETS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    budgets = json.loads(BUDGETS.read_text())
    over = []
    for key, costs in found.items():
        if (np.array(costs) > budgets[key]).any():
            over.append(f"{key}: {costs} > {budgets[key]}")
        most_stack = MOST_STACK + INPUTS_STACK * key.endswith("inputs")
        if costs[1] > most_stack and not re.match(WITH_TABLE, key):
            over.append(f"{key}: {costs[1]} bytes of stack")
    for name, core in FLASH_PROMISES:
        for way, most in MOST_FLASH.items():
            if found[f"{name}; {core}; {way}"][2] > most:
                over.append(f"{name}; {core}; {way}: over {most} bytes")
    if over:
        raise SystemExit("over budget (instructions, stack, flash):\n" + "\n".join(over))
    print(f"{len(found)} images are within their budgets")


def through_the_library(job: Job, index: int, core: str) -> Cost:
    crate = ROOT / "infer-c"
    run("cargo", "build", "--release", "--target", TARGETS[core], "--target-dir", WORK, cwd=crate)
    run(trainer(), "export", WORK / core / f"model{index}.model", "--c", WORK / "m.h")
    prefix = "infer_fixed" if job.is_fixed(core) else "infer"
    flags = [f"-DLOAD={prefix}_load", f"-DPREDICT={prefix}_predict", "-O2", "-Wl,-u,setup"]
    flags += [f"-I{crate}/include", f"-I{WORK}", f"{WORK}/{TARGETS[core]}/release/libinfer.a"]
    machine = Machine(c_peers.build(images.HARNESS / "library.c", core, *flags), core)
    assert machine.measure(job.rows[:1], "setup").results == [1]
    return machine.measure(job.rows)


def compare(jobs: list[Job]) -> None:
    rows = []
    for job in jobs:
        if not job.peers:
            continue
        row: list[object] = [job.name]
        for core in GCC_FLAGS:
            peer = c_peers.best(job.peers(job.models[core], core), core)
            ours = job.costs[core, "exported"]
            if job.answer(core) != "update":
                assert np.abs(np.subtract(peer.results, ours.results)).mean() < 0.01, job.name
            row += [f"{peer.mean:.0f}", f"{ours.mean:.0f}", f"**{peer.mean / ours.mean:.2f}**"]
        rows.append(row)
    table(["Job", "M0: C", "ours", "ratio", "M4F: C", "ours", "ratio"], rows)


def against_forests(folder: Path) -> None:
    rows = defaultdict[str, list[str]](list)
    for core in GCC_FLAGS:
        found = job_lists.against_forests(folder, core)
        images.measure([job for job, *_ in found], core)
        figures = {
            job.name: [
                cost.mean,
                job.costs[core, "exported"].mean,
                right,
                job.models[core]["test"]["accuracy"],
            ]
            for job, cost, right in found
        }
        over = [name for name, (theirs, ours, *_) in figures.items() if 2 * ours > theirs]
        assert not over, f"over the cap on {core}: {over}"
        figures["mean"] = np.mean(list(figures.values()), axis=0).tolist()
        for name, (theirs, ours, their_share, our_share) in figures.items():
            rows[name] += [f"{theirs:.0f}, {their_share:.3f}", f"{ours:.0f}, {our_share:.3f}"]
    header = ["Instructions, accuracy", "M0: forest", "ours", "M4F: forest", "ours"]
    table(header, ([name, *cells] for name, cells in rows.items()))


def details(jobs: list[Job]) -> None:
    def cell(job: Job, way: str, figure: str) -> str:
        costs = [job.costs.get((core, way)) for core in TARGETS]
        return " / ".join(f"{getattr(cost, figure):.0f}" if cost else "-" for cost in costs)

    ways = {"Rust export": "exported", "C header": "c", "loaded": "loaded"}
    instructions = {name: (way, "mean") for name, way in ways.items()}
    instructions["loading"] = ("load loaded", "mean")
    sizes = {f"{name}, flash": (way, "flash") for name, way in ways.items()}
    sizes["Rust export, stack"] = ("exported", "stack")
    for columns in (instructions, sizes):
        rows = ([job.name, *(cell(job, *column) for column in columns.values())] for job in jobs)
        table(["M0 / M4F / RV32", *columns], rows)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("splits", nargs="?", type=Path)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--record", action="store_true")
    args = parser.parse_args()
    trainer()
    jobs, only_ours = job_lists.generated(), args.check or args.record
    for core in TARGETS:
        images.measure(jobs, core)
    details(jobs)
    check_bounds(jobs)
    if only_ours:
        check_budgets(jobs, args.record)
        return
    compare(jobs)
    costs = {core: through_the_library(jobs[1], 1, core) for core in GCC_FLAGS}
    table(
        ["C library, 16 inputs, with probability", "instructions", "stack", "flash"],
        ([core, cost.mean, cost.stack, cost.flash] for core, cost in costs.items()),
    )
    # Last, since its models replace those of the other jobs.
    if args.splits:
        against_forests(args.splits)


if __name__ == "__main__":
    main()
