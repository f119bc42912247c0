"""Control-flow graphs and loop forests of compiled files, on both instruction sets."""
import json
import random
import re
import subprocess
from pathlib import Path

import pytest

from harness import TIMEOUT_S, tool

CROSS = "aarch64-linux-gnu-gcc"
CLANG_CROSS = "clang --target=aarch64-linux-gnu -fuse-ld=lld"
PROTECTED = "-fstack-protector-all -fcf-protection"
BUILDS = [
    "gcc -O0", "gcc -O1 -fno-pie -no-pie", f"gcc -O2 {PROTECTED} -fno-plt", "gcc -Os",
    "gcc -O2 -fPIC -shared", "gcc -O2 -static",
    "clang -O0", f"clang -O2 {PROTECTED}", "clang -O2 -fno-pie -no-pie -fno-plt",
    f"{CROSS} -O0", f"{CROSS} -O2 -fstack-protector-all -mbranch-protection=standard",
    f"{CROSS} -O2 -fPIC -shared -fno-plt", f"{CLANG_CROSS} -O0", f"{CLANG_CROSS} -O2",
]
LIBRARIES = [
    "/usr/lib/x86_64-linux-gnu/libc.so.6", "/usr/lib/x86_64-linux-gnu/liblammps.so.0",
    "/usr/lib/x86_64-linux-gnu/libopenblas.so.0", "/usr/aarch64-linux-gnu/lib/libc.so.6",
]


def run(*command):
    result = subprocess.run(command, text=True, capture_output=True, timeout=TIMEOUT_S)
    assert result.returncode == 0, result.stderr
    return result.stdout


def functions_of(*arguments):
    """The tool also checks the promises of function_loops.h, for every function."""
    return [json.loads(line) for line in run(tool("analysis-loops"), *arguments).splitlines()]


def shape(function):
    """The forest in brackets: round for a reducible loop and square for an irreducible one."""
    def children(parent):
        return "".join(("[{}]" if loop["irreducible"] else "({})").format(children(index))
                       for index, loop in enumerate(function["loops"]) if loop["parent"] == parent)
    return children(-1)


class Program:
    def __init__(self, work, command, source):
        self.path = work.dir / re.sub(r"\W", "_", command + source)
        work.build(f"{command} {source} -o {self.path}", f"loops/{source}")
        self.functions = {function["symbol"]: function for function in functions_of(self.path)}

    def shape(self, symbol):
        assert self.functions[symbol]["unresolved"] == self.functions[symbol]["undecoded"] == 0
        return shape(self.functions[symbol])

    def instructions(self, symbol):
        """Each instruction's text, and whether it lies in a loop."""
        ranges = [span for loop in self.functions[symbol]["loops"] for span in loop["ranges"]]
        listing = run("llvm-objdump-19", "-d", "--no-show-raw-insn", self.path,
                      f"--disassemble-symbols={symbol},{symbol}.cold")
        return [(text, any(start <= int(address, 16) < end for start, end in ranges))
                for address, text in re.findall(r"^ *([0-9a-f]+): +\t(.*)", listing, re.M)]

    def shifts_outside_loops(self, symbol):
        """Every case of the switches in control.c holds a shift or an exclusive or."""
        return [text for text, in_loop in self.instructions(symbol)
                if not in_loop and re.match(r"sar|asr|eor|xorq", text)]


@pytest.fixture(scope="module", params=BUILDS)
def control(request, module_work):
    return Program(module_work, request.param, "control.c")


@pytest.fixture(scope="module", params=[("gcc", "x86_64"), (CROSS, "aarch64")], ids=lambda p: p[1])
def shapes(request, module_work):
    compiler, isa = request.param
    return Program(module_work, compiler, f"shapes_{isa}.s")


@pytest.mark.parametrize("symbol, expected", [
    ("wide_switch", "()"), ("adjacent_tables", "()()"), ("masked_switch", "()"),
    ("nested_switches", "()"), ("computed_goto", "()")])
def test_a_loop_around_jump_tables_holds_every_case(control, symbol, expected):
    assert control.shape(symbol) == expected
    assert control.shifts_outside_loops(symbol) == []


def test_jumps_with_no_table_lead_to_the_labels_taken(control):
    assert control.shape("direct_threading") == "()"


def test_calls_that_never_return_stay_out_of_the_loop(control):
    assert control.shape("failing_calls") == "()"
    calls = [text for text, in_loop in control.instructions("failing_calls")
             if in_loop and re.match(r"call|bl\b|blr", text)]
    assert len(calls) == 1, "only snprintf returns"


def test_an_empty_endless_loop_is_a_loop(control):
    assert control.shape("endless") == "()"


def test_tail_recursion_is_a_loop_and_tail_calls_are_not(control):
    calls_itself = any("<tail_recursion>" in text or "<tail_recursion@" in text
                       for text, _ in control.instructions("tail_recursion")
                       if re.match(r"call|bl\b", text) or "@plt" in text)
    if "shared" not in control.path.name:
        assert control.shape("tail_recursion") == ("" if calls_itself else "()")
    for symbol in ("ping", "pong", "indirect_tail_call", "table_of_functions"):
        assert control.shape(symbol) == ""


