"""`explain` on small kernels from three compilers for five targets. What is expected comes from the
source, from objdump and from the compilers' reports."""
import json
import re
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor

import pytest

from corpus import BUILDS, KERNELS, D, build_library

# An exception is a pattern for BUILD/KERNEL and its reason. Each must still be needed.
OTHER_FLOPS = {
    r"\w+-(neon|sve)-(strict|unrolled)/clamp":
        "fmin differs for NaN, so it is a comparison and a select",
    r"\w+-(sse2|neon|sve)-\w+/complex_product":
        "both the sum and the difference are made, or fcmla adds to zero",
}
EXTRA_LOADS = {
    r"g\w+-(sse2|avx2|avx512)-\w+/(two_results|horner|widen|gather|sparse_dot|complex\w+|lengths)":
        "GCC reads an operand again rather than keep it or its upper half in a register",
    r"gcc-avx2-\w+/two_of_four|clang-avx2-\w+/(lengths|two_of_four|move_points)":
        "overlapping loads take the place of shuffles",
}
OTHER_VERDICT = {
    r"g\w+-(sse2|avx2|avx512)-strict/total":
        "GCC reports an in-order sum as vectorised, but every addition is scalar",
    r"clang-neon-\w+/conditional":
        "with no masked store only the comparison is packed, and each product has its own branch",
    r"clang-sse2-unrolled/complex_product":
        "the back end packs the real and the imaginary part, without the loop vectoriser",
}
GENERAL_REGISTER_AS_VECTOR = {
    r"clang-(sse2|neon|sve)-(strict|fast)/xor_bytes":
        "one remainder loop takes eight bytes as a single integer",
}
COUNTS_VECTORS = {
    r"gfortran-(sse2|avx2|avx512)-strict/total":
        "its counter goes up by one for a vector's worth of scalar additions, as for a record",
}
OTHER_STREAMS = {
    **GENERAL_REGISTER_AS_VECTOR,
    r"clang-avx512-\w+/(column|stride5_store|far_apart)":
        "the step of the gather's indexes is loaded from memory, so it is called run-time",
}
OTHER_CHAINS = {
    r"clang-avx2-strict/lengths": "a shuffle's unused input is the last iteration's result",
}
# Their vector loops only move or mask whole registers, so the size of an element may be unknown.
UNTYPED = ("copy", "fill", "xor_bytes")

# An innermost loop as `explain` and objdump see it. `work` is objdump's for the whole body.
Version = namedtuple("Version", "ours theirs work elements")
Case = namedtuple("Case", "name build kernel versions remarks")


