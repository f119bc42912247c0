"""`doctor` against `record` in the same setting, and its remedies applied."""
import csv
import io
import json
import os
import re
import shutil
from pathlib import Path

import pytest

from harness import only

ENGINES = ("perf", "ptrace")


@pytest.fixture(scope="module")
def refuse(module_work):
    module_work.build("gcc -O1 -o refuse refuse.c", "engines/refuse.c")
    return module_work.dir / "refuse"


def skip_leak_check(work):
    """It needs a thread of its own, and ptrace."""
    work.env["ASAN_OPTIONS"] += ":detect_leaks=0"


def after(line):
    return ("/bin/bash", "-c", f'{line} && exec "$@"', "bash")


def with_setting(work, name, value):
    """Shows a process a made-up kernel setting, in a mount namespace of its own."""
    work.write("setting", f"{value}\n")
    return ("unshare", "-Urm", *after(f"mount --bind setting /proc/sys/kernel/{name}"))


def examine(work, *options, under=(), **how):
    ended = work.run(*under, shutil.which("loopscope", path=work.env["PATH"]), "doctor", "--format",
                     "json", *options, status=None, **how)
    result = json.loads(ended.stdout)
    assert (result["schema"], result["view"], ended.stderr) == (1, "doctor", "")
    assert ended.returncode == (0 if result["can_record"] else 1)
    for row in result["checks"]:
        is_problem = row["status"] in ("limited", "failed")
        assert (bool(row["remedy"]), bool(row["code"])) == (is_problem, is_problem), row
        assert row["who"] in (("you", "administrator") if is_problem else (None,))
    assert not list(work.dir.glob(".loopscope-*"))
    return result


def check(result, name):
    return only(result["checks"], name=name)


def recorded_with(work, *flags, under=(), **how):
    """The engine with which `record` takes samples in this setting, or None."""
    experiment = work.record("/usr/bin/awk", "BEGIN { for (i = 0; i < 2e6; i++) s += i }", rate=250,
                             flags=flags, under=under, status=None, **how)
    report = work.loopscope("report", experiment.path, "--view", "threads", "--format", "json",
                            status=None, **how)
    if experiment.result.returncode or report.returncode:
        return None
    run = json.loads(report.stdout)["run"]
    return run["engine"] if run["samples"] else None


def assert_agrees_with_record(work, result, under, **how):
    for engine in ENGINES:
        works = recorded_with(work, "--engine", engine, under=under, **how) == engine
        assert check(result, engine)["status"] == ("ok" if works else "failed"), engine
    usual = recorded_with(work, under=under, **how)
    assert result["engine"] == usual or "only with --engine" in result["verdict"] and not usual


@pytest.fixture(scope="module")
def plain(module_work):
    return examine(module_work)


def test_an_open_machine_agrees_with_record_and_the_kernel(work, plain):
    assert (plain["can_record"], plain["engine"], plain["warnings"]) == (True, "perf", [])
    assert_agrees_with_record(work, plain, ())
    for name, setting in [("paranoid", "perf_event_paranoid"),
                          ("sample-rate", "perf_event_max_sample_rate")]:
        assert check(plain, name)["value"] == Path("/proc/sys/kernel", setting).read_text().strip()
    for name, flag in [("locked-memory", "-l"), ("descriptors", "-n")]:
        limit = work.run("bash", "-c", f"ulimit -H {flag}").stdout.strip()
        assert check(plain, name)["value"] == limit
    for name in ("stack-reads", "page-faults", "llvm-mca", "llvm-mc", "libpfm4", "hwloc"):
        assert check(plain, name)["status"] == "ok", name
    assert "mpirun" in check(plain, "launchers")["value"]


def test_the_counters_are_those_that_record_counts(work, plain):
    counted = check(plain, "counters")["value"] or ""
    errors = work.record("true", flags=("--event", "cycles,instructions")).result.stderr
    for event in ("cycles", "instructions"):
        assert (event in counted) == (f"'{event}'" not in errors)


