"""Cut and damaged files are read or refused: no crash, no hang, no broken contract."""
import os
import random
import subprocess

import pytest

from binary_tools import section
from harness import tool

ROUNDS = int(os.environ.get("LOOPSCOPE_DAMAGE_ROUNDS", 150))
READ, REFUSED = 0, 3
TARGETS = (".symtab", ".strtab", ".dynsym", ".dynamic", ".rela.plt", ".eh_frame", ".text", ".plt",
           ".debug_info", ".debug_abbrev", ".debug_line")


def status(path):
    result = subprocess.run([tool("binary-inspect"), "all", path], capture_output=True, timeout=20)
    assert result.returncode in (READ, REFUSED), result.stderr.decode(errors="replace")
    return result.returncode


def damage(original, spans, generator):
    content = bytearray(original)
    if generator.random() < 0.1:
        return content[:generator.randrange(len(content))]
    for start, size in generator.sample(spans, 2):
        for _ in range(generator.choice((1, 4, 30))):
            at = start + generator.randrange(size)
            patch = generator.choice((generator.randbytes(1), b"\0" * 4, b"\xff" * 8, b"\x80"))
            content[at:at + len(patch)] = patch
    return content


@pytest.mark.parametrize("command, source", [
    ("g++ -O2 -g shapes.cpp", "shapes.cpp"),
    ("clang -O2 -gdwarf-4 -fopenmp -no-pie regions.c", "regions.c"),
    ("gfortran -O2 -g -fopenmp -Wl,--discard-all procedures.f90", "procedures.f90"),
    ("aarch64-linux-gnu-gcc -O2 -g -shared -fPIC -nostdlib bare.c", "bare.c")])
def test_damaged_files(work, command, source):
    work.build(f"{command} -o whole", f"names/{source}")
    original = (work.dir / "whole").read_bytes()
    section_table = int.from_bytes(original[0x28:0x30], "little")
    spans = [(0, 64), (64, 600), (section_table, len(original) - section_table),
             *(section(work.dir / "whole", name) for name in TARGETS)]
    generator = random.Random(source)
    read = 0
    for _ in range(ROUNDS):
        (work.dir / "damaged").write_bytes(damage(original, spans, generator))
        read += status(work.dir / "damaged") == READ
    assert read > ROUNDS / 2


def test_other_files_are_refused(work):
    os.mkfifo(work.dir / "fifo")
    work.write("empty", "")
    work.write("short", "\x7fELF\x02\x01")
    work.build("gcc -c bare.c", "names/bare.c")
    for name in "fifo", "empty", "short", "bare.c", "bare.o", "missing", ".":
        assert status(work.dir / name) == REFUSED
