"""Makes the first inputs of the profiler's fuzz targets, and the files that they open, from the
programs and recordings of the tests. Each maker fills `home` and yields the inputs."""
import json
import random
import re
import shutil
import struct

import records
from binary_tools import output, section
from harness import PROGRAMS, ROOT
from streams import chunks

RECORDINGS = ROOT / "tests" / "recordings"
ARM = "aarch64-linux-gnu-"
SMALL = "-nostdlib -Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=16"
SHARED = f"{SMALL} -shared -fPIC"


def build(home, command, *sources):
    """Neither `home` nor a temporary name gets into the result, so that runs can be repeated."""
    output("env", "-C", home, *command.split(), f"-I{PROGRAMS}", f"-fdebug-prefix-map={home}=.",
           "-save-temps", "-frandom-seed=1", "-o", "built",
           *(PROGRAMS / source for source in sources))
    return home / "built"


def elf_files(home):
    for command, source in [
            (f"gcc -O2 -g {SHARED}", "names/cold.c"),
            (f"gcc -O2 -gdwarf-4 -gz -fopenmp {SHARED}", "names/regions.c"),
            (f"clang -O2 -g -fopenmp {SHARED}", "names/regions.c"),
            (f"g++ -O2 -g {SHARED}", "fuzz/templates.cpp"),
            (f"gfortran -O2 -g -fopenmp {SHARED}", "names/procedures.f90"),
            (f"gcc -O2 -g -gsplit-dwarf {SHARED}", "names/bare.c"),
            (f"gcc -O2 -g -gz=zlib-gnu -flto {SHARED}", "names/bare.c"),
            (f"gcc -O2 -s -fno-asynchronous-unwind-tables {SHARED}", "names/bare.c"),
            (f"gcc -O2 -g -m32 {SHARED}", "names/bare.c"),
            (f"gcc -O2 -fcf-protection {SHARED} -Wl,-z,ibtplt", "names/calls.c"),
            (f"{ARM}gcc -O2 -g {SHARED}", "names/bare.c")]:
        yield build(home, command, source).read_bytes()
    yield from (path.read_bytes() for path in RECORDINGS.glob("v1/exp/modules/*"))


def unwind_files(home):
    for command, source in [
            ("gcc -O2", "unwind/shapes.c"),
            ("gcc -O2 -fno-asynchronous-unwind-tables", "unwind/shapes.c"),
            ("gcc -O2 -g1 -fno-asynchronous-unwind-tables", "names/bare.c"),
            ("gcc -s -Wl,--no-eh-frame-hdr", "names/bare.c"),
            ("gcc", "unwind/by_hand_x86_64.s"),
            ("gfortran -Ofast -mavx2", "unwind/nested.f90"),
            (f"{ARM}gcc -O2 -mbranch-protection=standard", "unwind/shapes.c"),
            (f"{ARM}gcc -O2 -fno-asynchronous-unwind-tables -fno-unwind-tables", "names/bare.c"),
            (f"{ARM}gcc", "unwind/by_hand_aarch64.s")]:
        yield build(home, f"{command} {SHARED}", source).read_bytes()


def functions(home):
    """Each function alone, with the data that it refers to."""
    for prefix, flags, source in [
            ("", "-O2 -fno-pic", "loops/control.c"), ("", "-O2 -fPIE", "loops/control.c"),
            ("", "-O3 -march=skylake-avx512", "advice/faults.c"), ("", "-O3", "loops/kernels.c"),
            (ARM, "-O2", "loops/control.c"), (ARM, "-O3", "advice/faults.c"),
            (ARM, "-O3 -march=armv8.2-a+sve", "loops/kernels.c")]:
        code = build(home, f"{prefix}gcc -c -ffunction-sections -fdata-sections {flags}", source)
        for row in map(str.split, output(f"{prefix}nm", "-S", code).stdout.splitlines()):
            if row[-2] != "T":
                continue
            (home / "script").write_text(
                f"SECTIONS {{ .all 0x10000 : {{ *(.text.{row[3]} .text.startup.{row[3]}) "
                "*(.text* .rodata* .data* .got*) } .bss : { *(.bss*) } "
                "/DISCARD/ : { *(.eh_frame .comment .note*) } }")
            output(f"{prefix}ld", "-T", home / "script", "--gc-sections", "-e", row[3],
                   "--noinhibit-exec", "-o", home / "linked", code)
            linked = (home / "linked").read_bytes()
            start, size = section(home / "linked", ".all")
            yield struct.pack("<BH", prefix == ARM, int(row[1], 16)) + linked[start:start + size]


