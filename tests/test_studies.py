"""The study runner: repeats, faults, resuming, its directory, and YAML files."""
import json
import os
import shutil
import signal

import pytest

from harness import ROOT, only
from studies import as_json, build_amdahl, calls, is_alive, logging_script, wait_for, warning_codes


def test_stability_finds_the_slow_run(work):
    build_amdahl(work)
    app = logging_script(work, '[ $count = 4 ] && s=0.6 || s=0.2; exec ./amdahl cpu $s 0 0 0')
    result = work.loopscope("record", "--repeat", 5, "--rate", 2000, "-o", "study", "--", app,
                            env={"OMP_NUM_THREADS": "1"})
    assert result.stdout == "" and len(calls(work)) == 6
    view = as_json(work, "report", "study", "--view", "stability")
    walls = sorted(run["wall_s"] for run in view["log"])
    wall = view["wall"]
    assert (wall["runs"], wall["min_s"], wall["median_s"], wall["max_s"]) == (5, *walls[::2])
    assert wall["spread_pct"] == pytest.approx(100 * (walls[4] - walls[0]) / walls[2])
    row = only(view["rows"], kind="loop", function="serial_part")
    assert (row["median_s"], row["max_s"]) == pytest.approx((0.2, 0.6), rel=0.15)
    assert 2 in row["outliers"]
    assert as_json(work, "report", "study", "--view", "loops")["run"]["wall_s"] == walls[2]
    assert as_json(work, "explain", "study", "--run", 2)["loops"][0]["self_s"] > 0.45
    copies = list((work.dir / "study/runs").glob("*/modules/*"))
    assert len({copy.stat().st_ino for copy in copies}) == len({copy.name for copy in copies})


def test_a_crash_and_a_hang_are_recorded_and_the_study_goes_on(work):
    app = logging_script(work, 'case $count in 1) exit 7;; 2) kill -ABRT $$;; '
                         '3) trap "" TERM; setsid sleep 600 & echo $! >child; wait;; esac; '
                         'echo fine')
    work.loopscope("record", "--repeat", 4, "--warmup", 0, "--timeout", 4, "-o", "study", "--", app,
                   status=7)
    view = as_json(work, "report", "study")
    notes = [run["note"] for run in view["log"]]
    assert "status 7" in notes[0] and "signal 6" in notes[1] and "timed out" in notes[2]
    assert view["wall"]["runs"] == 1 and "failed-runs" in warning_codes(view)
    assert (work.dir / "study/runs/3.stdout").read_text() == "fine\n"
    assert not is_alive((work.dir / "child").read_text().strip())


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_a_killed_study_resumes_without_repeating_finished_runs(work, how):
    app = logging_script(
        work, '[ $count != 4 ] || { setsid sleep 600 & echo $! >new; mv new pid; wait; }')
    command = ["loopscope", "record", "--repeat", 4, "-o", "study", "--", app]
    with work.start(*command) as process:
        wait_for((work.dir / "pid").exists)
        assert "another loopscope" in work.run(*command, status=125).stderr
        process.send_signal(how)
        assert process.wait(60) == -how
    wait_for(lambda: not is_alive((work.dir / "pid").read_text().strip()))
    assert "unfinished" in warning_codes(as_json(work, "report", "study"))
    assert "other options" in work.run(*command, "more", status=125).stderr
    os.utime(work.dir / app)
    messages = work.run(*command).stderr
    assert "resuming" in messages and "./app has changed" in messages
    assert len(calls(work)) == 6
    view = as_json(work, "report", "study")
    assert view["wall"]["runs"] == 4 and view["finished"]


def test_a_directory_is_replaced_only_when_it_is_ours_and_asked_for(work):
    app = logging_script(work)
    study = ["record", "--repeat", 2, "--warmup", 0, "-o", "out"]
    work.loopscope("record", "-o", "out", "--", app)
    assert "--replace" in work.loopscope(*study, "--", app, status=125).stderr
    work.loopscope(*study, "--replace", "--", app)
    notes = work.write("out/notes.txt", "mine")
    assert "finished" in work.loopscope(*study, "--", app, status=125).stderr
    work.loopscope(*study, "--resume", "--", app)
    assert len(calls(work)) == 3
    work.loopscope(*study, "--replace", "--repeat", 1, "--", app)
    assert sorted(os.listdir(work.dir / "out/runs")) == ["0", "0.stderr", "0.stdout"]
    (work.dir / "out/study.json").unlink()
    assert "other files" in work.loopscope(*study, "--replace", "--", app, status=125).stderr
    assert notes.read_text() == "mine" and (work.dir / "out/runs/0").exists()


def files_in(directory):
    return {str(path.relative_to(directory)) for path in directory.rglob("*") if path.is_file()}