def version_of(kernel, by_address, theirs):
    # A loop with several entries has no one header.
    (ours,) = [by_address[address] for address in theirs.body & by_address.keys()]
    work = max(theirs.paths, key=lambda path: (path.flops, path.array_stores, path.instructions))
    whole, each = next(pair for pair in [(work.array_stores, kernel.stores),
                                         (work.flops, kernel.flops),
                                         (work.array_loads, kernel.loads)] if pair[1])
    assert whole % each == 0
    return Version(ours, theirs, work, whole // each)


def study(work, build):
    library = build_library(work, build)
    options = [word for name in library.reported for word in ("--function", name)]
    loops = json.loads(work.loopscope("explain", library.path, *options, "--format", "json",
                                      "--no-model").stdout)["loops"]
    by_address = {int(loop["address"], 16): loop for loop in loops}
    return [Case(f"{build}/{name}", build, KERNELS[name],
                 [version_of(KERNELS[name], by_address, loop) for loop in library.loops[name]],
                 remarks)
            for name, remarks in library.reported.items()]


@pytest.fixture(scope="module")
def cases(module_work):
    with ThreadPoolExecutor(2) as pool:
        return [case for found in pool.map(lambda build: study(module_work, build), BUILDS)
                for case in found]


def assert_none(faults, exceptions=()):
    """`faults` are pairs of a case and what is wrong with it."""
    faults = [(case.name, detail) for case, detail in faults]
    left = [f"{name} {detail}" for name, detail in faults
            if not any(re.fullmatch(pattern, name) for pattern in exceptions)]
    if left:
        pytest.fail(f"{len(left)} faults:\n" + "\n".join(left), pytrace=False)
    for pattern in exceptions:
        assert any(re.fullmatch(pattern, name) for name, _ in faults), f"{pattern} is not needed"


def assert_each(cases, compare, exceptions=()):
    """`compare` gives what was found in a version of a loop, and what was expected."""
    assert_none([(case, f"at {version.theirs.address:x}: {found}, not {expected}")
                 for case in cases for version in case.versions
                 for found, expected in [compare(case, version)] if found != expected], exceptions)


def main_version(case):
    return max(case.versions, key=lambda version: (version.work.bits > 0, version.elements))


def one_of(found, allowed):
    return found, found if found in allowed else allowed


def is_untyped(case, version):
    return case.name.endswith(UNTYPED) and version.work.bits > 0


def mixes_fields(case, version):
    """Vectors that run across x, y and z look like a loop that is unrolled three times."""
    return case.name.endswith("move_points") and version.work.bits > 0


def parts_of(case):
    """The two halves of a complex number look like two iterations when they share a line."""
    return (1, 2) if case.name.endswith("complex_product") else (1,)


def test_size_of_the_corpus(cases):
    for build in BUILDS:
        assert sum(case.build == build for case in cases) >= 30
    assert_none((case, "has no loop") for case in cases if not case.versions)


def test_counts_equal_objdump(cases):
    keys = ("instructions", "flops", "load_bytes", "store_bytes")
    assert_each(cases, lambda case, version: ([version.ours[key] for key in keys],
                                              [getattr(version.work, key) for key in keys]))


def test_elements(cases):
    def compare(case, version):
        allowed = [version.elements * parts for parts in parts_of(case)]
        return one_of(version.ours["elements"], allowed + [None] * (
            is_untyped(case, version) or mixes_fields(case, version)))

    assert_each(cases, compare, COUNTS_VECTORS)


def test_flops_equal_the_source(cases):
    assert_each(cases, lambda case, version: (version.ours["flops"],
                                              case.kernel.flops * version.elements), OTHER_FLOPS)


def moving_streams(version):
    return [stream for stream in version.ours["streams"] if stream["kind"] != "invariant"]


def test_stream_bytes_equal_the_source(cases):
    def moved(version, key):
        return sum(stream[key] for stream in moving_streams(version)) / version.elements

    def loads(case, version):
        wanted = case.kernel.loads
        least, most = wanted if isinstance(wanted, tuple) else (wanted, wanted)
        return moved(version, "load_bytes"), min(max(moved(version, "load_bytes"), least), most)

    assert_each(cases, lambda case, version: (moved(version, "store_bytes"), case.kernel.stores))
    assert_each(cases, loads, EXTRA_LOADS)


def is_for_unit_stride(case, version):
    """gcc -O3 puts a version for m == 1 before the general one."""
    return case.build.compiler == "gcc" and len(case.versions) == 2 and version is case.versions[0]


def test_streams(cases):
    """An unrolled access to an unknown place may be a stream for each copy, so of those only the
    presence is compared."""
    def tidy(streams):
        return sorted([*(stream for stream in streams if stream[2]),
                       *{stream for stream in streams if not stream[2]}], key=str)

    def compare(case, version):
        walks = case.kernel.walks
        if case.name.endswith("column_of_any") and is_for_unit_stride(case, version):
            walks = [D, D]
        unknown = walks[0].element_bytes if is_untyped(case, version) else None
        found = [(stream["kind"], stream["element_bytes"] or unknown, stream["stride"],
                  stream["step_bytes"]) for stream in moving_streams(version)]
        return tidy(found), tidy([
            (walk.kind, walk.element_bytes, walk.stride, walk.stride and walk.direction
             * walk.stride * walk.record * walk.element_bytes * version.elements)
            for walk in walks])

    assert_each(cases, compare, OTHER_STREAMS)


def test_widths(cases):
    assert_each(cases, lambda case, version: (version.ours["vector_bits"],
                                              version.work.arithmetic_bits))


def test_unroll(cases):
    """A vector body does as many iterations as a register holds elements. With several types, the
    widest or the narrowest may count."""
    def compare(case, version):
        lanes = {version.work.bits // 8 // size or 1 for walk in case.kernel.walks
                 for size in (walk.element_bytes, walk.element_bytes * walk.record)}
        allowed = [max(version.elements * parts / count, 1)
                   for count in lanes for parts in parts_of(case)]
        return one_of(version.ours["unroll"], allowed + [None] * mixes_fields(case, version))

    assert_each(cases, compare, {**COUNTS_VECTORS, **GENERAL_REGISTER_AS_VECTOR})


def test_roles(cases):
    def compare(case, version):
        main = main_version(case)
        role = ("only" if len(case.versions) == 1 else "main" if version is main else
                "remainder" if version.theirs.address in main.theirs.later else
                "peel" if main.theirs.address in version.theirs.later else "alternative")
        return (version.ours["role"], version.ours["source_loop"]), (role, main.ours["id"])

    assert_each(cases, compare)


def test_chains(cases):
    def compare(case, version):
        kind = case.kernel.chain
        if kind == "sum":
            may_reorder = case.build.flags in ("fast", "bare") and version.work.bits
            kind = "reduction" if may_reorder else "ordered-reduction"
        return {chain["kind"] for chain in version.ours["chains"]}, {kind} - {None}

    assert_each(cases, compare, OTHER_CHAINS)


def test_verdicts_agree_with_the_compilers(cases):
    assert_none([(case, f"vectorised is {found}, but the compiler says {case.remarks}")
                 for case in cases
                 for found in [any(version.ours["vectorised"] for version in case.versions)]
                 if found != bool(case.remarks)], OTHER_VERDICT)
