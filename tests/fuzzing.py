"""Builds libFuzzer targets and runs them: make fuzz FUZZ='TARGET|all SECONDS [FLAG...]'.

The corpus and the inputs that fail stay in BUILD/fuzz/TARGET, and the next run goes on from them.
In place of SECONDS, the path of one input runs it alone.
"""
import os
import shutil
import subprocess
import sys
from pathlib import Path

from fuzz_seeds import MAKERS
from harness import BUILD, ROOT

FUZZ = ROOT / "tests" / "fuzz"
FUZZ_BUILD = BUILD / "fuzz"
TARGETS = sorted(f"{source.parent.name}-{source.stem}" for source in FUZZ.glob("*/*.c"))
LONGEST_INPUTS = {"profiler-elf": 32768, "profiler-frames": 16384, "profiler-graph": 8192,
                  "profiler-stream": 8192, "profiler-study": 4096}


def build(*targets):
    subprocess.run(["cmake", "-S", FUZZ, "-B", FUZZ_BUILD, "-DCMAKE_C_COMPILER=clang",
                    "--log-level=WARNING"], check=True)
    subprocess.run(["cmake", "--build", FUZZ_BUILD, "--parallel", str(os.cpu_count()), "--target",
                    *targets], check=True)


def prepare(target, folder):
    """Makes the seeds, the corpus and the target's working directory, unless they are there."""
    if (folder / "corpus").exists():
        return
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "home").mkdir(parents=True)
    (folder / "seeds").mkdir()
    for seed in FUZZ.glob(f"seeds/{target}/*"):
        shutil.copy(seed, folder / "seeds")
    for index, seed in enumerate(MAKERS[target](folder / "home") if target in MAKERS else ()):
        (folder / "seeds" / str(index)).write_bytes(seed)
    (folder / "corpus").mkdir()


def run(target, folder, *arguments, **options):
    """An input of a few KiB fails if it takes 20 s, or asks for 256 MiB at once."""
    # Clang 14's ASan cannot always start under the wide address randomisation of newer kernels.
    fixed_addresses = ["setarch", "--addr-no-randomize"]
    if subprocess.run([*fixed_addresses, "true"], check=False).returncode:
        fixed_addresses = []
    return subprocess.run(
        [*fixed_addresses, FUZZ_BUILD / "bin" / target, "-timeout=20", "-malloc_limit_mb=256",
         f"-max_len={LONGEST_INPUTS.get(target, 2048)}", "-close_fd_mask=3",
         f"-artifact_prefix={folder}/", *arguments],
        cwd=folder / "home", check=False,
        env={**os.environ, "OMP_NUM_THREADS": "1", "HOME": str(folder / "home"),
             "XDG_CACHE_HOME": ""}, **options)


def main(choice=None, length=None, *flags):
    if choice not in ("all", *TARGETS) or not length:
        sys.exit(f"{__doc__}The targets are {', '.join(TARGETS)}.")
    targets = TARGETS if choice == "all" else [choice]
    build(*targets)
    for target in targets:
        folder = FUZZ_BUILD / target
        prepare(target, folder)
        inputs = [f"-max_total_time={length}", folder / "corpus", folder / "seeds"] \
            if length.isdigit() else [Path(length).resolve()]
        if run(target, folder, *flags, *inputs).returncode:
            sys.exit(f"{target} failed.")


if __name__ == "__main__":
    main(*sys.argv[1:])
