"""The counting run: programs print the counts that their loops must get."""
import contextlib
import json
import os
import platform
import shlex
import shutil
import signal
import struct

import pytest

from harness import child_pids, children, only, state_of, wait_until
from mpi import MPICH, OPEN_MPI
from streams import xxh64

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="counts on x86-64 only")

SOURCES = ("count/kernels.h", "count/kernels.c", "count/main.c", "count/loader.c")
PLAIN = "-g -fno-tree-vectorize -fno-unroll-loops -pthread"


def explain(experiment, *options):
    return json.loads(experiment.work.loopscope(
        "explain", experiment.path, "--no-model", "--format", "json", *options).stdout)


def count(experiment, *command, flags=(), under=(), **options):
    return experiment.work.run(*under, "loopscope", "count", experiment.path, *flags, "--",
                               *command, **options)


def known_counts(output):
    known = {}
    for words in map(str.split, output.splitlines()):
        if words[0] == "count":
            before = known.get((words[1], words[2]), (0, 0))
            known[words[1], words[2]] = (before[0] + int(words[3]), before[1] + int(words[4]))
    return known


def found_counts(experiment, *options):
    return {(loop["function"], loop["level"]): (loop["counted_iterations"], loop["counted_entries"])
            for loop in explain(experiment, *options)["loops"]}


def assert_counts(experiment, output, *options):
    known = known_counts(output)
    named = [f"--function={function}" for function, _ in known]
    found = found_counts(experiment, *named, *options)
    assert known and found == known


def record_and_count(work, *command, under=()):
    experiment = work.record(*command, rate=10000, under=under)
    result = count(experiment, *command, under=under)
    assert sorted(result.stdout.splitlines()) == sorted(experiment.result.stdout.splitlines())
    assert_counts(experiment, result.stdout)
    return experiment, result


def unused(experiment, *options):
    """The reason why no loop has counts."""
    page = explain(experiment, *options)
    assert {loop["counted_iterations"] for loop in page["loops"]} == {None}
    return only(page["warnings"], code="counts-unused")["message"]


@pytest.fixture(scope="module")
def built(module_work):
    module_work.build(f"gcc -O2 {PLAIN} main.c kernels.c -o app", *SOURCES)
    module_work.build(f"gcc -O2 {PLAIN} -shared -fPIC kernels.c -o libkernels.so")
    module_work.build("gcc -O2 -pthread main.c -L. -lkernels -Wl,-rpath,$ORIGIN -o linked")
    return module_work


@pytest.fixture(scope="module")
def original(built):
    return record_and_count(built, "./app")[0]


@pytest.fixture(scope="module")
def original_ranks(built):
    return record_and_count(built, "./app", under=OPEN_MPI.command(2))[0]


def copy_of(experiment):
    work = experiment.work
    work.experiments += 1
    path = work.dir / f"copy-{work.experiments}"
    work.run("cp", "-r", experiment.path, path)
    return type(experiment)(work, path, experiment.result)


@pytest.fixture
def counted(original):
    return copy_of(original)


@pytest.fixture
def ranks(original_ranks):
    return copy_of(original_ranks)


@pytest.mark.parametrize("compiler", [
    "gcc -O2 -no-pie -fno-pie", "gcc -O2 -static", "gcc -O1 -static-pie -fcf-protection",
    "gcc -O2 -Wl,--build-id=none -Wl,-z,noseparate-code", "clang -O2"])
def test_counts_are_exact(work, compiler):
    work.build(f"{compiler} {PLAIN} main.c kernels.c -o app", *SOURCES)
    record_and_count(work, "./app")


@pytest.mark.parametrize("mode", ["threads", "forks", "exec"])
def test_all_threads_and_processes_are_counted(built, mode):
    record_and_count(built, "./app", mode)


def test_a_library_is_counted_through_a_script(built):
    built.write("wrapper", "#!/bin/sh\n./linked threads | cat\nexec env ./linked\n", mode=0o755)
    record_and_count(built, "./wrapper")


