"""A real Slurm of two nodes, which the ordinary user runs in private namespaces.

It has its own network, process table, configuration and state, so it meets no other Slurm.
"""
import copy
import os
import pwd
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

from harness import Workspace, children, ordinary_user, wait_until

NODES = ("n01", "n02")
KILL_WAIT_S = 4
FINAL_STATES = {"COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "NODE_FAIL"}
NAMESPACES = ["unshare", "--map-current-user", "--keep-caps", "--net", "--uts", "--pid", "--fork",
              "--mount-proc", "--kill-child"]
CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0,bf_interval=1
SlurmdParameters=config_overrides
KillWait={kill_wait}
MinJobAge=3600
StateSaveLocation={dir}/state
SlurmctldPidFile={dir}/slurmctld.pid
SlurmdPidFile={dir}/slurmd-%n.pid
SlurmdSpoolDir={dir}/spool-%n
TmpFS={dir}/local
NodeName=n01 NodeAddr=127.0.0.1 Port=7001 CPUs=32
NodeName=n02 NodeAddr=127.0.0.2 Port=7002 CPUs=32
PartitionName=test Nodes=ALL Default=YES State=UP
"""


def why_not(work):
    """The reason why no cluster can run here, or None."""
    for program in ("slurmctld", "slurmd", "srun"):
        if not shutil.which(program, path=work.env["PATH"]):
            return f"{program} is not installed"
    if work.run(*NAMESPACES, "true", status=None).returncode:
        return "an ordinary user cannot make namespaces here"
    return None


class LoginNode(Workspace):
    """A workspace whose commands run where the cluster can be reached."""

    def __init__(self, work, first_pid):
        self.__dict__.update(work.__dict__)
        self.root, self.first_pid = work.dir, first_pid

    def start(self, *command, **options):
        return super().start("nsenter", f"--target={self.first_pid}", "--user", "--net", "--uts",
                             "--mount", "--pid", "--preserve-credentials", "env", "-C", self.dir,
                             *command, **options)

    def folder(self, name):
        """The same login node in a new directory."""
        other = copy.copy(self)
        other.dir = self.root / name
        other.dir.mkdir()
        self.give(other.dir)
        return other

    def submit(self, script, *options):
        """Submits a batch script and returns the job's number."""
        return self.run("sbatch", "--parsable", "--open-mode=append", *options,
                        input=f"#!/bin/bash\n{script}\n").stdout.strip()

    def states(self, job):
        return set(self.run("squeue", "-h", "--states=all", "-o", "%T", "-j", job).stdout.split())

    def output(self, job):
        return "".join(path.read_text() for path in sorted(self.dir.glob(f"slurm-{job}[._]*")))

    def await_output(self, job, text, count=1):
        wait_until(lambda: self.output(job).count(text) >= count, lambda: self.output(job))

    def finish(self, job, state="COMPLETED"):
        """Waits for the job to end in this state, and returns what it printed."""
        def describe():
            return f"{self.states(job)}\n{self.output(job)}"
        wait_until(lambda: set() < self.states(job) <= FINAL_STATES, describe, pause_s=0.2)
        assert self.states(job) == {state}, describe()
        return self.output(job)


def configure(work):
    user = pwd.getpwuid(ordinary_user().get("user", os.geteuid())).pw_name
    work.env["SLURM_CONF"] = str(work.write(
        "slurm.conf", CONFIGURATION.format(user=user, dir=work.dir, kill_wait=KILL_WAIT_S)))
    work.write("cgroup.conf", "CgroupPlugin=cgroup/v1\n")
    work.run("mkdir", "state", "local",
             *(f"{kind}-{node}" for kind in ("spool", "local") for node in NODES))
    return work.give(shutil.copy(Path(__file__).with_name("slurm_cluster.sh"), work.dir))


@contextmanager
def cluster(work):
    """Runs the daemons in this workspace's directory, and gives the login node."""
    with work.start(*NAMESPACES, "bash", configure(work), work.dir, *NODES, stdin=subprocess.PIPE,
                    stderr=subprocess.STDOUT) as namespaces:
        assert namespaces.stdout.readline() == "ready\n"
        login = LoginNode(work, children(namespaces)["bash"])
        wait_until(lambda: login.run("sinfo", "-ho", "%D %T", status=None).stdout == "2 idle\n",
                   lambda: "".join(log.read_text() for log in work.dir.glob("*.log")), pause_s=0.2)
        yield login
