"""The unwinder against known callers, against libdw, and against compilers' own unwind data."""
import platform
import shutil
from pathlib import Path

import pytest

from harness import tool

AARCH64_GCC = "aarch64-linux-gnu-gcc"
AARCH64_CLANG = "clang --target=aarch64-linux-gnu -fuse-ld=lld"
AARCH64_ROOT = "/usr/aarch64-linux-gnu"
NO_TABLES = "-fno-asynchronous-unwind-tables -fno-unwind-tables"
BY_HAND = f"by_hand_{platform.machine()}.s"
ALL_STEPS = 100_000

x86_64_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="x86-64 code")


class Counts(dict):
    """The `count NAME NUMBER` lines of a tool. A failed assertion shows its whole output."""

    def __init__(self, output):
        super().__init__()
        self.output = output
        for words in map(str.split, output.splitlines()):
            if words and words[0] == "count":
                self[words[1]] = self.get(words[1], 0) + int(words[2])

    def frames_in(self, module):
        return sum(count for name, count in self.items() if name.startswith(module))


def run_tool(work, name, *arguments, **options):
    program = work.give(shutil.copy(tool(f"unwind-{name}"), work.dir))
    return Counts(work.run(program, *arguments, **options).stdout)


def build(work, compiler, *sources, libraries=""):
    work.build(f"{compiler} -o program {' '.join(sources)} {libraries}",
               *(f"unwind/{source}" for source in sources))


def assert_all_right(counts, at_least):
    assert (counts["wrong"], counts["truncated"]) == (0, 0), counts.output
    assert counts["complete"] >= at_least, counts.output


@pytest.mark.parametrize("compiler", [
    "gcc -O2",
    "gcc -O0 -no-pie -fuse-ld=gold",
    "gcc -O3 -static",
    "gcc -O2 -static-pie -fno-omit-frame-pointer",
    "clang -O2 -fuse-ld=lld",
    "gcc -O2 -Wl,--no-eh-frame-hdr",
    f"gcc -O2 -g {NO_TABLES}",
    pytest.param("gcc -O2 -fcf-protection -Wl,-z,ibtplt", marks=x86_64_only),
    pytest.param("gcc -O2 -fcf-protection -fuse-ld=lld -Wl,-z,force-ibt", marks=x86_64_only),
])
def test_every_instruction_has_its_true_callers(work, compiler):
    build(work, compiler, "shapes.c", BY_HAND)
    counts = run_tool(work, "step", "marked", ALL_STEPS, "./program")
    assert_all_right(counts, 1500)
    assert counts["signal_frames"] > 500 and counts["derived_frames"] > 50
    assert counts.frames_in("[vdso]") > 0


@x86_64_only
def test_registers_saved_in_the_red_zone_give_no_wrong_caller(work):
    """For a few instructions the only record of the frame is where a sample does not reach."""
    build(work, "gcc -O2 -mtune=k8", "shapes.c")
    counts = run_tool(work, "step", "marked", ALL_STEPS, "./program")
    assert counts["wrong"] == 0 and counts["truncated"] < 10 < counts["complete"], counts.output


@pytest.mark.parametrize("compiler", ["gcc -O2", "gcc -O0", "gcc -O2 -s", "clang -O2 -s"])
def test_code_with_no_unwind_data(work, compiler):
    build(work, f"{compiler} {NO_TABLES}", "shapes.c", BY_HAND)
    counts = run_tool(work, "step", "marked", ALL_STEPS, "./program")
    assert_all_right(counts, 1500)
    assert counts["derived_frames"] > counts["complete"]


@pytest.mark.parametrize("compiler", [
    f"{AARCH64_GCC} -O2",
    f"{AARCH64_GCC} -O2 -static -fomit-frame-pointer -mbranch-protection=pac-ret+leaf",
    f"{AARCH64_GCC} -O2 -static -fomit-frame-pointer -march=armv8.2-a+sve",
    f"{AARCH64_GCC} -O2 -static -mbranch-protection=standard {NO_TABLES}",
    f"{AARCH64_CLANG} -O2 -mbranch-protection=pac-ret+b-key",
])
def test_every_aarch64_instruction_has_its_true_callers(work, compiler):
    build(work, compiler, "shapes.c", "by_hand_aarch64.s")
    counts = run_tool(work, "step", "qemu", ALL_STEPS, "./program",
                      env={"QEMU_LD_PREFIX": AARCH64_ROOT})
    assert_all_right(counts, 1500)
    assert counts["signal_frames"] > 500


