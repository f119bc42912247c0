"""Work and waiting are told apart, in MPI and OpenMP, and the summary says who is waited for."""
import os
import re

import pytest

import mpi
from harness import assert_time, line_of, only, own_times

RATE = 1000
pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="waiting needs two CPUs")
SPINNING = {"OMP_WAIT_POLICY": "active", "KMP_BLOCKTIME": "infinite", "KMP_USE_YIELD": "0"}


def seconds_by(rows, key, value="self_s"):
    sums = {}
    for row in rows:
        sums[row[key]] = sums.get(row[key], 0) + row[value]
    return sums


@pytest.mark.parametrize("compiler", ["gcc", "clang", "gcc -static"])
def test_an_uneven_openmp_loop(work, compiler):
    work.build(f"{compiler} -O2 -g -fopenmp -o uneven uneven.c", "time/uneven.c")
    experiment = work.record("./uneven", rate=RATE, env=SPINNING)
    times = own_times(experiment.result.stdout)
    spent = seconds_by(experiment.rows("categories"), "category")
    assert_time(spent["application"], times["light"] + times["heavy"], RATE)
    assert_time(spent["openmp"], times["waited"], RATE)
    light, heavy = experiment.report("categories", by="thread")["groups"][:2]
    assert heavy["rows"][0]["category"] == "application"
    assert only(light["rows"], category="openmp")["self_pct"] > 30

    summary = experiment.report("summary")
    metrics = summary["metrics"]
    assert (metrics["balance"], metrics["slowest_tid"]) == ("uneven", heavy["tid"])
    assert metrics["imbalance_pct"] == pytest.approx(60, abs=12)
    wall_s = metrics["wall_s"]
    assert metrics["speedup_balanced"] == pytest.approx(wall_s / (wall_s - 0.3), rel=0.08)
    assert 1 <= metrics["speedup_no_runtime"] < metrics["speedup_balanced"]
    loop = only(experiment.rows("loops"), id=summary["actions"][0]["loop"])
    assert loop["line_first"] == line_of("time/uneven.c", "loop work")
    assert "the others wait for thread 1" in work.loopscope("report").stdout
    assert {row["module"] for row in summary["loops"] if row["self_pct"] > 5} == {"uneven"}


def test_what_a_region_calls_is_not_the_runtimes(work):
    work.build("gcc -O2 -g -fopenmp -o uneven uneven.c", "time/uneven.c")
    experiment = work.record("./uneven", "fill", rate=RATE, env={"OMP_WAIT_POLICY": "passive"})
    filling_s = sum(row["self_s"] for row in experiment.rows("functions")
                    if "memset" in row["function"])
    assert only(experiment.rows("categories"), category="memory")["self_s"] >= filling_s * 0.99 > 0


@pytest.mark.parametrize("kind", mpi.BOTH, ids=lambda kind: kind.name)
@pytest.mark.parametrize("flags", ["", "-fno-plt"])
def test_mpi_time_by_call_and_site(work, kind, flags):
    work.build(f"{kind.compiler} -O2 -g {flags} -o waits waits.c", "time/waits.c")
    experiment = work.record("./waits", rate=RATE, under=kind.command(2))
    times = own_times(experiment.result.stdout)
    rows = experiment.rows("mpi", "--rank", "0")
    for call, marker in [("MPI_Recv", "call receive"), ("MPI_Barrier", "call barrier")]:
        row = only(rows, call=call, caller="exchange", line=line_of("time/waits.c", marker))
        assert row["total_s"] == pytest.approx(times[call], rel=0.2)
    spent = seconds_by(experiment.rows("categories"), "category")
    assert spent["mpi"] == pytest.approx(sum(row["total_s"] for row in experiment.rows("mpi")))
    assert_time(spent["application"], times["work"] + times["slow_sum"], RATE)
    tree = work.loopscope("report", "--view=tree", "--rank=0").stdout
    assert "libmpi" in tree and "progress" not in tree.lower()
    summary = experiment.report("summary")
    assert summary["metrics"]["slowest_rank"] == 1
    loop = only(experiment.rows("loops"), id=summary["actions"][0]["loop"])
    assert loop["line_first"] == line_of("time/waits.c", "loop work")


@pytest.mark.parametrize("kind", mpi.BOTH, ids=lambda kind: kind.name)
def test_fortran_calls_get_their_standard_names(work, kind):
    compiler = kind.compiler.replace("mpicc", "mpif90")
    work.build(f"{compiler} -O2 -g -o waits waits.f90", "time/waits.f90")
    top = work.record("./waits", rate=RATE, under=kind.command(2)).rows("mpi", "--rank", "0")[0]
    assert (top["call"], top["caller"], top["line"]) == (
        "MPI_Allreduce", "waits", line_of("time/waits.f90", "call reduce"))


