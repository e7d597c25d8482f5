"""Runs firmware under QEMU on three cores, and fails on any bit that differs from the host's.

python benches/firmware.py [CSV ...]   also replays models of these files, labelled `label`
"""

import csv
import os
import re
import shlex
import shutil
import sys
import tempfile
import tomllib
from pathlib import Path

import numpy as np
from common import GCC_FLAGS, ROOT, TARGETS, Array, fit, run, trainer, write_csv
from replays import Case, around_cuts, replay_of

EXAMPLE, DATA = ROOT / "firmware-example", ROOT / "data"
BUILT = ROOT / "target"
PUMP = [DATA / "pump.csv", "--target", "fault"]
RUNNERS = tomllib.loads((EXAMPLE / ".cargo" / "config.toml").read_text())["target"]
WARNINGS = ["-Wall", "-Wextra", "-Wconversion", "-Werror"]

BAKED = """#![no_std]
#![no_main]
#[cfg(target_arch = "arm")]
use cortex_m_rt::entry;
#[cfg(target_arch = "riscv32")]
use riscv_rt::entry;
use infer_core::Outcome;

fn check<T, V: Outcome, E, const N: usize>(
    rows: &[u8],
    word: fn(u32) -> T,
    predict: fn(&[T; N]) -> Result<V, E>,
) {
    for row in rows.chunks(4 * N + 16) {
        let at = |index: usize| u32::from_le_bytes(row.as_chunks().0[index]);
        let answer = predict(&core::array::from_fn(|index| word(at(index)))).map(V::parts);
        let bits = answer.map_or([2, 0, 0], |(y, z, p)| [y.into(), z.to_bits(), p.to_bits()]);
        assert_eq!(bits, [at(N + 1), at(N + 2), at(N + 3)]);
    }
}
MODULES
#[entry]
fn main() -> ! {
    CHECKS
    semihosting::process::exit(0)
}
"""

C_REPLAY = """#include <stdio.h>
#include <string.h>
#include "infer.h"
#include "m.h"
int main(void) {
    struct { float readings[M_INPUTS]; uint32_t label, expected[3]; } row;
    infer_model model;
    infer_verdict verdict;
    FILE *rows = fopen("rows.bin", "rb");
    int count = 0;
    if (API_load(&model, m_model, sizeof m_model, M_FINGERPRINT) != INFER_STATUS_OK) return 1;
    for (; fread(&row, sizeof row, 1, rows) == 1; count++) {
        uint32_t found[3] = {2, 0, 0};
        if (API_predict(&model, row.readings, M_INPUTS, &verdict) == INFER_STATUS_OK) {
            found[0] = verdict.positive;
            memcpy(&found[1], &verdict.score, 4);
            memcpy(&found[2], &verdict.probability, 4);
        }
        if (memcmp(found, row.expected, sizeof found) != 0) return 2;
    }
    printf("%d rows match\\n", count);
    return 0;
}
"""


def qemu(core: str, image: Path, folder: Path) -> str:
    return run(*shlex.split(RUNNERS[TARGETS[core]]["runner"]), image, cwd=folder, timeout=120)


def image(core: str, name: str) -> Path:
    return BUILT / TARGETS[core] / "release" / name


def cargo(command: str, core: str, crate: Path, *flags: str) -> None:
    run("cargo", command, "--target", TARGETS[core], "--target-dir", BUILT, *flags, cwd=crate)


