"""Runs firmware under QEMU on three cores, and fails on any bit that differs from the host's.

python tests/firmware/run.py [CSV ...]   also replays models of these files, labelled `label`
"""

import os
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "benches"))

import examples
import numpy as np
import standalone
from boards import BUILT, HERE, LIBRARY_HEADER, build_c, cargo, check_as_cpp, image, qemu
from cases import Case, all_cases, edges
from common import GCC_FLAGS, ROOT, TARGETS, is_packed, run, trainer


def check_printed(case: Case, printed: str, may_learn: bool) -> None:
    assert f"{len(case.x)} rows match" in printed, f"{case.title}: {printed}"
    assert ("state matches" in printed) == (may_learn and case.learns), f"{case.title}: {printed}"


def build(cases: list[Case], folder: Path) -> None:
    """Builds the library and the replay images, with every case's export linted and baked in."""
    listed = []
    for case in cases:
        name, packed = case.folder.name, is_packed(case.model)
        source = folder / f"{name}.rs"
        tables = ["--table-bits", "5"] * (packed and case.learns)
        run(trainer(), "export", case.folder / "named.bin", "--rust", source, *tables)
        run("rustfmt", "--edition", "2024", "--check", source)
        form = "whole" if "fn predict_i16" in source.read_text() else "floats"
        form = "stream" if case.is_stream else "words" if packed else form
        kind = "named" if case.is_named else "plain"
        listed.append(f'{form} {kind} {name} {case.x.shape[1]} "{source}"')
    (folder / "exports.rs").write_text("exports! {\n" + "\n".join(listed) + "\n}\n")
    os.environ["EXPORTS"] = str(folder / "exports.rs")
    cargo("clippy", "m4f", HERE, "--", "-D", "warnings")
    for core in TARGETS:
        for crate in (HERE, ROOT / "infer-c"):
            cargo("build", core, crate, "--release")


def exports_keep_their_constants() -> None:
    """Code that two models share cannot fold their tables, and unrolled it would fill a flash."""
    symbols = run("arm-none-eabi-nm", "--size-sort", "--demangle", image("m0", "exported"))
    largest = symbols.splitlines()[-1]
    assert int(largest.split()[0], 16) < 32_768, largest


def through_the_library(case: Case, parts: list[Case]) -> None:
    prefix = "infer_fixed_" if case.model["arithmetic"] == "fixed" else "infer_"
    source = HERE / ("c/library.c" if case.is_yes_no and not case.is_stream else "c/classifier.c")
    sources = [f"-DAPI(name)={prefix}##name", *["-DNAMED"] * case.is_named, LIBRARY_HEADER, source]
    run(trainer(), "export", "named.bin", "--c", "m.h", cwd=case.folder)
    check_as_cpp(case.folder, *sources)
    for core in GCC_FLAGS:
        built = build_c(core, case.folder, *sources, image(core, "libinfer.a"))
        for part in parts:
            printed = qemu(core, built, part.folder)
            check_printed(part, printed, may_learn=True)
            reasons = [int(reason) / 1e4 for reason in re.findall(r"reason (\S+)", printed)]
            assert len(reasons) == len(part.reasons), part.title
            assert np.allclose(reasons, part.reasons, rtol=0.01, atol=2e-4), part.title


def replay(case: Case) -> None:
    """On its own rows and at its edges, which share each build."""
    parts = [part for part in (case, edges(case)) if part]
    for part, core, way in product(parts, TARGETS, ("loaded", "exported")):
        printed = qemu(core, image(core, way), part.folder, roomy=True)
        check_printed(part, printed, may_learn=way == "loaded")
    through_the_library(case, parts)
    standalone.replay(case, parts)
    print(f"{sum(len(part.x) for part in parts)} rows match: {case.title}", flush=True)


def the_library_replaces_nothing(folder: Path) -> None:
    for core in GCC_FLAGS:
        library = image(core, "libinfer.a")
        exported = run("arm-none-eabi-nm", "--extern-only", "--defined-only", "-j", library).split()
        assert all(name.startswith("infer_") for name in exported), exported
        sizes = []
        for flags in ([], ["-DWITH_LIBRARY", library]):
            own = build_c(core, folder, LIBRARY_HEADER, HERE / "c/own.c", *flags, "-lm")
            qemu(core, own, folder)
            symbols = run("arm-none-eabi-nm", "--print-size", own)
            sizes.append(re.findall(r" (\w+ \w (?:sinf|sqrtf|memcpy))\n", symbols))
        assert sizes[0] == sizes[1] and len(sizes[0]) == 3, sizes


def main(folder: Path) -> None:
    os.environ["CARGO_TARGET_DIR"] = str(BUILT)
    cases = all_cases(folder, [Path(word) for word in sys.argv[1:]])
    build(cases, folder)
    exports_keep_their_constants()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        running = pool.submit(examples.check, folder)
        list(pool.map(replay, cases))
        running.result()
    the_library_replaces_nothing(folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
