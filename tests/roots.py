"""Small root file systems that an ordinary user can make and enter."""
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import Workspace

ROW = "${db:Status-Status}\t${Package}\t${Pre-Depends},${Depends}\n"
ENTER = """
    for tree in dev proc sys; do mount --rbind "/$tree" "$0/$tree" || exit; done
    exec unshare --root="$0" --wd=/home "$@" """


class Root(Workspace):
    """Holds nothing but empty folders. Commands run inside it, in /home, with /opt/bin on PATH."""

    def __init__(self, work, name):
        if work.run("unshare", "-Urm", "true", status=None).returncode != 0:
            pytest.skip("an ordinary user may not make a user namespace here")
        self.top = work.dir / name
        folders = ("dev", "proc", "sys", "home", "opt", "tmp", "usr/lib", "usr/lib64")
        work.run("mkdir", "-p", *(self.top / folder for folder in folders))
        work.run("ln", "-s", "usr/lib", "usr/lib64", self.top)
        super().__init__(self.top / "home", "/opt/bin")
        self.env |= {"HOME": "/home", "TMPDIR": "/tmp"}
        self.outside = work

    def start(self, *command, **options):
        return super().start("unshare", "-Urm", "sh", "-c", ENTER, self.top, *command, **options)

    def add_packages(self, relations):
        """Adds the shared libraries of these packages and of all that they depend on, from this
        machine, and a database in which dpkg finds just those."""
        packages = sorted(closure(relations))
        for path in map(Path, dpkg_query("-L", *packages).splitlines()):
            if re.search(r"\.so(\.\d+)*$", path.name) and path.is_file():
                copy = self.top / path.relative_to("/")
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(path, copy)
        database = self.top / "var" / "lib" / "dpkg"
        for folder in ("info", "updates"):
            (database / folder).mkdir(parents=True)
        (database / "status").write_text(dpkg_query("-s", *packages))
        for path in self.top.rglob("*"):
            self.give(path)

    def dpkg(self, *arguments):
        return self.outside.run("unshare", "-Ur", "dpkg", f"--root={self.top}",
                                f"--log={self.top}/tmp/log", *arguments)


def dpkg_query(*arguments):
    return subprocess.run(["dpkg-query", *arguments], capture_output=True, text=True).stdout


def closure(relations):
    """The installed packages that a Depends field brings in."""
    found, pending = set(), {relations}
    while pending:
        names = set(re.findall(r"(?:^|[,|])\s*([a-z0-9][-+.\w]+)", ",".join(pending))) - found
        listing = dpkg_query("-W", "-f", ROW, *names) if names else ""
        rows = [line.split("\t") for line in listing.splitlines() if line.startswith("installed")]
        found |= {name for _, name, _ in rows}
        pending = {depends for _, _, depends in rows}
    return found
