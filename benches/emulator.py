"""Counts the instructions and stack that one function of a bare-metal ELF uses per call.

Start-up code does not run, and memory is kept between calls. Instructions are not cycles. One
that a Thumb IT block skips is counted, because the core still spends a slot on it.
"""

import struct
from dataclasses import dataclass
from pathlib import Path

import unicorn as uc
from common import Array
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection
from unicorn import arm_const as arm
from unicorn import riscv_const as rv
from unicorn.unicorn_py3.unicorn import Uc

PAGE = 0x1000
RETURN_AT = 0x3000_0000
RECORD_AT = RETURN_AT + PAGE
STACK_TOP = RETURN_AT + 0x4_0000
ARM_MODELS = {"m0": arm.UC_CPU_ARM_CORTEX_M0, "m4f": arm.UC_CPU_ARM_CORTEX_M4}


@dataclass
class Cost:
    mean: float
    worst: int
    stack: int
    flash: int
    results: list[float]
    counts: list[int]


def flash(path: Path) -> int:
    """Code, constants and initial data, in bytes."""
    with path.open("rb") as stream:
        sections = ELFFile(stream).iter_sections("SHT_PROGBITS")
        return sum(section["sh_size"] for section in sections if section["sh_flags"] & 2)


class Machine:
    """An ELF loaded into an emulated core."""

    def __init__(self, path: Path, core: str) -> None:
        self.path, self.thumb = path, core in ARM_MODELS
        if self.thumb:
            # No UC_MODE_MCLASS: with it unicorn ignores the model and runs a Cortex-M33.
            self.emu = Uc(uc.UC_ARCH_ARM, uc.UC_MODE_THUMB)
            self.sp, self.link, self.first = arm.UC_ARM_REG_SP, arm.UC_ARM_REG_LR, arm.UC_ARM_REG_R0
            self.pc = arm.UC_ARM_REG_PC
        else:
            self.emu = Uc(uc.UC_ARCH_RISCV, uc.UC_MODE_RISCV32)
            self.sp, self.link, self.first = (
                rv.UC_RISCV_REG_SP,
                rv.UC_RISCV_REG_RA,
                rv.UC_RISCV_REG_A0,
            )
            self.pc = rv.UC_RISCV_REG_PC
        self.float_result = arm.UC_ARM_REG_S0 if core == "m4f" else self.first
        self.emu.ctl_set_cpu_model(ARM_MODELS.get(core, rv.UC_CPU_RISCV32_SIFIVE_E31))
        with path.open("rb") as stream:
            elf = ELFFile(stream)
            segments = [
                (s["p_vaddr"], s["p_memsz"], s.data()) for s in elf.iter_segments("PT_LOAD")
            ]
            symbols = elf.get_section_by_name(".symtab")
            assert isinstance(symbols, SymbolTableSection)
            self.symbols = {symbol.name: symbol["st_value"] for symbol in symbols.iter_symbols()}
        for page in {p for at, size, _ in segments for p in range(at & -PAGE, at + size, PAGE)}:
            self.emu.mem_map(page, PAGE)
        for at, _, data in segments:
            self.emu.mem_write(at, data)
        self.emu.mem_map(RETURN_AT, STACK_TOP - RETURN_AT)
        self.emu.hook_add(uc.UC_HOOK_BLOCK, self._on_block)
        self.lengths: dict[tuple[int, int], int] = {}
        self.count = self.stack = 0

    def _on_block(self, emu: Uc, address: int, size: int, _: object) -> None:
        if (address, size) not in self.lengths:
            code, at, count = emu.mem_read(address, size), 0, 0
            while at < size:
                is_wide = code[at + 1] >= 0xE8 if self.thumb else code[at] & 3 == 3
                at, count = at + 2 + 2 * is_wide, count + 1
            self.lengths[address, size] = count
            self.stack = max(self.stack, STACK_TOP - emu.reg_read(self.sp))
        self.count += self.lengths[address, size]

    def measure(self, records: Array, symbol: str = "entry", floats: bool = False) -> Cost:
        """Calls the function with a pointer to each row. With `floats`, it returns one."""
        entry, counts, results = self.symbols[symbol], [], []
        self.lengths, self.stack = {}, 0
        self.emu.mem_write(STACK_TOP - PAGE, b"\xa5" * PAGE)
        for record in records:
            self.count = 0
            self.emu.mem_write(RECORD_AT, record.tobytes())
            self.emu.reg_write(self.first, RECORD_AT)
            self.emu.reg_write(self.sp, STACK_TOP)
            self.emu.reg_write(self.link, RETURN_AT | entry & 1)
            self.emu.emu_start(entry, RETURN_AT, count=50_000_000)
            if self.emu.reg_read(self.pc) != RETURN_AT:
                raise SystemExit(f"{self.path}: {symbol} does not return")
            counts.append(self.count)
            word = self.emu.reg_read(self.float_result if floats else self.first)
            results.append(struct.unpack("<f" if floats else "<I", struct.pack("<I", word))[0])
        written = len(self.emu.mem_read(STACK_TOP - PAGE, PAGE).lstrip(b"\xa5"))
        mean = round(sum(counts) / len(counts), 1)
        return Cost(mean, max(counts), max(self.stack, written), flash(self.path), results, counts)