UNEVEN_LAMMPS = """
units lj
processors 2 1 1
lattice fcc 0.8442
region box block 0 16 0 12 0 12
region left block 0 9 0 12 0 12
create_box 1 box
create_atoms 1 region left
mass 1 1.0
velocity all create 1.44 87287 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0 2.5
neigh_modify delay 0 every 20 check no
fix 1 all nve
run 800
"""


def test_the_idle_rank_of_lammps_agrees_with_its_own_timer(work):
    work.write("in.uneven", UNEVEN_LAMMPS)
    experiment = work.record("lmp", "-in", "in.uneven", "-log", "none", rate=RATE,
                             under=mpi.OPEN_MPI.command(2))
    comm_s = float(re.search(r"(?m)^Comm +\|.*?\|.*?\| (\S+)", experiment.result.stdout).group(1))
    calls = seconds_by(experiment.rows("mpi", "--rank", "1"), "call", "total_s")
    waited_s = sum(calls.values()) - calls.get("MPI_Init", 0)
    # LAMMPS goes by the wall clock, so its figure includes the time that other programs took.
    preempted_s = experiment.rows("threads", "--rank", "1")[0]["preempted_s"]
    assert 0.85 * (comm_s - preempted_s) <= waited_s <= 1.15 * comm_s
    assert calls["MPI_Send"] + calls.get("MPI_Wait", 0) > 0.8 * waited_s
    summary = experiment.report("summary")
    assert summary["metrics"]["slowest_rank"] == 0
    assert "PairLJCut::compute" in summary["actions"][0]["message"]


@pytest.fixture(scope="module")
def libraries(module_work):
    module_work.build("gcc -O2 -g -pthread -o libraries libraries.c -lm", "time/libraries.c")
    return module_work.record("./libraries", rate=RATE)


def test_each_kind_of_library(libraries):
    spent = seconds_by(libraries.rows("categories"), "category")
    for category in ("math", "string", "io", "pthread", "memory"):
        assert spent[category] == pytest.approx(0.2, abs=0.06), category
    assert 0.17 < spent["application"] < 0.3 and spent.get("library", 0) < 0.03


@pytest.mark.parametrize("text", [
    "physics libraries solver +callees\nsorting * comp*\n",
    "\ufeff# mine\r\n\r\n  physics\t/old/libraries  'solver' +callees # too\r\nsorting * compare",
    "physics libm.so*\rsorting \"libraries\" compare\r"])
def test_users_extend_the_table(libraries, text):
    spent = seconds_by(libraries.rows("categories", "--categories",
                                      libraries.work.write("rules", text)), "category")
    assert (spent["physics"], spent["sorting"]) == pytest.approx((0.2, 0.2), abs=0.04)
    assert "math" not in spent


def test_the_users_own_file_is_read_by_default(libraries):
    (libraries.work.dir / "config/loopscope").mkdir(parents=True)
    libraries.work.write("config/loopscope/categories", "physics libm.so*\n")
    text = libraries.work.loopscope("report", libraries.path, "--view=categories",
                                    env={"XDG_CONFIG_HOME": "config"}).stdout
    assert "physics" in text


@pytest.mark.parametrize("text, cause", [
    ("a b\nphysics\n", "line 2: expected CATEGORY MODULE"), ("a,b,c\n", "separated by spaces"),
    ("a b c d\n", "line 1"), ("a b +calees\n", "line 1"), ("a 'b\n", "quote"),
    ("a\0 \0b\0", "UTF-8"), ("a b\n" * 1001, "line 1001: the limits")])
def test_a_wrong_table_is_refused_by_line(libraries, text, cause):
    rules = libraries.work.write("rules", text)
    message = libraries.work.loopscope("report", libraries.path, "--categories", rules,
                                       status=1).stderr
    assert str(rules) in message and cause in message


def test_fortran_io_and_matmul_in_a_stripped_runtime(work):
    work.build("gfortran -O1 -g -o runtime runtime.f90", "time/runtime.f90")
    experiment = work.record("./runtime", rate=RATE)
    spent = seconds_by(experiment.rows("categories"), "category")
    times = own_times(experiment.result.stdout)
    assert (spent["io"], spent["math"]) == pytest.approx((times["io"], times["math"]), rel=0.25)


def test_a_rank_that_sleeps_is_named(work):
    work.build("mpicc.openmpi -O2 -DASLEEP -o waits waits.c", "time/waits.c")
    work.record("./waits", rate=RATE, under=mpi.OPEN_MPI.command(2))
    assert "wait for rank 1, which is asleep" in work.loopscope("report").stdout
