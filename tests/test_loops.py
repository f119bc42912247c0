"""Awkward loops from the recording to the report. test_flow.py has the full range of builds."""
import pytest

from harness import assert_time, line_of, only, own_times

RATE = 2000


@pytest.fixture(scope="module", params=["gcc", "clang"])
def experiment(request, module_work):
    module_work.build(f"{request.param} -g -O3 -fcf-protection -fstack-protector-all running.c "
                      f"-o running-{request.param}", "loops/running.c", "loops/control.c")
    return module_work.record(f"./running-{request.param}", rate=RATE)


@pytest.mark.parametrize("function, irreducible", [
    ("wide_switch", False), ("computed_goto", False), ("failing_calls", False), ("duff", True)])
def test_one_loop_takes_all_the_time(experiment, function, irreducible):
    loop = only(experiment.rows("loops"), function=function)
    assert (loop["level"], loop["irreducible"]) == ("single", irreducible)
    assert_time(loop["self_s"], own_times(experiment.result.stdout)[function], RATE)
    assert only(experiment.rows("functions"), function=function)["unresolved_jumps"] == 0
    assert "unresolved-jumps" not in experiment.warnings()


def test_a_vector_loop_names_its_source_loop(experiment):
    loops = [row for row in experiment.rows("loops") if row["function"] == "triad"]
    assert (loops[0]["vector_pct"], loops[0]["vector_bits"]) == (100, 128)
    assert {row["line_first"] for row in loops} == {line_of("loops/running.c", "triad loop")}
    assert len({row["source_loop"] for row in loops}) == 1
    assert loops[0]["versions"] >= len(loops)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_a_range_loop_has_the_users_line(work, compiler):
    work.build(f"{compiler} -g -O3 range_loop.cpp -o range", "loops/range_loop.cpp")
    loop = work.record("./range").rows("loops")[0]
    line = line_of("loops/range_loop.cpp", "// range loop")
    assert loop["file"].endswith("range_loop.cpp")
    assert (loop["line_first"], loop["line_last"]) == (line, line + 1)


def test_an_unresolved_jump_flags_its_function_and_drops_no_sample(work):
    work.build("gcc -O2 opaque_jump.c -o opaque", "loops/opaque_jump.c")
    experiment = work.record("./opaque", rate=RATE)
    function = only(experiment.rows("functions"), function="opaque")
    assert function["unresolved_jumps"] == 1
    assert_time(function["self_s"], own_times(experiment.result.stdout)["opaque"], RATE)
    assert "unresolved-jumps" in experiment.warnings()


def test_an_empty_endless_loop_takes_its_samples(work):
    work.write("endless.c", "#include <unistd.h>\nint main(void)\n{\n    ualarm(200000, 0);\n"
                            "    for (;;) {\n    }\n}\n")
    work.build("gcc -g -O2 endless.c -o endless")
    loop = only(work.record("./endless", status=None).rows("loops"), function="main")
    assert loop["line_first"] == 5 and loop["samples"] > 10