def test_a_loop_with_several_entries_is_one_irreducible_loop(control):
    assert control.shape("goto_into_loop") == "[]"
    assert control.shape("duff") == "[]"
    assert control.shape("loop_in_irreducible") == "[()]"


def test_back_edges_to_one_header_are_one_loop_unless_they_are_a_nest(control):
    assert control.shape("several_back_edges") == "()"
    assert control.shape("shared_header") == "(())"


def test_stripping_changes_no_loop(control):
    strip = "aarch64-linux-gnu-strip" if "aarch64" in control.path.name else "strip"
    run(strip, control.path, "-o", f"{control.path}.stripped")
    stripped = {found["entry"]: found for found in functions_of(f"{control.path}.stripped")}
    for symbol in ("wide_switch", "adjacent_tables", "computed_goto", "duff", "shared_header"):
        function = control.functions[symbol]
        assert stripped[function["entry"]]["loops"] == function["loops"]


@pytest.mark.parametrize("command", ["g++ -O0", "g++ -O2", "clang++ -O2", "g++ -O2 -fno-plt"])
def test_landing_pads_keep_their_loops_and_spoil_no_other(work, command):
    program = Program(work, command, "exceptions.cpp")
    for symbol in ("catches_in_loop", "loops_in_handler", "checked_access"):
        assert program.shape(symbol) == "()"


@pytest.mark.parametrize("options", ["-O0", f"-O2 {PROTECTED} -fcheck=bounds", "-O2 -fno-plt"])
def test_a_fortran_stop_stays_out_of_the_loop(work, options):
    program = Program(work, f"gfortran {options}", "kernels.f90")
    assert program.shape("checked_") == "()"
    calls = [in_loop for text, in_loop in program.instructions("checked_") if "call" in text]
    assert calls and not any(calls)


@pytest.mark.parametrize("symbol, expected", [
    ("after_plt_call", ""), ("after_got_call", ""), ("after_stack_check", ""),
    ("after_local_call", ""), ("after_returning_call", "()"), ("after_call_that_runs_on", "()"),
    ("spilled_base", "()"), ("table_without_bound", ""), ("padded_rotation", "()"),
    ("nest_with_one_header", "(())"), ("loops_that_enter_each_other", "[()()]")])
def test_exact_shapes(shapes, symbol, expected):
    assert shapes.shape(symbol) == expected


def test_an_unresolved_jump_is_counted_and_loses_no_visible_loop(shapes):
    function = shapes.functions["unresolved"]
    assert (function["unresolved"], shape(function)) == (1, "()()")


def test_undecoded_bytes_are_counted_and_stay_in_their_loop(shapes):
    function = shapes.functions["undecoded"]
    assert function["undecoded"] in (2, 4)
    ((start, end),) = function["loops"][0]["ranges"]
    assert start == function["entry"] and end - start in (7, 12)


def test_decoding_follows_the_branches(work):
    functions = Program(work, "gcc", "shapes_x86_64.s").functions
    assert (shape(functions["data_between_code"]), shape(functions["skips_prefix"])) == ("()", "()")
    assert functions["skips_prefix"]["undecoded"] == 0


@pytest.mark.parametrize("path", LIBRARIES)
def test_every_function_of_a_real_library(path):
    functions = functions_of(path)
    assert sum(len(function["loops"]) for function in functions) > 3000
    assert sum(function["unresolved"] for function in functions) <= len(functions) / 1000
    assert sum(function["undecoded"] > 0 for function in functions) <= len(functions) / 1000


def test_results_do_not_depend_on_the_order_of_questions():
    assert functions_of(LIBRARIES[0]) == functions_of("--backwards", LIBRARIES[0])


@pytest.mark.parametrize("command", ["gcc -O2 -g", "gcc -O0 -fno-pie -no-pie", f"{CROSS} -O2 -g"])
def test_damaged_code_and_tables_keep_the_promises(work, command):
    path = Program(work, command, "control.c").path
    spans = [(int(offset, 16), int(size, 16)) for offset, size in re.findall(
        r"\.(?:text|rodata|rela\.dyn|debug_line) +\w+ +\w+ (\w+) (\w+)",
        run("llvm-readelf-19", "-SW", path))]
    original = path.read_bytes()
    generator = random.Random(1)
    for _ in range(25):
        content = bytearray(original)
        for offset, size in spans:
            for _ in range(size // generator.choice([4, 40, 400])):
                content[offset + generator.randrange(size)] = generator.randrange(256)
        Path(f"{path}.damaged").write_bytes(content)
        assert functions_of(f"{path}.damaged")


def test_a_nest_of_fifty_thousand_loops(work):
    depth = 50_000
    work.write("deep.s", ".globl main\n.type main, @function\nmain:\n"
               + "".join(f".L{n}: inc %eax\n" for n in range(depth))
               + "".join(f"jz .L{n}\n" for n in reversed(range(depth)))
               + "ret\n.size main, . - main\n")
    work.run("clang", "-g", "deep.s", "-o", "deep")
    (function,) = functions_of(work.dir / "deep", "main")
    assert [loop["parent"] for loop in function["loops"]] == list(range(-1, depth - 1))
