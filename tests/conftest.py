import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness", "pages")

from browsing import start_browser  # noqa: E402
from harness import BUILD, Workspace  # noqa: E402
from workloads import PATHS, VectorPath, Variants  # noqa: E402


def pytest_sessionstart():
    """`nohup` and `&` ignore signals that tests send, and children would inherit that."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def scratch_directory():
    """Unlike pytest's tmp_path and perhaps the checkout, this is open to the ordinary user."""
    path = Path(tempfile.mkdtemp(prefix="loopscope-test-"))
    path.chmod(0o755)
    yield path
    subprocess.run(["chmod", "-R", "u+rwX", path], check=False)
    shutil.rmtree(path)


def workspace(programs):
    for directory in scratch_directory():
        yield Workspace(directory, programs)


@pytest.fixture(scope="session")
def installed():
    for directory in scratch_directory():
        for program in BUILD.glob("bin/*"):
            shutil.copy(program, directory)
        yield directory


@pytest.fixture
def work(installed):
    yield from workspace(installed)


@pytest.fixture(scope="module")
def module_work(installed):
    """A workspace for builds and recordings that the tests of one file share."""
    yield from workspace(installed)


@pytest.fixture(params=["perf", "ptrace"])
def either_engine(request, monkeypatch):
    """Runs a test once with each engine, whose name this is."""
    monkeypatch.setattr(Workspace, "engine", request.param)
    return request.param


@pytest.fixture(scope="session")
def variants():
    for directory in scratch_directory():
        yield Variants(directory)


@pytest.fixture(params=PATHS)
def simd(request, variants):
    """Runs a test once on each vector path; see workloads.py."""
    return VectorPath(request.param, variants)


@pytest.fixture(scope="module")
def module_browser():
    with start_browser(BUILD) as started:
        yield started


@pytest.fixture
def browser(module_browser):
    """Fails the test if its pages logged anything, raised an error or asked for a resource."""
    yield module_browser
    assert module_browser.do("problems") == []
