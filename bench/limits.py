"""Measures what no kernel can exceed on this machine. There is no target."""
from dataclasses import dataclass

import peers
from timing import THREADS, json_of

# About the values of the reference sparse matrix, and far more than any cache.
ARRAY_BYTES = (58_000_000, 1_000_000_000)


@dataclass
class Limits:
    """The best of several tries. A fused multiply-add counts as two operations."""
    f64_gflops: float
    read_gb_per_s: float


def measure(threads: int, array_bytes: int) -> Limits:
    probe = peers.build("limits", "cc", "-D_GNU_SOURCE", "-O3", "-march=native", "-fopenmp",
                        "-ffp-contract=fast", "-I../workloads", "limits.c",
                        "../workloads/common/memory.c", "../workloads/common/message.c")
    return Limits(**json_of([probe, array_bytes], threads))


def run() -> bool:
    print(f"{'Threads':>7}{'FMA, f64':>16}"
          + "".join(f"{f'Reading {size // 10**6} MB':>18}" for size in ARRAY_BYTES))
    for threads in THREADS:
        results = [measure(threads, size) for size in ARRAY_BYTES]
        print(f"{threads:7}{max(result.f64_gflops for result in results):8.1f} GFlop/s"
              + "".join(f"{result.read_gb_per_s:13.1f} GB/s" for result in results))
    print("A vector holds twice as many f32 values, which doubles the FMA limit.\n")
    return True
