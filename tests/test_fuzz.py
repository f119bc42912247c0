"""Runs each libFuzzer target of tests/fuzz from its seeds, for a fixed number of inputs."""
import pytest

import fuzzing
from harness import TIMEOUT_S, only_in_the_plain_pass

# The profiler's targets make a whole report of each input.
RUNS = {"profiler-elf": 400, "profiler-frames": 1500, "profiler-graph": 1000,
        "profiler-stream": 500, "profiler-study": 2000}


@pytest.fixture(scope="module")
def fuzzers():
    only_in_the_plain_pass()
    fuzzing.build(*fuzzing.TARGETS)


@pytest.mark.parametrize("target", fuzzing.TARGETS)
def test_no_input_breaks_a_reader(fuzzers, tmp_path, target):
    fuzzing.prepare(target, tmp_path)
    result = fuzzing.run(target, tmp_path, "-seed=1", "-reload=0",
                         f"-runs={RUNS.get(target, 10000)}",
                         tmp_path / "corpus", tmp_path / "seeds", capture_output=True, text=True,
                         errors="replace", timeout=TIMEOUT_S)
    assert result.returncode == 0, result.stderr[-6000:]
    assert any(tmp_path.glob("corpus/*")), "the fuzzer found no new path, so it sees no coverage"
