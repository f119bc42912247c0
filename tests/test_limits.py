"""The limits of docs/untrusted.md: real sizes are read, and beyond them the refusal is quick."""
import json
import random
import shutil
import struct

import pytest

from binary_tools import frames_at, functions, named, section, warnings
from harness import only, only_in_the_plain_pass
from mail import STUDY, open_within_bounds, openings, receive
from records import (ANONYMOUS, SECOND, end, frame, module, note, packed, part, process, sampled,
                     span, start, thread, usage, write_experiment)
from streams import CHUNK_HEADER, make_chunk

MIB = 1 << 20
EXPANDS = "expands to more than 16 MiB plus 200 times the size of the file"


def extended(*added):
    *body, last = sampled()
    return [*body, *added, last]


def refusal(work, *streams):
    write_experiment(work.dir / "mail", *streams)
    return open_within_bounds(work, "report", "mail", status=1).stderr


def chain(depth):
    return module(kind=ANONYMOUS), frame(0, 0, 0), packed([frame(1, 0, 0)] * (depth - 1))


def many_modules(count):
    return sampled(packed(module(f"/none/{n}", f"{n:016x}") for n in range(count)),
                   packed(frame(0, n, 0) for n in range(count)),
                   samples=dict.fromkeys(range(count), 1))


LIMITS = {
    "1024 bytes in a name": (1024, lambda size: extended(thread(name="n" * size))),
    "8192 bytes in a path": (8192, lambda size: extended(module("p" * size))),
    "16384 CPUs in a node": (16384, lambda count: extended(usage({}, cpus=str(count - 1)))),
    "32768 bytes in a list of CPUs": (
        32768, lambda size: extended(thread(cpus="0".ljust(size)))),
    "16777216 ranks": (1 << 24, lambda count: sampled(rank=0, ranks=count)),
    "8 events": (8, lambda count: sampled(events=[f"e{n}" for n in range(count)])),
    "65536 bytes in a note": (65536, lambda size: extended(note("code", "n" * size))),
    "131072 bytes in an argument or a variable": (
        131072, lambda size: sampled(command=["a" * size])),
    "8388608 bytes in a command and its variables": (
        8 * MIB, lambda size: sampled(command=["a" * 1015] * 8191 + ["a" * (size - 8 * MIB + 1015)],
                                      variables=[])),
}


@pytest.mark.parametrize("message", LIMITS)
def test_a_limit_is_where_it_is_stated(work, message):
    limit, make = LIMITS[message]
    write_experiment(work.dir / "within", make(limit))
    report = json.loads(open_within_bounds(work, "report", "within", "--format", "json").stdout)
    assert report["run"]["samples"] == 250
    assert f"rank-0.stream is beyond the limit of {message}" in refusal(work, make(limit + 1))


def test_a_type_of_core_has_a_name_like_any_other(work):
    assert "1024 bytes in a name" in refusal(work, extended(span(cores=["c" * 1025])))


def test_streams_share_one_allowance_for_unpacking(work):
    swollen = extended(packed([(span()[0], span(SECOND, SECOND)[1] + bytes(10 * MIB))]))
    write_experiment(work.dir / "within", swollen)
    open_within_bounds(work, "report", "within")
    assert "rank-1.stream unpacks to more than the limit of 16 MiB plus 200 times" in refusal(
        work, swollen, swollen)


@pytest.mark.parametrize("chunk", [
    CHUNK_HEADER.pack(3, 1, 0, 0xffffffff, 0),
    make_chunk(3, struct.pack("<IBQ3s", 0xfd2fb528, 0xe0, 1 << 40, b"\1"), flags=1),
    make_chunk(8, b"\x0e" + bytes(5) + b"\xff" * 8 + b"\x7f")], ids=["stored", "unpacked", "list"])
def test_a_size_that_is_only_claimed_takes_no_memory(work, chunk):
    write_experiment(work.dir / "mail", extended(chunk))
    report = json.loads(open_within_bounds(work, "report", "mail", "--format", "json").stdout)
    only(report["run"]["warnings"], code="damaged-stream")


def test_the_depths_of_all_stacks_are_limited(work):
    depth = 16000
    stream = extended(*chain(depth), packed([usage(dict.fromkeys(range(depth), 1))]))
    assert "frames in all sampled stacks" in refusal(work, stream)


def test_the_call_tree_is_limited_with_its_inlined_calls(work):
    work.write("nest.c", "volatile int sink;\nstatic inline void f0(void) { sink++; }\n" + "".join(
        f"__attribute__((always_inline)) static inline void f{n + 1}(void) {{ f{n}(); }}\n"
        for n in range(100)) + "void entry(void) { f100(); }\n")
    work.run("gcc", "-O1", "-g", "-shared", "-nostdlib", "-fPIC", "-Wl,--build-id=0xabcdabcd", "-o",
             "app", "nest.c")
    offset, _ = section(work.dir / "app", ".text")

    def stacks(count):
        return sampled(module(work.dir / "app", "abcdabcd"), module(kind=ANONYMOUS), *(
            packed([frame(0, 1, root), *[frame(1, 0, offset)] * 9999]) for root in range(count)),
            samples={10000 * root + 9999: 1 for root in range(count)})
    write_experiment(work.dir / "within", stacks(4))
    open_within_bounds(work, "report", "within", "--view", "functions")
    assert "calls and loops in the call tree" in refusal(work, stacks(10))