def keep_modules(home):
    """Builds the binaries of the made experiment. Yields the record, the code and the targets of
    the branches of each."""
    for index, (name, command, source) in enumerate([
            ("app", "gcc -O2 -g1", "loops/scalar.c"),
            ("libmpi.so.40", "gcc -O2", "fuzz/runtimes.c"),
            ("libgomp.so.1", "gcc -O2", "fuzz/runtimes.c"),
            ("libarm.so", f"{ARM}gcc -O2 -g1", "loops/scalar.c")]):
        identity = f"{index:02}" * 8
        path = build(home, f"{command} {SHARED} -Wl,--build-id=0x{identity}", source)
        listing = output(f"{ARM if 'arm' in name else ''}objdump", "-d", path).stdout
        yield (records.module(f"/run/{name}", identity, is_program=not index),
               section(path, ".text"), re.findall(r"\s(?:j\w+|b\.\w+)\s+([0-9a-f]+) <", listing))
        shutil.move(path, home / "experiment/modules" / identity)


def made_stream(modules, rank, generator):
    made = [records.start(rank, 2, ["cycles", "instructions"]), *(own for own, *_ in modules),
            *(records.module(kind=kind) for kind in range(1, 7))]
    frames = 24
    for own in range(frames):
        index = generator.randrange(len(modules) + (6 if own % 3 == 2 else 0))
        start, size = modules[index][1] if index < len(modules) else (0, 3)
        made.append(records.frame(generator.randint(0, min(own, 3)), index,
                                  start + generator.randrange(size)))
    made += [records.link(1, 0), records.process(rank=rank, ranks=2),
             records.process(1, 0, "/bin/sh", rank, 2), records.thread(), records.thread(1),
             records.thread(2, 1), records.span(cores=["big", "little"][:rank + 1])]
    for thread in range(3):
        samples = {own: generator.randint(1, 40) for own in generator.sample(range(frames), 12)}
        made += [records.usage(samples, thread), *(
            records.counts(samples, thread, event, rank * thread % 2) for event in (0, 1))]
    for thread, index in enumerate((0, 3)):
        headers = [int(target, 16) for target in modules[index][2][:6]]
        made.append(records.nests(
            records.nest(headers[0], 90, index, own=(1, 89, 5000), rises=89), *(
                records.nest(header, 80, index, parent, entry=parent % 4, outer=(1, 1, 79, 4900),
                             trips=7 * parent) for parent, header in enumerate(headers, 1)),
            thread_number=thread))
    made += [records.part(kind, "0-3" if kind else "0-7") for kind in range(7)]
    return [*made, records.note("note", "A \x1b[31m \udcff </script>"), records.end()]


def stored_records(path):
    for kind, payload in chunks(path.read_bytes()):
        while payload:
            length = next(at for at, byte in enumerate(payload, 1) if byte < 0x80)
            size = sum((byte & 0x7f) << 7 * at for at, byte in enumerate(payload[:length]))
            yield kind, payload[length:length + size]
            payload = payload[length + size:]


def streams(home):
    shutil.copytree(RECORDINGS / "v1/exp", home / "marked")
    shutil.copytree(home / "marked/modules", home / "experiment/modules")
    records.write_experiment(home / "experiment")
    modules = list(keep_modules(home))
    generator = random.Random(1)
    for choice in range(108):
        pair = [made_stream(modules, rank, generator) for rank in (0, 1)] if choice % 5 else [
            stored_records(path) for path in sorted(home.glob("marked/nodes/*/*"))]
        yield bytes([choice // 6, choice // 5, choice]) + b"\0\0\0".join(
            b"".join(struct.pack("<BH", kind, len(body)) + body for kind, body in stream)
            for stream in pair)


def study_files(home):
    shutil.copytree(RECORDINGS / "v1/exp", home / "marked")
    shutil.copytree(RECORDINGS / "study-v1/study", home / "study")
    for run in range(2, 6):
        shutil.copytree(home / f"study/runs/{run % 2}", home / f"study/runs/{run}")
    yield b"m0" + (home / "marked/experiment").read_bytes()
    saved = json.loads((home / "study/study.json").read_text())
    saved["runs"] = [{**run, "wall_s": 1 + turn / 8 + run["configuration"], "metric": 3 - turn,
                      "confirms": turn == 2} for turn in range(3) for run in saved["runs"]]
    for own in saved["configurations"]:
        own.update(compiler="gcc", flags="-O2", code="1f", build_s=1, variant="small")
    for choice in range(32):
        saved.update(kind=("scale", "tune", "repeat")[choice % 3], best=choice % 2)
        yield bytes([ord("j"), choice]) + json.dumps(saved, separators=",:").encode()


MAKERS = {"profiler-elf": elf_files, "profiler-frames": unwind_files, "profiler-graph": functions,
          "profiler-stream": streams, "profiler-study": study_files}
