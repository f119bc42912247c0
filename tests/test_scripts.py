"""The scripts behind the Makefile: package installation and the module-order check."""
import os
import shutil
import subprocess

import pytest

from harness import ROOT

PACKAGES = """\
# A comment.
[build]
cmake
libdw-dev  # Another.

[test]
cmake
llvm-19 | llvm

[mpi]
libopenmpi-dev unless mpicc
"""
INSTALL = "apt-get install -y --no-install-recommends --no-remove"
MOCKS = {
    "id": 'echo "$MOCK_UID"',
    "sudo": '[ "$1" != -n ] || shift; [ -z "$SUDO_REFUSES" ] && BY=sudo exec "$@"',
    "dpkg-query": """
        echo "config-files libdw-dev "
        for name in $INSTALLED; do echo "installed $name $PROVIDES"; done""",
    # Like a fresh container's, apt's lists may be empty until the first update.
    "apt-cache": """
        [ -e "$LOG" ] || [ -n "$HAS_LISTS" ] || exit 0
        case " $OFFERED " in
            *" $2 "*) echo "  Candidate: 1.0" ;;
            *) echo "  Candidate: (none)" ;;
        esac""",
    "apt-get": """
        echo "${BY:-root} $DEBIAN_FRONTEND apt-get $*" >>"$LOG"
        [ "$1" != "$APT_FAILS" ]""",
}


class MockSystem:
    """A PATH on which the real package tools and the real sudo cannot be found."""

    def __init__(self, directory):
        self.dir = directory / "a checkout"
        self.dir.mkdir()
        shutil.copy(ROOT / "scripts" / "install-packages", self.dir)
        (self.dir / "packages.txt").write_text(PACKAGES)
        for name in ("awk", "dirname", "env", "grep", "true"):
            (self.dir / name).symlink_to(shutil.which(name))
        for name, body in MOCKS.items():
            (self.dir / name).write_text(f"#!/bin/sh\n{body}\n")
            (self.dir / name).chmod(0o755)

    def install(self, *groups, status=0, **env):
        """Returns what the script printed, and the calls of apt-get."""
        log = self.dir / "log"
        defaults = {"PATH": str(self.dir), "LOG": str(log), "MOCK_UID": "0",
                    "OFFERED": "cmake libdw-dev llvm-19 llvm"}
        result = subprocess.run([self.dir / "install-packages", *groups], text=True,
                                env={**defaults, **env}, capture_output=True)
        assert result.returncode == status, result.stderr
        calls = log.read_text().replace(" -o DPkg::Lock::Timeout=300", "") if log.exists() else ""
        return result.stdout + result.stderr, calls.splitlines()


@pytest.fixture
def system(tmp_path):
    return MockSystem(tmp_path)


@pytest.mark.parametrize("env", [
    {"INSTALLED": "cmake libdw-dev llvm-19"},
    {"INSTALLED": "cmake llvm-19", "PROVIDES": "other, libdw-dev (= 1.0)"},
    {"INSTALLED": "cmake libdw-dev llvm", "OFFERED": "llvm", "HAS_LISTS": "yes"},
    {"LOOPSCOPE_INSTALL": "no"},
])
def test_silent_when_there_is_nothing_to_do(system, env):
    assert system.install("build", "test", **env) == ("", [])


@pytest.mark.parametrize("uid, by", [("0", "root"), ("1000", "sudo")])
def test_installs_only_what_the_group_lacks(system, uid, by):
    _, calls = system.install("build", INSTALLED="cmake", MOCK_UID=uid)
    assert calls == [f"{by} noninteractive apt-get update",
                     f"{by} noninteractive {INSTALL} libdw-dev"]


@pytest.mark.parametrize("installed, offered, wanted", [
    ("libdw-dev", "cmake llvm-19 llvm", "cmake llvm-19"),
    ("libdw-dev", "cmake llvm", "cmake llvm"),
    ("libdw-dev llvm", "cmake llvm-19 llvm", "cmake llvm-19"),
])
def test_takes_the_best_alternative_on_offer(system, installed, offered, wanted):
    _, calls = system.install("build", "test", INSTALLED=installed, OFFERED=offered)
    assert calls[-1] == f"root noninteractive {INSTALL} {wanted}"


