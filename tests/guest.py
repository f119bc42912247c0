"""Boots an aarch64 kernel under qemu, and runs the cross-built product there as an ordinary user.

The guest has no network. Its clock counts its instructions, so the load on this machine changes no
result. Programs and experiments travel through the workspace's directory, which the guest mounts.
"""
import os
import re
import select
import shlex
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

from harness import BUILD, ROOT, TIMEOUT_S, Experiment
from workloads import cmake

RIG = BUILD / "aarch64"
SYSROOT = RIG / "sysroot"
FILES = ROOT / "tests" / "aarch64"
HOME = "/home/user"
# An instruction takes 2 ** SHIFT nanoseconds, and as many cycles.
SHIFT = 3


def cross_build():
    """Fetches what the guest needs, and returns the path of its loopscope."""
    subprocess.run([ROOT / "scripts" / "fetch-aarch64", RIG], check=True)
    cmake("-S", ROOT, "-B", RIG / "build", f"-DCMAKE_TOOLCHAIN_FILE={FILES / 'toolchain.cmake'}",
          f"-DCMAKE_SYSROOT={SYSROOT}", "-DLOOPSCOPE_STRICT=ON", "-DLOOPSCOPE_MPI=OFF",
          "-DCMAKE_BUILD_TYPE=None", "-DCMAKE_C_FLAGS=-O1")
    cmake("--build", RIG / "build", "--parallel", len(os.sched_getaffinity(0)),
          "--target", "loopscope")
    return RIG / "build" / "bin" / "loopscope"


def pack_initramfs(archive, product, kernel):
    root = archive.with_suffix(".root")
    for folder in ("bin", "dev", "etc", "lib", "modules", "proc", "share", "sys", "tmp"):
        (root / folder).mkdir(parents=True)
    for library in SYSROOT.glob("**/lib/aarch64-linux-gnu/*.so*"):
        shutil.copy(library, root / "lib", follow_symlinks=False)
    for module in kernel.glob("*.ko*"):
        shutil.copy(module, root / "modules")
    for program in (product, *SYSROOT.glob("**/bin/busybox")):
        shutil.copy(program, root / "bin")
    shutil.copy(FILES / "init", root)
    (root / "etc" / "passwd").write_text(f"root::0:0::/:/bin/sh\nuser::1000:1000::{HOME}:/bin/sh\n")
    subprocess.run(f"chmod -R a+rX . && find . | cpio --quiet -o -H newc -R 0:0 >../{archive.name}",
                   shell=True, cwd=root, check=True)
    shutil.rmtree(root)


class Guest:
    """It has two CPUs, but starts with one: qemu runs them by turns, which delays their timers."""

    def __init__(self, work, product, kernel):
        self.work, self.console, self.programs = work, b"", {}
        pack_initramfs(work.dir / "initramfs", product, kernel)
        self.qemu = subprocess.Popen([
            "qemu-system-aarch64", "-M", "virt", "-cpu", "max,pauth-impdef=on", "-m", "1024",
            "-smp", "2", "-icount", f"shift={SHIFT},sleep=off",
            "-nodefaults", "-nic", "none", "-display", "none", "-serial", "stdio", "-no-reboot",
            "-fsdev", "local,id=share,path=.,security_model=none",
            "-device", "virtio-9p-device,fsdev=share,mount_tag=share",
            "-kernel", kernel / "Image", "-initrd", "initramfs",
            "-append", "console=ttyAMA0 quiet maxcpus=1 panic=-1 hostname=guest cryptomgr.notests"],
            cwd=work.dir, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            bufsize=0)

    def __enter__(self):
        try:
            self.await_status()
            self.as_root(f"mkdir -p {HOME} && chown 1000 {HOME}")
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        with self.qemu:
            self.qemu.kill()

    def cpu_s(self):
        fields = Path(f"/proc/{self.qemu.pid}/stat").read_text().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def read_console(self):
        """Waits while qemu works, up to a limit in its own CPU time: this machine may be busy."""
        start_s = last_s = self.cpu_s()
        while not select.select([self.qemu.stdout], [], [], TIMEOUT_S)[0]:
            before_s, last_s = last_s, self.cpu_s()
            if last_s == before_s or last_s - start_s > TIMEOUT_S / 2:
                return b""
        return self.qemu.stdout.read(1 << 16)

    def await_status(self):
        self.console = b""
        while not (ending := re.search(rb"guest status (\d+)\r?\n", self.console)):
            more = self.read_console()
            assert more, f"the guest has stopped:\n{self.console.decode(errors='replace')}"
            self.console += more
        return int(ending[1])

    def send(self, line):
        self.qemu.stdin.write(f"{line}\n".encode())
        return self.await_status()

    def as_root(self, line):
        assert self.send(line) == 0, self.console.decode(errors="replace")

    @contextmanager
    def setting(self, change, undo):
        self.as_root(change)
        try:
            yield
        finally:
            self.as_root(undo)

    def second_cpu(self):
        switch = "/sys/devices/system/cpu/cpu1/online"
        return self.setting(f"echo 1 >{switch}", f"echo 0 >{switch}")

    def build(self, sources, flags="", compiler="aarch64-linux-gnu-gcc"):
        """Compiles files of tests/programs into a program in the guest's home directory."""
        sources += " time/gives_way.c"
        inputs = " ".join(os.path.basename(source) for source in sources.split())
        line = f"{compiler} -O2 -g -D_GNU_SOURCE {flags} {inputs} -pthread"
        if line not in self.programs:
            name = self.programs[line] = f"program-{len(self.programs)}"
            self.work.build(f"{line} -o {name}", "stacks/apart.h", *sources.split())
            self.as_root(f"cp -p /share/{name} {HOME}")
        return f"./{self.programs[line]}"

    def run(self, *command, status=0):
        line = shlex.quote(f"exec {shlex.join(map(str, command))}")
        ended = self.send(f"cd {HOME}; su user -c {line} >/tmp/stdout 2>/tmp/stderr")
        self.as_root("cp /tmp/stdout /tmp/stderr /share")
        stdout, stderr = ((self.work.dir / name).read_text() for name in ("stdout", "stderr"))
        assert ended == status, f"{command} ended with {ended}:\n{stdout}\n{stderr}"
        return subprocess.CompletedProcess(command, ended, stdout, stderr)

    def fetch(self, name, result=None):
        """A copy of an experiment, for this machine's product to read."""
        self.as_root(f"tar -C {HOME} -cf /share/experiment.tar {name}")
        self.work.run("tar", "-xmf", "experiment.tar")
        return Experiment(self.work, self.work.dir / name, result)

    def record(self, *command, rate=1000, flags=()):
        self.work.experiments += 1
        name = f"experiment-{self.work.experiments}"
        return self.fetch(name, self.run("loopscope", "record", "-o", name, "--rate", rate, *flags,
                                         "--", *command))
