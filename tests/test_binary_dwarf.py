"""Lines and inlining against llvm-symbolizer, and the search for debug files."""
import json
import os
import random

import pytest

from binary_tools import (LIBC, SHARES, frames_at, functions, inspect, named, output, section,
                          warnings)
from harness import line_of

BUILD_SHARES = "gcc -O2 -g shares.c shares_other.c -o shares"


def symbolize(path, addresses):
    rows = output("llvm-symbolizer-19", "--output-style=JSON", "--no-debuginfod", f"--obj={path}",
                  addresses=addresses).stdout.splitlines()
    return [json.loads(row)["Symbol"] for row in rows]


def assert_same_chains(path, addresses, oracle_path=None):
    """Returns the depth of the deepest chain."""
    deepest = 0
    for address, ours, theirs in zip(addresses, frames_at(path, addresses),
                                     symbolize(oracle_path or path, addresses), strict=True):
        if any(frame["Line"] for frame in theirs):
            assert [(os.path.basename(f.file), f.line, f.column) for f in ours] == \
                [(os.path.basename(f["FileName"]), f["Line"], f["Column"]) for f in theirs], \
                hex(address)
            assert all(frame.function != "-" for frame in ours), hex(address)
            assert len({frame.instance for frame in ours}) == len(ours)
            deepest = max(deepest, len(ours))
    return deepest


def code_addresses(path):
    return [address for function in functions(path) for start, end in function.ranges
            for address in range(start, end, 3)]


@pytest.mark.parametrize("compiler", [
    "g++ -g", "g++ -gdwarf-4 -gz", "g++ -g -flto", "g++ -g -gdwarf64", "clang++ -g -fuse-ld=lld",
    "clang++ -g -gsplit-dwarf", "clang++ -gdwarf-4 -flto=thin -fuse-ld=lld"])
def test_chains_match_llvm(work, compiler):
    work.build(f"{compiler} -O2 -c shapes.cpp", "names/shapes.cpp")
    work.build(f"{compiler} -O2 shapes.o -o shapes")
    path = work.dir / "shapes"
    assert assert_same_chains(path, code_addresses(path)) >= 5
    assert warnings(path) == []
    function = named(functions(path), "geometry::Mesh::title() const")
    assert (function.file, function.line) == (
        str(work.dir / "shapes.cpp"), line_of("names/shapes.cpp", "Mesh::title"))


@pytest.mark.parametrize("version", [4, 5])
def test_split_dwarf_of_gcc_matches_the_unsplit_build(work, version):
    work.build(f"g++ -O2 -gdwarf-{version} shapes.cpp -o whole", "names/shapes.cpp")
    work.build(f"g++ -O2 -gdwarf-{version} -gsplit-dwarf shapes.cpp -o split")
    path = work.dir / "split"
    assert assert_same_chains(path, code_addresses(path), work.dir / "whole") >= 5


def test_libc_matches_llvm():
    addresses = random.Random(1).sample(code_addresses(LIBC), 1500)
    assert assert_same_chains(LIBC, addresses) >= 3


@pytest.mark.parametrize("compiler", ["aarch64-linux-gnu-gcc", "gcc -m32"])
def test_other_targets_match_llvm(work, compiler):
    work.build(f"{compiler} -O2 -g -shared -fPIC -nostdlib bare.c -o bare.so", "names/bare.c")
    assert assert_same_chains(work.dir / "bare.so", code_addresses(work.dir / "bare.so")) == 1


def test_dwz_files(work):
    work.build("g++ -O2 -g shapes.cpp -o one", "names/shapes.cpp")
    for command in "cp one two", "cp one whole", "dwz -m shared.debug one two":
        work.build(command)
    one, whole = work.dir / "one", work.dir / "whole"
    addresses = code_addresses(whole)
    assert functions(one) == functions(whole)
    assert [[frame[:4] for frame in chain] for chain in frames_at(one, addresses)] == \
        [[frame[:4] for frame in chain] for chain in frames_at(whole, addresses)]
    (work.dir / "root").mkdir()
    (work.dir / "shared.debug").rename(work.dir / "root" / "moved")
    os.mkfifo(work.dir / "shared.debug")
    assert "shared.debug" in warnings(one)[0]
    assert warnings(one, work.dir / "root") == []


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_discarded_code_does_not_hide_live_code(work, linker):
    work.build(f"gcc -O1 -g -ffunction-sections -Wl,--gc-sections -fuse-ld={linker} discarded.c "
               "-o discarded", "names/discarded.c")
    path = work.dir / "discarded"
    found = functions(path)
    first = line_of("names/discarded.c", "declares main")
    for chain in frames_at(path, range(*named(found, "main").ranges[0])):
        assert [frame.function for frame in chain] == ["main"] and chain[0].line >= first
    assert frames_at(path, [named(found, "_start").entry]) == [[]]


