"""Debian's stripped LAMMPS and hpcc, on two ranks, with perf as the oracle."""
import math
import re
from pathlib import Path

import pytest

from harness import LEVELS, only
from mpi import OPEN_MPI

MELT = Path("/usr/share/lammps/examples/melt/in.melt")
HPCC_INPUT = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")
LMP = ["lmp", "-in", "in.melt", "-log", "none"]


@pytest.fixture(scope="module")
def lammps(module_work):
    """perf watches the very same run, so that the two differ by sampling error alone. The box is
    enlarged, since a step of about one period would be sampled in the same phase many times."""
    problem = MELT.read_text().replace("0 10 0 10 0 10", "0 20 0 20 0 20")
    module_work.write("in.melt", re.sub(r"(?m)^run\s+\d+", "run 200", problem))
    perf = ["perf", "record", "--no-bpf-event", "-N", "-e", "cpu-clock:u", "-c", "1013000",
            "-o", "perf.data", "--"]
    return module_work.record(*LMP, rate=1000, under=[*perf, *OPEN_MPI.command(2)])


@pytest.fixture(scope="module")
def hpcc(module_work):
    problem = re.sub(r"(?m)^2(\s+Ps)", r"1\1", HPCC_INPUT.read_text())
    module_work.write("hpccinf.txt", re.sub(r"(?m)^1000(\s+Ns)", r"1500\1", problem))
    return module_work.record("hpcc", rate=1000, under=OPEN_MPI.command(2),
                              env={"OPENBLAS_NUM_THREADS": "1"})


@pytest.fixture(params=["lammps", "hpcc"])
def experiment(request):
    return request.getfixturevalue(request.param)


def test_the_eight_printed_commands_work(experiment):
    commands = re.findall(r"(?m)^ +(loopscope report .*)$", experiment.result.stderr)
    assert len(set(commands)) == 8
    for command in commands:
        table = experiment.work.run("sh", "-c", command).stdout
        assert re.search(r"(?m)^ +\d+\.\d +\d+\.\d +\d+\.\d\d ", table), command


def test_samples_add_up_at_every_level(experiment):
    total = experiment.report("summary")["run"]["samples"]
    assert total > 1000
    sums = {}
    for view in ("functions", "lines", "loops"):
        for level in LEVELS:
            groups = experiment.report(view, by=level)["groups"]
            sums[view, level] = sum(row["samples"] for group in groups for row in group["rows"])
            if view == "functions":
                for group in groups:
                    assert sum(row["self_pct"] for row in group["rows"]) == pytest.approx(100)
    assert {count for (view, _), count in sums.items() if view != "loops"} == {total}
    assert len({count for (view, _), count in sums.items() if view == "loops"}) == 1


def test_under_one_percent_is_unknown(experiment):
    rows = experiment.rows("functions")
    assert sum(row["self_pct"] for row in rows if row["function"] == "[unknown]") < 1
    assert [group["rank"] for group in experiment.report("loops", by="process")["groups"]] == [0, 1]


def test_the_top_loop_of_lammps(lammps):
    loops = [row for row in lammps.rows("loops") if "lammps" in row["module"]]
    assert "PairLJCut::compute" in loops[0]["function"] and loops[0]["level"] == "innermost"
    assert loops[0]["self_s"] > 3 * loops[1]["self_s"]
    assert only(loops, id=loops[0]["parent"])["nest_s"] >= loops[0]["self_s"]


def test_lammps_functions_agree_with_perf(lammps):
    table = lammps.work.run("perf", "report", "--stdio", "--comms", "lmp", "--sort", "symbol",
                            "--fields", "period,symbol").stdout
    theirs = re.findall(r"(?m)^ *(\d+) +\[\.\] (LAMMPS_NS::\S+)", table)
    theirs = sorted(((int(period) * 1e-9, name) for period, name in theirs), reverse=True)[:4]
    assert len(theirs) == 4
    rows = lammps.rows("functions")
    for seconds, name in theirs:
        ours = sum(row["self_s"] for row in rows if row["function"].startswith(name + "("))
        assert ours == pytest.approx(seconds, abs=4 * math.sqrt((ours + seconds) / 1000)), name