def test_replacing_keeps_the_files_of_the_user_in_every_folder(work):
    study = ["record", "--warmup", 0, "--replace", "-o", "out", "--repeat"]
    work.loopscope(*study, 3, "--", "true")
    own = {"runs/notes.txt", "runs/0/report.html", "runs/2/nodes/hosts", "modules/solver.f90",
           "builds/0000/app", "nodes/list", "report.html"}
    for name in own:
        work.run("sh", "-c", 'mkdir -p "$(dirname "$0")" && echo mine >"$0"', f"out/{name}")
    work.loopscope(*study, 1, "--", "true")
    assert as_json(work, "report", "out")["wall"]["runs"] == 1
    left = files_in(work.dir / "out")
    assert own <= left and not any(name.startswith("runs/1") for name in left)
    work.loopscope(*study, 1, "--", "./absent", status=127)
    assert "out/builds" in work.loopscope(
        "tune", "--replace", "-o", "out", "--build", "true", "--", "{build}/a", status=1).stderr
    assert files_in(work.dir / "out") == left


@pytest.mark.parametrize("name", ["runs", "warm-up", "study.json"])
def test_an_experiment_with_a_file_in_the_way_is_not_replaced(work, name):
    work.loopscope("record", "-o", "out", "--", "true")
    work.write(f"out/{name}", "mine")
    before = files_in(work.dir / "out")
    assert name in work.loopscope("record", "--repeat", 1, "--replace", "-o", "out", "--", "true",
                                  status=125).stderr
    assert files_in(work.dir / "out") == before


def test_a_run_whose_recording_is_cut_short_has_no_time(work):
    """As on a full disk. The recorder is the program's sibling."""
    app = logging_script(work, '[ $count = 1 ] || exit 0; sleep 0.2; '
                         'for pid in $(cat /proc/$PPID/task/$PPID/children); do '
                         '[ $pid = $$ ] || kill -KILL $pid; done')
    work.loopscope("record", "--repeat", 2, "--warmup", 0, "-o", "study", "--", app, status=1)
    assert [(run["status"], run["wall_s"] is None) for run in as_json(work, "report")["log"]] == [
        ("run-failed", True), ("ok", False)]


@pytest.mark.parametrize("options, output", [([], None), (["--repeat", 1], "out/runs/0.stdout")])
def test_variables_reach_a_rank_whose_launcher_passes_none_on(work, options, output):
    result = work.loopscope("record", *options, "-o", "out", "--launcher", "env -u A", "--env",
                            "A=b 'c'=d", "--", "printenv", "A")
    assert ((work.dir / output).read_text() if output else result.stdout) == "b 'c'=d\n"


def test_a_missing_program_leaves_nothing(work):
    result = work.loopscope("record", "--repeat", 3, "--", "./absent", status=127)
    assert "./absent" in result.stderr and os.listdir(work.dir) == []


def test_every_run_reads_a_redirected_file_from_its_start(work):
    with work.write("input", "data\n").open() as given:
        work.loopscope("record", "--repeat", 2, "-o", "study", "--", "cat", stdin=given)
    assert [(work.dir / f"study/runs/{n}.stdout").read_text() for n in (0, 1)] == ["data\n"] * 2


def test_a_study_under_a_launcher_is_refused(work):
    result = work.loopscope("record", "--repeat", 2, "--", "true", status=125,
                            env={"OMPI_COMM_WORLD_RANK": "1", "OMPI_COMM_WORLD_SIZE": "2"})
    assert "--launcher" in result.stderr


CONFIG = """\
# A comment
repeat: 2
warmup: 0
no_keep_binaries: yes
output: "it's a \\"study\\""
command: ./app 'first word'
env: {SHARED: 1, OWN: none}
variants:
  - name: small
    args: [1, two words]
  - name: large
    args: --size 2
    env:
      OWN: a b
"""


@pytest.mark.parametrize("encode", [
    str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    lambda text: text.encode("utf-16"), lambda text: ("---\n" + text.rstrip()).encode()])
def test_a_file_gives_options_and_variants(work, encode):
    logging_script(work, 'echo "$# $SHARED $OWN"')
    (work.dir / "study.yaml").write_bytes(encode(CONFIG))
    work.loopscope("record", "--config", "study.yaml")
    assert calls(work) == ["first word 1 two words", "first word --size 2"] * 2
    study = work.dir / 'it\'s a "study"'
    assert [(study / f"runs/{n}.stdout").read_text() for n in (0, 1)] == ["3 1 none\n", "3 1 a b\n"]
    assert not list(study.glob("runs/*/modules/*"))
    assert as_json(work, "report", study, "--variant", "large")["variant"] == "large"
    assert as_json(work, "compare", f"{study}@small", f"{study}@large")["wall"]["after_runs"] == 2


def test_a_key_with_nothing_in_it_adds_nothing(work):
    work.write("s.yaml", "warmup: 0\nenv:\nvariants:\n  a: {args: ~, env: null}\n  b:\n"
               "  c: {args: '~'}\n")
    work.loopscope("record", "--config", "s.yaml", "--", logging_script(work))
    assert calls(work) == ["", "", "~"]


