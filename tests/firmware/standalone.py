"""The standalone C header, on every compiler and core."""

import re
import subprocess

import numpy as np
from boards import HERE, WARNINGS, qemu, run_c
from cases import Case
from common import GCC_FLAGS, is_packed, run, trainer

SOURCE = HERE / "c/standalone.c"
# Flags that would fuse or reorder float arithmetic, if the header let them.
RISKY = ["-ffp-contract=fast", "-fassociative-math", "-fno-signed-zeros", "-fno-trapping-math"]
SANITIZED = ["-march=native", "-fsanitize=undefined", "-fno-sanitize-recover"]
RISCV = ["-march=rv32imac", "-mabi=ilp32", "-mcmodel=medany", "-nostdlib", "-ffreestanding"]
RISCV_LINK = ["-Wl,-Ttext=0x80000000,--no-relax,--no-warn-rwx-segments", "-lgcc"]
# The bytes of rows that each board has room for.
ROOM, AVR_ROOM = 120_000, 16_000


def write_rows(case: Case, room: int) -> None:
    rows = np.fromfile(case.folder / "rows.bin", "<u4").reshape(len(case.x), -1)
    lines = (f"{{{'u,'.join(map(str, row))}u}},\n" for row in rows[: room // rows[0].nbytes])
    (case.folder / "rows.h").write_text("".join(lines))


def simavr(image: object, chip: str) -> str:
    """What an image writes to its UART."""
    command = ["simavr", "-m", chip, "-f", "16000000", str(image)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    return re.sub(r"\x1b\[\d+m", "", done.stdout + done.stderr)


def replay(case: Case) -> None:
    folder, model = case.folder, case.model
    packed = is_packed(model) and not model["window"]
    tables = ["--table-bits", "5"] * (packed and case.learns)
    for name in ("m.h", "twin.h"):
        run(trainer(), "export", "named.bin", "--c-standalone", name, *tables, cwd=folder)
    is_float = model["arithmetic"] == "float" and case.is_yes_no
    facts = {"STREAM": case.is_stream, "PACKED": packed, "ALARM": case.has_alarm, "FLOAT": is_float}
    flags = [*(f"-D{name}={value:d}" for name, value in facts.items()), "-I.", *WARNINGS, *RISKY]

    write_rows(case, ROOM)
    for compiler in (["gcc", "-std=c99", "-pedantic"], ["clang", "-std=c99", "-pedantic"]):
        run(*compiler, "-O1", *SANITIZED, *flags, SOURCE, cwd=folder)
        run("./a.out", cwd=folder)
    run("clang", "-x", "c++", "-fsyntax-only", "-I.", *flags, SOURCE, cwd=folder)
    for core, level in zip(GCC_FLAGS, ("-Os", "-O2"), strict=True):
        run_c(core, folder, level, *flags, SOURCE)
    sources = [HERE / "c/riscv.c", SOURCE, *RISCV_LINK]
    run("riscv64-unknown-elf-gcc", "-Os", *RISCV, *flags, *sources, cwd=folder)
    qemu("rv32", folder / "a.out", folder)

    write_rows(case, AVR_ROOM)
    run("xtensa-lx106-elf-gcc", "-Os", "-ffreestanding", "-c", *flags, SOURCE, cwd=folder)
    avr = ["avr-gcc", "-std=c99", "-mmcu=atmega1284p", "-Os"]
    run(*avr, *flags, "-c", SOURCE, cwd=folder)
    run(*avr, "standalone.o", HERE / "c/avr.c", cwd=folder)
    printed = simavr(folder / "a.out", "atmega1284p")
    assert "matches" in printed, f"{case.title}, on AVR: {printed}"
