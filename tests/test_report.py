"""The contract of the views and formats, and what people see."""
import csv
import io
import json
import os
import pty
import re
import shutil

import pytest

from harness import LEVELS, Experiment, line_of, only

ROW_KEYS = {
    "functions": "function module file line samples self_s self_pct self_pct_error total_s "
                 "total_pct min_s mean_s max_s",
    "loops": "id parent level function module file line_first line_last samples self_s self_pct "
             "self_pct_error nest_s nest_pct total_s total_pct min_s mean_s max_s vector_pct "
             "vector_bits",
    "lines": "file line function module samples self_s self_pct",
    "categories": "category self_s self_pct",
}
ADDRESS = ["node", "rank", "pid", "tid"]
ODD_NAME = "=a,\"b\" 'c';<script>\x1b[31m\udcff\n名"


@pytest.fixture(scope="module")
def kmeans(module_work):
    return module_work.record("loopscope-kmeans", "--kernel", "plain", "--points", 200000,
                              "--centroids", 50, "--iterations", 20, "--threads", 2,
                              env={"OMP_WAIT_POLICY": "passive"})


def text_of(experiment, *options, **more):
    return experiment.work.loopscope("report", experiment.path, *options, **more).stdout


def csv_of(experiment, *options):
    return list(csv.DictReader(io.StringIO(text_of(experiment, "--format", "csv", *options))))


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("view", ROW_KEYS)
def test_json_and_csv_keep_the_contract_and_agree(kmeans, view, level):
    report = kmeans.report(view, by=level)
    assert (report["schema"], report["view"], report["by"]) == (1, view, level)
    assert set(report["run"]) >= {
        "command", "complete", "exit_status", "engine", "rate_hz", "wall_s", "cpu_s", "samples",
        "lost_samples", "complete_stacks_pct", "warnings"}
    expected = []
    for group in report["groups"]:
        assert [key for key in ADDRESS if group[key] is not None] == {
            "cluster": [], "node": ["node"], "process": ["node", "pid"],
            "thread": ["node", "pid", "tid"]}[level]
        assert (group["engine"], group["rate_hz"]) == ("perf", report["run"]["rate_hz"])
        times = [row["self_s"] for row in group["rows"]]
        assert times == sorted(times, reverse=True)
        expected += [{**{key: group[key] for key in ADDRESS}, **row} for row in group["rows"]]
    cpu_s = sum(group["cpu_s"] for group in report["groups"])
    assert cpu_s == pytest.approx(report["run"]["cpu_s"])
    rows = csv_of(kmeans, "--view", view, "--by", level)
    keys = ADDRESS + ROW_KEYS[view].split()
    assert list(rows[0])[:len(keys)] == keys and len(rows) == len(expected)
    for row, wanted in zip(rows, expected):
        assert {key: text if isinstance(wanted[key], str) else json.loads(text or "null")
                for key, text in row.items()} == wanted


def test_figures_follow_their_definitions(kmeans):
    report = kmeans.report("loops")
    run, loops = report["run"], report["groups"][0]["rows"]
    base_s = max(run["cpu_s"], run["samples"] / run["rate_hz"])
    for loop in loops:
        inside = [row["nest_s"] for row in loops if row["parent"] == loop["id"]]
        assert loop["self_s"] == pytest.approx(loop["samples"] / run["rate_hz"])
        assert loop["self_pct"] == pytest.approx(100 * loop["self_s"] / base_s)
        assert loop["nest_s"] == pytest.approx(loop["self_s"] + sum(inside))
        assert loop["min_s"] <= loop["mean_s"] <= loop["max_s"] <= run["wall_s"]
        assert (loop["parent"] is None) == (loop["level"] in ("single", "outermost"))
        assert not inside or loop["level"] in ("outermost", "between")
    share, trials = loops[0]["self_pct"] / 100, base_s * run["rate_hz"]
    assert loops[0]["self_pct_error"] == pytest.approx(
        196 * (share * (1 - share) / trials) ** 0.5, rel=0.02)
    metrics = kmeans.report("summary")["metrics"]
    assert metrics["loops_pct"] == pytest.approx(sum(row["self_pct"] for row in loops),
                                                 abs=metrics["runtime_pct"] + 1e-6)
    parts = ("loops_pct", "outside_loops_pct", "runtime_pct", "unsampled_pct")
    assert sum(metrics[part] for part in parts) == pytest.approx(100)


def test_the_distance_loop_of_kmeans_leads(kmeans):
    source = "../../workloads/kmeans/plain.c"
    top = kmeans.rows("loops")[0]
    assert (top["function"], os.path.basename(top["file"])) == ("nearest_centroid", "plain.c")
    distance_lines = range(line_of(source, "squared_distance(const"),
                           line_of(source, "return nearest;"))
    assert top["line_first"] in distance_lines
    assert kmeans.rows("lines")[0]["line"] in distance_lines
    narrow = text_of(kmeans, "--view", "loops", env={"COLUMNS": "80"})
    assert f"plain.c:{top['line_first']}" in narrow


@pytest.mark.parametrize("width", [60, 80, 120])
@pytest.mark.parametrize("view", ["summary", "tree", *ROW_KEYS])
def test_text_fits_the_width(kmeans, view, width):
    text = text_of(kmeans, "--view", view, env={"COLUMNS": str(width)})
    assert max(map(len, text.splitlines())) <= width
    assert "+/-" in text and "\x1b" not in text and not re.search(r" \n", text)


