"""What the suites of the profiler share: its commands, LAMMPS, and an ordinary user."""
import os
import pwd
import re
import shutil
from pathlib import Path

from timing import output_of, program

MELT = Path("/usr/share/lammps/examples/melt/in.melt")
MPIRUN = ["mpirun.openmpi", "--oversubscribe", "--mca", "oob_tcp_if_include", "lo",
          "--mca", "btl", "self,vader", "-n", "2"]
LAMMPS = ["lmp", "-in", "in.melt", "-log", "none"]
RECORD = ["./loopscope", "record", "--replace", "-o", "exp", "--"]
PERF_RECORD = ["perf", "record", "--no-bpf-event", "-o", "perf.data"]


def write_melt(steps: int) -> None:
    Path("in.melt").write_text(re.sub(r"(?m)^run\s+\d+", f"run {steps}", MELT.read_text()))


def record_lammps(loopscope: str, *options: str) -> None:
    """Into exp."""
    write_melt(5000)
    as_root = ["--allow-run-as-root"] if os.geteuid() == 0 else []
    output_of([*MPIRUN, *as_root, loopscope, *RECORD[1:-1], *options, "--", *LAMMPS])


def become_ordinary_user() -> None:
    """Root hides permission faults, but may be alone in reaching the build: hence the copy."""
    directory = os.getcwd()
    shutil.copy(program("loopscope"), directory)
    if os.geteuid() == 0:
        nobody = pwd.getpwnam("nobody")
        os.chown(directory, nobody.pw_uid, nobody.pw_gid)
        os.setgroups([])
        os.setgid(nobody.pw_gid)
        os.setuid(nobody.pw_uid)
    os.environ.update(HOME=directory, TMPDIR=directory, PATH="/usr/bin:/bin")
