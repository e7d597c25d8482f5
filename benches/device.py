"""Instructions, stack and flash on three emulated cores, beside the C peers.

python benches/device.py [SPLITS]   every table; SPLITS is a folder of train and test files
python benches/device.py --check    only our side, held to budgets.json
python benches/device.py --record   write budgets.json
"""

import argparse
import json
import shutil
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any

import c_peers
import numpy as np
from common import (
    GCC_FLAGS,
    ROOT,
    TARGETS,
    WORK,
    Array,
    as_exported,
    fit,
    one_hot,
    packed,
    readings,
    run,
    splits,
    table,
    trainer,
    write_csv,
)
from emulator import Cost, Machine

ROWS = 200
BUDGETS = ROOT / "benches" / "budgets.json"
MANIFEST = f"""
[package]
name = "harness"
edition = "2024"
[dependencies]
infer-core = {{ path = "{ROOT}/infer-core" }}
[profile.release]
lto = true
codegen-units = 1
[profile.z]
inherits = "release"
opt-level = "z"
[workspace]
"""
BUILD_SCRIPT = """fn main() {
    println!("cargo::rustc-link-arg=--entry=entry");
    println!("cargo::rustc-link-arg=--undefined=setup");
}"""
# The panic handler calls a function that does not exist, so an image that can panic will not link.
PRELUDE = """#![no_std]
#![no_main]
#![allow(unused, static_mut_refs)]
unsafe extern "C" { safe fn a_panic_is_reachable() -> !; }
#[panic_handler] fn panic(_: &core::panic::PanicInfo) -> ! { a_panic_is_reachable() }
"""
CLASS = ("u32", "map_or(2, |verdict| verdict.is_positive().into())")
PROBABILITY = ("f32", "map_or(0.0, |verdict| verdict.probability())")
TABLE_PROBABILITY = ("f32", "map_or(0.0, |verdict| verdict.probability_fast())")
ELEMENTS = {"float32": "f32", "int16": "i16", "uint32": "u32"}


@dataclass
class Job:
    name: str
    data: Path
    flags: list[object]
    rows: Array
    answer: tuple[str, str] = CLASS
    peers: Callable[[dict[str, Any], str], list[tuple[str, Array]]] | None = None
    export: list[object] = field(default_factory=list)
    # Otherwise the cores with no float unit use fixed point.
    arithmetic: str | None = None
    updates: bool = False
    ways: Sequence[str] = ("exported", "loaded")
    model: dict[str, dict[str, Any]] = field(default_factory=dict)
    costs: dict[tuple[str, str], Cost] = field(default_factory=dict)

    def sources(self, core: str, stem: Path) -> dict[str, str]:
        """Fits and exports the model, and returns a program for each way to use it."""
        arithmetic = self.arithmetic or ("float" if core == "m4f" else "fixed")
        whole, bare = stem.with_suffix(".model"), stem.with_suffix(".bin")
        self.model[core] = fit(self.data, whole, "--arithmetic", arithmetic, *self.flags)[0]
        run(
            trainer(),
            "export",
            whole,
            "--rust",
            stem.with_suffix(".rs"),
            "--bin",
            bare,
            *self.export,
        )
        element, count = ELEMENTS[self.rows.dtype.name], self.rows.shape[1]
        returns, finish = (
            PROBABILITY if self.answer != CLASS and arithmetic == "fixed" else self.answer
        )
        entry = f'#[unsafe(no_mangle)] extern "C" fn entry(x: &[{element}; {count}]) -> {returns}'
        file = f'include_bytes!("{bare}")'

        def stateful(kind: str, load: str, body: str) -> str:
            return f"""use core::mem::MaybeUninit;
            static mut STATE: MaybeUninit<{kind}> = MaybeUninit::uninit();
            #[unsafe(no_mangle)] extern "C" fn setup() -> bool {{
                {load}.map(|state| unsafe {{ STATE.write(state) }}).is_some()
            }}
            {entry} {{ let state = unsafe {{ STATE.assume_init_mut() }}; {body} }}"""

        if self.updates:
            learner = f"infer_core::Learner::<_, infer_core::{arithmetic.title()}>::new(*{file})"
            body = "(state.learn(&[x[0], x[1]], x[2] != 0) == infer_core::Lesson::Learned).into()"
            return {
                "exported": stateful(
                    "infer_core::OnlineWinnow<2>",
                    f"{learner}.ok().and_then(|mut l| l.online())",
                    body,
                )
            }
        baked = {"f32": "predict_readings", "i16": "predict_i16", "u32": "predict"}[element]
        call = {"f32": "predict(x)", "i16": "predict_row(&x[..])", "u32": "predict_bits(x)"}[
            element
        ]
        loader = "infer_core::" + ("Model" if arithmetic == "float" else "FixedModel")
        load = f"{loader}::load(core::hint::black_box({file})).ok()"
        return {
            "exported": f'#[path = "{stem}.rs"] mod m; {entry} {{ m::{baked}(x).{finish} }}',
            "loaded": stateful(loader, load, f"state.{call}.{finish}"),
        }


