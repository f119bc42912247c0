"""Function bounds and symbols, against binutils and against the unstripped file."""
import os
import random
import re

import pytest

from binary_tools import (LIBC, SHARES, functions, functions_at, inspect, named, output,
                          sized_symbols)

CROSS = "aarch64-linux-gnu-gcc"
BARE = "-O2 -shared -fPIC -nostdlib bare.c -o bare.so"
OPENBLAS = "/usr/lib/x86_64-linux-gnu/libopenblas.so.0"


def stripped(path, option="--strip-all"):
    copy = path.with_name(path.name + ".stripped")
    output("llvm-objcopy-19", option, path, copy)
    return copy


def bounds(found):
    return {function.entry: function.ranges for function in found}


@pytest.fixture(scope="module")
def shapes(module_work):
    module_work.build("g++ -O2 -c shapes.cpp", "names/shapes.cpp")
    return module_work


@pytest.mark.parametrize("flags", ["", "-fuse-ld=gold", "-fuse-ld=lld", "-no-pie", "-static",
                                   "-static -fuse-ld=lld"])
def test_bounds_match_readelf_and_survive_stripping(shapes, flags):
    shapes.build(f"g++ {flags} shapes.o -o shapes")
    path = shapes.dir / "shapes"
    found = functions(path)
    owners = {part: function for function in found for part in function.ranges}
    cold = 0
    for start, end, symbol in sized_symbols(path):
        if symbol.endswith(".cold"):
            cold += 1
            assert owners[start, end].entry != start, symbol
        elif "geometry" in symbol:
            assert owners[start, end].symbol == symbol
    assert cold >= 2
    output("strip", path)
    without = bounds(functions(path))
    differing = [function for function in found if without.get(function.entry) != function.ranges]
    assert not [function for function in differing if "geometry" in function.symbol]
    assert len(differing) <= len(found) / 500, differing


def test_stripped_libc_has_the_same_functions_in_any_order(work):
    bare = work.dir / "libc.so"
    output("llvm-objcopy-19", "-R", ".note.gnu.build-id", "-R", ".gnu_debuglink", LIBC, bare)
    full, found = functions(LIBC), functions(bare)
    assert sum(len(function.ranges) > 1 for function in full) > 50
    assert len(bounds(full).items() ^ bounds(found).items()) <= len(full) / 300
    asked = [(end - 1, function) for function in found for _, end in function.ranges]
    random.Random(1).shuffle(asked)
    assert functions_at(bare, [address for address, _ in asked]) == [f for _, f in asked]
    assert {"malloc", "free", "fopen", "read"} <= {function.name for function in full}
    assert sum(function.name == "strlen" and function.is_clone for function in found) >= 2


def test_openblas_is_covered():
    found = functions(OPENBLAS)
    text = next(row.split() for row in output("size", "-A", OPENBLAS).stdout.splitlines()
                if row.startswith(".text"))
    size, start = int(text[1]), int(text[2])
    covered = sum(end - first for function in found for first, end in function.ranges
                  if start <= first < start + size)
    assert covered > 0.95 * size


@pytest.mark.parametrize("compiler", ["gcc", "clang", "gcc -fuse-ld=lld", CROSS,
                                      "gcc -Wl,-z,pack-relative-relocs"])
def test_functions_with_no_symbol_and_no_frame_are_inferred(work, compiler):
    work.build(f"{compiler} -fno-asynchronous-unwind-tables -fno-unwind-tables {BARE}",
               "names/bare.c")
    path = work.dir / "bare.so"
    expected = {start: ((start, end),) for start, end, _ in sized_symbols(path)}
    assert len(expected) == 5
    found = [f for f in functions(stripped(path)) if "plt" not in f.name]
    assert bounds(found) == expected
    assert sorted(f.name for f in found) == sorted(
        "entry" if f.symbol == "entry" else f"bare.so.stripped+{f.entry:#x}" for f in found)


@pytest.mark.parametrize("compiler", [
    "gcc", "gcc -Wl,-z,now", "gcc -fuse-ld=gold", "gcc -fuse-ld=lld", "gcc -m32",
    "gcc -fcf-protection -Wl,-z,ibtplt", "gcc -fcf-protection -fuse-ld=lld", CROSS,
    f"{CROSS} -mbranch-protection=standard -Wl,-z,force-bti,-z,pac-plt"])