def test_the_command_line_prevails_over_the_file(work):
    work.write("s.yaml", "threads: [1, 2]\nrepeat: 3\nwarmup: 0\ncommand: [false]\nenv: [A=file]\n")
    work.loopscope("scale", "--threads", 2, "--config", "s.yaml", "--repeat", 1, "--env",
                   "A=line", "-o", "s", "--", logging_script(work, "echo $A"), "{threads}")
    assert calls(work) == ["2"] and (work.dir / "s/runs/0.stdout").read_text() == "line\n"


def test_variants_with_counts_are_the_points_of_one_curve(work):
    work.write("s.yaml", "weak: true\nrepeat: 1\nvariants:\n  one: {threads: 1, args: a}\n"
               "  two: {threads: 2, args: b}\n")
    result = as_json(work, "scale", "--config", "s.yaml", "--", logging_script(work))
    assert [(run["name"], run["threads"]) for run in result["runs"]] == [("one", 1), ("two", 2)]


@pytest.mark.parametrize("text, message", [
    ("repeat: 2\n\nthraeds: 2\n", "line 3: unknown key 'thraeds'; did you mean 'threads'?"),
    ("variants:\n - name: a\n   evn: {A: 1}\n", "line 3: unknown key 'evn'; did you mean 'env'?"),
    ("colour: red\n", "line 1: unknown key 'colour'; expected command"),
    ("threads: 1\nrepeat: many\n", "line 2: repeat 'many': expected a whole number"),
    ("repeat: 1\nrepeat: 2\n", "line 2: 'repeat' is given twice"),
    ("repeat:\n", "line 1: 'repeat' needs a value"),
    ("repeat: [1, 2]\n", "line 1: 'repeat' takes a plain value"),
    ("weak: maybe\n", "line 1: 'weak' takes true or false"),
    ("env:\n\tA: 1\n", "line 2: "),
    ("variants:\n - args: a\n", "line 2: this variant has no 'name'"),
    ("variants:\n - name: a\n - name: a\n", "line 3: two variants are named 'a'"),
    ("variants: &a [*a]\n", "line 1: a variant takes keys"),
    ("output: ~\n", "line 1: 'output' needs a value"),
    ("variants:\n - &a {name: a}\n - <<: *a\n", "line 3: merging with <<"),
    ("- threads\n", "line 1: expected lines of 'key: value'"),
    ("a: 1\n---\nb: 2\n", "line 2: a second document"),
    pytest.param("[" * 500000, "more than 16 deep", id="deep"),
    pytest.param("#" * 2000000, "limit of 1 MiB", id="large"),
])
def test_a_fault_in_the_file_gets_its_line(work, text, message):
    work.write("s.yaml", text)
    result = work.loopscope("scale", "--config", "s.yaml", "--", logging_script(work), status=2)
    assert message in result.stderr and "s.yaml" in result.stderr and not calls(work)


@pytest.fixture
def kept(work):
    shutil.copytree(ROOT / "tests/recordings/study-v1/study", work.dir / "study")
    work.run("chmod", "-R", "a+rX", "study", user=None, group=None, extra_groups=None)
    return work.dir / "study/study.json"


def test_a_study_of_format_1_gives_its_figures(work, kept):
    expected = json.loads((ROOT / "tests/recordings/study-v1/expected.json").read_text())
    result = as_json(work, "report", "study")
    assert result["serial_fraction"] == pytest.approx(expected.pop("serial_fraction"))
    for key, rows in expected.items():
        assert [{name: row[name] for name in rows[0]} for row in result[key][:len(rows)]] == rows


@pytest.mark.parametrize("spoil, message", [
    (lambda text: text[:200], "damaged at line"),
    (lambda text: text.replace('"loopscope_study": 1', '"loopscope_study": 2'), "newer format"),
    (lambda text: text.replace('"configuration": 1', '"configuration": 9'), "damaged"),
    (lambda text: text.replace('"best": null', '"best": 9'), "damaged"),
    (lambda text: text.replace('"command": [', '"command": [1, '), "damaged"),
    (lambda text: "[]", "damaged")])
def test_a_damaged_study_is_refused(work, kept, spoil, message):
    kept.write_text(spoil(kept.read_text()))
    assert message in work.loopscope("report", "study", status=1).stderr


@pytest.mark.parametrize("arguments, status, message", [
    (["study", "--run", 2], 1, "2 finished runs"), (["study", "--view", "tune"], 1, "no tuning"),
    (["study", "--variant", "threads=3"], 1, "threads=2"),
    (["study/runs/0", "--view", "scaling"], 1, "is none"),
    (["study", "--view", "scaling", "--run", 0], 2, "--run")])
def test_a_view_that_does_not_fit_is_refused(work, kept, arguments, status, message):
    assert message in work.loopscope("report", *arguments, status=status).stderr
