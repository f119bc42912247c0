"""Stored experiments open in every later release, and damaged ones never mislead."""
import json
import shutil

import pytest

from harness import ROOT, Experiment
from streams import STREAM_HEADER, chunks, make_chunk, only_stream


@pytest.fixture
def recorded(work):
    work.build("gcc -O2 -o spinners spinners.c", "record/spinners.c")
    return work.record("./spinners", "first", 0.6)


def failure(experiment):
    return experiment.work.loopscope("report", experiment.path, status=1).stderr


@pytest.mark.parametrize("version", sorted(
    path.parent for path in ROOT.glob("tests/recordings/v*/**/exp")), ids=lambda p: p.name)
def test_a_released_format_gives_its_figures(work, version):
    experiment = Experiment(work, shutil.copytree(version / "exp", work.dir / "exp"))
    work.run("chmod", "-R", "a+rX", "exp", user=None, group=None, extra_groups=None)
    expected = json.loads((version / "expected.json").read_text())
    run = expected.pop("run")
    for view, rows in expected.items():
        report = experiment.report(view)
        assert {key: report["run"][key] for key in run} == run
        assert [{key: row[key] for key in rows[0]} for row in report["groups"][0]["rows"]] == rows


def test_released_loop_nests_give_their_rates(work):
    kept = ROOT / "tests/recordings/v1/nests"
    shutil.copytree(kept / "exp", work.dir / "exp")
    work.run("chmod", "-R", "a+rX", "exp", user=None, group=None, extra_groups=None)
    loops = json.loads(work.loopscope("explain", "exp", "--no-model", "--format", "json").stdout)
    for loop, expected in zip(loops["loops"], json.loads((kept / "rates.json").read_text()),
                              strict=True):
        assert {key: loop["measured"][key] for key in expected} == pytest.approx(expected, rel=0.01)


def test_unknown_chunks_and_fields_are_skipped(recorded):
    stream = only_stream(recorded)
    expected = recorded.report("loops")
    content = stream.read_bytes()
    *others, (kind, end) = chunks(content)
    longer_end = bytes([end[0] + 2]) + end[1:] + b"\1\2"
    others += [(999, b"from the future", 7), (kind, longer_end)]
    stream.write_bytes(content[:STREAM_HEADER] + b"".join(make_chunk(*chunk) for chunk in others))
    assert recorded.report("loops") == expected


def test_a_cut_stream_gives_its_whole_slices(recorded):
    stream = only_stream(recorded)
    whole = recorded.report("functions")["run"]
    content = stream.read_bytes()
    stream.write_bytes(content[:-45])
    run = recorded.report("functions")["run"]
    assert (run["complete"], run["exit_status"]) == (False, None)
    assert 0 < run["samples"] <= whole["samples"] and "incomplete" in recorded.warnings()
    stream.write_bytes(content[:20])
    assert "nothing was recorded yet" in failure(recorded)


@pytest.mark.parametrize("spoil", [
    lambda content: content[:-1] + bytes([content[-1] ^ 1]),
    lambda content: content + make_chunk(3, b"\3\0\x7f\0"),
    lambda content: content + make_chunk(8, b"\6\x7f\0\0\0\0\0"),
    lambda content: content + make_chunk(6, b"\x7f")])
def test_damage_is_named(recorded, spoil):
    stream = only_stream(recorded)
    stream.write_bytes(spoil(stream.read_bytes()))
    assert f"{stream} is damaged at byte" in recorded.warnings()["damaged-stream"]
    assert not recorded.report("summary")["run"]["complete"]


def test_a_newer_format_is_refused(recorded):
    stream, marker = only_stream(recorded), recorded.path / "experiment"
    content = stream.read_bytes()
    for newer in (b"LOOPSCOP\2" + content[9:], content + make_chunk(7, b"", version=2)):
        stream.write_bytes(newer)
        assert "newer format" in failure(recorded)
    stream.write_bytes(content)
    marker.write_text(marker.read_text().replace("format 1", "format 2"))
    assert "newer format (2)" in failure(recorded)


def test_a_stream_of_another_run_is_ignored(work, recorded):
    expected = recorded.report("loops")
    shutil.copy(only_stream(work.record("./spinners", "second", 0.1)), only_stream(recorded).parent)
    assert recorded.report("loops") == expected
