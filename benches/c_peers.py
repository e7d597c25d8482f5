"""The C peers in `peers/`, each built whole-program at its best optimisation level."""

import math
from collections.abc import Iterable
from contextlib import chdir
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from common import GCC_FLAGS, ROOT, WORK, Array, Model, packed, run
from emulator import Cost, Machine

LEVELS = ("-O2", "-O3", "-Os", "-Ofast")
LINK = ["-nostartfiles", "--specs=nano.specs", "--specs=nosys.specs", "-Wl,--gc-sections,-e,entry"]
SECTIONS = ["-flto", "-ffunction-sections", "-fdata-sections"]
PHI = np.array([0.5 * math.erfc((5.5 - knot / 32) / 2**0.5) for knot in range(354)])


def emlearn() -> Any:  # noqa: ANN401
    """Imported late, since CI has no need of it."""
    # The import would make every floating-point warning an error.
    with np.errstate():
        return import_module("emlearn")


@dataclass
class Peer:
    """A file in `peers/`, the model.h that it includes, and the rows in the form that it takes."""

    source: str
    header: str
    rows: Array
    # What its result is multiplied by to be a class or a probability; None if it returns a float.
    unit: float | None = 1

    def build(self, core: str, level: str) -> Path:
        (WORK / "model.h").write_text("#include <stdint.h>\n" + self.header)
        includes = [f"-I{WORK}", f"-I{emlearn().includedir}"]
        return build(ROOT / "benches" / "peers" / self.source, core, level, *includes)

    def measure(self, core: str, level: str) -> Cost:
        cost = Machine(self.build(core, level), core).measure(self.rows, floats=self.unit is None)
        cost.results = [result * (self.unit or 1) for result in cost.results]
        return cost


def build(source: Path, core: str, *flags: object) -> Path:
    elf = WORK / f"{source.stem}.elf"
    run("arm-none-eabi-gcc", *GCC_FLAGS[core], *LINK, *SECTIONS, source, *flags, "-lm", "-o", elf)
    return elf


def best(peers: Iterable[Peer], core: str) -> Cost:
    """The cheapest of these peers at any level."""
    costs = (peer.measure(core, level) for peer in peers for level in LEVELS)
    return min(costs, key=lambda cost: cost.mean)


def defines(**values: object) -> str:
    return "".join(f"#define {name} {value}\n" for name, value in values.items())


def array(kind: str, name: str, values: Array) -> str:
    return f"{kind} {name}[] = {{{', '.join(map(str, values.tolist()))}}};\n"


def term_values(model: Model, key: str) -> Array:
    values = np.zeros(len(model["inputs"]))
    for term in model["terms"]:
        values[term["term"]] = term[key]
    return values


def probit(model: Model, rows: Array, probability: bool, core: str) -> list[Peer]:
    weights, centres = term_values(model, "weight"), term_values(model, "centre")
    from_float = rows.dtype != np.int16
    shape = defines(INPUTS=len(weights), PROBABILITY=int(probability))
    if from_float and core == "m4f":
        header = shape + defines(BIAS=f"{model['bias']}f")
        header += array("static const float", "WEIGHTS", weights)
        header += array("__attribute__((used)) float", "CENTRES", centres)
        header += array("static const float", "PHI", PHI)
        return [Peer("probit_float.c", header, rows, None if probability else 1)]
    z_bits = 27 if from_float else int(np.log2(32767 / np.abs(weights).max()))
    scales = (13 - np.log2(rows.std(axis=0))).round().astype(int) * from_float
    whole = (weights * 2.0 ** (z_bits - scales)).round().astype(int)
    bias = round(model["bias"] * 2**z_bits - whole @ (centres * 2.0**scales))
    header = shape + defines(FROM_FLOAT=int(from_float), Z_BITS=z_bits, BIAS=bias % 2**32)
    header += array("static const int32_t", "WEIGHTS", whole)
    header += array("static const int", "SCALES", scales)
    header += array("static const uint16_t", "PHI", (PHI * 65535).round().astype(int))
    unit = 2**-16 if probability else 1
    duals = range(2 if core == "m4f" else 1)
    return [Peer("probit_integer.c", header + defines(DUAL_MULTIPLY=d), rows, unit) for d in duals]


def winnow(model: Model, bits: Array, table_bits: int | None) -> list[Peer]:
    exact = term_values(model, "weight")
    unit = np.abs(exact).max() / 32767
    weights = (exact / unit).round().astype(int)
    header = defines(INPUTS=len(weights), BIAS=round(model["bias"] / unit))
    if table_bits:
        patterns = np.arange(1 << table_bits)[:, None] >> np.arange(table_bits) & 1
        tables = (weights.reshape(-1, table_bits) @ patterns.T).ravel()
        header += defines(BITS=table_bits) + array("static const int32_t", "TABLES", tables)
        return [Peer("winnow_tables.c", header, packed(bits))]
    positions = np.argsort([(0x077CB531 << bit) % 2**32 >> 27 for bit in range(32)])
    header += array("static const uint8_t", "DE_BRUIJN", positions)
    header += array("static const int16_t", "WEIGHTS", weights)
    return [Peer("winnow_bits.c", header + defines(SET_BITS=way), packed(bits)) for way in (0, 1)]


def winnow_update(bits: Array) -> list[Peer]:
    """The last column is the label. Every call sums and then steps, as ours is made to."""
    count = bits.shape[1] - 1
    header = defines(INPUTS=count) + array("uint32_t", "WEIGHTS", np.full(count, 1 << 10))
    return [Peer("winnow_update.c", header, bits.astype(np.uint8))]


def as_shorts(train: Array, x: Array) -> Array:
    """Readings on the range of an int16_t, as emlearn's default forest wants them."""
    is_whole = (train == train.round()).all(axis=0) & (np.abs(train).max(axis=0) < 2**15)
    low, high = train.min(axis=0), train.max(axis=0)
    stretched = (x - (low + high) / 2) * (32000 / np.maximum(high - low, 1e-30))
    shorts: Array = np.where(is_whole, x, stretched).round().clip(-32767, 32767).astype("<i2")
    return shorts


def converted(model: Any, rows: Array, **options: str) -> Peer:  # noqa: ANN401
    """A scikit-learn model as emlearn writes it."""
    # emlearn leaves a trial build in the current folder.
    with chdir(WORK):
        source = emlearn().convert(model, **options).save(name="peer")
    reading = "int16_t" if rows.dtype == np.int16 else "float"
    return Peer("emlearn.c", source + "\n" + defines(READING=reading, INPUTS=rows.shape[1]), rows)


def forest(x: Array, y: Array, rows: Array, trees: int = 10, depth: int = 10) -> tuple[Any, Peer]:
    """A random forest on int16_t readings, and emlearn's C for it."""
    from sklearn.ensemble import RandomForestClassifier

    model = RandomForestClassifier(trees, max_depth=depth, random_state=0).fit(x, y)
    return model, converted(model, rows, method="inline", dtype="int16_t")
