"""The models and rows that the device benchmarks measure."""

from dataclasses import replace
from pathlib import Path

import c_peers
import numpy as np
from c_peers import Peer
from common import (
    ROOT,
    WORK,
    Array,
    Model,
    fit,
    is_packed,
    one_hot,
    packed,
    readings,
    splits,
    write_csv,
)
from emulator import Cost
from images import Job
from simulate import gesture, with_events

ROWS = 200
CLASS = ("class", "class")
# In fixed point the peers return a whole number too.
PROBABILITY = ("probability_fast", "probability_q24")
PRINTED_PROBABILITY = ("probability", "probability")
LINEAR: list[object] = ["--model", "probit", "--rules", "off"]
# A learnable model keeps a weight for every bit.
EVERY_BIT: list[object] = ["--model", "winnow", "--rules", "off", "--learnable"]


def probit_job(name: str, data: Path, rows: Array, answers: tuple[str, str]) -> Job:
    def peers(model: Model, core: str) -> list[Peer]:
        return c_peers.probit(model, rows, answers != CLASS, core)

    is_short = rows.dtype == np.int16
    arithmetic = "fixed" if is_short else None
    return Job(name, data, LINEAR, rows, answers, peers, arithmetic=arithmetic)


def probit_jobs(count: int, random: np.random.Generator) -> list[Job]:
    x = random.normal(size=(4000, count))
    y = x @ random.normal(size=count) * 1.5 / count**0.5 + random.normal(size=4000) > 0
    raw = x * random.uniform(0.5, 50, count) + random.uniform(-100, 100, count)
    data, rows = write_csv(WORK / f"probit{count}.csv", raw, y), raw[:ROWS].astype("<f4")
    jobs = [probit_job(f"probit class, f32, {count} inputs", data, rows, CLASS)]
    if count != 16:
        return jobs
    jobs.append(probit_job("probit probability, f32, 16 inputs", data, rows, PROBABILITY))
    jobs.append(probit_job("the same in float, with libm", data, rows, PRINTED_PROBABILITY))
    jobs[-1].arithmetic = "float"
    for job in jobs[1:]:
        job.ways = [*job.ways, "plain", "inputs"]
    whole = (x * 600 + 2048).round()
    data, rows = write_csv(WORK / "short.csv", whole, y), whole[:ROWS].astype("<i2")
    jobs.append(probit_job("probit class, i16, 16 inputs", data, rows, CLASS))
    jobs.append(probit_job("probit probability, i16, 16 inputs", data, rows, PROBABILITY))
    return jobs


def winnow_jobs(count: int, share: float, random: np.random.Generator) -> list[Job]:
    bits = random.random((4000, count)) < share
    totals = bits @ random.normal(size=count)
    y = totals > np.median(totals)
    data, rows = write_csv(WORK / f"bits{count}-{share}.csv", bits, y, "%d"), bits[:ROWS]

    def job(table_bits: int | None) -> Job:
        def peers(model: Model, _: str) -> list[Peer]:
            return c_peers.winnow(model, rows, table_bits)

        name = f"Winnow, {share:.0%} set, {count} bits"
        found = Job(name, data, EVERY_BIT, packed(rows), CLASS, peers)
        if table_bits:
            found.name += f", {table_bits}-bit tables"
            found.export = ["--table-bits", table_bits]
        return found

    jobs = [job(table_bits) for table_bits in ([None, 4, 8] if share == 0.5 else [None])]
    if (count, share) == (64, 0.5):
        wrong = np.column_stack([rows, ~y[:ROWS]])
        update = Job("one Winnow update, 64 bits", data, EVERY_BIT, packed(wrong))
        update.answers, update.ways = ("update", "update"), ["exported"]
        update.peers = lambda _model, _core: c_peers.winnow_update(wrong)
        jobs.append(update)
    return jobs


def pump_job(kind: str) -> Job:
    pump = ROOT / "data" / "pump.csv"
    flags: list[object] = ["--target", "fault", "--model", kind]
    rows = readings(pump, fit(pump, WORK / "pump.bin", *flags)[0])[0][:ROWS]
    return Job(f"pump.csv, {kind} probability", pump, flags, rows, PRINTED_PROBABILITY)