def test_an_unreadable_unit_warns_and_spares_the_next(work):
    work.build(BUILD_SHARES, *SHARES)
    path = work.dir / "shares"
    with path.open("r+b") as file:
        file.seek(section(path, ".debug_info")[0] + 4)
        file.write(b"\x63")
    found = functions(path)
    assert (named(found, "a").line, named(found, "f").line) == (0, line_of(SHARES[1], "declares f"))
    (warning,) = warnings(path)
    assert "unreadable" in warning


def test_missing_split_files_warn_and_keep_the_lines(work):
    work.build(BUILD_SHARES + " -gdwarf-4 -gsplit-dwarf", *SHARES)
    path = work.dir / "shares"
    work.build("dwp -e shares")
    (work.dir / "shares.dwp").rename(work.dir / "aside")
    for split in list(work.dir.glob("*.dwo")):
        split.unlink()
        os.mkfifo(split)
    (warning,) = warnings(path)
    assert ".dwo, which is missing" in warning
    (chain,) = frames_at(path, [named(functions(path), "a").entry])
    assert (chain[-1].function, chain[-1].line > 0) == ("a", True)
    (work.dir / "aside").rename(work.dir / "shares.dwp")
    assert "shares.dwp cannot be read" in warnings(path)[0]


@pytest.mark.parametrize("method", ["zlib", "zlib-gnu", "zstd"])
def test_compressed_sections_give_the_same_lines(work, method):
    work.build(BUILD_SHARES, *SHARES)
    work.build(f"objcopy --compress-debug-sections={method} shares packed")
    assert (work.dir / "packed").read_bytes() != (work.dir / "shares").read_bytes()
    plain, packed = (named(functions(work.dir / name), "a") for name in ("shares", "packed"))
    assert packed.line == plain.line > 0 and not warnings(work.dir / "packed")


@pytest.fixture(params=["sha1", "none"])
def separated(work, request):
    """A stripped `shares`, its debug file `right`, and `wrong` from another build."""
    work.build(f"{BUILD_SHARES} -O1 -Wl,--build-id={request.param}", *SHARES)
    work.build("objcopy --only-keep-debug shares wrong")
    work.build(f"{BUILD_SHARES} -Wl,--build-id={request.param}")
    work.build("objcopy --only-keep-debug shares shares.debug")
    work.build("objcopy --strip-all --add-gnu-debuglink=shares.debug shares")
    work.build("mv shares.debug right")
    return work.dir


def place(directory, source, target):
    (directory / target).parent.mkdir(parents=True, exist_ok=True)
    (directory / target).write_bytes((directory / source).read_bytes())


def debug_file(directory, *roots):
    result = inspect("functions", directory / "shares", *[directory / root for root in roots])
    path = result.stderr.splitlines()[0].removeprefix("debug file: ")
    assert ("\tf\tf\t" in result.stdout) == (path != "-")
    return None if path == "-" else os.path.relpath(path, directory)


def test_every_place_is_searched(separated):
    build_id = inspect("identity", separated / "shares").stdout.split()[0]
    places = ["shares.debug", ".debug/shares.debug", "root/shares.debug", "root/any-name",
              f"root{separated}/shares.debug"]
    if build_id != "-":
        places.append(f"root/.build-id/{build_id[:2]}/{build_id[2:]}.debug")
    for target in places:
        place(separated, "right", target)
        assert debug_file(separated, "root") == target
        (separated / target).unlink()


def test_decoys_are_passed_over(separated):
    place(separated, "shares", "stripped/shares.debug")
    place(separated, "wrong", "stale/shares.debug")
    place(separated, "right", "cut/shares.debug")
    os.truncate(separated / "cut/shares.debug", 2000)
    os.mkfifo(separated / "shares.debug")
    roots = ["missing", "stripped", "stale", "cut"]
    assert debug_file(separated, *roots) is None
    assert "another build" in warnings(separated / "shares", separated / "stale")[0]
    place(separated, "right", ".debug/shares.debug")
    assert debug_file(separated, *roots) == ".debug/shares.debug"
    assert warnings(separated / "shares", separated / "stale") == []
