"""Our side of the device benchmarks: fits a job's model, builds its images and measures them."""

import csv
import shutil
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path

import c_peers
import numpy as np
from c_peers import Peer
from common import GCC_FLAGS, ROOT, TARGETS, WORK, Array, Model, fit, run, trainer
from emulator import Cost, Machine

HARNESS = ROOT / "benches" / "harness"
ELEMENTS = {"float32": "f32", "int16": "i16", "uint32": "u32"}
EXPORTED_CALLS = {"f32": "predict_readings", "i16": "predict_i16", "u32": "predict"}
LOADED_CALLS = {"f32": "predict", "i16": "predict_row", "u32": "predict_bits"}
STREAM_CALLS = {"f32": "push_readings", "i16": "push_i16"}
C_FORMS = {"f32": ("float", ""), "i16": ("int16_t", "_i16"), "u32": ("uint32_t", "_bits")}
NO_VERDICT = 256
SOFT_FLOAT = ["aeabi_f", "sf3", "sisf"]
# How far a probability may be from the one that `trainer predict` prints.
TOLERANCES = {"probability_fast": 6e-7}


@dataclass
class Job:
    name: str
    data: Path
    flags: list[object]
    rows: Array
    # The verdict's method in float and in fixed point, or "class", or "update".
    answers: tuple[str, str] = ("class", "class")
    peers: Callable[[Model, str], list[Peer]] | None = None
    export: list[object] = field(default_factory=list)
    # Otherwise the cores with no float unit use fixed point.
    arithmetic: str | None = None
    # Also "plain", the loader without ramps, and "inputs", an export's call on its `Inputs`.
    ways: Sequence[str] = ("exported", "loaded", "c")
    models: dict[str, Model] = field(default_factory=dict)
    costs: dict[tuple[str, str], Cost] = field(default_factory=dict)

    def is_fixed(self, core: str) -> bool:
        return (self.arithmetic or ("float" if core == "m4f" else "fixed")) == "fixed"

    def answer(self, core: str) -> str:
        return self.answers[self.is_fixed(core)]

    def prepare(self, core: str, stem: Path) -> None:
        """Fits the model, and writes its files beside `stem`."""
        arithmetic = "fixed" if self.is_fixed(core) else "float"
        named = stem.with_suffix(".model")
        self.models[core] = fit(self.data, named, "--arithmetic", arithmetic, *self.flags)[0]
        outputs = ["--rust", stem.with_suffix(".rs"), "--bin", stem.with_suffix(".bin")]
        run(trainer(), "export", named, *outputs, *self.export)

    def loaded_type(self, core: str, way: str) -> str:
        model, arithmetic = self.models[core], "Fixed" if self.is_fixed(core) else "Float"
        if way == "plain":
            return f"infer_core::PlainModel<'static, infer_core::{arithmetic}>"
        name = (
            "Class"
            if "biases" in model
            else "Anomaly"
            if model["kind"] == "anomaly"
            else arithmetic
        )
        return f"infer_core::{name.replace('Float', '')}Model<'static>"

    def in_c(self, core: str, stem: Path) -> Path:
        """The image of the standalone header."""
        tables = [flag for flag in self.export if flag != "--compact"]
        run(
            trainer(), "export", stem.with_suffix(".model"), "--c-standalone", WORK / "m.h", *tables
        )
        element, suffix = C_FORMS[ELEMENTS[self.rows.dtype.name]]
        is_stream = self.models[core]["ram_bytes"] > 0
        field = {"class": "index", "probability_fast": "probability"}.get(
            self.answer(core), self.answer(core)
        )
        facts = {"ELEMENT": element, "STREAM": int(is_stream), "FIELD": field}
        facts |= {"CALL": f"m_{'push' if is_stream else 'predict'}{suffix}"}
        facts |= {"RESULT": "float" if field == "probability" else "uint32_t"}
        flags = [f"-D{name}={value}" for name, value in facts.items()]
        return c_peers.build(HARNESS / "standalone.c", core, "-O2", f"-I{WORK}", *flags)

    def invocation(self, core: str, way: str, stem: Path) -> str:
        """The macro of `harness/src/lib.rs` that makes this image."""
        element, answer = ELEMENTS[self.rows.dtype.name], self.answer(core)
        row = f"[{element}; {self.rows.shape[1]}]"
        if answer == "update":
            arithmetic = "Fixed" if self.is_fixed(core) else "Float"
            return f'update!("{stem}.bin", infer_core::{arithmetic})'
        if self.models[core]["ram_bytes"]:
            model = f"infer_core::Stream<'static, {self.loaded_type(core, way)}>"
            source = f'"{stem}.rs"' if way == "exported" else f'"{stem}.bin", {model}'
            return f"stream!({source}, {STREAM_CALLS[element]}({row}))"
        if way in ("loaded", "plain"):
            model = self.loaded_type(core, way)
            return f'loaded!("{stem}.bin", {model}, {LOADED_CALLS[element]}({row}), {answer})'
        call = "predict(model::Inputs)" if way == "inputs" else f"{EXPORTED_CALLS[element]}({row})"
        return f'exported!("{stem}.rs", {call}, {answer})'

    def expected(self, core: str, stem: Path) -> Array:
        """The answers of `trainer predict` for the rows."""
        rows = self.rows
        if rows.dtype == np.uint32:
            rows = np.unpackbits(rows.view(np.uint8), axis=1, bitorder="little")
        count = len(self.models[core]["inputs"])
        header = ",".join(f"c{at + 1}" for at in range(count))
        np.savetxt(WORK / "rows.csv", rows[:, :count], "%.9g", ",", header=header, comments="")
        printed = run(trainer(), "predict", stem.with_suffix(".bin"), WORK / "rows.csv")
        column = "class" if self.answer(core) == "class" else "probability"
        return np.array([line[column] for line in csv.DictReader(printed.splitlines())], "<f4")

    def measure(self, core: str, way: str, image: Path, stem: Path) -> None:
        machine, answer = Machine(image, core), self.answer(core)
        forbidden = ["3fmt"] + SOFT_FLOAT * self.is_fixed(core)
        linked = [name for name in machine.symbols if any(part in name for part in forbidden)]
        assert not linked, f"{self.name} links {linked}"
        if "setup" in machine.symbols and way != "c":
            self.costs[core, f"load {way}"] = load = machine.measure(self.rows[:1], "setup")
            assert load.results == [1], f"{self.name} does not load"
        floats = answer in ("probability", "probability_fast")
        self.costs[core, way] = cost = machine.measure(self.rows, floats=floats)
        if answer == "update":
            # Calls that took no step are cheaper, and do not count.
            cost.mean = round(statistics.mean(compress(cost.counts, cost.results)), 1)
            return
        if answer == "probability_q24":
            cost.results = [result / 2**24 for result in cost.results]
        if self.models[core]["window"]:
            cost.results = [result for result in cost.results if result != NO_VERDICT]
        error = np.abs(cost.results - self.expected(core, stem)).max()
        assert error <= TOLERANCES.get("probability_fast" if way == "c" else answer, 0), (
            f"{self.name}; {core}; {way}: off by {error}"
        )


def measure(jobs: list[Job], core: str) -> None:
    """Fills in each job's model and costs on `core`."""
    binaries, models = HARNESS / "src" / "bin", WORK / core
    for folder in (binaries, models):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
    images = []
    for index, job in enumerate(jobs):
        stem = models / f"model{index}"
        job.prepare(core, stem)
        if "c" in job.ways and core in GCC_FLAGS:
            job.measure(core, "c", job.in_c(core, stem), stem)
        for way in (way for way in job.ways if way != "c"):
            source = f"#![no_std]\n#![no_main]\nharness::{job.invocation(core, way, stem)};\n"
            (binaries / f"{way}{index}.rs").write_text(source)
            images.append((job, way, f"{way}{index}", stem))
    built = WORK / "harness"
    run(
        "cargo", "build", "--release", "--target", TARGETS[core], "--target-dir", built, cwd=HARNESS
    )
    for job, way, name, stem in images:
        job.measure(core, way, built / TARGETS[core] / "release" / name, stem)
    shutil.rmtree(binaries)
