"""`oneview`: its runs, its folders and its configurations."""
import json
import shlex

import pytest

import mpi
from harness import Experiment, assert_time, only, own_times
from maqao import assert_tables_equal_json, build_nests, link_maqao, printed_path, read_csv
from studies import AMDAHL, as_json, build_amdahl, calls, logging_script

THREADS = ["--envv_OMP_NUM_THREADS=1", "--multiruns-params={{envv_OMP_NUM_THREADS=2}}"]
KINDS = {"single": (["-R1"], 1), "scalability": (["-R1", "-WS", *THREADS], 2),
         "stability": (["-S1", "--repetitions=3"], 3)}


@pytest.fixture
def maqao(work):
    return link_maqao(work)


def run_folders(work, path):
    return sorted(folder.name for folder in (work.dir / path / "tools").iterdir())


@pytest.mark.parametrize("kind", KINDS)
def test_each_run_opens_from_its_folder_wherever_that_goes(work, maqao, kind):
    words, count = KINDS[kind]
    build_nests(work)
    maqao("oneview", *words, "--sampling-rate=high", "xp=ov", "--", "./nests", 0.04)
    assert (work.dir / "ov/report.html").read_text().lower().startswith("<!doctype html>")
    assert run_folders(work, "ov") == [f"lprof_npsu_run_{n}" for n in range(count)]
    work.run("sh", "-ec", "cp -rL ov copy; mkdir far; mv ov far/moved; rm nests")
    for run in range(count):
        assert_tables_equal_json(work, f"copy/tools/lprof_npsu_run_{run}/", "copy", "--run", run,
                                 levels=["cluster"])
    last = f"far/moved/tools/lprof_npsu_run_{count - 1}"
    assert_tables_equal_json(work, last, "copy", "--run", count - 1, levels=["node", "thread"])
    assert maqao("lprof", "-dl", "-dp", "xp=.", cwd=work.dir / last).stdout == maqao(
        "lprof", "-dl", "-dp", f"xp={last}").stdout
    beyond = maqao("lprof", "-df", f"xp=copy/tools/lprof_npsu_run_{count}", status=1)
    assert f"only {count} finished run" in beyond.stderr


def test_replace_goes_from_any_kind_to_any_other(work, maqao):
    app = logging_script(work)
    for turn, kind in enumerate(["single", "single", "stability", "scalability", "single",
                                 "scalability", "stability", "single"]):
        words, count = KINDS[kind]
        if turn:
            before = len(calls(work))
            assert "--replace" in maqao("OV", *words, "xp=ov", app, "x", status=None).stderr
            maqao("OV", *words, "xp=ov", "--replace", "./typo", status=127)
            assert len(calls(work)) == before and (work.dir / "ov/report.html").exists()
        maqao("OV", *words, "xp=ov", "--replace", "--", app, turn)
        if turn == 0:
            work.write("ov/notes", "mine")
        assert run_folders(work, "ov") == [f"lprof_npsu_run_{n}" for n in range(count)]
        shown = maqao("lprof", "-df", f"xp=ov/tools/lprof_npsu_run_{count - 1}", "of=json")
        assert json.loads(shown.stdout)["run"]["command"] == [app, str(turn)]
        assert (work.dir / "ov/RESULTS/app_one_html/index.html").read_text() == (
            work.dir / "ov/report.html").read_text()
    assert (work.dir / "ov/notes").read_text() == "mine"
    work.loopscope("record", "-o", "ov", "--replace", "--", app)
    assert not list(work.dir.glob("ov/**/*.html"))


def test_one_run_has_a_summary_a_page_and_the_programs_status(work, maqao):
    app = logging_script(work, "echo output; exit 3")
    result = maqao("oneview", "--create-report=one", app, status=3)
    assert result.stdout == "output\n" and "Summary" in result.stderr
    assert printed_path(result).startswith("maqao_2")
    assert (work.dir / printed_path(result) / "report.html").exists()
    assert maqao("oneview", "-R1", "of=text", app, status=3).stdout.startswith("output\nSummary")


