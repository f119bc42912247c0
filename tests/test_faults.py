"""When the recording fails, the program goes on, the user hears why, and the report says so."""
import os
import platform
import re
import resource
import shutil
import signal
import subprocess
from types import SimpleNamespace

import pytest

import mpi
import progress
from harness import (Experiment, assert_time, child_pids, children, is_sanitized, only, own_times,
                     wait_until)
from streams import only_stream

RATE = 1000
RECORD = ["loopscope", "record", "-o", "exp", "--rate", RATE]
STATUS = 7
SHORT = ["./progress", 0.3, STATUS]
WAITING = [*SHORT, "stop"]
PRIVATE_MOUNTS = ["unshare", "--map-current-user", "--keep-caps", "--mount"]
KIB = 1024
CALLS_LIBRARY = """int library_main(int, char **);
int main(int count, char **words) { return library_main(count, words); }
"""


@pytest.fixture(autouse=True)
def program(work):
    progress.build(work)
    work.write("late.c", CALLS_LIBRARY)


def finish(work, process, output=""):
    """Lets a WAITING program end, unharmed. Returns both outputs."""
    work.write("stop", "")
    output += process.stdout.read()
    messages = process.stderr.read()
    assert (process.wait(), output.endswith("done\n")) == (STATUS, True), messages
    return output, messages


def assert_cut_short(experiment):
    run = experiment.report("summary")["run"]
    assert (run["complete"], run["exit_status"]) == (False, None)
    assert f"cover what was written, {run['wall_s']:.1f} s" in experiment.warnings()["incomplete"]


def await_samples(work, path="exp"):
    wait_until(lambda: "advance" in work.loopscope("report", path, "--view", "functions",
                                                   status=None).stdout)


@pytest.mark.parametrize("engine", ["perf", "ptrace"])
def test_a_killed_recorder(work, engine):
    with work.start(*RECORD, "--engine", engine, "--", *WAITING) as process:
        await_samples(work)
        os.kill(children(process)["loop-recorder"], signal.SIGKILL)
        messages = finish(work, process)[1]
    assert "died, so the experiment is incomplete. It ended with signal 9" in messages
    assert_cut_short(Experiment(work, "exp"))


def test_a_dead_recorder_names_a_limit_on_address_space(work):
    if is_sanitized():
        pytest.skip("ASan needs terabytes of address space")
    with work.start(*RECORD, "--", *WAITING,
                    preexec_fn=limit(resource.RLIMIT_AS, KIB ** 3)) as process:
        await_samples(work)
        os.kill(children(process)["loop-recorder"], signal.SIGKILL)
        assert "ulimit -v" in finish(work, process)[1]


def test_a_recorder_that_stays_stopped(work):
    with work.start(*RECORD, "--rate", 100, "--", *WAITING) as process:
        output = progress.read_until(process, 0.2)
        os.kill(children(process)["loop-recorder"], signal.SIGSTOP)
        output = finish(work, process, output)[0]
    progress.assert_whole(Experiment(work, "exp"), output, STATUS)


def recorder_beside(program, ancestor):
    """Looks only among the descendants of a process that the test started."""
    waiting = [ancestor.pid]
    while program not in (family := child_pids(parent := waiting.pop())):
        waiting += family
    return children(SimpleNamespace(pid=parent))["loop-recorder"]


@pytest.mark.parametrize("kind", mpi.BOTH, ids=lambda kind: kind.name)
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "stopped"])
def test_one_ranks_recorder(work, kind, number):
    work.build(f"{kind.compiler} -O2 -g -o ranks ranks.c", "record/ranks.c")
    # Rank 0 runs this between its work and MPI_Finalize.
    pause = "echo paused $PPID; until [ -e stop ]; do sleep 0.05; done"
    with work.start(*kind.command(2), *RECORD, "--", "./ranks", 0.3, pause) as launcher:
        try:
            output = ""
            while not (paused := re.search(r"paused (\d+)\n", output)):
                output += (line := launcher.stdout.readline())
                assert line, output
            os.kill(recorder_beside(int(paused[1]), launcher), number)
        finally:
            work.write("stop", "")
        output, messages = output + launcher.stdout.read(), launcher.stderr.read()
    assert (launcher.returncode, set(own_times(output))) == (0, {"rank0", "rank1"})
    assert messages.count("Your experiment path is") == 1
    assert ("the recorder of rank 0" in messages) == (number == signal.SIGKILL)
    experiment = Experiment(work, "exp")
    assert ("rank 0 has no end" in experiment.warnings().get("incomplete", "")) == (
        number == signal.SIGKILL)
    assert_time(only(experiment.rows("functions", "--rank", "1"), function="work")["self_s"],
                own_times(output)["rank1"], RATE)