def test_text_has_the_answer_first_in_80_columns_and_csv_the_same_checks(work, refuse, plain):
    skip_leak_check(work)
    lines = work.run(refuse, "perf,ptrace,readv", *after("ulimit -n 40 && PATH=${PATH%%:*}"),
                     "loopscope", "doctor", status=1).stdout.splitlines()
    assert lines[1] == "Verdict  Nothing can be recorded here."
    assert lines[2] == "Failed   perf, ptrace, seccomp" and max(map(len, lines)) <= 80
    assert {line[:9].strip() for line in lines} >= {"You", "Admin"}
    rows = list(csv.DictReader(io.StringIO(work.loopscope("doctor", "--format", "csv").stdout)))
    assert [row["name"] for row in rows] == [row["name"] for row in plain["checks"]]
    assert rows[0].keys() == plain["checks"][0].keys()


@pytest.mark.parametrize("calls", ["perf", "ptrace", "perf,ptrace", "perf,kill", "perf,enosys",
                                   "perf,ptrace,readv,kill", "readv"])
def test_a_filter_is_blamed_for_just_what_it_refuses(work, refuse, calls):
    if "ptrace" in calls:
        skip_leak_check(work)
    result = examine(work, under=(refuse, calls))
    assert_agrees_with_record(work, result, (refuse, calls))
    for word, name, call in [("perf", "perf", "perf_event_open"), ("ptrace", "ptrace", "ptrace"),
                             ("readv", "stack-reads", "process_vm_readv")]:
        row = check(result, name)
        assert (row["code"] == "seccomp") == (word in calls), row
        assert word not in calls or (call in row["finding"] and row["who"] == "administrator")
    assert check(result, "seccomp")["status"] == ("ok" if calls == "readv" else "failed")
    assert check(result, "paranoid")["status"] == "ok"
    assert (check(result, "counters")["status"] == "untested") == ("perf" in calls)


@pytest.mark.parametrize("limit", ["-n 11", "-n 24", "-f 0"])
def test_low_hard_limits_are_for_an_administrator(work, limit):
    under = after(f"ulimit {limit}")
    result = examine(work, under=under)
    assert_agrees_with_record(work, result, under)
    row = check(result, "descriptors" if "-n" in limit else "perf")
    assert row["who"] == "administrator" and f"'ulimit {limit[:2]}'" in row["remedy"]


@pytest.mark.parametrize("limit", ["-n 6", "-u 1", "-f 0"])
def test_the_remedy_for_a_soft_limit_works(work, limit):
    skip_leak_check(work)
    lower = f"ulimit -S {limit}"
    result = examine(work, under=after(lower))
    row = check(result, "perf")
    assert not result["can_record"] and not recorded_with(work, under=after(lower))
    assert (row["status"], row["who"]) == ("failed", "you")
    remedy = re.search("'(ulimit .*)'", row["remedy"])[1]
    assert recorded_with(work, under=after(f"{lower} && {remedy}")) == "perf"


def test_locked_memory_that_other_runs_hold_is_missed(work):
    if os.geteuid() != 0:
        pytest.skip("needs a user of its own, since all of a user's runs share the allowance")
    stranger = {"user": 200000 + os.getpid()}
    work.dir.chmod(0o777)
    under = after("ulimit -l 0")
    assert check(examine(work, under=under, **stranger), "perf")["status"] == "ok"
    with work.start("loopscope", "record", "-q", "-o", "holder", "--", "sh", "-c", "echo; read x",
                    stdin=-1, **stranger) as holder:
        holder.stdout.readline()
        result = examine(work, under=under, **stranger)
        assert_agrees_with_record(work, result, under, **stranger)
        assert check(result, "locked-memory")["status"] in ("limited", "failed")
        assert "'ulimit -l'" in check(result, "locked-memory")["remedy"]
        assert check(examine(work, **stranger), "perf")["status"] == "ok"


def test_a_low_sample_rate_gives_a_rate_that_fits(work):
    row = check(examine(work, under=with_setting(work, "perf_event_max_sample_rate", 100)),
                "sample-rate")
    assert (row["status"], row["value"]) == ("limited", "100")
    rate = re.search(r"--rate (\d+)", row["remedy"])[1]
    assert 80 <= work.record("true", rate=rate).report("threads")["run"]["rate_hz"] <= 100


