"""Builds images for the three cores, and runs them under QEMU."""

import shlex
import tomllib
from pathlib import Path

from common import GCC_FLAGS, ROOT, TARGETS, run

HERE = Path(__file__).resolve().parent
EXAMPLE = ROOT / "firmware-example"
BUILT = ROOT / "target"
RUNNERS = tomllib.loads((EXAMPLE / ".cargo" / "config.toml").read_text())["target"]
WARNINGS = ["-Wall", "-Wextra", "-Wconversion", "-Werror"]
LIBRARY_HEADER = f"-I{ROOT}/infer-c/include"
# The micro:bit with as much memory as the other Arm board, to hold every model at once.
ROOMY = ["-global", "nrf51-soc.flash-size=4194304", "-global", "nrf51-soc.sram-size=4194304"]
NEWLIB = ["-nostartfiles", "--specs=nano.specs", "--specs=rdimon.specs", "-Wl,--gc-sections"]


def qemu(core: str, image: Path, folder: Path, roomy: bool = False) -> str:
    runner = shlex.split(RUNNERS[TARGETS[core]]["runner"])
    memory = ROOMY * (roomy and core == "m0")
    return run(*runner, image, *memory, cwd=folder, timeout=120)


def image(core: str, name: str) -> Path:
    return BUILT / TARGETS[core] / "release" / name


def cargo(command: str, core: str, crate: Path, *flags: str) -> None:
    run("cargo", command, "--target", TARGETS[core], "--target-dir", BUILT, *flags, cwd=crate)


def build_c(core: str, folder: Path, *sources: object) -> Path:
    """Compiles C for an Arm core with headers from `folder`."""
    board = [EXAMPLE / "c/startup.c", "-T", EXAMPLE / "c/link.ld", *NEWLIB, *GCC_FLAGS[core]]
    run("arm-none-eabi-gcc", "-std=c99", "-I.", *WARNINGS, *sources, *board, cwd=folder)
    return folder / "a.out"


def check_as_cpp(folder: Path, *sources: object) -> None:
    run("arm-none-eabi-g++", "-x", "c++", "-fsyntax-only", "-I.", *WARNINGS, *sources, cwd=folder)