def test_a_library_is_counted_each_time_it_is_loaded(built):
    built.build("gcc -O2 -pthread loader.c -ldl -o loader")
    record_and_count(built, "./loader")


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_exceptions_pass_through_counted_code(work, compiler):
    work.build(f"{compiler} -O2 {PLAIN} throws.cpp -o throws", "count/throws.cpp")
    record_and_count(work, "./throws")


def test_flags_red_zone_signals_and_cramped_blocks(work):
    work.build("gcc -O2 awkward_main.c awkward.s -o awkward", "count/awkward_main.c",
               "count/awkward.s")
    experiment, result = record_and_count(work, "./awkward")
    assert "with_data has bytes that are no known instruction" in result.stderr
    assert "lender shares code with another function" in result.stderr
    found = found_counts(experiment, "--function=with_data", "--function=cramped")
    assert found == {("with_data", "single"): (None, None),
                     ("cramped", "outermost"): (2000001, 1),
                     ("cramped", "innermost"): (4000000, 2000001)}


def test_ranks_are_counted_apart(ranks):
    lines = ranks.result.stdout.splitlines()
    least, most = sorted(int(line.split()[3]) for line in lines if "dispatch" in line)
    for rank, iterations in enumerate((least, most)):
        assert found_counts(ranks, "--rank", rank)["dispatch", "single"] == (iterations, 1)


def test_the_launcher_option(ranks):
    shutil.rmtree(ranks.path / "counts")
    result = count(ranks, "./app", flags=["--launcher", shlex.join(OPEN_MPI.command(2))])
    assert result.stderr.count("the counts are stored") == 1
    assert_counts(ranks, result.stdout)


def test_a_program_that_uses_mpi(work):
    work.build(f"{MPICH.compiler} -O2 {PLAIN} ranks.c kernels.c -o ranks", "count/ranks.c",
               *SOURCES)
    record_and_count(work, "./ranks", under=MPICH.command(2))


def test_a_launcher_under_one_counter(built):
    built.write("job", f"#!/bin/sh\nexec {shlex.join(OPEN_MPI.launcher)} -n ${{N:-2}} ./app\n",
                mode=0o755)
    experiment, _ = record_and_count(built, "./job")
    by_rank = [found_counts(experiment, "--rank", rank)["dispatch", "single"][0] for rank in (0, 1)]
    assert by_rank[1] == 2 * by_rank[0]
    result = count(experiment, "./job", env={"N": "1"})
    assert "the run had 1 rank, and the recorded one 2" in result.stderr


def test_a_second_run_replaces_the_first_and_options_choose_functions(counted):
    loop = only(explain(counted)["loops"], function="dispatch")
    for flags in (["--top", 1], ["--quiet", "--loop", loop["id"]]):
        result = count(counted, "./app", flags=flags)
        found = {key: value for key, value in found_counts(counted).items() if value[0]}
        assert len({function for function, _ in found}) == 1
        assert found.items() <= known_counts(result.stdout).items()
    assert list(found) == [("dispatch", "single")] and result.stderr == ""


def test_a_new_recording_drops_the_counts(counted):
    counted.work.loopscope("record", "--replace", "-o", counted.path, "--", "./app")
    assert not (counted.path / "counts").exists()
    assert "counts-unused" not in str(explain(counted))


@pytest.mark.parametrize("ending, status, cause", [
    ("status", 3, "status 3, and the recorded run with 0"),
    ("signal", -signal.SIGUSR1, "ended with signal 10")])
def test_it_ends_as_the_program_and_a_failed_run_is_not_used(counted, ending, status, cause):
    result = count(counted, "./app", env={"ENDING": ending}, status=status)
    assert "no counts are stored" in result.stderr and cause in result.stderr
    assert_counts(counted, counted.result.stdout)
    (counted.path / "counts" / "0").unlink()
    assert "failed or has not ended" in unused(counted)


def test_the_recorded_status_is_no_failure(built):
    experiment = built.record("./app", rate=10000, env={"ENDING": "status"}, status=3)
    assert_counts(experiment, count(experiment, "./app", env={"ENDING": "status"}, status=3).stdout)


