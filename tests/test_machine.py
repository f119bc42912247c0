"""The machine view: topology against lscpu and hwloc's own tools, binding, and builds."""
import csv
import json
import os
import shutil
import signal
import time
from pathlib import Path

import pytest

import mpi
from harness import ROOT, Experiment, only
from streams import STREAM_HEADER, chunks, make_chunk, only_stream, uleb

PART = 12
NODE, PACKAGE, NUMA, CORE = range(4)
CPUS = sorted(os.sched_getaffinity(0))
needs_two_cpus = pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")


@pytest.fixture(scope="module")
def lab(module_work):
    module_work.build("gcc -O2 -g -o spinners spinners.c", "record/spinners.c")
    return module_work


def spin(lab, *before, **options):
    return lab.record(*before, "./spinners", "first", 0.15, **options)


def text_of(experiment, *options):
    return experiment.work.loopscope("report", experiment.path, "--view", "machine",
                                     *options).stdout


def numbers(listed):
    ranges = [[int(end) for end in part.split("-")] for part in listed.split(",")]
    return {number for ends in ranges for number in range(ends[0], ends[-1] + 1)}


def places(node):
    """Each core as its CPUs, its package and its NUMA node."""
    return {(frozenset(numbers(core["cpus"])), core["package"], core["numa"])
            for core in node["cores"]}


def with_parts(experiment, parts):
    """Replaces the recorded hardware by (kind, number, CPUs) triples."""
    records = [uleb(kind) + uleb(number + 1) + uleb(1 << 30) + cpus.encode() + b"\0\0"
               for kind, number, cpus in parts]
    stream = only_stream(experiment)
    content = stream.read_bytes()
    kept = [chunk for chunk in chunks(content) if chunk[0] != PART]
    kept.append((PART, b"".join(uleb(len(record)) + record for record in records)))
    stream.write_bytes(content[:STREAM_HEADER] + b"".join(make_chunk(*chunk) for chunk in kept))
    return experiment


def test_this_node_is_as_lscpu_and_the_kernel_describe_it(lab):
    (node,) = spin(lab).report("machine")["nodes"]
    cores = {}
    for line in lab.run("lscpu", "--parse=CPU,CORE,NODE").stdout.splitlines():
        if not line.startswith("#"):
            cpu, core, numa = line.split(",")
            cores.setdefault((core, int(numa or 0)), set()).add(int(cpu))
    package = "/sys/devices/system/cpu/cpu{}/topology/physical_package_id"
    assert places(node) == {
        (frozenset(cpus), int(Path(package.format(min(cpus))).read_text()), numa)
        for (_, numa), cpus in cores.items()}
    totals = {}
    for cache in node["caches"]:
        totals[cache["name"]] = totals.get(cache["name"], 0) + cache["bytes"] * cache["count"]
    caches = json.loads(lab.run("lscpu", "--caches", "--bytes", "--json").stdout or "{}")
    assert totals == {cache["name"]: int(cache["all-size"]) for cache in caches.get("caches", [])}
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    assert node["memory_bytes"] == pytest.approx(memory, rel=0.02)
    names = os.uname()
    assert (node["host"], node["kernel"], node["architecture"], node["remark"]) == (
        names.nodename, names.release, names.machine, None)


def test_the_topology_is_the_recorders_and_not_the_readers(lab):
    shape = {"HWLOC_SYNTHETIC": "pack:2 numa:2(memory=17179869184) l3:2(size=33554432) "
                                "l2:4(size=1048576) core:1 pu:2(indexes=2*32:1*2)"}
    experiment = spin(lab, env=shape)
    (node,) = experiment.report("machine")["nodes"]

    def hwloc(kind, core):
        return lab.run("hwloc-calc", "--physical-output", "--intersect", kind, f"core:{core}",
                       env=shape).stdout.strip()

    for core in (0, 9, 31):
        assert node["cores"][core] == {"package": int(hwloc("package", core)),
                                       "numa": int(hwloc("numa", core)), "cpus": hwloc("pu", core)}
    assert node["cores"][9] == {"package": 0, "numa": 1, "cpus": "9,41"}
    text = text_of(experiment)
    assert "Cores    32 in 2 packages, with 2 threads each: 64 CPUs\n" in text
    assert "Caches   L2 32 x 1 MiB, L3 8 x 32 MiB\n" in text
    assert "Memory   64 GiB in 4 NUMA nodes\n" in text
    assert "description" in node["remark"] and "Topology hwloc took this" in text


