"""The example firmware and the guide, run as a user would."""

import re
from pathlib import Path

import numpy as np
from boards import EXAMPLE, LIBRARY_HEADER, cargo, check_as_cpp, image, qemu
from common import ROOT, TARGETS, fit, run, trainer


def host_answer(folder: Path, model: str, row: str) -> list[str]:
    (folder / "row.csv").write_text(f"mode,adc,temp,vib,cur\n{row}\n")
    return run(trainer(), "predict", model, "row.csv", cwd=folder).split()[1].split(",")


def in_rust(folder: Path) -> None:
    for core in TARGETS:
        cargo("build", core, EXAMPLE, "--release")
        assert "p = " in qemu(core, image(core, "firmware-example"), folder)
        assert "after learning" in qemu(core, image(core, "learn"), folder)
        sources = re.findall(r"(\w+) model: Ok", qemu(core, image(core, "update"), folder))
        assert sources == ["updated", "baked", "updated"], sources


def in_c(folder: Path) -> None:
    run("cmake", "-S", EXAMPLE / "c", "-B", folder / "build", f"-DMODEL_DIR={folder}")
    run("cmake", "--build", folder / "build")
    check_as_cpp(folder, "-ffreestanding", LIBRARY_HEADER, EXAMPLE / "c/main.c")
    label, *numbers = host_answer(folder, "m.bin", "boost,8388660,,1.2,2040")
    score, probability = np.array(numbers, dtype="<f4").view("<u4")
    printed = qemu("m4f", folder / "build/pump", folder)
    assert printed.startswith(f"{label} {score:08x} {probability:08x}"), printed
    assert "after learning" in printed


def follow(page: str, folder: Path) -> str:
    """Does what a page of the manual says, and returns all that it prints."""
    script = f'CHECKOUT="{ROOT}"; trainer() {{ "{trainer()}" "$@"; }}\n'
    for kind, code in re.findall(r"```(sh|rust)\n(.*?)```", (ROOT / page).read_text(), re.S):
        if kind == "rust":
            script += f"cat >src/main.rs <<'END'\n{code}END\n"
        elif not code.startswith("rustup"):
            script += code
    return run("bash", "-ec", script, cwd=folder)


def the_guide(folder: Path) -> None:
    printed, crate = follow("docs/firmware.md", folder), folder / "pump-firmware"
    probability = host_answer(crate, "model.bin", "boost,8388660,71.5,1.2,2040")[-1]
    assert np.float32(printed.split("p = ")[-1]) == np.float32(probability), printed
    interface = (crate / "src/pump.rs").read_text().split("/// The model.")[0]
    assert interface in (EXAMPLE / "src/pump.rs").read_text()


def check(folder: Path) -> None:
    flags = ["--target", "fault", "--learnable", "--model", "probit"]
    fit(ROOT / "data" / "pump.csv", folder / "m.bin", *flags)
    run(trainer(), "export", "m.bin", "--c", "pump.h", "--bin", "update.bin", cwd=folder)
    in_rust(folder)
    in_c(folder)
    the_guide(folder)
    print("the examples and the guide run", flush=True)
