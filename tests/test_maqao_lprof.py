"""`lprof` and `cqa`, against the native reports of the same runs."""
import json
import re
import shlex

import pytest

import mpi
from harness import Experiment, assert_time, line_of, only, own_times
from maqao import (LEVEL_FLAGS, TABLES, assert_csv_equals_json, assert_tables_equal_json,
                   assert_text_equals_json, build_nests, link_maqao, printed_path, read_csv)
from studies import as_json

PATH = "my exp's"


@pytest.fixture(scope="module")
def work(module_work):
    build_nests(module_work)
    module_work.env["OMP_NUM_THREADS"] = "2"
    return module_work


@pytest.fixture(scope="module")
def maqao(work):
    return link_maqao(work)


@pytest.fixture(scope="module")
def recorded(work, maqao):
    return Experiment(work, PATH, maqao("lprof", f"xp={PATH}", "--sampling-rate=highest", "--",
                                        "./nests", 0.2))


def run_facts(work, path):
    return Experiment(work, path).report("functions")["run"]


def test_the_tables_equal_the_native_ones_at_every_level(work, recorded):
    assert_tables_equal_json(work, PATH, PATH)


def test_the_figures_and_levels_are_the_true_ones(maqao, recorded):
    functions = read_csv(maqao("lprof", "-df", f"xp={PATH}", "of=csv").stdout)
    assert_time(float(only(functions, **{"Function Name": "kernel_flat"})["self_s"]),
                own_times(recorded.result.stdout)["flat"], 2000)
    loops = read_csv(maqao("lprof", "-dl", f"xp={PATH}", "of=csv").stdout)
    for marker, level in [("flat", "Single"), ("outer", "Outermost"), ("middle", "InBetween"),
                          ("inner", "Innermost")]:
        start = f"nests.c:{line_of('maqao/nests.c', f'/* {marker} */')}"
        assert {row["Level"] for row in loops if row["Source Info"].split("-")[0] == start} == {
            level}


def test_the_eight_closing_commands_can_be_pasted(work, recorded):
    assert printed_path(recorded.result) == PATH
    commands = re.findall("^  (maqao .*)$", recorded.result.stderr, re.M)
    wanted = [(view, level) for view in TABLES for level in LEVEL_FLAGS]
    for command, (view, level) in zip(commands, wanted, strict=True):
        assert_text_equals_json(work.run("sh", "-c", command).stdout, view,
                                recorded.report(view, by=level))


def test_the_spellings_of_a_key_are_one(work, maqao, recorded):
    wanted = maqao("lprof", "-dl", "-dt", f"xp={PATH}", "of=csv").stdout
    for words in (["-of=csv", f"-xp={PATH}", "--dt", "-dl"],
                  [f"--experiment_path={PATH}", "--output-format", "csv", "-dl", "-dt"],
                  ["--display-loops", "--display-by-threads", f"--xp={PATH}", "--of=csv"]):
        assert maqao("lprof", *words).stdout == wanted
        assert work.loopscope("lprof", *words).stdout == wanted
    assert json.loads(maqao("lprof", "-df", f"xp={PATH}", "of=json").stdout) == recorded.report(
        "functions")


def test_op_names_a_file_or_a_directory(work, maqao, recorded):
    assert maqao("lprof", "-df", f"xp={PATH}", "of=csv", "op=one.csv").stdout == ""
    maqao("lprof", "-df", "-dl", "-dp", "-dt", f"xp={PATH}", "of=csv", "op=several")
    maqao("lprof", "-dl", f"xp={PATH}", "op=several")
    assert_csv_equals_json((work.dir / "one.csv").read_text(), "functions",
                           recorded.report("functions"))
    assert sorted(path.name for path in (work.dir / "several").iterdir()) == [
        "functions_process.csv", "functions_thread.csv", "loops_cluster.txt", "loops_process.csv",
        "loops_thread.csv"]
    assert_csv_equals_json((work.dir / "several/loops_thread.csv").read_text(), "loops",
                           recorded.report("loops", by="thread"))
    assert "op=DIR" in maqao("lprof", "-df", "-dl", f"xp={PATH}", "of=csv", status=2).stderr


def test_html_is_the_native_page(work, maqao, recorded):
    native = work.loopscope("report", PATH, "--format", "html").stdout
    assert f"{PATH}/report.html" in maqao("lprof", f"xp={PATH}", "of=html").stderr
    maqao("lprof", "-dl", "-dt", f"xp={PATH}", "of=html", "op=pages/")
    assert (work.dir / PATH / "report.html").read_text() == native
    assert (work.dir / "pages/index.html").read_text() == native


def test_the_columns_stay_without_debug_information_and_with_events(work, maqao):
    work.run("strip", "-g", "-o", "bare", "nests")
    maqao("lprof", "xp=bare-exp", "hwc=page-faults@1000", "bare", 0.05)
    assert "page-faults" in Experiment(work, "bare-exp").rows("functions")[0]
    assert_tables_equal_json(work, "bare-exp", "bare-exp", levels=["cluster"])