def test_a_killed_run_has_its_topology(lab):
    with lab.start("loopscope", "record", "-o", "killed", "--", "./spinners", "first", 60,
                   start_new_session=True) as job:
        try:
            deadline = time.monotonic() + 30
            while not lab.loopscope("report", "killed", "--view", "machine",
                                    status=None).stdout.count("Memory"):
                assert time.monotonic() < deadline
                time.sleep(0.05)
        finally:
            os.killpg(job.pid, signal.SIGKILL)
    report = Experiment(lab, "killed").report("machine")
    assert not report["run"]["complete"] and report["nodes"][0]["cores"]


def test_an_old_experiment_says_that_it_has_none(work):
    shutil.copytree(ROOT / "tests/recordings/v1/exp", work.dir / "exp")
    work.run("chmod", "-R", "a+rX", "exp", user=None, group=None, extra_groups=None)
    experiment = Experiment(work, "exp")
    report = experiment.report("machine")
    assert [(node["host"], node["kind"], node["cores"], node["packages"])
            for node in report["nodes"]] == [("n01", 0, [], None), ("n02", 0, [], None)]
    assert report["launcher"] == "Slurm"
    text = text_of(experiment)
    assert "2 nodes alike\nHosts    n01, n02\n" in text and "earlier release" in text
    assert [node["host"] for node in experiment.report("machine", "--rank", 1)["nodes"]] == ["n02"]


def test_without_hwloc_the_run_is_recorded_and_says_why(lab):
    (lab.dir / "hidden").mkdir()
    lab.write("hidden/libhwloc.so.15", "no library")
    experiment = spin(lab, env={"LD_LIBRARY_PATH": str(lab.dir / "hidden")})
    report = experiment.report("machine")
    assert report["run"]["complete"] and "warning" not in experiment.result.stderr
    assert report["nodes"][0]["cores"] == [] and "libhwloc.so.15" in report["nodes"][0]["remark"]


@needs_two_cpus
def test_binding_is_named_by_what_the_cpus_fill(lab):
    a, b = CPUS[:2]
    others = max(CPUS) + 1, max(CPUS) + 2
    experiment = spin(lab, "taskset", "-c", f"{a},{b}")
    stream = only_stream(experiment)
    content = stream.read_bytes()
    (kind, start), *rest = chunks(content)
    online = Path("/sys/devices/system/cpu/online").read_bytes().strip()
    # As if the node had more CPUs than the two. The record's size comes first.
    body = start[1 if start[0] < 128 else 2:]
    body = body.replace(b"\0%s\0" % online, b"\0" + b"0-%d\0" % others[1], 1)
    stream.write_bytes(content[:STREAM_HEADER] + b"".join(
        make_chunk(*chunk) for chunk in [(kind, uleb(len(body)) + body), *rest]))
    every = f"{a},{b},{others[0]}"
    single = [(CORE, 0, str(cpu)) for cpu in (a, b, others[0])]
    for name, cores, numa, parts in [
            ("core", 1, None, [(CORE, 0, f"{a},{b}"), (CORE, 1, str(others[0]))]),
            ("package", 2, "3", [*single, (PACKAGE, 1, f"{a},{b}"), (NUMA, 3, every)]),
            ("numa", 2, "3", [*single, (PACKAGE, 1, every), (NUMA, 3, f"{a},{b}"),
                              (NUMA, 7, every), (NUMA, 8, "")]),
            ("cpus", 2, "0,2", [*single, (NUMA, 0, f"{a},{others[0]}"), (NUMA, 2, str(b))]),
            ("cpus", None, None, single[1:])]:
        (row,) = with_parts(experiment, [(NODE, 0, every), *parts]).report("machine")["processes"]
        assert (row["bound_to"], row["cores"], row["numa_nodes"]) == (name, cores, numa)
        assert numbers(row["allowed_cpus"]) == {a, b}


