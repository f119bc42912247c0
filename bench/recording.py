"""What recording costs, beside perf and gperftools, as an ordinary user."""
import json
import shutil
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any

import gaps
import peers
from figures import medians, show
from profiler import LAMMPS, MPIRUN, PERF_RECORD, RECORD, become_ordinary_user, record_lammps
from timing import BUILD, output_of

DEFAULT_HZ = 250
MEMORY_RUN_S = 40


def profilers(rate_hz: int) -> dict[str, list[str]]:
    """What goes before a command. The timer of gperftools is no quicker than the kernel's tick."""
    perf = [*PERF_RECORD, "-e", "cpu-clock:u", "-F", str(rate_hz)]
    prefixes: dict[str, list[str]] = {
        "bare": [], "ours": [*RECORD[:-1], "--rate", str(rate_hz), "--"],
        "perf": [*perf, "--"], "perf dwarf": [*perf, "--user-callchains",
                                              "--call-graph", "dwarf", "--"]}
    if rate_hz <= DEFAULT_HZ:
        prefixes["gperftools"] = ["env", "LD_PRELOAD=libprofiler.so.0", "CPUPROFILE=gperftools.out",
                                  f"CPUPROFILE_FREQUENCY={rate_hz}"]
    return prefixes


def run_of(experiment: str = "exp") -> Any:
    return json.loads(output_of(["./loopscope", "report", experiment, "--view", "categories",
                                 "--format", "json"]))["run"]


def start_and_stop() -> bool:
    prefixes = {**profilers(DEFAULT_HZ), "perf": PERF_RECORD}
    usages = medians([[*prefix, "true"] for prefix in prefixes.values()], rounds=21)
    added = {name: 1000 * (one.wall_s - usages[0].wall_s) for name, one in zip(prefixes, usages)}
    del added["bare"]
    return show("Time added to `true`", "ms", added.pop("ours"), max(10, added["perf"] / 10), added)


def slowdowns(prefixes: dict[str, list[str]], load: gaps.Load, scale: int) -> dict[str, float]:
    """The thread has a core of its own, so the recorder's time is not in its gaps."""
    return {name: scale * (cost.gaps + cost.outside)
            for name, cost in gaps.costs(prefixes, load).items()}


def sampling_cost() -> bool:
    """A stack that is larger than the kernel's copy is read often at first, hence the warm-up."""
    usual = profilers(DEFAULT_HZ)
    percent = slowdowns(usual, gaps.Load(), 100)
    deep = slowdowns({name: usual[name] for name in ("bare", "ours")},
                     gaps.Load(stack_bytes=128 << 10, warm_up_s=2), 100)
    micros = slowdowns(profilers(1000), gaps.Load(), 1000)
    return all([show("Slowdown at the default rate", "%", percent.pop("ours"), 1, percent),
                show("The same with 128 KiB of stack", "%", deep["ours"], 1),
                show("Cost of a sample at 1 kHz", "us", micros.pop("ours"), micros["perf dwarf"],
                     micros)])


def restless_programs() -> bool:
    """On one core, which the recorder shares: waking another core would be most of the time."""
    commands = {name: [*prefix, "./restless"] for name, prefix in profilers(DEFAULT_HZ).items()}
    commands["ptrace engine"] = [*RECORD[:-1], "--engine", "ptrace", "./restless"]
    commands["as on 128 CPUs"] = [*commands["ours"], "127"]
    rounds = [{name: output_of(["taskset", "-c", "0", *command]).split()
               for name, command in commands.items()} for _ in range(5)]
    creation, switch, opening = (
        {name: statistics.median(float(one[name][index]) for one in rounds) for name in commands}
        for index in range(3))
    show("Creating and joining a thread", "us", creation.pop("ours"), peers=creation)
    show("A context switch", "us", switch.pop("ours"), peers=switch)
    return show("Opening and closing 127 more events", "ms", opening["as on 128 CPUs"] / 1000)


def size_of(pattern: str) -> int:
    return sum(path.stat().st_size for path in Path().glob(pattern))


def stream_size() -> bool:
    record_lammps("./loopscope")
    samples = run_of()["samples"]
    sizes = {}
    for name in ("perf", "perf dwarf"):
        output_of([*profilers(DEFAULT_HZ)[name], *MPIRUN, *LAMMPS])
        sizes[name] = size_of("perf.data") / len(
            output_of(["perf", "script", "-G", "-F", "tid"]).splitlines())
    show("LAMMPS: kept binaries", "MB", size_of("exp/modules/*") / 1e6)
    return show("LAMMPS: stream", "B/sample", size_of("exp/nodes/*/*") / samples, sizes["perf"] / 4,
                sizes)


def high_rate_and_long_run() -> bool:
    """The stacks of the long run are drawn from those that LAMMPS shows at 10 kHz."""
    record_lammps("./loopscope", "--rate", "10000")
    run = run_of()
    sizes = [int(size) for size in output_of(
        ["./long-run", next(Path().glob("exp/nodes/*/*")), "long.stream", 10, 100, 1000]).split()]
    return all([
        show(f"Lost at 10 kHz, of {run['samples']} on two ranks", "", run["lost_samples"], 0),
        show("A thread's stream after 10 minutes", "MB", sizes[0] / 1e6),
        show("From 10 minutes to 100", "x size", sizes[1] / sizes[0], 3),
        show("From 100 minutes to 1,000", "x size", sizes[2] / sizes[1], 3)])


def recorder_of(parent: int) -> Path:
    children = Path(f"/proc/{parent}/task/{parent}/children").read_text().split()
    return next(path for path in (Path("/proc", child) for child in children)
                if (path / "comm").read_text() == "loop-recorder\n")


def peak_mb(process: Path) -> float:
    fields = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
    return int(fields["VmHWM"].split()[0]) * 1024 / 1e6


def recorder_memory() -> bool:
    """Hardly two samples have the same stack, and a thread lives for 2 ms. At 10 kHz the run has
    as many samples as half an hour at the default rate."""
    with subprocess.Popen([*profilers(10000)["ours"], "./wander", str(MEMORY_RUN_S + 2),
                           str(1 << 32), "2"], stderr=subprocess.DEVNULL) as process:
        time.sleep(MEMORY_RUN_S / 4)
        recorder = recorder_of(process.pid)
        early_mb = peak_mb(recorder)
        time.sleep(MEMORY_RUN_S * 3 / 4)
        late_mb = peak_mb(recorder)
    run = run_of()
    return all([show(f"Lost at 10 kHz, of {run['samples']} on two threads", "",
                     run["lost_samples"], 0),
                show("Recorder's peak memory, with ever new stacks", "MB", late_mb, 50),
                show("Its growth after the first quarter", "MB", late_mb - early_mb, 5)])


def run() -> bool:
    libraries = [BUILD / f"src/libls_{name}.a" for name in ("collect", "store", "base")]
    gaps.build_program()
    for name in ("wander", "restless"):
        shutil.copy(peers.build(name, "cc", "-O2", "-pthread", f"cost/{name}.c"), ".")
    shutil.copy(peers.build("long-run", "cc", "-O2", "-I../src", "cost/long_run.c", *libraries,
                            "-lzstd", "-lxxhash", "-lm"), ".")
    become_ordinary_user()
    return all([start_and_stop(), sampling_cost(), restless_programs(), stream_size(),
                high_rate_and_long_run(), recorder_memory()])
