"""The files that host.py times. Each is made once, from a fixed seed."""

import gzip
import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars
from common import WORK, Array


def once(name: str, write: Callable[[Path], object]) -> Path:
    path = WORK / name
    if not path.exists():
        write(path.with_name(f"part-{name}"))
        path.with_name(f"part-{name}").rename(path)
    return path


def normal_frame(rows: int, columns: int) -> polars.DataFrame:
    """Correlated normal columns with six significant digits, labelled by a true probit."""
    random = np.random.default_rng(columns)
    weights = random.normal(size=columns) / columns**0.5
    x = random.normal(size=(rows, columns)) + 0.6 * random.normal(size=(rows, 1))
    label = x @ weights + random.normal(size=rows) > 0.2
    frame = polars.DataFrame(x).select(polars.all().round_sig_figs(6))
    return frame.with_columns(label=label.astype(np.int8))


def normal(rows: int, columns: int) -> Path:
    return once(f"normal-{rows}x{columns}.csv", lambda p: normal_frame(rows, columns).write_csv(p))


def arff(path: Path, csv: Path, kind: str, label: str = "{0,1}") -> None:
    with csv.open() as source, path.open("w") as out:
        names = source.readline().split(",")[:-1]
        out.write("@relation r\n" + "".join(f"@attribute {name} {kind}\n" for name in names))
        out.write(f"@attribute label {label}\n@data\n")
        shutil.copyfileobj(source, out)


def sparse_or(rows: int, bits: int, count: int) -> tuple[list[Array], Array]:
    """Each row's set bits, about `count` of them, labelled by a noisy OR of the first four."""
    random = np.random.default_rng(bits)
    relevant = random.random((rows, 4)) < 0.16
    others = random.integers(5, bits + 1, (rows, count))
    both = zip(relevant, others, strict=True)
    sets = [np.union1d(np.flatnonzero(first) + 1, rest) for first, rest in both]
    return sets, relevant.any(axis=1) != (random.random(rows) < 0.02)


def bits(rows: int, width: int, count: int, form: str) -> Path:
    def write(path: Path) -> None:
        sets, labels = sparse_or(rows, width, count)
        if form == "csv":
            dense = np.zeros((rows, width), np.int8)
            for row, indices in zip(dense, sets, strict=True):
                row[indices - 1] = 1
            polars.DataFrame(dense).with_columns(label=labels.astype(np.int8)).write_csv(path)
            return
        bar, value = (" |", "") if form == "vw" else ("", ":1")
        with path.open("w") as out:
            for indices, label in zip(sets, labels, strict=True):
                pairs = "".join(f" {index}{value}" for index in indices.tolist())
                out.write(f"{2 * label - 1}{bar}{pairs}\n")

    if form == "arff":
        dense = bits(rows, width, count, "csv")
        return once(f"bits-{rows}x{width}.arff", lambda path: arff(path, dense, "{0,1}"))
    return once(f"bits-{rows}x{width}.{form}", write)


def forms(rows: int) -> dict[str, Path]:
    """Sixteen columns in each way that is slower to read than plain numbers."""
    random, plain = np.random.default_rng(rows), normal(rows, 16)

    def words(levels: int, prefix: str) -> polars.Expr:
        return prefix + polars.lit(polars.Series(random.integers(0, levels, rows))).cast(str)

    def extended(path: Path, **columns: polars.Expr) -> None:
        normal_frame(rows, 16).with_columns(**columns).write_csv(path)

    def texty(path: Path) -> None:
        time = polars.from_epoch(polars.int_range(1_700_000_000, 1_700_000_000 + rows))
        note = words(10**9, 'The operator said "check the seal", and raised ticket ')
        extended(path, time=time, note=note, mode=words(4, "mode "))

    def decimal_commas(path: Path) -> None:
        normal_frame(rows, 16).write_csv(path, separator=";", decimal_comma=True)

    def many_levels(path: Path) -> None:
        extended(path, site=words(2000, "site-"), part=words(300, "part-"), shift=words(20, "s"))

    writers: dict[str, Callable[[Path], object]] = {
        "quoted": lambda path: normal_frame(rows, 16).write_csv(path, quote_style="always"),
        "decimal commas": decimal_commas,
        "text and dates": texty,
        "2,320 levels": many_levels,
        "gzip": lambda path: path.write_bytes(gzip.compress(plain.read_bytes(), 6)),
        "ARFF": lambda path: arff(path, plain, "real"),
    }
    files = {name: once(f"{name}-{rows}", write) for name, write in writers.items()}
    return {"plain": plain, **files, "svmlight": bits(rows, 4096, 16, "svm")}


def three_gigabytes() -> Path:
    def write(path: Path) -> None:
        header, body = normal(1_000_000, 32).read_bytes().split(b"\n", 1)
        with path.open("wb") as out:
            out.write(header + b"\n")
            while out.tell() < 3e9:
                out.write(body)

    return once("3gb.csv", write)
