"""pprof profiles, read by Go's own pprof, and folded stacks."""
import os
import pty
import re

import pytest

from harness import only
from mpi import OPEN_MPI
from studies import build_amdahl


@pytest.fixture(scope="module")
def ranks(module_work):
    build_amdahl(module_work)
    experiment = module_work.record(
        "./amdahl", "cpu", 0.1, 0.2, 0.4, 0, under=OPEN_MPI.command(2),
        env={"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"})
    module_work.loopscope("report", experiment.path, "--format", "pprof", "-o", "ranks.pb.gz")
    return experiment


def top(work, *options, file="ranks.pb.gz"):
    """pprof's own and cumulative value of each frame."""
    text = work.run("go", "tool", "pprof", "-top", "-nodefraction=0", "-nodecount=9999",
                    "-unit=ns", *options, file).stdout
    rows = re.findall(r"(?m)^ *(\d+)(?:ns)? +\S+% +\S+% +(\d+)(?:ns)? +\S+% +(.*)$", text)
    return {name: (int(own), int(total)) for own, total, name in rows}


def seconds(frames):
    return sum(own for own, _ in frames.values()) / 1e9


def folded(experiment, *options):
    text = experiment.work.loopscope("report", experiment.path, "--format", "folded",
                                     *options).stdout
    lines = [line.rsplit(" ", 1) for line in text.splitlines()]
    return [(stack.split(";"), int(count)) for stack, count in lines]


def loop_frame(loop):
    return f"loop {loop['id']} at amdahl.c:{loop['line_first']} in {loop['function']}"


def test_pprof_has_every_second_and_every_sample(ranks):
    functions = ranks.report("functions")
    rows = functions["groups"][0]["rows"]
    assert seconds(top(ranks.work)) == pytest.approx(sum(row["self_s"] for row in rows), abs=1e-4)
    assert seconds(top(ranks.work)) == pytest.approx(functions["run"]["cpu_s"], rel=0.02)
    counts = top(ranks.work, "-sample_index=samples")
    assert sum(own for own, _ in counts.values()) == functions["run"]["samples"]


def test_pprof_has_loops_as_frames(ranks):
    frames = top(ranks.work)
    for name in ("serial_part", "shared_part", "uneven_part"):
        loop = only(ranks.rows("loops"), function=name)
        assert frames[loop_frame(loop)][0] / 1e9 == pytest.approx(loop["self_s"], abs=1e-5)
        assert frames[name][1] / 1e9 == pytest.approx(
            only(ranks.rows("functions"), function=name)["total_s"], abs=1e-5)


@pytest.mark.parametrize("rank", [0, 1])
def test_pprof_picks_a_rank_and_a_thread_by_label(ranks, rank):
    group = only(ranks.report("loops", by="process")["groups"], rank=rank)
    loop = only(group["rows"], function="uneven_part")
    frames = top(ranks.work, f"-tagfocus=rank={rank}")
    assert frames[loop_frame(loop)][0] / 1e9 == pytest.approx(loop["self_s"], abs=1e-5)
    assert ("serial_part" in top(ranks.work, f"-tagfocus=thread={rank}")) == (rank == 0)


def test_folded_stacks_run_from_the_root_and_add_up(ranks):
    stacks = folded(ranks)
    assert len({tuple(stack) for stack, _ in stacks}) == len(stacks)
    assert sum(count for stack, count in stacks if stack != ["[system or unsampled]"]) == \
        ranks.report("functions")["run"]["samples"]
    loop = only(ranks.rows("loops"), function="serial_part")
    (stack, count), = [pair for pair in stacks if pair[0][-1] == loop_frame(loop)]
    assert count == loop["samples"]
    assert stack.index("main") < stack.index("run_for") < stack.index("serial_part")


def test_folded_stacks_by_thread_start_with_the_rank_and_thread(ranks):
    assert {tuple(stack[:2]) for stack, _ in folded(ranks, "--by", "thread")} == {
        (f"rank {rank}", f"thread {thread}") for rank in (0, 1) for thread in (0, 1)}
    assert {stack[0] for stack, _ in folded(ranks, "--by", "process", "--rank", 1)} == {"rank 1"}


def test_a_name_cannot_start_another_frame(work):
    work.build("gcc -O2 markup.c -o markup", "html/markup.c")
    experiment = work.record("./markup")
    name = experiment.rows("functions")[0]["function"]
    assert ";" in name
    stack, _ = max(folded(experiment), key=lambda pair: pair[1])
    assert stack[stack.index("main") + 1] == name.replace(";", ":")
    work.loopscope("report", experiment.path, "--format", "pprof", "-o", "odd.pb.gz")
    assert name in top(work, file="odd.pb.gz")


def test_pprof_is_not_written_to_a_terminal(ranks):
    main, terminal = pty.openpty()
    result = ranks.work.loopscope("report", ranks.path, "--format", "pprof", stdout=terminal,
                                  status=None)
    os.close(main)
    os.close(terminal)
    assert result.returncode in (1, 2) and "-o" in result.stderr


@pytest.mark.parametrize("options", [("pprof", "--view", "loops"), ("folded", "--view", "machine"),
                                     ("html", "--callers", "main")])
def test_options_that_a_format_cannot_honour_are_refused(ranks, options):
    assert options[1] in ranks.work.loopscope("report", ranks.path, "--format", *options,
                                              status=2).stderr