def synthetic_jobs() -> list[Job]:
    random, jobs = np.random.default_rng(1), []
    linear: list[object] = ["--model", "probit", "--rules", "off"]
    for count in (16, 64):
        x = random.normal(size=(4000, count))
        y = x @ random.normal(size=count) * 1.5 / count**0.5 + random.normal(size=4000) > 0
        raw = x * random.uniform(0.5, 50, count) + random.uniform(-100, 100, count)
        data, rows = write_csv(WORK / f"probit{count}.csv", raw, y), raw[:ROWS].astype("<f4")

        def peers(
            model: dict[str, Any], core: str, rows: Array = rows, probability: bool = False
        ) -> list[tuple[str, Array]]:
            return c_peers.probit(model, rows, probability, centring=core == "m4f")

        jobs.append(Job(f"probit class, f32, {count} inputs", data, linear, rows, CLASS, peers))
        if count == 16:
            with_phi = partial(peers, probability=True)
            jobs.append(
                Job(
                    "probit probability, f32, 16 inputs",
                    data,
                    linear,
                    rows,
                    TABLE_PROBABILITY,
                    with_phi,
                )
            )
            jobs.append(
                Job(
                    "the same in float, with libm",
                    data,
                    linear,
                    rows,
                    PROBABILITY,
                    with_phi,
                    arithmetic="float",
                )
            )
            whole = (x * 600 + 2048).round()
            data, rows = write_csv(WORK / "short.csv", whole, y), whole[:ROWS].astype("<i2")
            for what, answer in (("class", CLASS), ("probability", PROBABILITY)):
                short = partial(peers, rows=rows, probability=answer != CLASS)
                jobs.append(
                    Job(
                        f"probit {what}, i16, 16 inputs",
                        data,
                        linear,
                        rows,
                        answer,
                        short,
                        arithmetic="fixed",
                    )
                )
    # A learnable model keeps a weight for every bit.
    every_bit: list[object] = ["--model", "winnow", "--rules", "off", "--learnable"]
    for count, share in ((64, 0.5), (256, 0.5), (64, 0.05), (256, 0.05)):
        bits = random.random((4000, count)) < share
        totals = bits @ random.normal(size=count)
        y = totals > np.median(totals)
        data, rows = write_csv(WORK / f"bits{count}-{share}.csv", bits, y, "%d"), bits[:ROWS]
        name = f"Winnow, {share:.0%} set, {count} bits"

        def sums(model: dict[str, Any], _: str, rows: Array = rows) -> list[tuple[str, Array]]:
            return c_peers.winnow(model, rows)

        for tables in ([], ["--table-bits", 4], ["--table-bits", 8])[: 3 if share == 0.5 else 1]:
            suffix = f", {tables[1]}-bit tables" if tables else ""
            jobs.append(Job(name + suffix, data, every_bit, packed(rows), CLASS, sums, tables))
        if (count, share) == (64, 0.5):
            wrong = np.column_stack([rows, ~y[:ROWS]])
            update = partial(given, c_peers.winnow_update(wrong))
            jobs.append(
                Job(
                    "one Winnow update, 64 bits",
                    data,
                    every_bit,
                    packed(wrong),
                    CLASS,
                    update,
                    updates=True,
                )
            )
    pump = ROOT / "data" / "pump.csv"
    for kind in ("probit", "winnow"):
        flags: list[object] = ["--target", "fault", "--model", kind]
        rows = readings(pump, fit(pump, WORK / "pump.bin", *flags)[0])[0][:ROWS]
        jobs.append(Job(f"pump.csv, {kind} probability", pump, flags, rows, PROBABILITY))
    return jobs