def goes_on(pid):
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, signal.SIGCONT)
    return state_of(pid) == "Z"


@pytest.mark.parametrize("kills_counter", [False, True])
def test_the_program_stops_and_outlives_its_counter(counted, kills_counter):
    (counted.path / "counts" / "0").unlink()
    with counted.work.start("loopscope", "count", counted.path, "--", "./app",
                            env={"ENDING": "stop"}) as process:
        assert process.stdout.readline().startswith("count")
        family = children(process)
        (tracer,) = child_pids(family["loop-recorder"])
        # A tracer that sleeps has passed the signal on.
        wait_until(lambda: state_of(family["app"]) + state_of(tracer) == "tS")
        if kills_counter:
            os.kill(tracer, signal.SIGKILL)
            wait_until(lambda: state_of(family["app"]) == "T")
        wait_until(lambda: goes_on(family["app"]))
        assert process.wait() == 0 and "went on" in process.stdout.read()
    if kills_counter:
        assert "failed or has not ended" in unused(counted)
    else:
        assert_counts(counted, counted.result.stdout)


def test_other_work_is_noticed(counted):
    result = count(counted, "./app", env={"IDLE": "1", "OMP_NUM_THREADS": "3"})
    assert "OMP_NUM_THREADS is 3, and was not set" in result.stderr
    assert "the two runs did different work" in unused(counted)


def test_a_rebuilt_binary_is_not_counted(work):
    work.build(f"gcc -O2 {PLAIN} main.c kernels.c -o app", *SOURCES)
    direct, wrapped = work.record("./app"), work.record("env", "./app")
    identity = only(explain(direct)["loops"], function="dispatch")["module_id"]
    work.build(f"gcc -O1 {PLAIN} main.c kernels.c -o app")
    assert "./app is not the build that" in count(direct, "./app", status=125).stderr
    assert "did not load the recorded build of app" in count(wrapped, "env", "./app").stderr
    work.build(f"gcc -O1 {PLAIN} main.c kernels.c -Wl,--build-id=0x{identity} -o app")
    result = count(direct, "./app")
    assert "its code is not that of the recorded build" in result.stderr
    assert result.stdout == direct.result.stdout


def test_code_that_the_loader_rewrites_is_left_alone(work):
    flags = "-fno-pic -mcmodel=large -pie -Wl,-z,notext"
    work.build(f"gcc -O2 {PLAIN} {flags} main.c kernels.c -o app", *SOURCES)
    experiment = work.record("./app")
    result = count(experiment, "./app")
    assert "the loader rewrites its code" in result.stderr
    assert result.stdout == experiment.result.stdout


