"""Names and lines from end to end: record a program, and read the report."""
import re

import pytest

from binary_tools import SHARES, section
from harness import assert_time, line_of, only, own_times

RATE = 2000


def assert_own_time(row, experiment, label):
    assert_time(row["self_s"], own_times(experiment.result.stdout)[label], RATE)


def assert_shares(experiment):
    rows = experiment.rows("functions")
    for name in "af":
        assert_own_time(only(rows, function=name), experiment, name)


def assert_lines(experiment, *options):
    rows = experiment.rows("functions", *options)
    lines = experiment.rows("lines", *options)
    for name, source in zip("af", SHARES):
        file = str(experiment.work.dir / source.removeprefix("names/"))
        only(rows, function=name, file=file, line=line_of(source, f"declares {name}"))
        assert_own_time(only(lines, file=file, line=line_of(source, f"spins in {name}")),
                        experiment, name)


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
@pytest.mark.parametrize("kind", ["-pie -fPIE", "-no-pie", "-static"])
def test_every_linker_gives_the_same_shares(work, linker, kind):
    work.build(f"gcc -O2 {kind} -fuse-ld={linker} shares.c shares_other.c -o shares", *SHARES)
    assert_shares(work.record("./shares"))


def test_static_spinner_in_a_stripped_library(work):
    work.build("gcc -O2 -fno-toplevel-reorder -shared -fPIC hidden.c -o libhidden.so",
               "names/hidden.c", "names/hidden_main.c")
    symbols = work.run("nm", "-n", "libhidden.so").stdout
    start = int(re.search(r"T small\n(\w+) t hidden\n", symbols)[1], 16)
    work.build("strip libhidden.so")
    work.build("gcc hidden_main.c -L. -lhidden -Wl,-rpath,$ORIGIN -o main")
    experiment = work.record("./main")
    name = f"libhidden.so+{start:#x}"
    assert_own_time(only(experiment.rows("functions"), function=name), experiment, "hidden")
    loop = experiment.rows("loops")[0]
    assert (loop["function"], loop["level"]) == (name, "innermost")


def test_split_debug_file_behind_a_decoy(work):
    work.build("gcc -O2 -g shares.c shares_other.c -o shares", *SHARES)
    for command in ("mkdir decoy real", "objcopy --only-keep-debug shares real/shares.debug",
                    "objcopy --strip-all --add-gnu-debuglink=real/shares.debug shares",
                    "cp shares decoy/shares.debug"):
        work.build(command)
    experiment = work.record("./shares")
    assert experiment.rows("functions", "--debug-dir", "decoy")[0]["function"].startswith("shares+")
    assert_lines(experiment, "--debug-dir", "decoy", "--debug-dir", "real")


@pytest.mark.parametrize("first, second, link", [
    ("gcc -gdwarf-4", "clang -gdwarf-5", "gcc"),
    ("clang -gdwarf-4", "gcc -gdwarf-5", "gcc -gz"),
    ("gcc -g -gsplit-dwarf", "clang -g -gsplit-dwarf", "gcc"),
    ("clang -gdwarf-4 -gsplit-dwarf", "gcc -gdwarf-4 -gsplit-dwarf", "gcc -fuse-ld=gold"),
    ("gcc -g -flto", "gcc -g -flto", "gcc -g -flto"),
    ("clang -g -flto", "clang -g -flto", "clang -flto -fuse-ld=lld")])
def test_every_kind_of_dwarf_gives_the_same_lines(work, first, second, link):
    work.build(f"{first} -O2 -c shares.c", *SHARES)
    work.build(f"{second} -O2 -c shares_other.c")
    work.build(f"{link} -O2 shares.o shares_other.o -o shares")
    assert_lines(work.record("./shares"))


def test_an_unreadable_unit_gives_a_warning(work):
    work.build("gcc -O2 -g shares.c shares_other.c -o shares", *SHARES)
    with (work.dir / "shares").open("r+b") as file:
        file.seek(section(work.dir / "shares", ".debug_info")[0] + 4)
        file.write(b"\x63")
    experiment = work.record("./shares")
    assert_shares(experiment)
    assert "unreadable" in "".join(experiment.warnings().values())
    only(experiment.rows("functions"), function="f", line=line_of(SHARES[1], "declares f"))


