"""The kernels in programs/corpus: what they do, their builds, and the compilers' reports."""
import re
from collections import namedtuple

from harness import PROGRAMS
from listings import loops_by_function

# An array that a loop walks. `stride` is in elements, and `record` is how many it uses together.
Walk = namedtuple("Walk", "kind element_bytes stride record direction", defaults=(None, 1, 1))
# One iteration of the innermost source loop. `loads` is a range where neighbours can be reused.
Kernel = namedtuple("Kernel", "flops loads stores walks chain", defaults=(None,))

D, F, BYTE = Walk("unit", 8, 1), Walk("unit", 4, 1), Walk("unit", 1, 1)
INT = F
COMPLEX = D._replace(record=2)
KERNELS = {
    "copy": Kernel(0, 8, 8, [D, D]),
    "fill": Kernel(0, 0, 4, [F]),
    "scaled": Kernel(1, 8, 8, [D, D]),
    "add_float": Kernel(1, 8, 4, [F, F, F]),
    "triad": Kernel(2, 16, 8, [D, D, D]),
    "axpy_float": Kernel(2, 8, 4, [F, F]),
    "may_overlap": Kernel(1, 8, 8, [D, D]),
    "horner": Kernel(5, 8, 8, [D, D]),
    "two_results": Kernel(2, 16, 16, [D, D, D, D]),
    "total": Kernel(1, 8, 0, [D], "sum"),
    "dot": Kernel(2, 16, 0, [D, D], "sum"),
    "norm_float": Kernel(2, 4, 0, [F], "sum"),
    "total_int": Kernel(0, 4, 0, [INT]),
    "sparse_dot": Kernel(2, 20, 0, [D, INT, Walk("indirect", 8)], "sum"),
    "stencil3": Kernel(3, (8, 24), 8, [D, D]),
    "difference_float": Kernel(1, (4, 8), 4, [F, F]),
    "stencil5": Kernel(3, (24, 32), 8, [D, D, D, D]),
    "stride2": Kernel(1, (8, 16), 8, [D, Walk("constant", 8, 2)]),
    "stride5_store": Kernel(1, 4, 4, [F, Walk("constant", 4, 5)]),
    "column": Kernel(1, 8, 8, [D, Walk("constant", 8, 100)]),
    "column_of_any": Kernel(1, 8, 8, [D, Walk("run-time", 8)]),
    "reverse": Kernel(1, 8, 8, [D, D._replace(direction=-1)]),
    "backwards_float": Kernel(1, 8, 4, [F._replace(direction=-1)] * 2),
    "gather": Kernel(1, 12, 8, [D, INT, Walk("indirect", 8)]),
    "scatter_float": Kernel(1, 8, 4, [F, INT, Walk("indirect", 4)]),
    "histogram": Kernel(1, 20, 8, [D, INT, Walk("indirect", 8)]),
    "divide": Kernel(1, 16, 8, [D, D, D]),
    "root": Kernel(1, 8, 8, [D, D]),
    "widen": Kernel(1, 4, 8, [D, F]),
    "narrow": Kernel(1, 8, 4, [D, F]),
    "from_int": Kernel(0, 4, 4, [F, INT]),
    "add_int": Kernel(0, 8, 4, [INT, INT, INT]),
    "xor_bytes": Kernel(0, 2, 1, [BYTE, BYTE]),
    "complex_product": Kernel(6, 32, 16, [COMPLEX] * 3),
    "lengths": Kernel(5, 24, 8, [D, D._replace(record=3)]),
    "one_field": Kernel(1, (8, 24), 8, [D, Walk("constant", 8, 3)]),
    "clamp": Kernel(1, 8, 8, [D, D]),
    "conditional": Kernel(1, 8, 8, [D, D]),
    "recurrence": Kernel(2, (8, 16), 8, [D, D], "recurrence"),
    "matrix_vector": Kernel(2, 16, 0, [D, D], "sum"),
    "add_wide": Kernel(0, 12, 8, [D, INT]),
    "far_apart": Kernel(1, 8, 8, [Walk("constant", 8, 10000)]),
    "two_of_four": Kernel(1, (8, 16), 4, [F, Walk("constant", 4, 4)]),
    "move_points": Kernel(3, 48, 24, [D._replace(record=3)] * 2),
    "chase": Kernel(0, 8, 0, [Walk("indirect", 8)], "pointer-chase"),
}

TARGETS = {
    "sse2": "-march=x86-64",
    "avx2": "-march=haswell",
    "avx512": "-march=skylake-avx512 -mprefer-vector-width=512",
    "neon": "-march=armv8-a",
    "sve": "-march=armv8.2-a+sve",
}
FLAGS = {
    "strict": "-g -O3",
    "fast": "-g -O3 -ffast-math",
    "unrolled": "-g -O2 -fno-tree-vectorize -funroll-loops",
    "bare": "-O3 -ffast-math",
}
COMPILERS = ("gcc", "clang", "gfortran")


class Build(namedtuple("Build", "compiler target flags")):
    def __str__(self):
        return "-".join(self)

    @property
    def is_x86(self):
        return self.target not in ("neon", "sve")

    @property
    def source(self):
        return "kernels.f90" if self.compiler == "gfortran" else "kernels.c"

    def program(self, name):
        return ("x86_64" if self.is_x86 else "aarch64") + "-linux-gnu-" + name

    def command(self):
        """Both compilers are kept from turning a copy into a call."""
        if self.compiler == "clang":
            start = f"clang --target={self.program('')[:-1]} -fuse-ld=lld -fno-builtin-memcpy " \
                    "-Rpass=loop-vectorize" + " -fno-slp-vectorize" * (self.flags == "unrolled")
        else:
            start = f"{self.program(self.compiler)} -fno-tree-loop-distribute-patterns " \
                    "-fopt-info-vec-optimized"
        return f"{start} {TARGETS[self.target]} {FLAGS[self.flags]} -fPIC -shared -nostdlib"


BUILDS = [Build(compiler, target, flags) for compiler in COMPILERS for target, flags in [
    *((target, flags) for target in TARGETS for flags in ("strict", "fast")),
    ("sse2", "unrolled"), ("neon", "unrolled"), ("avx2", "bare")]]

# `reported` maps a kernel to its compiler's remarks on vectorised loops.
Library = namedtuple("Library", "path loops reported")


def kernel_of_lines(source):
    kernels, current = {}, None
    for number, line in enumerate((PROGRAMS / "corpus" / source).read_text().splitlines(), 1):
        if match := re.match(r"(?:\w[\w ]*[ *]|  subroutine )(\w+)\(", line):
            current = match[1]
        kernels[number] = current
    return kernels


def build_library(work, build):
    folder = work.dir / str(build)
    folder.mkdir()
    source = work.write(folder / build.source, (PROGRAMS / "corpus" / build.source).read_text())
    path = work.give(folder) / "kernels.so"
    report = work.run(*build.command().split(), source, "-o", path, cwd=folder).stderr
    kernels = kernel_of_lines(build.source)
    reported = {name: [] for name in kernels.values() if name}
    for line, remark in re.findall(r":(\d+):\d+: \w+: ((?:loop vectorized|vectorized loop).*)",
                                   report):
        reported[kernels[int(line)]].append(remark)
    listing = work.run(build.program("objdump"), "-d", "--no-show-raw-insn", "-j", ".text",
                       *["-M", "intel"] * build.is_x86, path).stdout
    return Library(path, loops_by_function(listing, build.is_x86), reported)
