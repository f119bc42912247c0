"""Events that this machine lacks, and what a report makes of counters that took turns.

test_aarch64.py has the tests that need counters.
"""
import shutil

import pytest

import mpi
from harness import ROOT, Experiment, only
from streams import STREAM_HEADER, chunks, make_chunk, only_stream, uleb
from test_mpi import WAYS, launch

SLICE = 7
CYCLES, INSTRUCTIONS = 0, 1
MS = 10 ** 6


@pytest.mark.parametrize("way", WAYS)
def test_many_ranks_give_one_warning_for_each_unsupported_event(work, way):
    work.build(f"{mpi.MPICH.compiler} -O2 -g -o ranks ranks.c", "record/ranks.c")
    experiment = launch(work, way, mpi.MPICH.command(3), "./ranks", 0.05,
                        options=["-o", "exp", "--event", "no-such-event,ref-cycles,page-faults"])
    report = experiment.report("functions")
    row = only(report["groups"][0]["rows"], function="work")
    assert report["run"]["complete"] and row["samples"] and "page-faults" in row
    assert "no-such-event" not in row
    for name in ("no-such-event", "ref-cycles"):
        warning, wanted = f"'{name}' cannot be counted", int(name not in row)
        assert experiment.result.stderr.count(warning) == wanted
        assert sum(warning in each["message"] for each in report["run"]["warnings"]) == wanted


def test_kernel_mode_is_refused_and_not_taken_for_user_mode(work):
    experiment = work.record("true", flags=["--event", "PERF_COUNT_SW_PAGE_FAULTS:k"])
    assert "kernel mode" in experiment.warnings()["unsupported-event"]


@pytest.fixture
def kept(work):
    """It has cycles and instructions, each counted all the time."""
    shutil.copytree(ROOT / "tests/recordings/v1/aarch64/exp", work.dir / "exp")
    work.run("chmod", "-R", "a+rX", "exp", user=None, group=None, extra_groups=None)
    return Experiment(work, work.dir / "exp")


def set_coverage(experiment, *entries):
    """Gives each slice these (event, type of core, its name, ms counted, ms missed)."""
    def changed(payload):
        assert payload[0] == len(payload) - 1
        ends = [at for at, byte in enumerate(payload) if byte < 128]
        record = payload[1:ends[4] + 1] + uleb(len(entries)) + b"".join(
            uleb(event) + uleb(core) + name + b"\0" + uleb(counted * MS) + uleb(missed * MS)
            for event, core, name, counted, missed in entries)
        return uleb(len(record)) + record
    stream = only_stream(experiment)
    content = stream.read_bytes()
    stream.write_bytes(content[:STREAM_HEADER] + b"".join(
        make_chunk(kind, changed(payload) if kind == SLICE else payload)
        for kind, payload in chunks(content)))


def counts(experiment):
    row = only(experiment.rows("functions"), function="count")
    return row["cycles"], row["instructions"], row["ipc"]


def test_each_event_is_scaled_by_its_own_share(kept):
    cycles, instructions, ipc = counts(kept)
    set_coverage(kept, (CYCLES, 0, b"", 50, 50), (INSTRUCTIONS, 0, b"", 25, 75))
    assert counts(kept) == (2 * cycles, 4 * instructions, pytest.approx(2 * ipc))
    assert "cycles 50%, instructions 25%" in kept.warnings()["multiplexed"]


def test_an_event_that_a_type_of_core_lacks_has_no_figure(kept):
    cycles = counts(kept)[0]
    set_coverage(kept, (CYCLES, 0, b"cpu_core", 60, 0), (CYCLES, 1, b"cpu_atom", 40, 0),
                 (INSTRUCTIONS, 0, b"cpu_core", 60, 0), (INSTRUCTIONS, 1, b"cpu_atom", 0, 40))
    assert counts(kept) == (cycles, None, None)
    warnings = kept.warnings()
    assert "'instructions' had no counter for up to 40%" in warnings["uncounted-event"]
    assert "cpu_core 60%, cpu_atom 40%" in warnings["mixed-cores"]


@pytest.mark.parametrize("entry", [(2, 0, b"", 1, 0), (CYCLES, 4, b"", 1, 0)])
def test_coverage_of_what_does_not_exist_is_damage(kept, entry):
    set_coverage(kept, entry)
    assert "damaged-stream" in kept.warnings() and not kept.report("loops")["run"]["complete"]
