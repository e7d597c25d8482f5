"""The example firmware and the guide, run as a user would."""

import re
from pathlib import Path

import numpy as np
from boards import EXAMPLE, LIBRARY_HEADER, cargo, check_as_cpp, image, qemu
from common import ROOT, TARGETS, fit, run, trainer
from standalone import simavr


def host_answer(folder: Path, model: str, row: str) -> list[str]:
    (folder / "row.csv").write_text(f"mode,adc,temp,vib,cur\n{row}\n")
    return run(trainer(), "predict", model, "row.csv", cwd=folder).split()[1].split(",")


def in_rust(folder: Path) -> None:
    for core in TARGETS:
        cargo("build", core, EXAMPLE, "--release")
        assert "p = " in qemu(core, image(core, "firmware-example"), folder)
        assert "after learning" in qemu(core, image(core, "learn"), folder)
        assert "Shake" in qemu(core, image(core, "gestures"), ROOT)


def updates(folder: Path) -> None:
    cargo("build", "m0", EXAMPLE / "update", "--release", "--features", "microbit")
    sources = re.findall(r"(\w+) model: Ok", qemu("m0", image("m0", "microbit"), folder))
    assert sources == ["updated", "baked", "baked", "updated"], sources
    for core, board in (("m0", "microbit"), ("m4f", "stm32")):
        cargo("clippy", core, EXAMPLE / "update", "--features", board, "--", "-D", "warnings")


def on_an_uno(folder: Path) -> None:
    flags = ["--max-ram", 384, "--arithmetic", "fixed"]
    fit(ROOT / "data" / "gestures", folder / "g.bin", *flags)
    run(trainer(), "export", "g.bin", "--c-standalone", "gestures.h", cwd=folder)
    run("make", "-f", EXAMPLE / "arduino/Makefile", cwd=folder)
    heard = re.findall(r"idle|shake|wave|circle", simavr(folder / "gestures.elf", "atmega328p"))
    assert heard[0] == "idle" and heard[-1] == "shake", heard
    # Its constants stay in flash: all that is copied to RAM is the sketch's own few words.
    sizes = run("avr-size", "gestures.elf", cwd=folder).split()
    assert int(sizes[7]) < 100, sizes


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


def the_gestures_guide(folder: Path) -> None:
    assert "Shake" in follow("docs/gestures.md", folder)


def check(folder: Path) -> None:
    flags = ["--target", "fault", "--learnable", "--model", "probit"]
    fit(ROOT / "data" / "pump.csv", folder / "m.bin", *flags)
    run(trainer(), "export", "m.bin", "--c", "pump.h", "--bin", "update.bin", cwd=folder)
    in_rust(folder)
    in_c(folder)
    updates(folder)
    on_an_uno(folder)
    the_guide(folder)
    the_gestures_guide(folder)
    print("the examples and the guide run", flush=True)