@pytest.mark.parametrize("stream", ["missing", "empty"])
def test_a_killed_job_names_the_ranks_that_lack_an_end_or_a_file(work, stream):
    tasks = [work.start(*RECORD, "--", *WAITING, start_new_session=True,
                        env={"PMI_RANK": str(rank), "PMI_SIZE": "4"}) for rank in range(4)]
    for task in tasks:
        progress.read_until(task, 0.3)
    for task in tasks[1:3]:
        os.killpg(task.pid, signal.SIGKILL)
        task.communicate()
    for task in tasks[0], tasks[3]:
        with task:
            finish(work, task)
    (path,) = work.dir.glob("exp/nodes/*/*rank-3.stream")
    path.unlink() if stream == "missing" else path.write_bytes(b"")
    warnings = Experiment(work, "exp").warnings()
    assert "ranks 1-2 has no end" in warnings["incomplete"]
    assert "rank 3 of 4" in warnings["missing-ranks"]


class Disk:
    """A small file system that only a private mount namespace has, reached through /proc."""

    def __init__(self, work, holder):
        self.work = work
        self.enter = ["nsenter", f"--target={holder.pid}", "--user", "--mount",
                      "--preserve-credentials", "env", "-C", work.dir]

    def run(self, *command, **options):
        return self.work.run(*self.enter, *command, **options)

    def start(self, *command):
        return self.work.start(*self.enter, *command)

    def fill(self):
        assert "No space" in self.run("sh", "-c", "cat /dev/zero >>disk/filler", status=1).stderr

    def experiment(self):
        self.run("cp", "-r", "disk/exp", "copy")
        return Experiment(self.work, "copy")


def need_private_mounts(work):
    if work.run(*PRIVATE_MOUNTS, "true", status=None).returncode:
        pytest.skip("an ordinary user cannot make namespaces here")