def test_a_refusal_of_ptrace_comes_before_the_launch(counted):
    counted.work.build("gcc -O2 refuse.c -o refuse", "engines/refuse.c")
    # The leak check of a sanitized loopscope needs ptrace itself.
    result = count(counted, "./app", under=["./refuse", "ptrace"], status=125,
                   env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert "SYS_PTRACE" in result.stderr and result.stdout == ""


def test_a_program_that_tracing_would_break_runs_uncounted(work):
    work.build(f"gcc -O2 {PLAIN} -fsanitize=leak main.c kernels.c -o app", *SOURCES)
    experiment = work.record("./app")
    result = count(experiment, "./app")
    assert "no counts are stored" in result.stderr and "LeakSanitizer" in result.stderr
    assert result.stdout == experiment.result.stdout


def test_another_ipc_namespace_is_not_counted(built):
    command = ["unshare", "--map-current-user", "--ipc", "./app"]
    if built.run(*command, status=None).returncode != 0:
        pytest.skip("an ordinary user may not make namespaces here")
    experiment = built.record(*command)
    result = count(experiment, *command)
    assert "another IPC namespace" in result.stderr
    assert result.stdout == experiment.result.stdout


def test_refusals_run_nothing_and_keep_the_counts(counted):
    for words, status, message in [
        ([], 2, "says that it recorded: ./app"),
        (["./app"], 2, "give one experiment, then --"),
        (["--top", "x", "--", "./app"], 2, "expected a number of loops"),
        (["--", "./app", "threads"], 125, "the arguments are not those of"),
        (["--loop", "abc-1", "--", "./app"], 125, "has no such loop"),
        (["--", "./absent"], 127, "cannot run './absent'"),
    ]:
        result = counted.work.loopscope("count", counted.path, *words, status=status)
        assert message in result.stderr and result.stdout == ""
    assert "does not exist" in counted.work.loopscope("count", "none", "--", "./app",
                                                      status=125).stderr
    assert_counts(counted, counted.result.stdout)


def test_another_number_of_ranks_is_refused(ranks):
    result = count(ranks, "./app", status=125)
    assert "by 2 loopscope processes, and this run has 1" in result.stderr


def test_only_a_whole_run_is_counted(built):
    late, _ = record_and_count(built, "sh", "-c", "sleep 0.8; ./app")
    assert "--from or --to takes a part" in unused(late, "--from", 0.4)
    for flag in ("--delay", "--duration"):
        phase = built.record("sleep", "0.6", flags=[flag, "0.3"])
        assert "--delay or --duration" in count(phase, "sleep", "0.6", status=125).stderr
    killed = built.record("./app", env={"ENDING": "signal"}, status=None)
    assert "a signal ended the recorded run" in count(killed, "./app", status=125).stderr
    assert "nothing to count" in count(built.record("true", rate=1), "true", status=125).stderr


def test_an_incomplete_experiment_has_no_counts(ranks):
    next(ranks.path.glob("nodes/*/*.rank-1.stream")).unlink()
    assert "the recording is incomplete" in unused(ranks)
    assert "the recording is incomplete" in count(ranks, "./app", status=125).stderr


def test_links_and_read_only_experiments_are_not_written(counted):
    folder = counted.path / "counts"
    folder.chmod(0o555)
    assert "count in a copy" in count(counted, "./app", status=125).stderr
    folder.chmod(0o755)
    folder.rename(counted.path / "elsewhere")
    folder.symlink_to("elsewhere")
    assert "is a link" in count(counted, "./app", status=125).stderr
    assert "there is no file" in unused(counted)


def test_files_of_different_runs_do_not_mix(ranks, original):
    earlier = (ranks.path / "counts" / "1").read_bytes()
    count(ranks, "./app", flags=["--launcher", shlex.join(OPEN_MPI.command(2))])
    (ranks.path / "counts" / "1").write_bytes(earlier)
    assert "not of one counting run" in unused(ranks)
    shutil.copy(original.path / "counts" / "0", ranks.path / "counts")
    assert "another recording" in unused(ranks)


def sealed(body):
    return body + struct.pack("<Q", xxh64(body, 0))


def test_damaged_files_give_a_warning(counted):
    path = counted.path / "counts" / "0"
    whole = path.read_bytes()
    body = whole[:-8]
    for content, cause in [
        (b"", "is damaged"),
        (whole[:-1], "is damaged"),
        (whole[:40] + bytes([whole[40] ^ 1]) + whole[41:], "is damaged"),
        (sealed(body[:len(body) // 2]), "is damaged"),
        (sealed(body[:12] + b"\0\0\0" + b"\xff" * 8 + b"\x7f"), "is damaged"),
        (sealed(body[:12] + b"\0\0\0\1a\0\1\1\0\0\0"), "is damaged"),
        (sealed(body[:8] + b"\2" + body[9:]), "newer format"),
        (bytes(17 << 20), "limit of 16 MiB"),
    ]:
        path.write_bytes(content)
        assert cause in unused(counted)
    path.unlink()
    os.mkfifo(path)
    assert "there is no file" in unused(counted)


def test_any_numbers_in_a_sound_file_are_harmless(counted):
    path = counted.path / "counts" / "0"
    body = path.read_bytes()[:-8]
    for at in range(60, len(body), len(body) // 8):
        path.write_bytes(sealed(body[:at] + b"\xff" * 8 + body[at:]))
        assert explain(counted)["loops"]
