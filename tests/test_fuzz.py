"""Runs each libFuzzer target of tests/fuzz from its seeds, for a fixed number of inputs."""
import os
import subprocess

import pytest

from harness import BUILD, ROOT, TIMEOUT_S

FUZZ = ROOT / "tests" / "fuzz"
TARGETS = sorted(f"{source.parent.name}-{source.stem}" for source in FUZZ.glob("*/*.c"))
RUNS = 10000


@pytest.fixture(scope="module")
def fuzzers():
    build = BUILD / "fuzz"
    subprocess.run(["cmake", "-S", FUZZ, "-B", build, "-DCMAKE_C_COMPILER=clang"], check=True)
    subprocess.run(["cmake", "--build", build, "--parallel", str(os.cpu_count())], check=True)
    return build / "bin"


@pytest.mark.parametrize("target", TARGETS)
def test_no_input_breaks_a_reader(fuzzers, tmp_path, target):
    # Clang 14's ASan cannot always start under the wide address randomisation of newer kernels.
    fixed_addresses = ["setarch", "--addr-no-randomize"]
    if subprocess.run([*fixed_addresses, "true"], check=False).returncode:
        fixed_addresses = []
    result = subprocess.run(
        [*fixed_addresses, fuzzers / target, "-seed=1", f"-runs={RUNS}", "-max_len=2048",
         "-close_fd_mask=2", ".", FUZZ / "seeds" / target],
        cwd=tmp_path, env={**os.environ, "OMP_NUM_THREADS": "1"}, capture_output=True, text=True,
        errors="replace", timeout=TIMEOUT_S, check=False)
    assert result.returncode == 0, result.stderr[-6000:]
    assert any(tmp_path.iterdir()), "the fuzzer found no new path, so it sees no coverage"