@pytest.mark.parametrize("flags", ["", "-fno-plt", "-fcf-protection -Wl,-z,ibtplt", "-fuse-ld=lld"])
def test_plt_ifunc_and_vdso_are_named(work, flags):
    work.build("gcc -O2 -shared -fPIC hidden.c -o libhidden.so", "names/hidden.c", "names/calls.c")
    work.build(f"gcc -O2 {flags} calls.c -L. -lhidden -Wl,-rpath,$ORIGIN -o calls")
    experiment = work.record("./calls")
    rows = experiment.rows("functions")
    assert_own_time(only(rows, function="implementation"), experiment, "ifunc")
    names = {row["function"] for row in rows}
    assert ("next_export@plt" in names) == (flags != "-fno-plt")
    assert only(rows, function="clock_gettime", module="[vdso]")["samples"] > 10
    assert sum(row["self_pct"] for row in rows
               if row["function"] == "[unknown]" or "+0x" in row["function"]) < 1


def test_ifunc_implementation_in_a_stripped_library(work):
    work.build("gcc -O2 -s -shared -fPIC -Dmain=small calls.c -o libcalls.so", "names/calls.c")
    work.write("main.c", "void dispatched(void); int next_export(int v) { return v + 1; }\n"
               "int main(void) { dispatched(); }\n")
    work.build("gcc main.c -L. -lcalls -Wl,-rpath,$ORIGIN -o main")
    experiment = work.record("./main")
    assert_own_time(only(experiment.rows("functions"), function="dispatched"), experiment, "ifunc")


@pytest.mark.parametrize("is_stripped", [False, True])
def test_cold_parts_and_clones(work, is_stripped):
    work.build("gcc -O2 -fipa-cp-clone -g cold.c -o cold", "names/cold.c")
    symbols = work.run("nm", "cold").stdout
    assert "split.cold" in symbols and "cloned.constprop" in symbols and ".isra" in symbols
    name = "split"
    if is_stripped:
        name = "cold+" + hex(int(re.search(r"(\w+) t split\n", symbols)[1], 16))
        work.build("strip cold")
    experiment = work.record("./cold")
    rows = experiment.rows("functions")
    assert_own_time(only(rows, function=name), experiment, "split")
    loops = [loop for loop in experiment.rows("loops") if loop["function"] == name]
    outer = only(loops, level="outermost")
    inner = only(loops, level="innermost")
    assert inner["parent"] == outer["id"]
    assert_time(outer["nest_s"], own_times(experiment.result.stdout)["split"], RATE)
    if not is_stripped:
        assert inner["line_first"] == line_of("names/cold.c", "the cold loop")
        clone = only(rows, function="cloned", line=line_of("names/cold.c", "declares cloned"))
        assert_own_time(clone, experiment, "cloned")


@pytest.mark.parametrize("compiler", ["gcc -O2", "gcc -O2 -flto", "clang -O2", "clang -O0"])
def test_openmp_regions(work, compiler):
    work.build(f"{compiler} -g -fopenmp regions.c -o regions", "names/regions.c")
    experiment = work.record("./regions", env={"OMP_WAIT_POLICY": "passive"})
    rows = experiment.rows("functions")
    names = set()
    for label, parent in ("first", "two_regions"), ("second", "two_regions"), ("task", "with_task"):
        row = only(rows, file=str(work.dir / "regions.c"),
                   line=line_of("names/regions.c", f"{label} directive"))
        assert row["function"].startswith(f"{parent} [OpenMP ")
        assert_own_time(row, experiment, label)
        names.add(row["function"])
    assert len(names) == 3


def test_fortran_procedures(work):
    source = "names/procedures.f90"
    work.build("gfortran -O2 -g -fno-inline -fopenmp procedures.f90 -o procedures", source)
    rows = work.record("./procedures").rows("functions")
    for name, marker in {
            "physics::advance": "! module procedure",
            "physics::advance::relax": "contained in advance",
            "legacy": "external procedure",
            "legacy [OpenMP region 0]": "directive in legacy",
            "simulation": "main program",
            "simulation::relax": "contained in the program",
            "simulation [OpenMP region 0]": "directive in the program"}.items():
        only(rows, function=name, file=str(work.dir / "procedures.f90"),
             line=line_of(source, marker))