def given(
    variants: list[tuple[str, Array]], _model: dict[str, Any], _core: str
) -> list[tuple[str, Array]]:
    return variants


def rule_jobs(folder: Path) -> list[Job]:
    jobs = []
    for name, train, test in splits(folder):
        flags: list[object] = ["--max-bytes", 1024, "--holdout", 0]
        model = fit(train, WORK / "rules.bin", *flags)[0]
        x, y = readings(train, model)
        rows = np.random.default_rng(0).permutation(readings(test, model)[0])[:ROWS]
        forest = [(c_peers.forest(one_hot(x, model), y)[1], one_hot(rows, model))]
        jobs.append(
            Job(name, train, flags, as_exported(rows, model), CLASS, partial(given, forest))
        )
    return jobs


def measure_ours(jobs: list[Job], core: str, profiles: list[str]) -> None:
    crate = WORK / "harness" / core
    shutil.rmtree(crate / "src", ignore_errors=True)
    (crate / "src" / "bin").mkdir(parents=True)
    (crate / "Cargo.toml").write_text(MANIFEST)
    (crate / "build.rs").write_text(BUILD_SCRIPT)
    programs = []
    for index, job in enumerate(jobs):
        sources = job.sources(core, crate / f"model{index}")
        for way, source in ((way, sources[way]) for way in job.ways if way in sources):
            (crate / "src" / "bin" / f"{way}{index}.rs").write_text(PRELUDE + source)
            programs.append((job, way, f"{way}{index}"))
    for profile in profiles:
        run(
            "cargo",
            "build",
            "--profile",
            profile,
            "--target",
            TARGETS[core],
            "--target-dir",
            "target",
            cwd=crate,
        )
        for job, way, name in programs:
            machine = Machine(crate / "target" / TARGETS[core] / profile / name, core)
            key = way if profile == "release" else f"{way} z"
            if "setup" in machine.symbols:
                job.costs[core, f"load {key}"] = load = machine.measure(job.rows[:1], "setup")
                assert load.results == [1], f"{job.name} does not load"
            job.costs[core, key] = cost = machine.measure(job.rows)
            forbidden = ["3fmt"] + ["aeabi_f", "sf3", "sisf"] * (
                job.model[core]["arithmetic"] == "fixed"
            )
            linked = [
                symbol for symbol in machine.symbols if any(part in symbol for part in forbidden)
            ]
            assert not linked, f"{job.name} links {linked}"
            if job.updates:
                # Calls that found the row already known are cheaper, and do not count.
                cost.mean = round(statistics.mean(compress(cost.counts, cost.results)), 1)
            assert (
                job.answer != CLASS
                or cost.results == job.costs[core, "exported"].results
                and 2 not in cost.results
            )


def check_bounds(jobs: list[Job]) -> None:
    """Holds the worst cases that `inspect` states to the measured ones."""
    shares = {
        f"{job.name}; {core}": cost.worst / job.model[core]["worst_case_instructions"][core]
        for job in jobs
        for (core, way), cost in job.costs.items()
        if way == "loaded"
    }
    print(f"\nWorst cases take {min(shares.values()):.0%} to {max(shares.values()):.0%} of bounds")
    if over := {key: share for key, share in shares.items() if share > 1}:
        raise SystemExit(f"over the stated bound: {over}")


def measure_c_api(job: Job, core: str, index: int) -> Cost:
    library = ROOT / "infer-c" / "target" / TARGETS[core] / "release" / "libinfer.a"
    run(
        "cargo",
        "build",
        "--release",
        "--target",
        TARGETS[core],
        "--target-dir",
        "target",
        cwd=ROOT / "infer-c",
    )
    run(trainer(), "export", WORK / "harness" / core / f"model{index}.model", "--c", WORK / "m.h")
    api = "infer" if core == "m4f" else "infer_fixed"
    source = f"""#include "infer.h"\n#include "m.h"\nstatic infer_model model;
    int setup(void) {{ return {api}_load(&model, m_model, sizeof m_model, M_FINGERPRINT); }}
    int entry(const float *x) {{
        infer_verdict verdict;
        return {api}_predict(&model, x, M_INPUTS, &verdict);
    }}"""
    machine = Machine(
        c_peers.build(
            "api", source, core, "-O2", "-Wl,-u,setup", f"-I{ROOT}/infer-c/include", library
        ),
        core,
    )
    assert machine.measure(job.rows[:1], "setup").results == [0]
    return machine.measure(job.rows)