@pytest.mark.parametrize("parts", [
    [(CORE, 0, "0")], [(NODE, 0, "0")],
    [(NODE, 0, "0"), (CORE, 0, "\x1b[2J")], [(NODE, 0, "0"), (CORE, 0, "0"), (PACKAGE, 0, "0-1")],
    [(NODE, 0, "0")] + [(CORE, 0, "0-16383")] * 60000])
def test_a_topology_that_makes_no_sense_is_not_shown(lab, parts):
    (node,) = with_parts(spin(lab), parts).report("machine")["nodes"]
    assert node["cores"] == [] and node["memory_bytes"] is None and "contradicts" in node["remark"]


@needs_two_cpus
def test_ranks_have_their_own_cpus_and_one_of_them_looks(work):
    work.build("mpicc.openmpi -O2 -o ranks ranks.c", "record/ranks.c")
    pin = work.write("pin", f'#!/bin/sh\nset -- {CPUS[0]} {CPUS[1]}\nshift $OMPI_COMM_WORLD_RANK\n'
                            'exec taskset -c $1 ./ranks 0.1\n', 0o755)
    experiment = work.record(pin, under=[*mpi.OPEN_MPI.command(2), "--bind-to", "none"],
                             env={"OMP_PLACES": "cores", "SECRET": "hidden"})
    report = experiment.report("machine")
    assert report["launcher"] == "Open MPI"
    assert [(row["rank"], row["bound_to"], row["allowed_cpus"]) for row in report["processes"]] == [
        (rank, "cpu", str(CPUS[rank])) for rank in (0, 1)]
    assert only(report["variables"], name="OMP_PLACES") == {
        "name": "OMP_PLACES", "value": "cores", "recorders": 2}
    assert "hidden" not in json.dumps(report)
    assert [PART in dict(chunks(path.read_bytes()))
            for path in sorted(experiment.path.glob("nodes/*/*"))] == [True, False]
    assert experiment.report("machine", "--rank", 1)["nodes"] == report["nodes"]
    rows = list(csv.DictReader(text_of(experiment, "--format", "csv").splitlines()))
    assert rows == [{key: str(value) for key, value in row.items()} for row in report["processes"]]


def test_the_text_of_many_processes_is_bounded(lab):
    experiment = lab.record("sh", "-c", "./spinners first 0.01; " * 40 + ":")
    assert len(experiment.report("machine")["processes"]) == 40
    text = text_of(experiment)
    assert "8 more are in --format csv" in text and len(text.splitlines()) < 130


def test_each_build_has_its_compiler_flags_and_time(work):
    for name in ("slow", "fast", "bare"):
        work.write(f"{name}.c",
                   f'#include "spin.h"\nvoid {name}(void) {{ SPIN("{name}", 0.1); }}\n')
    work.write("main.c", "void slow(void), fast(void), bare(void);\n"
                         "int main(void) { slow(); slow(); fast(); bare(); }\n")
    work.build("gcc -O1 -g -c slow.c")
    work.build("clang -O3 -g -c fast.c")
    work.build("gcc -O2 -shared -fPIC -o libbare.so bare.c")
    work.build("gcc -o app main.c slow.o fast.o ./libbare.so")
    experiment = work.record("./app")
    modules = experiment.report("machine")["modules"]
    app, bare = modules[:2]
    slow, fast = app["builds"][:2]
    assert slow["compiler"].startswith("GNU C") and "-O1" in slow["flags"].split()
    assert "clang" in fast["compiler"] and fast["flags"] is None
    functions = experiment.rows("functions")
    for build, name in ((slow, "slow"), (fast, "fast")):
        assert build["self_s"] == pytest.approx(only(functions, function=name)["self_s"], rel=0.1)
    assert (app["path"], app["debug_info"]) == (str(work.dir / "app"), True)
    assert f"Build ID: {app['module_id']}\n" in work.run("readelf", "-n", "app").stdout
    (build,) = bare["builds"]
    assert (bare["module"], bare["debug_info"], build["flags"]) == ("libbare.so", False, None)
    assert "GCC" in build["compiler"]