@pytest.mark.parametrize("option, seconds, efficiency", [
    ("-WS", ["0.2", "0.8", "0", "0"], 1 / 1.2),
    ("--with-scalability=strong", ["0", "0", "0", "0.6"], 0.5),
    ("-WS=weak", ["0", "0", "0", "0.6"], 1)])
def test_scaling_over_threads(work, maqao, option, seconds, efficiency):
    build_amdahl(work)
    result = maqao("oneview", "-R1", option, *THREADS, "xp=ov", "--", "./amdahl", "wall", *seconds,
                   env={"OMP_WAIT_POLICY": "passive"})
    assert result.stdout == work.loopscope("report", "ov").stdout
    runs = as_json(work, "report", "ov")["runs"]
    assert [run["threads"] for run in runs] == [1, 2]
    assert runs[1]["efficiency"] == pytest.approx(efficiency, rel=0.2)


def test_scaling_with_no_other_runs_says_so(work, maqao):
    assert "one run" in maqao("oneview", "-R1", "-WS", "xp=ov", logging_script(work)).stderr
    assert len(as_json(work, "report", "ov")["runs"]) == len(calls(work)) == 1


def test_scaling_over_ranks(work, maqao):
    work.build(f"{mpi.MPICH.compiler} -O2 -g -DWITH_MPI amdahl.c -o amdahl", AMDAHL)
    maqao("oneview", "-R1", "-WS", "--number-processes=1", "xp=ov", "--sampling-rate=high",
          f"--mpi-command={shlex.join(mpi.MPICH.launcher)} -n <number_processes>",
          "--multiruns_params={{number_processes=2},{number_processes=2,envv_OMP_NUM_THREADS=2}}",
          "--", "./amdahl", "cpu", 0, 0.4, 0, 0)
    assert [(run["ranks"], run["threads"]) for run in as_json(work, "report", "ov")["runs"]] == [
        (1, 1), (2, 1), (2, 2)]
    rows = read_csv(maqao("lprof", "-df", "-dp", "xp=ov/tools/lprof_npsu_run_1", "of=csv").stdout)
    for rank in "01":
        assert_time(float(only(rows, rank=rank, **{"Function Name": "shared_part"})["self_s"]), 0.2,
                    1000)


def test_stability_runs_as_often_as_asked(work, maqao):
    maqao("oneview", "-S1", "--repetitions=4", "xp=ov", logging_script(work))
    assert len(calls(work)) == as_json(work, "report", "ov")["wall"]["runs"] == 4


def test_comparison(work, maqao):
    build_nests(work)
    for name, seconds in [("a", 0.03), ("b", 0.1)]:
        maqao("oneview", "-R1", f"xp={name}", "./nests", seconds)
    native = work.loopscope("compare", "a", "b").stdout
    assert maqao("oneview", "--compare-reports", "--inputs=a,b").stdout == native
    three = ["oneview", "--compare-reports", "inputs=a,b,b/tools/lprof_npsu_run_0", "xp=both"]
    assert maqao(*three).stdout.startswith(native)
    assert sorted(path.name for path in (work.dir / "both").iterdir()) == [
        "report.html", "report_2.html"]
    assert "--replace" in maqao(*three, status=1).stderr
    maqao(*three, "--replace")
    assert "holds runs" in maqao(*three[:3], "xp=a", "--replace", status=1).stderr


CONFIG = """{
  "#": "A comment",
  "config": {
    "#": "What to run",
    "executable": "./show",
    "#": "It says \\"#\\": twice",
    "run_command": "<executable> 'caf\u00e9 <number_processes>' < input >> <run_directory>/log",
    "run_directory": "data",
    "mpi_command": "env RANKS=<number_processes>",
    "number_processes": 3,
    "envv_SIZE": 10,
    "dataset": null,
    "multiruns_params": [
      {"number_processes": 4, "name": "four"},
      {"envv_OMP_NUM_THREADS": "2", "envv_SIZE": "", "run_directory": "other"}
    ]
  }
}
"""