def test_a_day_of_4096_ranks_of_8_threads_is_read(work):
    """As regular as can be, since the better streams pack, the nearer they are to the limits."""
    only_in_the_plain_pass()
    hour = 3600 * SECOND
    body = [packed(thread(own, cpus=str(own)) for own in range(8)), *chain(60)]
    for number in range(24):
        body += [span(number * hour, (number + 1) * hour),
                 packed(usage({58: 100, 59: 150}, own, str(own)) for own in range(8))]
    body = [own if isinstance(own, bytes) else packed([own]) for own in body]
    write_experiment(work.dir / "mail", *(
        [start(rank, 4096), process(rank=rank, ranks=4096), b"".join(body), end()]
        for rank in range(4096)))
    run = json.loads(open_within_bounds(work, "report", "mail", "--format", "json").stdout)["run"]
    assert (run["complete"], run["samples"]) == (True, 4096 * 8 * 24 * 250)


MANY = 10000
CROWDS = {
    "threads": lambda: extended(packed(thread(n, cpus=str(n % 9000)) for n in range(MANY)),
                                packed(usage({0: 250}, n, str(n % 9000)) for n in range(MANY))),
    "modules": lambda: many_modules(MANY),
    "parts": lambda: extended(packed([
        part(0, "0-16383"), *(part(3, str(n)) for n in range(16384)),
        *(part(4 + n % 5, "0-16383") for n in range(MANY))])),
}


@pytest.mark.parametrize("crowd", CROWDS)
def test_no_command_compares_each_of_many_with_all(work, crowd):
    only_in_the_plain_pass()
    write_experiment(work.dir / "mail", CROWDS[crowd]())
    for arguments in openings():
        result = open_within_bounds(work, *arguments, "-o", "result", status=None)
        assert result.returncode == 0 or "no loop" in result.stderr, result.stderr[-500:]
        assert result.stderr.count("\n") < 200


@pytest.mark.parametrize("spoil, message", [
    (lambda saved: json.dumps(saved) + " " * 16 * MIB, "beyond the limit of 16 MiB"),
    (lambda saved: json.dumps({**saved, "runs": saved["runs"][:1] * 10001}), "of 10000 runs"),
    (lambda saved: "[" * 100000, "depth")], ids=["size", "count", "nesting"])
def test_a_study_has_limits(work, spoil, message):
    path = receive(work, STUDY) / "study.json"
    path.write_text(spoil(json.loads(path.read_text())))
    assert message in open_within_bounds(work, "report", "mail", status=1).stderr


def test_a_study_cannot_multiply_its_rows_by_its_runs(work):
    path = receive(work, STUDY) / "study.json"
    saved = json.loads(path.read_text())
    path.write_text(json.dumps({**saved, "kind": "repeat", "runs": saved["runs"][:1] * 10000}))
    shutil.rmtree(work.dir / "mail/runs")
    write_experiment(work.dir / "mail/runs/0", many_modules(14000))
    assert "for each of 10000 runs" in open_within_bounds(work, "report", "mail", status=1).stderr


def build_padded(work, padding, form, flags="", file="app"):
    """A library with `padding` at the end of a debug section, which is then compressed."""
    work.build(f"gcc -O2 -g -c -fPIC {flags} -o app.o bare.c", "names/bare.c")
    work.run("gcc", "-shared", "-o", "app", "app.o")
    name = ".debug_str" + file.removeprefix("app")
    offset, size = section(work.dir / file, name)
    (work.dir / "padded").write_bytes((work.dir / file).read_bytes()[offset:][:size] + padding)
    work.run("objcopy", "--update-section", f"{name}=padded", file)
    work.run("objcopy", f"--compress-debug-sections={form}", file)
    return work.dir / "app"


@pytest.mark.parametrize("form", ["zlib", "zlib-gnu"])
def test_a_debug_section_may_be_large_if_its_file_is(work, form):
    app = build_padded(work, random.Random(1).randbytes(MIB) + bytes(32 * MIB), form)
    assert not warnings(app)
    assert frames_at(app, [named(functions(app), "entry").entry])[0][-1].line > 0


@pytest.mark.parametrize("form", ["zlib", "zlib-gnu"])
def test_a_swollen_debug_section_is_not_unpacked(work, form):
    app = build_padded(work, bytes(48 * MIB), form)
    (warning,) = warnings(app)
    assert EXPANDS in warning and named(functions(app), "entry").line == 0


def test_a_swollen_split_unit_is_not_opened(work):
    (warning,) = warnings(build_padded(work, bytes(48 * MIB), "zlib", "-gsplit-dwarf", "app.dwo"))
    assert "app.dwo" in warning and "limit" in warning


def test_units_that_share_their_ranges_each_pay_for_them(work):
    work.build("gcc -shared -nostdlib -o app shared_ranges.s", "fuzz/shared_ranges.s")
    assert any(EXPANDS in warning for warning in warnings(work.dir / "app"))
