"""The time and memory of reports, beside perf's, as an ordinary user."""
import json
import shutil
from pathlib import Path

import peers
from figures import medians, show, usage_of
from profiler import LAMMPS, MPIRUN, PERF_RECORD, RECORD, become_ordinary_user, record_lammps
from synthesis import synthesise
from timing import SOURCES, output_of

PERF_REPORT = ["perf", "report", "--stdio", "-i", "perf.data"]
DWARF_BYTES = 100e6
RANKS = 4096
THREADS = 8


def report(experiment: str, view: str) -> list[str]:
    return ["./loopscope", "report", experiment, "--view", view]


def lammps_table() -> bool:
    record_lammps("./loopscope")
    output_of([*PERF_RECORD, "-e", "cpu-clock:u", "-F", "250", "--", *MPIRUN, *LAMMPS])
    ours, perf = medians([report("exp", "loops"), PERF_REPORT], rounds=15)
    return show("LAMMPS: the loop table; perf's function table", "s", ours.wall_s, perf.wall_s,
                {"perf": perf.wall_s})


def many_ranks() -> bool:
    """Made from the recording of LAMMPS."""
    for name, ranks in (("many", RANKS), ("tenth", RANKS // 10)):
        synthesise(Path("exp"), Path(name), ranks, THREADS)
        usage_of(report(name, "loops"))
    few_files = ["prlimit", "--nofile=64"]
    loops, functions, tenth = medians(
        [few_files + report(name, view)
         for name, view in (("many", "loops"), ("many", "functions"), ("tenth", "loops"))], 5)
    what = f"{RANKS} ranks of {THREADS} threads"
    return all([show(f"{what}: a cluster table", "s", max(loops.wall_s, functions.wall_s), 5),
                show(f"{what}: memory", "MB", max(loops.peak_mb, functions.peak_mb), 500),
                show(f"{what}: cores kept busy", "", loops.cpu_s / loops.wall_s),
                show("Ten times the ranks", "x time", loops.wall_s / tenth.wall_s, 11)])


def million_samples() -> bool:
    """perf follows frame pointers here: its copies of the stack would take 8 GB."""
    program = ["./wander", "27", "2000", "1000"]
    output_of([*RECORD[:-1], "--rate", "20000", "--", *program])
    output_of([*PERF_RECORD, "-e", "cpu-clock:u", "-g", "--user-callchains", "-F", "20000", "--",
               *program])
    run = json.loads(output_of([*report("exp", "functions"), "--format", "json"]))["run"]
    perf_samples = len(output_of(["perf", "script", "-G", "-F", "tid"]).splitlines())
    *ours, perf = medians([*(report("exp", view) for view in ("loops", "lines", "tree")),
                           PERF_REPORT], rounds=3)
    return all([
        show("Samples", "", run["samples"], peers={"perf": perf_samples}),
        show("Their loops, lines and tree; perf's callers", "s", sum(one.wall_s for one in ours),
             perf.wall_s / 10, {"perf": perf.wall_s}),
        show("The memory for that", "MB", max(one.peak_mb for one in ours), perf.peak_mb / 4,
             {"perf": perf.peak_mb})])


def dwarf_bytes(path: str) -> int:
    rows = map(str.split, output_of(["size", "-A", path]).splitlines())
    return sum(int(row[1]) for row in rows if row and row[0].startswith(".debug"))


def link_copies() -> None:
    """Each copy keeps its own instances of the templates, so that all of them have samples."""
    output_of(["g++", "-O2", "-g", "-fno-gnu-unique", "-c", "templates.cpp"])
    output_of(["ld", "-r", "--force-group-allocation", "-o", "whole.o", "templates.o"])
    sections = output_of(["size", "-A", "whole.o"]).splitlines()
    shared = sum(int(row.split()[1]) for row in sections if row.startswith(".debug_str"))
    count = int(DWARF_BYTES / (dwarf_bytes("whole.o") - shared)) + 1
    for i in range(count):
        output_of(["objcopy", f"--redefine-sym=part=part{i}", "-G", f"part{i}", "whole.o",
                   f"part{i}.o"])
    Path("main.c").write_text("".join(f"long part{i}(int);" for i in range(count))
                              + "int main(void) {"
                              + "".join(f"part{i}(8000);" for i in range(count)) + "}")
    output_of(["gcc", "-o", "large", "main.c", *(f"part{i}.o" for i in range(count)), "-lstdc++"])


def large_binary() -> bool:
    link_copies()
    output_of([*RECORD, "./large"])
    firsts = []
    for _ in range(3):
        shutil.rmtree("first", ignore_errors=True)
        shutil.copytree("exp", "first")
        firsts.append(usage_of(report("first", "loops")).wall_s)
    return show(f"First report on C++ with {dwarf_bytes('large') / 1e6:.0f} MB of DWARF", "s",
                sorted(firsts)[1], 1.5)


def run() -> bool:
    shutil.copy(peers.build("wander", "cc", "-O2", "-g", "-fno-omit-frame-pointer", "-pthread",
                            "cost/wander.c"), ".")
    shutil.copy(SOURCES / "cost/templates.cpp", ".")
    become_ordinary_user()
    return all([lammps_table(), many_ranks(), million_samples(), large_binary()])