@pytest.fixture
def configured(work):
    work.write("show", '#!/bin/sh\necho "$1|$RANKS|$SIZE|$OMP_NUM_THREADS|$(cat)"\n', 0o755)
    for name in ("data", "other"):
        work.run("mkdir", name)
        work.write(f"{name}/input", f"from {name}")
    return work.write("config.json", CONFIG)


@pytest.mark.parametrize("encoding, line_end", [
    ("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-16-be", "\r")])
def test_a_configuration_as_people_save_it(work, maqao, configured, encoding, line_end):
    mark = "\ufeff" if encoding == "utf-16-be" else ""
    configured.write_bytes((mark + CONFIG.replace("\n", line_end)).encode(encoding))
    result = maqao("oneview", "-R1", "-c=config.json", "xp=ov")
    assert (work.dir / "data/log").read_text() == "caf\u00e9 3|3|10||from data\n"
    assert "'multiruns_params' is for oneview -WS" in result.stderr
    assert printed_path(result) == str(work.dir / "ov")


def test_the_command_line_prevails_and_each_run_has_its_own_keys(work, maqao, configured):
    maqao("oneview", "-R1", "-WS", "--config", "config.json", "xp=ov", "--number_processes=2",
          "--envv_SIZE=20")
    assert (work.dir / "data/log").read_text().splitlines() == [
        "caf\u00e9 2|2|20||from data", "caf\u00e9 4|4|20||from data"]
    assert (work.dir / "other/log").read_text() == "caf\u00e9 2|2||2|from other\n"
    work.loopscope("report", "ov", "--variant", "four", "--view", "functions")


def test_the_older_spellings_of_job_scripts(work, maqao):
    build_nests(work)
    result = maqao("oneview", "--create-report=one", "binary=nests", "run_command=<binary> 0.2",
                   "-xp=ov", "pinning_command=env OMP_NUM_THREADS=1",
                   "lprof_params=--sampling-rate=high btm=off")
    row = only(Experiment(work, "ov").rows("functions"), function="kernel_flat")
    assert result.stdout.count("time flat") == 1 and row["total_s"] is None
    assert_time(row["self_s"], own_times(result.stdout)["flat"], 1000)


@pytest.mark.parametrize("content, cause", [
    ('-- mine\nexecutable = "./app"\n', "Lua configuration"),
    ('multiruns_params = {{a=1}}', "Lua configuration"),
    ("", "empty"),
    ('{"executable": "./app"}', 'under "config"'),
    ('{"config": {"executable": "./app",\n"executable": "./b"}}', "line 2: duplicate"),
    ('{"config": {"executable": "./app",\n}}', "line 2"),
    ('{"config": {"executable": "./app", "filter": {"type": "all"}}}', "'filter' is not transl"),
    ('{"config": {"executable": "./app", "number_processes": 0}}', "number_processes=0"),
    ('{"config": {"executable": ["./app"]}}', "'executable' takes a string"),
    ('{"config": {"run_command": "./app <size>"}}', "<size> in run_command"),
    ('{"config": {"executable": "./app", "run_directory": "gone"}}', "no directory"),
    ('{"config": {"executable": "./app"}, "more": 1}', "'more'"),
    ('{"config": {"multiruns_params": [%s{}]}}' % ("{}," * 256), "more than 256 runs"),
    ("[" * 100000, "depth"),
    (" " * (1 << 20) + "{}", "limit of 1 MiB"),
], ids=range(15))
def test_a_faulty_configuration_runs_nothing(work, maqao, content, cause):
    logging_script(work)
    work.write("config", content)
    assert cause in maqao("oneview", "-R1", "-c=config", "xp=ov", status=125).stderr
    assert not calls(work) and not (work.dir / "ov").exists()