@pytest.fixture
def disk(work):
    need_private_mounts(work)
    script = "mkdir disk && mount -t tmpfs -o size=12m,nr_inodes=60 none disk && echo && cat"
    with work.start(*PRIVATE_MOUNTS, "sh", "-c", script, stdin=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == "\n"
        yield Disk(work, holder)


ON_DISK = [*RECORD, "-o", "disk/exp"]


@pytest.mark.parametrize("options", [[], ["--launcher", "env"]], ids=["here", "launcher"])
@pytest.mark.parametrize("lacking", ["blocks", "inodes"])
def test_a_disk_that_is_full_at_the_start(disk, options, lacking):
    if lacking == "blocks":
        disk.fill()
    else:
        disk.run("bash", "-c", "touch disk/{1..60}", status=1)
    result = disk.run(*ON_DISK, *options, "--", *SHORT, status=STATUS)
    assert result.stdout.endswith("done\n") and result.stderr.count("\n") == 1
    assert "No space left" in result.stderr and "runs unrecorded" in result.stderr
    assert "exp" not in disk.run("ls", "disk").stdout


def test_a_full_disk_never_passes_the_old_experiment_off_as_the_new(disk):
    disk.run(*ON_DISK, "--", "true")
    disk.fill()
    result = disk.run("loopscope", "run", *ON_DISK[2:], "--replace", "--", *SHORT, status=STATUS)
    assert "cannot replace the experiment" in result.stderr
    assert "Summary" not in result.stderr and "Your experiment" not in result.stderr
    assert disk.experiment().report("summary")["run"]["command"] == ["true"]


@pytest.mark.parametrize("is_freed", [False, True], ids=["for-good", "for-a-while"])
def test_a_disk_that_fills_in_the_middle(work, disk, is_freed):
    # With 200 processes the stream soon outgrows its last block.
    script = "./progress 0.3 0 full; seq 200 | xargs -n 1 true; exec ./progress 0 7 stop"
    with disk.start(*ON_DISK, "--", "sh", "-c", script) as process:
        output = progress.read_until(process, 0.3)
        disk.fill()
        work.write("full", "")
        while "No space left" not in (line := process.stderr.readline()):
            assert line
        if is_freed:
            disk.run("rm", "disk/filler")
        output, messages = finish(work, process, output)
    assert ("the rest of the recording is lost" in messages) != is_freed
    experiment = disk.experiment()
    if is_freed:
        assert experiment.report("summary")["run"]["complete"]
        assert_time(only(experiment.rows("functions"), function="advance")["self_s"],
                    sum(progress.marks(part)[-1][0] for part in output.split("done\n")[:2]), RATE)
    else:
        assert_cut_short(experiment)


def test_a_binary_that_does_not_fit_leaves_the_room_to_the_program(work, disk):
    with (work.dir / "progress").open("ab") as binary:
        binary.write(os.urandom(8 * KIB * KIB))
    script = "./progress 0.3 0 && head -c 7M /dev/zero >disk/result"
    result = disk.run(*ON_DISK, "--", "sh", "-c", script)
    assert "cannot keep a copy of" in result.stderr and "No space left" in result.stderr
    experiment = disk.experiment()
    progress.assert_whole(experiment, result.stdout, 0)
    assert "cannot keep a copy" in experiment.warnings()["binary-not-kept"]
    assert not list(work.dir.glob("copy/modules/.*"))


def limit(kind, value):
    return lambda: resource.setrlimit(kind, (value, value))


@pytest.mark.parametrize("size", [0, 150, 700, 12 * KIB])
def test_a_limit_on_the_size_of_files(work, size):
    result = work.run(*RECORD, "--", "./progress", 0.6, STATUS, status=STATUS,
                      preexec_fn=limit(resource.RLIMIT_FSIZE, size))
    assert result.stdout.endswith("done\n") and "File too large" in result.stderr
    report = work.loopscope("report", "exp", status=None)
    if size == 0:
        assert "ulimit -f" in result.stderr and "does not exist" in report.stderr
    elif size < KIB:
        assert "ulimit -f" in result.stderr
        assert "nothing was recorded" in report.stderr or "incomplete" in report.stdout
    else:
        progress.assert_whole(Experiment(work, "exp"), result.stdout, STATUS)
        assert "binary-not-kept" in Experiment(work, "exp").warnings()


def test_a_page_beyond_that_limit(work):
    result = work.loopscope("run", *RECORD[2:], "--", *SHORT, status=STATUS,
                            preexec_fn=limit(resource.RLIMIT_FSIZE, 32 * KIB))
    assert "Summary" in result.stderr and "report.html: File too large" in result.stderr
    assert sorted(os.listdir(work.dir / "exp")) == ["experiment", "modules", "nodes"]


def test_the_programs_own_file_still_meets_that_limit(work):
    work.run(*RECORD, "--", "sh", "-c", "echo >file", status=-signal.SIGXFSZ,
             preexec_fn=limit(resource.RLIMIT_FSIZE, 0))


@pytest.mark.parametrize("options", [[], ["--launcher", "env"]], ids=["here", "launcher"])
def test_a_directory_that_is_removed(work, options):
    with work.start("loopscope", "run", "-o", "exp", *options, "--", *WAITING) as process:
        progress.read_until(process, 0.1)
        (work.dir / "exp").rename(work.dir / "doomed")
        wait_until(lambda: shutil.rmtree(work.dir / "doomed", ignore_errors=True) or
                   not (work.dir / "doomed").exists())
        messages = finish(work, process)[1]
    assert "exp was removed" in messages and "Your experiment" not in messages
    assert not (work.dir / "exp").exists()


def test_a_directory_that_becomes_read_only(work):
    script = "while [ ! -e locked ]; do sleep 0.1; done; exec ./progress 0.3 7"
    tasks = [work.start(*RECORD, "--", "sh", "-c", f"echo; {script}",
                        env={"PMI_RANK": str(rank), "PMI_SIZE": "3"}) for rank in range(3)]
    for task in tasks:
        task.stdout.readline()
    wait_until((work.dir / "exp/modules").exists)
    work.run("find", "exp", "-type", "d", "-exec", "chmod", "a-w", "{}", "+")
    work.write("locked", "")
    messages = "".join(task.communicate()[1] for task in tasks)
    assert [task.returncode for task in tasks] == [STATUS] * 3
    assert "Permission denied" in messages and messages.count("Your experiment path is") == 1
    experiment = Experiment(work, "exp")
    assert experiment.report("summary")["run"]["complete"]
    assert_time(only(experiment.rows("functions"), function="advance")["self_s"], 0.9, RATE)


@pytest.mark.parametrize("verb", ["record", "run"])
@pytest.mark.parametrize("fault", ["closed", "broken-pipe", "full", "too-large"])
def test_messages_that_cannot_be_written(work, verb, fault):
    reader, broken = os.pipe()
    os.close(reader)
    with (work.dir / "log").open("ab") as log, open("/dev/full", "w") as full:
        log.truncate(64 * KIB * KIB)
        options = {"closed": {"preexec_fn": lambda: os.close(2)},
                   "broken-pipe": {"stderr": broken},
                   "full": {"stderr": full},
                   "too-large": {"stderr": log,
                                 "preexec_fn": limit(resource.RLIMIT_FSIZE, 64 * KIB * KIB)}}[fault]
        # The unknown event makes the recorder speak too.
        result = work.run("loopscope", verb, *RECORD[2:], "--event", "none-such", "--", *SHORT,
                          status=STATUS, **options)
    os.close(broken)
    assert (work.dir / "exp/report.html").exists() == (verb == "run")
    progress.assert_whole(Experiment(work, "exp"), result.stdout, STATUS)


@pytest.mark.parametrize("kind", mpi.BOTH, ids=lambda kind: kind.name)
def test_eight_ranks_with_64_kib_of_lockable_memory(work, kind):
    work.build(f"{kind.compiler} -O2 -g -o ranks ranks.c", "record/ranks.c")
    result = work.run(*kind.command(8), "loopscope", "record", "-o", "exp", "--", "./ranks", 0.02,
                      preexec_fn=limit(resource.RLIMIT_MEMLOCK, 64 * KIB))
    report = Experiment(work, "exp").report("functions", by="process")
    assert report["run"]["complete"]
    assert [group["rank"] for group in report["groups"]] == list(range(8))
    if report["run"]["lost_samples"]:
        assert "ulimit -l" in Experiment(work, "exp").warnings()["lost-samples"]
    else:
        assert_time(only(Experiment(work, "exp").rows("functions"), function="work")["self_s"],
                    sum(own_times(result.stdout).values()), report["run"]["rate_hz"])


def outcome_under(work, kind, value, causes, command=("./progress", 0.1, STATUS)):
    """Whatever the limit, the launch is refused for a named cause or the program is unharmed."""
    shutil.rmtree(work.dir / "exp", ignore_errors=True)
    result = work.run(*RECORD, "--", *command, status=None, preexec_fn=limit(kind, value))
    is_named = any(cause in result.stderr for cause in causes)
    if "error while loading shared libraries" in result.stderr:
        return "unloadable"
    if not result.stdout:
        assert (result.returncode, is_named) == (125, True), (value, result.stderr)
        assert not (work.dir / "exp").exists(), (value, result.stderr)
        return "refused"
    assert (result.returncode, result.stdout.endswith("done\n")) == (STATUS, True)
    if not is_named:
        print(value, result.stderr)
        progress.assert_whole(Experiment(work, "exp"), result.stdout, STATUS)
    return "warned" if is_named else "whole"


def test_every_low_limit_on_descriptors(work):
    cpus = os.cpu_count()
    outcomes = [outcome_under(work, resource.RLIMIT_NOFILE, count, ["ulimit -n"])
                for count in sorted({*range(4, 12), *range(8 + cpus, 22 + cpus), 64 + 2 * cpus})]
    assert (outcomes[0], outcomes[-1]) == ("refused", "whole")


def test_more_libraries_than_descriptors(work):
    work.build("gcc -O2 -g -shared -fPIC -Dmain=library_main -o libprogress.so progress.c")
    work.build("gcc -shared -o libidle.so -x c /dev/null")
    count = 100 + 2 * os.cpu_count()
    idle = [shutil.copy(work.dir / "libidle.so", work.dir / f"libidle{i}.so") for i in range(count)]
    work.run("gcc", "-o", "late", "late.c", "-Wl,--no-as-needed", *idle, "./libprogress.so")
    assert outcome_under(work, resource.RLIMIT_NOFILE, count - 40, ["ulimit -n"],
                         ["./late", 0.3, STATUS]) == "whole"


def test_every_low_limit_on_processes(work):
    # The limit counts a user's tasks in a user namespace, so a new one starts from this one alone.
    need_private_mounts(work)
    outcomes = []
    for count in range(1, 8):
        shutil.rmtree(work.dir / "exp", ignore_errors=True)
        result = work.run("unshare", "--map-current-user", "prlimit", f"--nproc={count}", *RECORD,
                          "--", "./progress", 0.1, STATUS, status=None,
                          env={"ASAN_OPTIONS": "detect_leaks=0"})
        outcomes.append(result.returncode)
        if result.returncode == STATUS:
            progress.assert_whole(Experiment(work, "exp"), result.stdout, STATUS)
            assert list(work.dir.glob("exp/modules/*"))
        else:
            assert result.returncode == 125 and "ulimit -u" in result.stderr and not result.stdout
    assert (outcomes[0], outcomes[-1]) == (125, STATUS)


def test_low_limits_on_address_space(work):
    if is_sanitized():
        pytest.skip("ASan needs terabytes of address space")
    outcomes = [outcome_under(work, resource.RLIMIT_AS, int(1.4 ** step * 6 * KIB * KIB),
                              ["out of memory", "ulimit -v"]) for step in range(10)]
    assert outcomes[-1] == "whole" and outcomes[0] != "whole"


@pytest.mark.parametrize("flags", ["", "-Wl,--build-id=none"])
def test_a_binary_on_a_private_mount(work, flags):
    need_private_mounts(work)
    work.run("mkdir", "private")
    work.build(f"gcc -O2 -g {flags} -shared -fPIC -Dmain=library_main -o library progress.c")
    work.build(f"gcc {flags} -shared -fPIC -Dadvance=decoy -o private/libprogress.so progress.c")
    script = ("mount -t tmpfs none private && mv library private/libprogress.so && "
              "gcc -o private/app late.c $PWD/private/libprogress.so && exec private/app 0.5 7")
    result = work.run(*RECORD, "--", *PRIVATE_MOUNTS, "sh", "-c", script, status=STATUS)
    progress.assert_whole(Experiment(work, "exp"), result.stdout, STATUS)
    assert only(Experiment(work, "exp").rows("functions"), function="main", module="app")


def with_unused_functions(work, count):
    """Records a library that also has this many functions of 40 branches, which never run."""
    # A conditional branch to the next instruction.
    body = ".fill 40, " + ("4, 0xb4000020;" if platform.machine() == "aarch64" else "2, 0x74;")
    work.write("unused.s", "".join(
        f".type f{i}, %function; f{i}: .cfi_startproc; {body} ret; .cfi_endproc\n"
        f".size f{i}, .-f{i}\n" for i in range(count)))
    work.build("gcc -O2 -g -shared -fPIC -Dmain=library_main -Wa,--noexecstack -o libbig.so "
               "progress.c unused.s")
    work.build("gcc -o late late.c ./libbig.so")
    experiment = work.record("./late", 0.3, STATUS, status=STATUS)
    progress.assert_whole(experiment, experiment.result.stdout, STATUS)
    peak = work.run("time", "-f", "%M", "loopscope", "report", experiment.path, "--view", "loops")
    return only_stream(experiment).stat().st_size, int(peak.stderr) * KIB


def test_unused_functions_are_neither_stored_nor_decoded(work):
    if is_sanitized():
        pytest.skip("ASan pads every block and keeps the freed ones")
    count = 50000
    small_stream, small_peak = with_unused_functions(work, 1)
    stream, peak = with_unused_functions(work, count)
    assert stream < small_stream + 10 * KIB
    # Each has a name and bounds. Its graph of 40 blocks would take several times as much.
    assert peak - small_peak < count * 600
