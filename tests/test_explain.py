"""The explain command on runs and on binaries: its output, its choices and its errors."""
import csv
import io
import json
import os
import time

import pytest

from harness import line_of, only

CONTRACT = {"id", "function", "file", "line_first", "level", "instructions", "flops", "load_bytes",
            "store_bytes", "vector_pct", "vector_bits", "model", "measured", "advice"}
SCALAR_SHORT = "gcc -O2 -fno-tree-vectorize -g short.c -o short"


def explained(work, *arguments, **options):
    return json.loads(work.loopscope("explain", *arguments, "--format", "json", **options).stdout)


def codes(loop):
    return [item["code"] for item in loop["advice"]]


@pytest.fixture(scope="module")
def run(module_work):
    module_work.build(SCALAR_SHORT, "advice/short.c")
    return module_work.record("./short", 2048)


@pytest.fixture
def library(work):
    work.build("gcc -O3 -g -shared -fPIC faults.c -o faults.so", "advice/faults.c")
    return "faults.so"


def test_a_run_gives_every_sampled_loop_as_the_loop_table_has_it(run):
    result = explained(run.work, run.path)
    assert (result["schema"], result["view"]) == (1, "explain") and result["run"]["complete"]
    rows = [row for row in run.rows("loops") if row["samples"]]
    assert [loop["id"] for loop in result["loops"]] == [row["id"] for row in rows]
    for loop, row in zip(result["loops"], rows):
        assert CONTRACT <= set(loop)
        assert all(loop[key] == row[key] for key in set(loop) & set(row) - {"source_loop"})
    hot = result["loops"][0]
    assert (hot["flops"], hot["load_bytes"], hot["store_bytes"]) == (2, 16, 8)
    assert hot["model"]["bottleneck"] == "divider" and hot["measured"] is None


@pytest.mark.parametrize("compiler", ["gcc -O0", "gcc -O2", "clang -O2 -fno-unroll-loops",
                                      "aarch64-linux-gnu-gcc -O0", "aarch64-linux-gnu-gcc -O2"])
@pytest.mark.parametrize("index, kind", [("unsigned char", "irregular"), ("short", "irregular"),
                                         ("int", "constant")])
def test_an_index_that_wraps_round_walks_no_stream(work, compiler, index, kind):
    work.write("ring.c", f"""
        void ring(long n, double *y) {{
            {index} at = 0;
            for (long i = 0; i < n; i++, at += 3) y[at] = y[at] / 3 + 1;
        }}""")
    work.build(f"{compiler} -g -shared -fPIC ring.c -o ring.so")
    loops = explained(work, "ring.so", "--function", "ring", "--no-model")["loops"]
    kinds = {stream["kind"] for loop in loops for stream in loop["streams"]}
    assert kinds - {"invariant"} == {kind}


def test_whole_run_gains_follow_amdahls_law(run):
    hot = explained(run.work, run.path)["loops"][0]
    share = hot["self_pct"] / 100
    assert hot["gain_vectorised"] > 1.3
    assert hot["run_gain_vectorised"] == pytest.approx(
        1 / (1 - share + share / hot["gain_vectorised"]))
    summary = run.report("summary")
    metrics = summary["metrics"]
    assert metrics["speedup_vectorised"] == pytest.approx(hot["run_gain_vectorised"], rel=0.02)
    assert metrics["speedup_vectorised_loops_80"] == 1
    assert metrics["vectorised_pct"] < 2 and metrics["array_access_efficiency_pct"] > 98


def test_the_summary_names_the_most_valuable_actions(work):
    work.build(SCALAR_SHORT, "advice/short.c")
    run = work.record("./short", 2048, rate=5000)
    actions = run.report("summary")["actions"]
    assert {action["code"] for action in actions} == {"not-vectorised", "divide-sqrt"}
    assert {action["loop"] for action in actions} == {run.rows("loops")[0]["id"]}


def test_source_and_assembly_hold_all_of_a_loops_samples(run):
    row = run.rows("loops")[0]
    (loop,) = explained(run.work, run.path, "--loop", row["id"])["loops"]
    assert sum(item["samples"] for item in loop["assembly"]) == row["samples"]
    assert sum(item["samples"] for item in loop["source"]) == row["samples"]
    assert "the work" in only(loop["source"], line=line_of("advice/short.c", "the work"))["text"]
    listed = run.work.run("objdump", "-d", "--no-show-raw-insn", "short").stdout
    (divide,) = [item for item in loop["assembly"] if item["text"].startswith("divsd")]
    assert f"{divide['address'][2:]}:\tdivsd" in listed
    text = run.work.loopscope("explain", run.path, "--loop", row["id"],
                              env={"COLUMNS": "80"}).stdout
    assert "divsd" in text and "to[i] = from[i]" in text and "L1" in text
    assert max(map(len, text.splitlines())) <= 80


def test_a_binary_has_the_ids_of_its_runs(run):
    hot = run.rows("loops")[0]["id"]
    (by_name,) = explained(run.work, "short", "--function", "scale")["loops"]
    assert by_name["id"] == hot and by_name["self_s"] is None
    assert explained(run.work, "short", "--loop", hot)["loops"] == [by_name]


def test_csv_has_the_figures_of_json(run):
    loops = explained(run.work, run.path)["loops"]
    rows = list(csv.DictReader(io.StringIO(
        run.work.loopscope("explain", run.path, "--format", "csv").stdout)))
    assert [row["id"] for row in rows] == [loop["id"] for loop in loops]
    assert float(rows[0]["model_cycles"]) == loops[0]["model"]["cycles"]
    assert rows[0]["advice_codes"].split() == codes(loops[0])