def test_plt_stubs_match_objdump(work, compiler):
    work.build(f"{compiler} {BARE}", "names/bare.c")
    path = work.dir / "bare.so"
    listing = output("llvm-objdump-19", "-d", "--disassemble-symbols=entry", path).stdout
    calls = [int(target, 16) for target in re.findall(r"(?:call.?|bl)\s+0x(\w+)", listing)]
    for copy in (path, stripped(path, "--strip-sections")):
        (stub,) = functions_at(copy, calls[-1:])
        assert (stub.name, stub.entry) == ("imported@plt", calls[-1])
        assert inspect("imports", copy, addresses=calls[-1:]).stdout.startswith("imported\t")
        assert named(functions(copy), "entry").ranges == named(functions(path), "entry").ranges
    assert not [f for f in functions(path) if f.name.startswith("$")]


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_static_ifunc_stubs_are_named(work, linker):
    work.build(f"gcc -O2 -static -fuse-ld={linker} calls.c hidden.c -o calls",
               "names/calls.c", "names/hidden.c")
    names = {function.name for function in functions(work.dir / "calls")}
    assert {"dispatched@plt", "strlen@plt", "implementation"} <= names


@pytest.mark.parametrize("flags", [
    "-pie -fPIE -fuse-ld=lld", "-pie -fPIE -Wl,-z,pack-relative-relocs", "-no-pie -fno-pic"])
def test_pointers_and_got_slots(work, flags):
    work.write("main.c", "int puts(const char *); int imported(int v) { return puts(\"\"); }\n"
               "int main(void) { return 0; }\n")
    work.build(f"gcc -O2 {flags} bare.c main.c -o bare", "names/bare.c")
    path = work.dir / "bare"
    symbols = {row[2]: int(row[0], 16)
               for row in map(str.split, output("nm", path).stdout.splitlines()) if len(row) == 3}
    slot = int(re.search(r"^(\w+) .*JUMP_SLO.* puts", output("readelf", "-rW", path).stdout,
                         re.M)[1], 16)
    rows = inspect("imports", path, addresses=[symbols["pointer"], slot]).stdout.splitlines()
    assert rows == [f"-\t{symbols['pointed_to']:x}", "puts\t0"]


def test_assembly_symbols_and_aliases(work):
    work.build("gcc -shared -nostdlib assembly.s -o assembly.so", "names/assembly.s")
    found = functions(work.dir / "assembly.so")
    assert [(f.name, f.ranges[0][1] - f.entry) for f in found] == [
        ("sizeless", 10), ("second", 17), ("MPI_Send", 1), ("copy", 1)]
    assert functions_at(work.dir / "assembly.so", [found[1].entry - 1]) == [None]


@pytest.mark.parametrize("flags", [
    "", "-fno-asynchronous-unwind-tables", "-fno-asynchronous-unwind-tables -fuse-ld=lld",
    "-fno-asynchronous-unwind-tables -g -Wl,--discard-all"])
def test_cold_parts_of_static_namesakes(work, flags):
    work.build(f"gcc -O2 {flags} -c -DENTRY=other cold.c -o other.o", "names/cold.c")
    work.build(f"gcc -O2 {flags} cold.c other.o -o cold")
    first, second = [f for f in functions(work.dir / "cold") if f.name == "split"]
    for function in first, second:
        (cold_start, cold_end), = [r for r in function.ranges if r[0] != function.entry]
        listing = output("objdump", "-d", f"--start-address={cold_start}",
                         f"--stop-address={cold_end}", work.dir / "cold").stdout
        targets = [int(target, 16) for target in re.findall(r"\tj\w+ +(\w+)", listing)]
        assert targets and all(any(a <= t < b for a, b in function.ranges) for t in targets)


def test_static_namesakes_differ_without_dwarf(work):
    work.build("cp cold.c other.c", "names/cold.c")
    work.build("gcc -O2 -c -DENTRY=other other.c")
    work.build("gcc -O2 cold.c other.o -o cold")
    found = functions(work.dir / "cold")
    assert {f.file for f in found if f.name == "split"} == {"cold.c", "other.c"}
    assert named(found, "main").file == "-"


def test_vdso(work):
    with open("/proc/self/maps") as maps, open("/proc/self/mem", "rb", buffering=0) as memory:
        (row,) = [row for row in maps if "[vdso]" in row]
        start, end = (int(address, 16) for address in row.split()[0].split("-"))
        (work.dir / "[vdso]").write_bytes(os.pread(memory.fileno(), end - start, start))
    found = functions(work.dir / "[vdso]")
    sizes = [f.ranges[0][1] - f.entry for f in found if f.name == "clock_gettime"]
    assert max(sizes) > 16, "an entry that only jumps lends its name to the body"


def test_identity(work):
    work.build("gcc shares.c shares_other.c -Wl,--build-id=0x0123abcd -o with", *SHARES)
    for name, level in ("without", 0), ("again", 0), ("other", 1):
        work.build(f"gcc -O{level} shares.c shares_other.c -Wl,--build-id=none -o {name}")

    def identity(path):
        return inspect("identity", work.dir / path).stdout.split()
    assert identity("with") == ["0123abcd", "0123abcd", "0"]
    assert identity(stripped(work.dir / "with", "--strip-sections")) == identity("with")
    assert re.fullmatch("- x[0-9a-f]{32} 0", " ".join(identity("without")))
    assert identity("without") == identity("again") != identity("other")