def stage_jobs(random: np.random.Generator) -> list[Job]:
    """One for each stage beyond slopes and rules."""
    x = (300 * random.normal(size=(3000, 8))).round()
    rows, slanted = (
        x[:ROWS].astype("<i2"),
        np.abs(x[:, :4].sum(axis=1)) + np.abs(x[:, 4] - x[:, 5]) > 800,
    )
    ramps = write_csv(WORK / "ramps.csv", x, slanted)
    classes = write_csv(WORK / "classes.csv", x, x[:, :4].argmax(axis=1))
    normal = write_csv(WORK / "normal.csv", x, np.zeros(len(x)))
    log, events = with_events(20_000, 0.9, random)
    logged = write_csv(WORK / "events.csv", (100 * log).round(), events)
    samples = np.vstack([gesture(name, 4, random) for name in ("wave", "shake")]).astype("<i2")
    small: list[object] = ["--max-bytes", 512]
    alarm: list[object] = [*LINEAR, "--rate", 1, "--false-alarm", "5/hour"]
    log_rows = (100 * log[1850:2050]).round().astype("<i2")
    jobs = [
        Job("ramps, i16, 8 inputs", ramps, small, rows),
        Job("rules, i16, 8 inputs", ramps, [*small, "--ramps", "off"], rows),
        Job("4 classes, i16, 8 inputs", classes, small, rows),
        Job("anomaly, i16, 8 inputs", normal, [*small, "--anomaly"], rows),
        Job("3 inputs with no alarm", logged, LINEAR, log_rows),
        Job("3 inputs with an alarm", logged, alarm, log_rows),
        Job("gestures, a sample", ROOT / "data" / "gestures", [], samples),
    ]
    return [replace(job, arithmetic="fixed") for job in jobs]


def generated() -> list[Job]:
    """The jobs that need no outside data, which CI holds to budgets."""
    random = np.random.default_rng(1)
    jobs = probit_jobs(16, random) + probit_jobs(64, random)
    for count, share in ((64, 0.5), (256, 0.5), (64, 0.05), (256, 0.05)):
        jobs += winnow_jobs(count, share, random)
    return [*jobs, pump_job("probit"), pump_job("winnow"), *stage_jobs(random)]


def as_whole_numbers(train: Path, test: Path) -> tuple[Path, Path]:
    """Both files with their numbers scaled as the forest's are."""
    model = fit(train, WORK / "rules.bin", *LINEAR)[0]
    if is_packed(model):
        return train, test
    parts = [readings(path, model) for path in (train, test)]
    tables = [
        (c_peers.as_shorts(one_hot(parts[0][0], model), one_hot(x, model)), y) for x, y in parts
    ]
    first, second = (
        write_csv(WORK / path.name, *rows, "%d")
        for path, rows in zip((train, test), tables, strict=True)
    )
    return first, second


def against_forests(folder: Path, core: str) -> list[tuple[Job, Cost, float]]:
    """For each set: our job in half of the forest's instructions, and its cost and accuracy."""

    def job(name: str, train: Path, test: Path) -> tuple[Job, Cost, float]:
        train, test = as_whole_numbers(train, test)
        model = fit(train, WORK / "rules.bin", *LINEAR, "--holdout", 0)[0]
        (x, y), (test_x, test_y) = readings(train, model), readings(test, model)
        rows = np.random.default_rng(0).permutation(test_x)[:ROWS]
        shorts = [one_hot(part, model).astype("<i2") for part in (x, rows, test_x)]
        forest, peer = c_peers.forest(shorts[0], y, shorts[1])
        cost = c_peers.best([peer], core)
        flags: list[object] = [
            "--test",
            test,
            "--core",
            core,
            "--max-instructions",
            int(cost.mean / 2),
        ]
        rows = packed(rows) if is_packed(model) else np.nan_to_num(rows).astype("<i2")
        ours = Job(name, train, flags, rows, arithmetic="fixed", ways=["exported"])
        return ours, cost, forest.score(shorts[2], test_y)

    return [job(*split) for split in splits(folder)]