def test_without_llvm_the_rest_is_shown(run):
    (run.work.dir / "bare").mkdir(exist_ok=True)
    program = run.work.run("which", "loopscope").stdout.strip()
    bare = {"PATH": str(run.work.dir / "bare")}
    result = json.loads(run.work.run(program, "explain", run.path, "--format", "json",
                                     env=bare).stdout)
    assert "llvm" in only(result["warnings"], code="no-model")["message"]
    hot = result["loops"][0]
    assert hot["model"] is None and hot["gain_vectorised"] is None
    assert hot["flops"] == 2 and "divide-sqrt" in codes(hot)
    summary = json.loads(run.work.run(program, "report", run.path, "--format", "json",
                                      env=bare).stdout)
    assert summary["metrics"]["speedup_vectorised"] is None


def test_aarch64_without_llvm_is_unknown_and_not_zero(work):
    work.build("aarch64-linux-gnu-gcc -O3 -g -shared -nostdlib faults.c -o arm.so",
               "advice/faults.c")
    result = explained(work, "arm.so", "--function", "triad",
                       env={"LOOPSCOPE_LLVM_MCA": "/nonexistent/llvm-mca"})
    assert only(result["warnings"], code="no-disassembler")
    (loop,) = result["loops"]
    assert loop["flops"] is None and loop["advice"] == [] and loop["vector_bits"] == 128


@pytest.mark.parametrize("function, cause", [("power", "calls"), ("count_shared", "atomic")])
def test_a_loop_that_cannot_be_modelled_is_flagged(work, library, function, cause):
    (loop,) = explained(work, library, "--function", function)["loops"]
    assert loop["model"] is None and cause in loop["model_note"]


def test_a_newer_source_is_not_shown(work, library):
    os.utime(work.dir / "faults.c", (time.time() + 60, time.time() + 60))
    result = explained(work, library, "--function", "triad")
    assert "faults.c is newer" in only(result["warnings"], code="source-changed")["message"]
    assert {line["text"] for line in result["loops"][0]["source"]} == {None}


def test_a_stripped_function_is_named_by_its_address(work, library):
    (named,) = explained(work, library, "--function", "divide")["loops"]
    work.run("strip", library)
    (loop,) = explained(work, library, "--function", named["address"])["loops"]
    assert (loop["id"], loop["flops"], loop["file"]) == (named["id"], named["flops"], None)
    assert "divide-sqrt" in codes(loop)


def test_cxx_and_openmp_functions_are_found_by_their_plain_names(work):
    work.write("a.cpp", """
        namespace sim { template <class T> void relax(T *a, int n) {
            #pragma omp parallel for
            for (int i = 0; i < n; i++) a[i] = a[i] * a[i] + 1;
        }
        template void relax<float>(float *, int); }
        void relaxed(float *a, int n) { for (int i = 0; i < n; i++) a[i] /= 3; }""")
    for compiler in ("g++", "clang++"):
        work.run(compiler, "-O2", "-g", "-fopenmp", "-shared", "-fPIC", "a.cpp", "-o", "a.so")
        for name in ("relax", "sim::relax"):
            loops = explained(work, "a.so", "--function", name)["loops"]
            assert loops and all("OpenMP region" in loop["function"] for loop in loops)


def test_source_text_cannot_drive_the_terminal(work):
    work.write("e.c", "void f(float *a, int n) { while (n--) a[n] *= 3; /* \033[2J */ }\n")
    work.run("gcc", "-O1", "-g", "-shared", "e.c", "-o", "e.so")
    text = work.loopscope("explain", "e.so", "--function", "f").stdout
    assert "\033" not in text and "\\x1b[2J" in text


@pytest.mark.parametrize("arguments, status, message", [
    (["faults.so"], 2, "--function"),
    (["faults.so", "--function", "tria"], 1, "It has triad"),
    (["faults.so", "--loop", "bcd-10"], 1, "no such loop"),
    (["faults.so", "--function", "sum", "--rank", "0"], 2, "not a binary"),
    (["faults.so", "--function", "sum", "--cpu", "pentium-nine"], 1, "pentium-nine"),
    (["faults.so", "--function", "sum", "--cpu", "a64fx"], 1, "instruction set"),
    (["faults.so", "--function", "sum", "--llvm-mca", "./none"], 1, "./none"),
    (["faults.c", "--function", "sum"], 1, "faults.c"),
    (["missing"], 1, "missing"),
    (["."], 1, "experiment"),
])
def test_errors_name_their_cause(work, library, arguments, status, message):
    kept = work.write("kept.txt", "earlier")
    result = work.loopscope("explain", *arguments, "-o", kept, status=status)
    assert message in result.stderr and kept.read_text() == "earlier"


def test_an_unsampled_loop_or_function_of_a_run_is_refused(run):
    for option in ("--loop", "--function"):
        assert "nowhere" in run.work.loopscope("explain", run.path, option, "nowhere",
                                               status=1).stderr


@pytest.mark.parametrize("command, function, code, word", [
    ("kmeans --points 100000 --centroids 50 --iterations 8", "nearest_centroid", "divide-sqrt",
     "scalar square root"),
    ("haccmk --count 20 --particles 4000", "force_plain", "math-call", "pow"),
    ("spmv --mesh 39 -r 200", "csr_multiply", "indirect-access", "loaded data"),
])
def test_the_plain_workloads_show_their_faults(work, command, function, code, word):
    run = work.record(*f"loopscope-{command} --kernel plain --threads 1".split())
    loops = explained(work, run.path, "--function", function)["loops"]
    if "-fsanitize" in loops[0]["flags"]:
        # The checks make it another kernel, whose first fault they are.
        code, word = "compiler-flags", "It was built with"
    assert any(item["code"] == code and word in item["message"]
               for loop in loops for item in loop["advice"])