@pytest.mark.parametrize("rate, hertz", [
    ("low", 50), ("medium", 250), ("high", 1000), ("highest", 2000)])
def test_sampling_rates(work, maqao, rate, hertz):
    maqao("lprof", f"xp={rate}", f"--sampling-rate={rate}", "ldi=on", "./nests", 0.03)
    assert run_facts(work, rate)["rate_hz"] == pytest.approx(hertz, rel=0.15)


@pytest.mark.parametrize("mode", ["call", "stack", "off"])
def test_backtrace_modes(work, maqao, mode):
    maqao("lprof", f"btm={mode}", f"xp={mode}", "--", "./nests", 0.05)
    row = only(Experiment(work, mode).rows("functions"), function="kernel_flat")
    assert (row["total_s"] is None) == (mode == "off")


@pytest.mark.parametrize("option", ["engine=no-perf", "--use-OS-timers"])
def test_the_engine_without_perf(work, maqao, option):
    for launcher in ([], ["--mpi-command=env"]):
        maqao("lprof", option, *launcher, "xp=timers", "--replace", "--", "./nests", 0.05)
        assert run_facts(work, "timers")["engine"] == "ptrace"


def test_a_delay_leaves_the_start_out(work, maqao):
    maqao("lprof", "ug=1", "xp=late", "--", "sh", "-c",
          "timeout 0.3 sha1sum /dev/zero; sleep 1; ./nests 0.05")
    modules = {row["module"] for row in Experiment(work, "late").rows("functions")}
    assert "nests" in modules and "sha1sum" not in modules


def test_the_program_keeps_its_words_input_and_status(work, maqao):
    work.write("show", '#!/bin/sh\nprintf "[%s]" "$@"; cat; exit 7\n', 0o755)
    for words, arguments in [(["--", "./show", "xp=a", "", "--help"], "[xp=a][][--help]"),
                             (["show", "-n", "<x>", "a b"], "[-n][<x>][a b]")]:
        result = maqao("lprof", "--mute", "xp=shown", "--replace", *words, input="in", status=7)
        assert result.stdout == arguments + "in" and "experiment path" not in result.stderr
    assert printed_path(maqao("lprof", "./show", "xp=after", status=7)) == "after"
    assert "--replace" in maqao("lprof", "xp=after", "./show", status=125).stderr


def test_the_default_directory_is_named_as_scripts_expect(work, maqao):
    maqao("lprof", "./typo", status=127)
    jobs = work.run("sh", "-c", "for job in 1 2 3 4; do maqao lprof true & done; wait")
    paths = set(re.findall("^Your experiment path is (.*)$", jobs.stderr, re.M))
    assert len(paths) == 4 and paths == {path.name for path in work.dir.glob("maqao_lprof_*")}


@pytest.mark.parametrize("kind", mpi.BOTH, ids=lambda kind: kind.name)
@pytest.mark.parametrize("way", ["under mpirun", "mpi-command"])
def test_ranks(work, maqao, kind, way):
    work.build(f"{kind.compiler} -O2 -g -o ranks ranks.c", "record/ranks.c")
    words = ["maqao", "lprof", "xp=ranks-exp", "--replace", "ppn=2", "--sampling-rate=high"]
    result = work.run(*([*kind.command(2), *words] if way == "under mpirun" else
                        [*words, f"--mpi-command={shlex.join(kind.command(2))}"]),
                      "--", "./ranks", 0.2)
    assert printed_path(result) == "ranks-exp" and result.stderr.count("ppn=2") <= 1
    text = maqao("lprof", "-df", "-dp", "xp=ranks-exp", "of=csv").stdout
    assert_csv_equals_json(text, "functions",
                           Experiment(work, "ranks-exp").report("functions", by="process"))
    for rank in "01":
        row = only(read_csv(text), rank=rank, **{"Function Name": "work"})
        assert_time(float(row["self_s"]), own_times(result.stdout)[f"rank{rank}"], 1000)


def cqa(maqao, *words):
    return json.loads(maqao("cqa", "of=json", *words).stdout)["loops"]


def test_the_ids_of_the_loop_table_work_in_cqa(work, maqao, recorded):
    ids = re.findall(r"^(\S+) +nests +kernel_", maqao("lprof", "-dl", f"xp={PATH}").stdout, re.M)
    assert len(ids) == 4
    loops = cqa(maqao, f"loop={','.join(ids)}", "nests")
    assert sorted(loop["id"] for loop in loops) == sorted(ids)
    assert loops == as_json(work, "explain", "nests", *(f"--loop={one}" for one in ids))["loops"]
    assert f"Loop {ids[0]} " in maqao("cqa", f"-loop={ids[0]}", "--", "nests").stdout


