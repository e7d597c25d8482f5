"""The models and rows that the device benchmarks measure."""

from pathlib import Path

import c_peers
import numpy as np
from c_peers import Peer
from common import (
    ROOT,
    WORK,
    Array,
    Model,
    as_exported,
    fit,
    one_hot,
    packed,
    readings,
    splits,
    write_csv,
)
from images import Job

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


def generated() -> list[Job]:
    """The jobs that need no outside data, which CI holds to budgets."""
    random = np.random.default_rng(1)
    jobs = probit_jobs(16, random) + probit_jobs(64, random)
    for count, share in ((64, 0.5), (256, 0.5), (64, 0.05), (256, 0.05)):
        jobs += winnow_jobs(count, share, random)
    return [*jobs, pump_job("probit"), pump_job("winnow")]


def against_forests(folder: Path) -> list[Job]:
    def job(name: str, train: Path, test: Path) -> Job:
        flags: list[object] = ["--max-bytes", 1024, "--holdout", 0]
        model = fit(train, WORK / "rules.bin", *flags)[0]
        x, y = readings(train, model)
        rows = np.random.default_rng(0).permutation(readings(test, model)[0])[:ROWS]
        shorts = [c_peers.as_shorts(one_hot(x, model), one_hot(part, model)) for part in (x, rows)]
        peer = c_peers.forest(shorts[0], y, shorts[1])[1]
        return Job(name, train, flags, as_exported(rows, model), CLASS, lambda *_: [peer])

    return [job(*split) for split in splits(folder)]