def check(jobs: list[Job], record: bool) -> None:
    found = {
        f"{job.name}; {core}; {way}": [cost.mean, cost.stack, cost.flash]
        for job in jobs
        for (core, way), cost in job.costs.items()
        if way in ("exported", "loaded")
    }
    if record:
        lines = (
            f"  {json.dumps(key)}: {[round(1.04 * x) + 2 for x in costs]}"
            for key, costs in found.items()
        )
        BUDGETS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    budgets = json.loads(BUDGETS.read_text())
    over = [
        f"{key}: {costs} > {budgets[key]}"
        for key, costs in found.items()
        if (np.array(costs) > budgets[key]).any()
    ]
    # These limits are promised, so recording cannot move them.
    for core in GCC_FLAGS:
        for job in (
            job
            for job in jobs
            if job.name.endswith("probability, f32, 16 inputs")
            or "libm" in job.name
            and core == "m4f"
        ):
            over += [
                f"{job.name}; {core}; {way}: over {most} bytes"
                for way, most in (("exported", 2048), ("loaded", 6144))
                if job.costs[core, way].flash > most
            ]
    over += [f"{key}: {costs[1]} bytes of stack" for key, costs in found.items() if costs[1] > 256]
    if over:
        raise SystemExit("over budget (instructions, stack, flash):\n" + "\n".join(over))
    print(f"{len(found)} images are within their budgets")


def compare(jobs: list[Job], with_median: bool = False) -> None:
    rows, ratios = [], {core: list[float]() for core in GCC_FLAGS}
    for job in (job for job in jobs if job.peers):
        row: list[object] = [job.name]
        for core in GCC_FLAGS:
            assert job.peers
            peer, ours = (
                c_peers.best(job.peers(job.model[core], core), core),
                job.costs[core, "exported"],
            )
            ratios[core].append(peer.mean / ours.mean)
            row += [f"{peer.mean:.0f}", f"{ours.mean:.0f}", f"**{ratios[core][-1]:.2f}**"]
        rows.append([*row, f"{job.costs['rv32', 'exported'].mean:.0f}"])
    medians = [f"**{statistics.median(ratios[core]):.2f}**" for core in GCC_FLAGS]
    if with_median:
        rows.append(["median", "", "", medians[0], "", "", medians[1], ""])
    table(["Job", "M0 peer", "M0", "ratio", "M4F peer", "M4F", "ratio", "RV32"], rows)


def details(jobs: list[Job]) -> None:
    def cell(job: Job, way: str, figure: str) -> str:
        costs = [job.costs.get((core, way)) for core in TARGETS]
        return " / ".join(f"{getattr(cost, figure):.0f}" if cost else "-" for cost in costs)

    for columns in (
        [
            ("exported", "mean"),
            ("loaded", "mean"),
            ("exported z", "mean"),
            ("loaded", "worst"),
            ("load loaded", "mean"),
        ],
        [("exported", "flash"), ("loaded", "flash"), ("exported", "stack"), ("loaded", "stack")],
    ):
        header = [
            f"{way}, {figure}".replace("load loaded, mean", "loading") for way, figure in columns
        ]
        table(
            ["M0 / M4F / RV32", *header],
            ([job.name, *(cell(job, *column) for column in columns)] for job in jobs),
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("splits", nargs="?", type=Path)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--record", action="store_true")
    args = parser.parse_args()
    trainer()
    jobs, only_ours = synthetic_jobs(), args.check or args.record
    rules = rule_jobs(args.splits) if args.splits else []
    for core in TARGETS:
        measure_ours(jobs + rules, core, ["release"] if only_ours else ["release", "z"])
    if only_ours:
        details(jobs + rules)
        check_bounds(jobs + rules)
        check(jobs, args.record)
        return
    compare(jobs)
    if rules:
        compare(rules, with_median=True)
    details(jobs + rules)
    costs = {core: measure_c_api(jobs[1], core, 1) for core in GCC_FLAGS}
    table(
        ["C API, 16 inputs, with probability", "instructions", "stack", "flash"],
        ([core, c.mean, c.stack, c.flash] for core, c in costs.items()),
    )
    check_bounds(jobs + rules)


if __name__ == "__main__":
    main()