def test_names_match_as_substrings(work, maqao):
    native = as_json(work, "explain", "nests", "--function=kernel_flat", "--function=kernel_deep")
    assert cqa(maqao, "nests", "fct-loops=ernel_") == native["loops"] != []
    assert cqa(maqao, "nests", "fct=_DEE,l_fl") == native["loops"]
    assert [loop["function"] for loop in cqa(maqao, "nests", "fct-loops=flat")] == ["kernel_flat"]
    assert "'nothing'" in maqao("cqa", "nests", "fct-loops=flat,nothing", status=1).stderr


def test_a_body_is_the_code_outside_the_loops(work, maqao):
    listing = work.run("objdump", "--disassemble=straight", "--no-show-raw-insn", "nests").stdout
    (body,) = cqa(maqao, "nests", "fct-body=traigh")
    assert (body["function"], body["level"], body["flops"], body["instructions"]) == (
        "straight", "body", 5, len(re.findall(r"^ +[0-9a-f]+:\t", listing, re.M)))
    assert re.search(r"Body of straight .*\n.*\nWork .* 5 FLOPs",
                     maqao("cqa", "nests", "fct-body=straight").stdout)
    assert [row["level"] for row in read_csv(maqao(
        "cqa", "nests", "fct-body=flat", "of=csv").stdout)] == ["single", "body"]


def test_the_model_the_detail_and_the_format_of_cqa(work, maqao):
    for theirs, ours in [("HASWELL", "haswell"), ("SANDY_BRIDGE", "sandybridge")]:
        assert cqa(maqao, "nests", "fct-loops=flat", f"uarch={theirs}")[0]["model"]["cpu"] == ours
    for conf, has_assembly in [("all", True), ("gain,potential", False)]:
        loops = cqa(maqao, "nests", "fct-loops=deep", f"conf={conf}")
        assert ["assembly" in loop for loop in loops] == [has_assembly] * 3
    maqao("cqa", "nests", "fct-loops=deep", "of=html")
    assert (work.dir / "cqa.html").read_text().lower().startswith("<!doctype html>")


@pytest.mark.parametrize("line, named, native", [
    ("lprof --flag-of-tomorrow=3 xp=no ./nests", "'--flag-of-tomorrow'", "record"),
    ("lprof --samplng-rate=low xp=no ./nests", "did you mean 'sampling-rate'", "record"),
    ("lprof btm=branch xp=no ./nests", "btm=branch", "record"),
    ("lprof ug=on xp=no ./nests", "ug=on", "record"),
    ("lprof xp=no xp=other ./nests", "'xp' is given twice", "record"),
    ("lprof -dt xp=no ./nests", "'-dt'", "record"),
    ("lprof of=csv xp=no ./nests", "'of' goes with lprof -df", "record"),
    ("lprof xp=no", "no program", "record"),
    ("lprof -df -cc xp=no", "--view tree", "report"),
    ("lprof -df btm=off xp=no", "'btm'", "report"),
    ("lprof -df xp=no ./nests", "'./nests'", "report"),
    ("lprof -df of=xlsx xp=no", "of=xlsx", "report"),
    ("cqa nests loop=12", "loop=12", "explain"),
    ("cqa nests fct-loops=flat uarch=PENTIUM_9", "uarch=PENTIUM_9", "explain"),
    ("cqa nests fct-loops=flat conf=sure", "conf=sure", "explain"),
    ("cqa nests fct-loops=flat --follow-calls=inline", "'--follow-calls'", "explain"),
    ("cqa nests", "fct-loops=", "explain"),
    ("OV -R2 xp=no ./nests", "'-R2'", "run"),
    ("OV xp=no ./nests", "-R1", "run"),
    ("oneview -R1 dataset=in xp=no ./nests", "'dataset'", "run"),
    ("oneview -R1 --number-processes=2 xp=no ./nests", "--number-processes=2", "run"),
    ("oneview -R1 --repetitions=2 xp=no ./nests", "'--repetitions'", "run"),
    ("oneview -R1 lprof_params=--odd xp=no ./nests", "'--odd'", "run"),
    ("OV -WS --multiruns-params={{name=a}} xp=no ./nests", "other numbers", "scale"),
    ("oneview -WS --multiruns-params={{odd=1}} xp=no ./nests", "'odd'", "scale"),
    ("oneview --compare-reports --inputs=one xp=no", "BEFORE,AFTER", "compare"),
    ("analyze -ll nests", "'analyze'", "explain"),
    ("perf nests", "'perf'", "record"),
])
def test_what_is_not_translated_is_refused_by_name(work, maqao, line, named, native):
    result = maqao(*line.split(), status=None)
    assert result.returncode in (2, 125) and result.stdout == ""
    assert named in result.stderr and f"'loopscope {native}" in result.stderr
    assert not (work.dir / "no").exists()


def test_the_help_leads_with_the_usual_spellings(maqao):
    for command, spellings in [("lprof", ["xp=DIR", "-df,", "-dt,", "btm=MODE"]),
                               ("cqa", ["--fct-loops=", "--uarch="]), ("OV", ["-R1", "-WS"])]:
        text = maqao(command, "--help").stdout
        assert all(spelling in text for spelling in spellings), text
