"""The standalone C header, on every compiler and core."""

import re
import subprocess
from pathlib import Path

import numpy as np
from boards import HERE, WARNINGS, build_c, qemu
from cases import Case
from common import GCC_FLAGS, is_packed, run, trainer

SOURCE = HERE / "c/standalone.c"
# Flags that would fuse or reorder float arithmetic, if the header let them.
RISKY = ["-ffp-contract=fast", "-fassociative-math", "-fno-signed-zeros", "-fno-trapping-math"]
SANITIZED = ["-march=native", "-fsanitize=undefined", "-fno-sanitize-recover"]
RISCV = ["-march=rv32imac", "-mabi=ilp32", "-mcmodel=medany", "-nostdlib", "-ffreestanding"]
RISCV_LINK = ["-Wl,-Ttext=0x80000000,--no-relax,--no-warn-rwx-segments", "-lgcc"]
# The bytes that each board has room for, of each part's rows.
ROOM, AVR_ROOM = 120_000, 16_000
# The column of marks, and the mark that resets a stream whose recording did not fit.
MARK, CUT = -4, 2


def write_rows(folder: Path, parts: list[Case], room: int) -> None:
    lines = list[str]()
    for part in parts:
        rows = np.fromfile(part.folder / "rows.bin", "<u4").reshape(len(part.x), -1)
        rows = rows[: room // rows[0].nbytes]
        rows[-1, MARK] = rows[-1, MARK] or CUT
        lines += (f"{{{'u,'.join(map(str, row))}u}},\n" for row in rows)
    (folder / "rows.h").write_text("".join(lines))


def simavr(image: object, chip: str) -> str:
    """What an image writes to its UART."""
    command = ["simavr", "-m", chip, "-f", "16000000", str(image)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    return re.sub(r"\x1b\[\d+m", "", done.stdout + done.stderr)


def replay(case: Case, parts: list[Case]) -> None:
    folder, model = case.folder, case.model
    packed = is_packed(model) and not model["window"]
    tables = ["--table-bits", "5"] * (packed and case.learns)
    for name in ("m.h", "twin.h"):
        run(trainer(), "export", "named.bin", "--c-standalone", name, *tables, cwd=folder)
    is_float = model["arithmetic"] == "float" and case.is_yes_no
    facts = {"STREAM": case.is_stream, "PACKED": packed, "ALARM": case.has_alarm, "FLOAT": is_float}
    flags = [*(f"-D{name}={value:d}" for name, value in facts.items()), "-I.", *WARNINGS, *RISKY]

    write_rows(folder, parts, ROOM)
    for compiler in (["gcc", "-std=c99", "-pedantic"], ["clang", "-std=c99", "-pedantic"]):
        run(*compiler, "-O1", *SANITIZED, *flags, SOURCE, cwd=folder)
        run("./a.out", cwd=folder)
    run("clang", "-x", "c++", "-fsyntax-only", "-I.", *flags, SOURCE, cwd=folder)
    for core, level in zip(GCC_FLAGS, ("-Os", "-O2"), strict=True):
        qemu(core, build_c(core, folder, level, *flags, SOURCE), folder)
    sources = [HERE / "c/riscv.c", SOURCE, *RISCV_LINK]
    run("riscv64-unknown-elf-gcc", "-Os", *RISCV, *flags, *sources, cwd=folder)
    qemu("rv32", folder / "a.out", folder)

    write_rows(folder, parts, AVR_ROOM)
    run("xtensa-lx106-elf-gcc", "-Os", "-ffreestanding", "-c", *flags, SOURCE, cwd=folder)
    avr = ["avr-gcc", "-std=c99", "-mmcu=atmega1284p", "-Os"]
    run(*avr, *flags, "-c", SOURCE, cwd=folder)
    run(*avr, "standalone.o", HERE / "c/avr.c", cwd=folder)
    printed = simavr(folder / "a.out", "atmega1284p")
    assert "matches" in printed, f"{case.title}, on AVR: {printed}"