def test_a_setting_that_stops_nothing_is_not_blamed(work):
    result = examine(work, under=with_setting(work, "perf_event_paranoid", 3))
    assert (check(result, "paranoid")["value"], check(result, "paranoid")["status"]) == ("3", "ok")
    assert result["engine"] == "perf"


def test_with_a_bare_path_the_remedy_brings_the_model_back(work):
    bare = {"PATH": work.env["PATH"].split(":")[0]}
    result = examine(work, env=bare)
    assert result["engine"] == recorded_with(work, env=bare) == "perf"
    assert [check(result, name)["code"] for name in ("llvm-mca", "llvm-mc", "launchers")] == [
        "no-llvm", "no-llvm", "no-launcher"]
    work.build("gcc -O2 -g -o versions versions.c", "record/versions.c")
    explain = ("loopscope", "explain", "versions", "--function", "whole", "--format", "json")
    for line, is_modelled in [("true", False), (check(result, "llvm-mca")["remedy"], True)]:
        explained = json.loads(work.run(*after(line), *explain, env=bare).stdout)
        assert bool(explained["model_tool"]) == is_modelled


def test_tools_that_are_there_but_do_not_work_are_found_out(work):
    work.write("llvm-mca", "#!/bin/sh\necho 'LLVM version 19.0.0'\n", mode=0o755)
    work.write("llvm-mc", "#!/bin/sh\nexit 3\n", mode=0o755)
    work.write("mpirun", "#!/bin/sh\necho 'libmpi.so: cannot open' >&2; exit 127\n", mode=0o755)
    result = examine(work, env={"LOOPSCOPE_LLVM_MCA": "./llvm-mca",
                                "PATH": f"{work.dir}:{work.env['PATH']}"})
    assert check(result, "llvm-mca")["status"] == check(result, "llvm-mc")["status"] == "limited"
    assert "libmpi.so: cannot open" in check(result, "launchers")["finding"]


@pytest.mark.parametrize("library, name", [("libpfm.so.4", "libpfm4"), ("libhwloc.so.15", "hwloc")])
def test_a_library_that_does_not_load_is_named(work, library, name):
    work.write(library, "")
    row = check(examine(work, env={"LD_LIBRARY_PATH": str(work.dir)}), name)
    assert (row["status"], row["who"]) == ("limited", "administrator")


def test_missing_debug_files_are_noticed(work, plain):
    if check(plain, "debug-files")["status"] == "limited":
        pytest.skip("the C library has no debug files to hide")
    under = ("unshare", "-Urm", *after("mount -t tmpfs none /usr/lib/debug"))
    assert check(examine(work, under=under), "debug-files")["code"] == "no-debug-files"


def test_debug_files_are_those_of_the_systems_programs(work):
    """The doctor's own C library may be the tarball's. This shell has none."""
    work.write("alone.c", "int main(void) { return 0; }\n")
    work.build("gcc -static alone.c -o alone")
    under = ("unshare", "-Urm", *after("mount --bind alone /bin/sh"))
    assert check(examine(work, under=under), "debug-files")["status"] == "untested"


def test_a_launcher_is_tried_only_when_asked(work, plain):
    assert check(plain, "ranks")["status"] == "untested"
    row = check(examine(work, "--launcher", "mpirun.mpich -n 2"), "ranks")
    assert (row["status"], row["value"]) == ("ok", "2")
    assert check(examine(work, "--launcher", "env"), "ranks")["code"] == "no-ranks"
    work.write("queue", "#!/bin/sh\necho 'queue: no such partition' >&2; exit 1\n", mode=0o755)
    result = examine(work, "--launcher", "./queue")
    assert not result["can_record"] and "no such partition" in check(result, "ranks")["finding"]


def test_each_rank_can_examine_its_own_node(work):
    work.run("mpirun.mpich", "-n", "2", "sh", "-c", "loopscope doctor --format json -o $PMI_RANK")
    for rank in "01":
        result = json.loads((work.dir / rank).read_text())
        assert result["engine"] and f"rank {rank} under MPICH" in check(result, "ranks")["finding"]


def test_wrong_usage(work):
    for words in (["--format", "yaml"], ["./app"], ["--launcher", "'"]):
        assert work.loopscope("doctor", *words, status=2).stdout == ""