def test_the_summary_fits_one_screen(kmeans):
    lines = text_of(kmeans).splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) <= 80
    assert [line.split()[0] for line in lines[1:5]] == ["Time", "Spent", "Loops", "Balance"]
    assert "Trust    long enough" in "".join(lines) and "few-samples" not in kmeans.warnings()
    assert float(csv_of(kmeans)[0]["cpu_s"]) == kmeans.report("summary")["run"]["cpu_s"]


def test_a_short_run_is_called_so(work):
    experiment = work.record("true")
    assert "too short" in text_of(experiment) and "few-samples" in experiment.warnings()
    assert only(experiment.report("summary")["actions"], code="few-samples")["loop"] is None
    assert "warning: " in work.loopscope("report", "--view=loops", "--format=csv").stderr


def test_text_says_what_it_left_out(kmeans):
    rows = kmeans.rows("lines", "--top", "2")
    text = text_of(kmeans, "--view", "lines", "--top", "2")
    left = sum(row["self_pct"] for row in rows[2:])
    assert f"{len(rows) - 2} more rows with {left:.1f}% of the time" in text
    assert "more row" not in text_of(kmeans, "--view", "lines", "--top", "0")


@pytest.mark.parametrize("variables, is_coloured", [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal(kmeans, variables, is_coloured):
    ours, theirs = pty.openpty()
    kmeans.work.loopscope("report", kmeans.path, stdout=theirs, env=variables)
    assert (b"\x1b[" in os.read(ours, 4096)) == is_coloured
    os.close(ours)
    os.close(theirs)


def test_the_newest_experiment_is_the_default(work):
    for name in ("b", "c", "a"):
        work.loopscope("record", "-o", name, "echo", name)
    os.utime(work.dir / "c")
    work.loopscope("report", "--format", "json", "-o", "out.json")
    assert json.loads((work.dir / "out.json").read_text())["run"]["command"] == ["echo", "a"]


def test_odd_names_stay_text(work):
    work.build("gcc -O2 -o spinners spinners.c", "record/spinners.c")
    shutil.copy(work.dir / "spinners", work.dir / ODD_NAME)
    log = work.loopscope("run", f"-o=-{ODD_NAME}", f"./{ODD_NAME}", "first", 0.1).stderr
    experiment = Experiment(work, f"./-{ODD_NAME}")
    escaped = ODD_NAME.replace("\udcff", "\\xff")
    assert experiment.rows("functions")[0]["module"] == escaped
    printable = escaped.replace("\x1b", "\\x1b").replace("\n", "\\x0a")
    assert csv_of(experiment, "--view", "functions")[0]["module"] == "'" + printable
    command = re.findall(r"(?m)^  (loopscope report .*)$", log)[2]
    pasted = work.run("bash", "-c", command).stdout
    assert printable in pasted
    assert not re.search("[\x1b\udcff]", log + pasted)


def test_sources_that_moved_or_changed(work):
    work.build("gfortran -O2 -g -fopenmp -o timed timed_loops.f90", "record/timed_loops.f90")
    experiment = work.record("./timed", flags=["--no-keep-binaries"])
    source, moved = work.dir / "timed_loops.f90", work.dir / "moved/timed_loops.f90"
    lines = {line_of("record/timed_loops.f90", f"loop {name}") for name in ("divide", "root")}

    def outer_loops(*options):
        return {(row["file"], row["line_first"]) for row in experiment.rows("loops", *options)
                if "OpenMP" in row["function"] and row["parent"] is None}
    assert outer_loops() == {(str(source), line) for line in lines}
    moved.parent.mkdir()
    shutil.copy(source, moved)
    source.write_text("do\n" * 3 + moved.read_text().replace("\n", "\n  "))
    assert all(line in lines or line - 1 in lines for _, line in outer_loops())
    assert str(source) in experiment.warnings()["source-changed"]
    assert outer_loops("--source-map", f"{work.dir}/={moved.parent}") == {
        (str(moved), line) for line in lines}


def test_the_versions_of_a_loop_are_shown_together(work):
    work.build("gcc -O3 -g -o versions versions.c", "record/versions.c")
    experiment = work.record("./versions")
    line = line_of("record/versions.c", "loop split")
    versions = [row for row in experiment.rows("loops")
                if (row["function"], row["line_first"]) == ("split", line)]
    share = sum(row["self_pct"] for row in versions)
    assert len(versions) >= 2 and experiment.rows("loops")[0]["function"] == "whole"
    assert [row["versions_pct"] for row in versions] == pytest.approx([share] * len(versions))
    top = experiment.report("summary")["loops"][0]
    assert (top["id"], top["self_pct"]) == (versions[0]["id"], pytest.approx(share))
    table = text_of(experiment, "--view", "loops").split("Self %")[1].splitlines()[1:]
    assert all(f" {share:.1f}% " in text for text in table[:len(versions)])


def test_json_holds_no_raw_control_code(work):
    word = "\x01\x1b\x7f\x9b"
    text = text_of(work.record("true", word), "--format", "json")
    assert json.loads(text)["run"]["command"] == ["true", word]
    assert not set(word) & set(text)
