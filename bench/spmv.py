"""SpMV on the reference mesh, in both numberings, beside MKL and Eigen.

Each peer is loopscope-spmv with another layout linked in, so all get the same matrix, vectors,
check and clock. A sample is the median product of one process.
"""
import functools
from collections.abc import Callable
from pathlib import Path

import limits
import peers
from timing import (BUILD, THREADS, Case, Contender, Rate, Sample, Unavailable, compare, json_of,
                    program)

SIDE, ROWS, NNZ = 79, 493_039, 7_246_747
GFLOP = 2 * NNZ / 1e9
REPETITIONS = 100
EIGEN = Path("/usr/include/eigen3")
TARGETS = {"hierarchical": 1.2, "lexicographic": 1.3}


def build_peer(name: str, compiler: str, source: str, *flags: str) -> Path:
    """The peer's TUNED_LAYOUT comes first, so the linker leaves the library's own alone."""
    return peers.build(name, compiler, "-O3", "-march=native", "-DNDEBUG", "-fopenmp",
                       "-I../workloads", source, "-xc", "../workloads/spmv/main.c", "-xnone",
                       BUILD / "workloads/spmv/libls_spmv.a",
                       BUILD / "workloads/libworkload_common.a", *flags, "-lm")


@functools.cache
def mkl() -> list[object]:
    prefix = peers.conda("mkl-devel")
    # MKL's copy of the matrix gets huge pages, as ours does.
    return ["env", "GLIBC_TUNABLES=glibc.malloc.hugetlb=1", build_peer(
        "spmv-mkl", "cc", "peers/spmv_mkl.c", f"-I{prefix}/include", f"-L{prefix}/lib",
        f"-Wl,-rpath,{prefix}/lib", "-lmkl_intel_lp64", "-lmkl_gnu_thread", "-lmkl_core")]


@functools.cache
def eigen() -> list[object]:
    if not EIGEN.is_dir():
        raise Unavailable("libeigen3-dev is not installed")
    return [build_peer("spmv-eigen", "c++", "peers/spmv_eigen.cpp", f"-isystem{EIGEN}")]


def ours(*options: str) -> Callable[[], list[object]]:
    return lambda: [program("loopscope-spmv"), *options]


def case(numbering: str) -> Case:
    def contender(name: str, layout: str, command: Callable[[], list[object]],
                  target: float | None = None) -> Contender:
        def sample(threads: int) -> Sample:
            result = json_of([*command(), "--mesh", SIDE, "--numbering", numbering,
                              "-r", REPETITIONS, "--json"], threads)
            if result["layout"] != layout:
                raise Unavailable(f"the program ran {result['layout']} in its place")
            return Sample(GFLOP / result["median_gflops"], result["norm2"], result["setup_seconds"])
        return Contender(name, sample, target)

    return Case(f"SpMV, {ROWS:,} rows, {numbering}",
                [contender("tuned", "tuned", ours(), TARGETS[numbering]),
                 contender("plain CSR", "CSR", ours("-m", "csr")),
                 contender("plain ELLPACK", "ELLPACK", ours("-m", "ep"))],
                [contender("MKL, optimised", "MKL", mkl), contender("Eigen", "Eigen", eigen)],
                tolerance=1e-12, rate=Rate(GFLOP, "GFlop/s"))


def run() -> bool:
    passed = compare([case(numbering) for numbering in TARGETS])
    size = 8 * (NNZ + 2 * ROWS)
    print(f"Bandwidth limit: reading the {size / 1e6:.0f} MB of the values, x and y, and no index")
    for threads in THREADS:
        rate = limits.measure(threads, size).read_gb_per_s
        print(f"  {f'{rate:.1f} GB/s':28}{threads:8}{GFLOP * rate * 1e9 / size:10.2f} GFlop/s")
    print()
    return passed