def awkward_names(folder: Path) -> Path:
    names = ["type", "self", "Temp (°C)", "temp c", "temp_c", "9 lives", "温度", '*/ // "q" \\']
    names += ["a" * 150, "inputs", "Option", "???/", "label"]
    levels = ["Self", "-1 V", "+1 V", "unseen", "/* x", "é", "NULL ptr"]
    random = np.random.default_rng(2)
    with (folder / "names.csv").open("w", encoding="utf-8", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(names)
        for x in random.normal(size=(400, 8)).round(2):
            blank = "" if x[7] > 1 else int(x[6] > 0)
            rows.writerow([*x, blank, *random.choice(levels, 3), int(x[0] * x[1] + x[2] > 0)])
    return folder / "names.csv"


def cases(folder: Path, others: list[Path]) -> list[Case]:
    bits = np.random.default_rng(3).random((1500, 70)) < 0.3
    wide = write_csv(folder / "wide.csv", bits, bits[:, :40].sum(axis=1) > 12, "%d")
    sets: list[list[object]] = [
        [DATA / "house-votes-84.data", "--target", "c1", "--positive", "republican"],
        [DATA / "mroz.csv", "--target", "inlf"],
        [*PUMP],
        [awkward_names(folder)],
        [wide],
    ]
    sets += [[path.resolve()] for path in others]
    kinds = [["--model", kind] for kind in ("probit", "winnow")]
    fixed = [[*kind, "--arithmetic", "fixed"] for kind in kinds]
    lines = [[*data, *flags] for data in sets for flags in kinds + fixed]
    lines += [[*sets[at], *flags, "--learnable"] for at in (2, 4) for flags in kinds + fixed[1:]]
    lines += [[*sets[0], *kind, "--classic"] for kind in kinds]
    return [replay_of(folder / f"case{at}", *line) for at, line in enumerate(lines)]


def loaded(case: Case) -> None:
    for core in TARGETS:
        printed = qemu(core, image(core, "replay"), case.folder)
        assert f"{len(case.rows)} rows match" in printed, printed
        assert ("state matches" in printed) == (case.folder / "learned.bin").exists(), printed
    print(f"loaded, {len(case.rows)} rows: {case.title}", flush=True)


def follow_the_guide(folder: Path) -> Path:
    """Does what docs/firmware.md says, and returns the crate that it makes."""
    blocks = re.findall(r"```(sh|rust)\n(.*?)```", (ROOT / "docs/firmware.md").read_text(), re.S)
    steps = [
        code if kind == "sh" else f"cat >src/main.rs <<'END'\n{code}END\n" for kind, code in blocks
    ]
    script = "".join(step for step in steps if not step.startswith("rustup"))
    setup = f'CHECKOUT="{ROOT}"; trainer() {{ "{trainer()}" "$@"; }}\n'
    printed = run("bash", "-ec", setup + script, cwd=folder)
    crate = folder / "pump-firmware"
    (crate / "row.csv").write_text("mode,adc,temp,vib,cur\nboost,8388660,71.5,1.2,2040\n")
    answer = run(trainer(), "predict", "model.bin", "row.csv", cwd=crate).split(",")[-1]
    assert np.float32(printed.split("p = ")[-1]) == np.float32(answer), printed
    exported = (crate / "src/pump.rs").read_text()
    assert exported.split("/// The model.")[0] in (EXAMPLE / "src/pump.rs").read_text()
    print("the guide's crate runs")
    return crate


def baked(crate: Path, all_cases: list[Case]) -> None:
    """Exports every model into the guide's crate, lints the source, and replays some rows."""
    (crate / "src/bin").mkdir()
    groups = [all_cases[at : at + 4] for at in range(0, len(all_cases), 4)]
    for group, members in enumerate(groups):
        modules, checks = "", ""
        for case in members:
            name, source = case.folder.name, crate / f"src/{case.folder.name}.rs"
            tables = ["--table-bits", "5"] * (case.is_packed and "--learnable" in case.title)
            run(trainer(), "export", case.folder / "named.bin", "--rust", source, *tables)
            run("rustfmt", "--edition", "2024", "--check", source)
            (crate / f"src/{name}.rows").write_bytes(case.for_export(16_000))
            call = (
                f"|word| word, {name}::predict"
                if case.is_packed
                else f"f32::from_bits, {name}::predict_readings"
            )
            modules += f'#[path = "../{name}.rs"] mod {name};\n'
            checks += f'check(include_bytes!("../{name}.rows"), {call});\n'
        program = BAKED.replace("MODULES", modules).replace("CHECKS", checks)
        (crate / f"src/bin/baked{group}.rs").write_text(program)
    cargo("clippy", "m4f", crate, "--", "-D", "warnings")
    for core in TARGETS:
        cargo("build", core, crate, "--release")
        for group in range(len(groups)):
            qemu(core, image(core, f"baked{group}"), crate)
    print(f"{len(all_cases)} baked models match", flush=True)


def in_c(case: Case) -> None:
    api = "infer_fixed" if "fixed" in case.title else "infer"
    run(trainer(), "export", "named.bin", "--c", "m.h", cwd=case.folder)
    (case.folder / "replay.c").write_text(C_REPLAY.replace("API", api))
    include = f"-I{ROOT}/infer-c/include"
    for core, flags in GCC_FLAGS.items():
        link = [
            "-nostartfiles",
            "--specs=nano.specs",
            "--specs=rdimon.specs",
            "-Wl,--gc-sections",
            "-T",
            EXAMPLE / "c/link.ld",
        ]
        sources = ["replay.c", EXAMPLE / "c/startup.c", image(core, "libinfer.a")]
        run(
            "arm-none-eabi-gcc",
            *flags,
            "-std=c99",
            *WARNINGS,
            include,
            *sources,
            *link,
            cwd=case.folder,
        )
        assert f"{len(case.rows)} rows match" in qemu(core, case.folder / "a.out", case.folder)
    run(
        "arm-none-eabi-g++",
        "-x",
        "c++",
        "-fsyntax-only",
        *WARNINGS,
        include,
        "replay.c",
        cwd=case.folder,
    )


def examples(folder: Path) -> None:
    """The examples in Rust and C."""
    fit(DATA / "pump.csv", folder / "m.bin", *PUMP[1:], "--learnable", "--model", "probit")
    run(trainer(), "export", "m.bin", "--c", "pump.h", "--bin", "update.bin", cwd=folder)
    for core in TARGETS:
        assert "p = " in qemu(core, image(core, "firmware-example"), folder)
        assert "after learning" in qemu(core, image(core, "learn"), folder)
        sources = re.findall(r"(\w+) model: Ok", qemu(core, image(core, "update"), folder))
        assert sources == ["updated", "baked", "updated"], sources

    run("cmake", "-S", EXAMPLE / "c", "-B", folder / "build", f"-DMODEL_DIR={folder}")
    run("cmake", "--build", folder / "build")
    run(
        "arm-none-eabi-g++",
        "-x",
        "c++",
        "-ffreestanding",
        "-fsyntax-only",
        *WARNINGS,
        f"-I{ROOT}/infer-c/include",
        f"-I{folder}",
        EXAMPLE / "c/main.c",
    )
    (folder / "row.csv").write_text("mode,adc,temp,vib,cur\nboost,8388660,,1.2,2040\n")
    label, *numbers = (
        run(trainer(), "predict", "m.bin", "row.csv", cwd=folder).split()[1].split(",")
    )
    bits: Array = np.array(numbers, dtype="<f4").view("<u4")
    printed = qemu("m4f", folder / "build/pump", folder)
    assert (
        printed.startswith(f"{label} {bits[0]:08x} {bits[1]:08x}") and "after learning" in printed
    )
    print("the examples run", flush=True)


def main() -> None:
    os.environ["CARGO_TARGET_DIR"] = str(BUILT)
    for core in TARGETS:
        for crate in (EXAMPLE, ROOT / "infer-c"):
            cargo("build", core, crate, "--release")
    folder = Path(tempfile.mkdtemp())
    whole = cases(folder, [Path(word) for word in sys.argv[1:]])
    on_cuts = [edges for case in whole if (edges := around_cuts(case))]
    for case in whole + on_cuts:
        loaded(case)
        in_c(case)
    examples(folder)
    baked(
        follow_the_guide(folder),
        [next((e for e in on_cuts if e.title.startswith(c.title + ",")), c) for c in whole],
    )
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
