"""What came by mail cannot make loopscope run, write, wait or connect."""
import json
import os
import re
import shutil
import signal
import socket

import pytest

import records
from harness import only
from mail import EXPERIMENT, STUDY, open_within_bounds, openings, receive
from studies import as_json, wait_for

IDENTITY = "ab" * 10
CHANGES = re.compile(r"\b(creat|mkdir|mknod|rename|link|symlink|unlink|rmdir|truncate|chmod|chown"
                     r"|utime)\w*\(|O_WRONLY|O_RDWR|O_CREAT")


def listing(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def replace(path, make):
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    make(path)


@pytest.fixture
def outside(work):
    """A folder of the user's, which must stay as it is."""
    (work.dir / "outside").mkdir()
    work.write("outside/precious", "precious")
    before = listing(work.give(work.dir / "outside"))
    yield work.dir / "outside"
    assert listing(work.dir / "outside") == before


def name_a_module(work, path, identity=IDENTITY):
    records.write_experiment(work.dir / "mail", records.sampled(
        records.module(path, identity, is_program=True), records.frame(0, 0, 0x1000)))
    return receive(work)


def build_stripped(work):
    work.build(f"gcc -O2 -g -shared -fPIC -Wl,--build-id=0x{IDENTITY} -o app bare.c",
               "names/bare.c")
    work.run("objcopy", "--only-keep-debug", "app", "app.debug")
    work.run("objcopy", "--strip-debug", "--add-gnu-debuglink=app.debug", "app")


@pytest.mark.parametrize("source", [EXPERIMENT, STUDY, None], ids=["run", "study", "stripped"])
def test_opening_runs_only_llvm_writes_only_the_output_and_has_no_socket(work, source):
    if not source:
        build_stripped(work)
        (work.dir / "app.debug").unlink()
    mail = receive(work, source) if source else name_a_module(work, work.dir / "app")
    for name in "llvm-mca", "llvm-mca-19", "llvm-mca-20", "llvm-mc", "llvm-mc-19":
        work.write(f"mail/{name}", "#!/bin/sh\n", 0o755)
    program = work.run("which", "loopscope").stdout.strip()
    started = set()
    with socket.create_server(("127.0.0.1", 0)) as server:
        settings = {"DEBUGINFOD_URLS": "http://%s:%d" % server.getsockname(),
                    "PATH": f".::{work.env['PATH']}", "ASAN_OPTIONS": "detect_leaks=0"}
        for arguments in openings("."):
            work.run("strace", "-f", "-o", "../calls", "-e", "trace=%file,%network", program,
                     *arguments, "-o", "../result", cwd=mail, env=settings)
            calls = (work.dir / "calls").read_text()
            started |= set(re.findall(r'execve\("([^"]*)"', calls))
            assert not re.findall(r"\b(?:socket|connect)\(.*", calls)
            changes = [call for call in calls.splitlines() if CHANGES.search(call)]
            assert {call.split('"')[1] for call in changes} - {"/dev/null"} == {"../result"}
    assert all(re.fullmatch(r"/usr/.*/llvm-mca?(-\d+)?", path) for path in started - {program})
    assert source != EXPERIMENT or len(started) > 1, "the model did not run"


@pytest.mark.parametrize("make", [
    os.mkfifo, lambda path: path.symlink_to("/dev/zero"), lambda path: path.symlink_to(path.name),
    lambda path: path.symlink_to("/proc/self/pagemap")], ids=["fifo", "device", "loop", "proc"])
@pytest.mark.parametrize("source, pattern, status, message", [
    (EXPERIMENT, "experiment", 1, "mail"),
    (EXPERIMENT, "nodes", 1, "mail"),
    (EXPERIMENT, "nodes/*/*.stream", 1, ".stream: "),
    (EXPERIMENT, "modules/*", 0, "has no copy"),
    (EXPERIMENT, "modules", 0, "has no copy"),
    (STUDY, "study.json", 1, "mail"),
    (STUDY, "runs", 1, "is a link or a special file"),
    (STUDY, "runs/0", 1, "is a link or a special file")], ids=lambda own: str(own)[-16:])
def test_no_file_of_it_can_be_made_endless(work, make, source, pattern, status, message):
    for path in list(receive(work, source).glob(pattern)):
        replace(path, make)
    result = open_within_bounds(work, "report", "mail", "--format", "csv", status=status)
    assert message in result.stderr


@pytest.mark.parametrize("path, identity", [
    ("fifo", IDENTITY), ("fifo", "x" + "0" * 32), ("/dev/zero", "x" + "0" * 32),
    ("/proc/self/pagemap", "x" + "0" * 32), ("huge", "x" + "0" * 32),
    ("app", "../../outside/copy"), ("app", "../../app")])
def test_a_stored_path_leads_nowhere(work, outside, path, identity):
    build_stripped(work)
    os.mkfifo(work.dir / "fifo")
    os.truncate(work.write("huge", ""), 1 << 40)
    (name_a_module(work, work.dir / path, identity) / "modules").mkdir()
    report = json.loads(open_within_bounds(work, "report", "mail", "--format", "json").stdout)
    only(report["run"]["warnings"], code="missing-binary")


@pytest.mark.parametrize("name, is_plain", [("cpu_atom", True), ("\x1b[2J,\udcff", False)])
def test_only_a_plain_name_becomes_a_column(work, name, is_plain):
    *body, last = records.sampled(events=["cycles", "instructions"])
    records.write_experiment(work.dir / "mail", [
        *body, records.span(records.SECOND, 2 * records.SECOND, ["cpu_core", name]),
        records.counts({0: 9}, core=1), last])
    result = work.loopscope("report", "mail", "--view", "functions", "--format", "csv")
    assert (f"cycles@{name}" in result.stdout) == is_plain
    assert ("is damaged" in result.stderr) != is_plain


def test_a_category_name_in_another_encoding_leaves_the_page_valid(work):
    receive(work, EXPERIMENT)
    (work.dir / "rules").write_bytes(b"l\xf6ser\x7f app\n")
    work.loopscope("report", "mail", "--categories", "rules", "--format", "html", "-o", "page")
    page = (work.dir / "page").read_bytes().decode()
    charts = json.loads(re.search('id="charts">(.*?)</script>', page)[1])
    assert any("ser" in name for name in charts["timeline"]["threads"][0]) and "\x7f" not in page


def test_only_a_recording_made_here_gains_local_files(work):
    """Else the reply to a mail could carry off whatever the sender names."""
    work.build("gcc -O2 -g -o app shares.c shares_other.c", "names/shares.c",
               "names/shares_other.c")
    own = work.record("./app", 0.05, status=None).path
    shutil.rmtree(own / "modules")
    mail = receive(work, own)
    before = listing(mail)
    for path in mail, own:
        assert "app" in work.loopscope("report", path, "--view", "functions").stdout
    assert listing(mail) == before and any(own.glob("modules/*"))


@pytest.mark.parametrize("source", [EXPERIMENT, STUDY], ids=["run", "study"])
@pytest.mark.parametrize("planted, target, output", [
    ("report.txt", "precious", "report.txt"), ("report.txt", "new", "report.txt"),
    ("report.txt", None, "report.txt"), ("pages", ".", "pages/precious")])
def test_an_output_inside_it_is_not_led_elsewhere(work, outside, source, planted, target, output):
    mail = receive(work, source)
    (mail / planted).symlink_to(outside / target) if target else os.mkfifo(mail / planted)
    for here, path in (work.dir, "mail"), (mail, "."):
        result = work.loopscope("report", path, "-o", os.path.normpath(f"{path}/{output}"),
                                cwd=here, status=1)
        assert f"{planted} is a link or a special file inside" in result.stderr


def test_a_link_of_the_users_own_is_followed(work):
    receive(work, EXPERIMENT)
    (work.dir / "link").symlink_to("mail/result")
    work.loopscope("report", "mail", "-o", "link")
    assert (work.dir / "mail/result").read_text() == work.loopscope("report", "mail").stdout


@pytest.mark.parametrize("source, folder, command", [
    *((EXPERIMENT, name, ["record"]) for name in ("nodes", "modules", "finishing")),
    *((STUDY, name, ["record", "--repeat", 2]) for name in ("runs", "runs/0", "warm-up"))])
def test_replacing_it_follows_no_link(work, outside, source, folder, command):
    replace(receive(work, source) / folder, lambda path: path.symlink_to(outside))
    result = work.loopscope(*command, "-o", "mail", "--replace", "--", "true", status=None)
    assert result.returncode in (1, 125) and f"mail/{folder} is a link" in result.stderr


def test_resuming_a_search_runs_none_of_its_builds(work):
    work.write("app", "#!/bin/sh\n[ -e waiting ] || { touch waiting; sleep 600; }\n", 0o755)
    options = ["--compilers", "gcc", "--flags", "-O2", "--warmup", 0, "--repeat", 2, "--build",
               'cp app "$BUILD_DIR"', "--", "{build}/app"]
    with work.start("loopscope", "tune", "-o", "sent", *options) as process:
        wait_for((work.dir / "waiting").exists)
        process.send_signal(signal.SIGTERM)
    (planted,) = receive(work, work.dir / "sent").glob("builds/*/app")
    planted.write_text("#!/bin/sh\ntouch ran\n")
    only(as_json(work, "tune", "-o", "mail", *options)["variants"], status="ok")
    assert not (work.dir / "ran").exists()