def test_the_start_of_the_dynamic_linker(work):
    counts = run_tool(work, "step", "start", 10_000, "true")
    assert_all_right(counts, 10_000)
    assert counts.frames_in("ld-") > 10_000


@pytest.mark.parametrize("mode, compiler", [("marked", "gcc"), ("qemu", f"{AARCH64_GCC} -static")])
def test_a_stack_from_makecontext_is_complete(work, mode, compiler):
    build(work, f"{compiler} -O2", "context.c")
    assert_all_right(run_tool(work, "step", mode, 200, "./program"), 200)


@pytest.mark.parametrize("flags", ["-O3", "-Ofast -march=native"])
def test_every_fortran_instruction_has_its_true_callers(work, flags):
    build(work, f"gfortran {flags}", "nested.f90")
    assert_all_right(run_tool(work, "step", "marked", 20_000, "./program"), 3000)


@x86_64_only
@pytest.mark.parametrize("core", ["Prescott", "Core2", "Nehalem", "Sandybridge", "Haswell"])
def test_openblas_kernels_have_their_true_callers(work, core):
    if core in ("Sandybridge", "Haswell") and "avx2" not in Path("/proc/cpuinfo").read_text():
        pytest.skip("the CPU cannot run these kernels")
    build(work, "gcc -O2", "blas.c", libraries="-l:libopenblas.so.0")
    counts = run_tool(work, "step", "marked", ALL_STEPS, "./program",
                      env={"OPENBLAS_CORETYPE": core, "OPENBLAS_NUM_THREADS": "1"})
    assert_all_right(counts, 2000)
    assert counts["derived_frames"] > 1000


@pytest.mark.parametrize("compiler, source, module", [
    ("gcc -O2", "shapes.c", "[vdso]"),
    ("g++ -O2", "containers.cpp", "libstdc++"),
    ("gcc -O2 -fopenmp", "team.c", "libgomp"),
    ("clang -O2 -fopenmp", "team.c", "libomp"),
    ("gfortran -O3", "nested.f90", "libgfortran"),
    ("gfortran -Ofast -march=native", "nested.f90", "libgfortran"),
])
def test_libdw_agrees(work, compiler, source, module):
    build(work, compiler, source, libraries="-lm")
    counts = run_tool(work, "sample", 1500, "./program", "for-ever")
    assert counts["complete"] == counts["taken"], counts.output
    # libdw believes gcc's stale rule for the frame pointer at the end of a realigned frame.
    assert counts["same"] >= 0.99 * counts["taken"], counts.output
    assert counts.frames_in(module) > 0, counts.output


@pytest.mark.parametrize("compiler", ["gcc", AARCH64_GCC])
@pytest.mark.parametrize("library", ["libm.so.6", "libc.so.6"])
def test_derived_rules_equal_the_compilers(work, compiler, library):
    path = work.run(compiler, f"-print-file-name={library}").stdout.strip()
    counts = run_tool(work, "survey", path)
    differing = {line.split()[3] for line in counts.output.splitlines() if "at differ" in line}
    assert differing <= {"setcontext"}  # described as the context that it is loading
    assert counts["agree"] > 30_000 and counts["unsettled"] < 0.02 * counts["agree"]


@pytest.mark.parametrize("compiler", [
    "gcc -O2", f"gcc -O2 -g {NO_TABLES} -Wl,--no-eh-frame-hdr", f"{AARCH64_GCC} -O2"])
def test_damaged_files_neither_crash_nor_hang(work, compiler):
    by_hand = "by_hand_aarch64.s" if AARCH64_GCC in compiler else BY_HAND
    build(work, compiler, "shapes.c", by_hand)
    counts = run_tool(work, "damage", "program", 150)
    assert all(counts[outcome] > 0 for outcome in ("stepped", "no_rule", "bad_rule"))