def test_a_package_that_the_release_lacks_does_not_block_the_rest(system):
    output, calls = system.install("build", OFFERED="cmake")
    assert "apt offers no libdw-dev" in output
    assert calls[-1].endswith(f"{INSTALL} cmake")


@pytest.mark.parametrize("has_sudo", [False, True])
def test_without_privilege_it_gives_the_command(system, has_sudo):
    if not has_sudo:
        (system.dir / "sudo").unlink()
    output, calls = system.install("build", MOCK_UID="1000", SUDO_REFUSES="yes", status=1)
    assert f"apt-get update && {INSTALL} cmake libdw-dev\n" in output
    assert calls == []


@pytest.mark.parametrize("step, status", [("update", 0), ("install", 1)])
def test_only_a_failed_installation_is_fatal(system, step, status):
    _, calls = system.install("build", APT_FAILS=step, status=status)
    assert len(calls) == 2


def test_an_optional_package_is_installed_after_the_rest(system):
    _, calls = system.install("build", "mpi", INSTALLED="cmake")
    assert [call.split()[-1] for call in calls] == ["update", "libdw-dev", "libopenmpi-dev"]


def test_an_optional_package_yields_to_its_command(system):
    (system.dir / "mpicc").symlink_to("true")
    assert system.install("mpi") == ("", [])


@pytest.mark.parametrize("env", [{"APT_FAILS": "install"},
                                 {"MOCK_UID": "1000", "SUDO_REFUSES": "yes"}])
def test_an_optional_package_never_stops_the_build(system, env):
    output, _ = system.install("build", "mpi", INSTALLED="cmake libdw-dev", **env)
    assert output == "Going on without the optional libopenmpi-dev.\n"


def test_elsewhere_it_lists_the_packages_and_goes_on(system):
    (system.dir / "apt-get").unlink()
    output, _ = system.install("build", "test")
    assert "cmake libdw-dev llvm-19\n" in output


def test_an_unknown_group_is_refused(system):
    output, _ = system.install("biuld", status=2)
    assert "[biuld]" in output


SOUND_TREE = {
    "src/CMakeLists.txt": "add_module(base m)\nadd_module(store ls_base)\nadd_module(cli)\n",
    "src/main.c": '#include "cli/cli.h"\nexit(0);\n',
    "src/base/memory.c": "abort();\n",
    "src/store/stream.h": "#include <sys/stat.h>\n",
    "src/store/stream.c": """\
#include "base/memory.h"
#include "store/stream.h"
/* The program may exit(1) here,
#include "cli/cli.h"
 * or abort(). */
puts("exit(\\"now\\")"); // exit(2)
_exit(127); on_thread_exit(thread); handlers->exit(thread);
""",
    "src/cli/cli.c": '#include "store/stream.h"\nexit(2);\n',
    "workloads/kmeans/main.c": '#include "common/memory.h"\nexit(1);\n',
}


def check_order(root, files):
    for name, text in files.items():
        os.makedirs((root / name).parent, exist_ok=True)
        (root / name).write_text(text)
    return subprocess.run([ROOT / "scripts" / "check-module-order", root], text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def test_module_order_accepts_a_sound_tree(tmp_path):
    result = check_order(tmp_path, SOUND_TREE)
    assert (result.returncode, result.stdout) == (0, "")


@pytest.mark.parametrize("name, line, cause", [
    ("src/base/text.c", '#include "store/stream.h"', "store comes after base"),
    ("src/base/deep/text.h", "#  include <store/stream.h>", "store comes after base"),
    ("src/base/text.c", '#include "../store/stream.h"', "FOLDER/FILE.h"),
    ("workloads/spmv/main.c", '#include "base/memory.h"', "shares nothing"),
    ("workloads/spmv/main.c", '#include "../../src/base/memory.h"', "FOLDER/FILE.h"),
    ("src/store/chunk.c", "exit(1);", "calls exit()"),
    ("src/store/chunk.c", "if (c == '\"') /* why */ abort();", "calls abort()"),
    ("src/base/memory.c", "exit(1);", "calls exit()"),
    ("src/stray/file.c", "int x;", "is in no module"),
])
def test_module_order_names_each_breach(tmp_path, name, line, cause):
    result = check_order(tmp_path, {**SOUND_TREE, name: line + "\n"})
    assert result.returncode == 1
    assert result.stdout.startswith(f"{name}:1: ") and cause in result.stdout
