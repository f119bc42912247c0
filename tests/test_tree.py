"""Totals, and the hierarchy of calls, inlined calls and loops."""
import pytest

from harness import assert_time, line_of, only, own_times

RATE = 2000
SOURCE = "time/calls.c"


@pytest.fixture(scope="module", params=["gcc", "clang"])
def calls(request, module_work):
    module_work.build(f"{request.param} -O2 -g -o calls calls.c", SOURCE)
    return module_work.record("./calls")


def label(row):
    return f"loop:{row['line']}" if row["kind"] == "loop" else f"{row['kind']}:{row['function']}"


def paths(rows):
    """Each row under the labels from its root down."""
    by_id = {None: ()}
    for row in rows:
        by_id[row["id"]] = (*by_id[row["parent"]], label(row))
    return {by_id[row["id"]]: row for row in rows}


def ending_in(rows, *labels):
    (row,) = [row for path, row in paths(rows).items() if path[-len(labels):] == labels]
    return row


OUTER, INNER = (f"loop:{line_of(SOURCE, f'loop {name}')}" for name in ("outer", "inner"))


def test_totals_count_callees_and_recursion_once(calls):
    times = own_times(calls.result.stdout)
    functions, loops = calls.rows("functions"), calls.rows("loops")
    for row, seconds in [
            (only(functions, function="main"), sum(times.values())),
            (only(functions, function="step"), times["direct"] + times["inlined"]),
            (only(functions, function="recurse"), times["recurse"]),
            (only(loops, module="calls", line_first=line_of(SOURCE, "loop inner")),
             times["inlined"]),
            (only(loops, module="calls", line_first=line_of(SOURCE, "loop outer")),
             times["direct"] + times["inlined"])]:
        assert_time(row["total_s"], seconds, RATE)
        assert row["self_s"] < 0.01
    totals = [row["total_s"] for row in calls.rows("functions", "--sort", "total")]
    assert totals == sorted(totals, reverse=True)


def test_calls_inlined_calls_and_loops_form_one_tree(calls):
    times = own_times(calls.result.stdout)
    report = calls.report("tree")
    rows = report["groups"][0]["rows"]
    step = ("function:main", "function:step", OUTER)
    for way, path in [("direct", step), ("inlined", (*step, "inlined:inlined", INNER)),
                      ("recurse", ("function:main", *["function:recurse"] * 6))]:
        assert_time(ending_in(rows, *path, "function:leaf")["total_s"], times[way], RATE)
    assert ending_in(rows, "inlined:inlined")["line"] == line_of(SOURCE, "call inlined")
    assert ending_in(rows, INNER)["loop"] in {loop["id"] for loop in calls.rows("loops")}
    for row in rows:
        below_s = sum(child["total_s"] for child in rows if child["parent"] == row["id"])
        assert row["total_s"] == pytest.approx(row["self_s"] + below_s)
    assert sum(row["self_s"] for row in rows) == pytest.approx(
        report["run"]["samples"] / report["run"]["rate_hz"])


def test_the_callers_of_a_function_and_of_a_loop(calls):
    times = own_times(calls.result.stdout)
    rows = calls.rows("tree", "--callers", "leaf")
    leaf = only(calls.rows("functions"), function="leaf")
    root = only(rows, parent=None)
    assert (root["total_s"], root["self_s"]) == pytest.approx((leaf["total_s"], leaf["self_s"]))
    for way, caller in [("direct", OUTER), ("inlined", INNER), ("recurse", "function:recurse")]:
        assert_time(paths(rows)["function:leaf", caller]["total_s"], times[way], RATE)
    loop = only(calls.rows("loops"), module="calls", line_first=line_of(SOURCE, "loop inner"))
    above = paths(calls.rows("tree", "--callers", loop["id"]))
    assert above[INNER, "inlined:inlined", OUTER, "function:step"]["total_s"] == loop["total_s"]
    recursive = calls.rows("tree", "--callers", "recurse")
    assert [row["function"] for row in recursive[:2]] == ["recurse", "main"]
    refusal = calls.work.loopscope("report", calls.path, "--callers", "lea", status=1).stderr
    assert "Did you mean 'leaf'?" in refusal


def test_text_starts_at_main_and_indents(calls):
    text = calls.work.loopscope("report", calls.path, "--view=tree", "--top=4").stdout
    header, *lines, note = text[text.index("Total %"):].splitlines()
    names = [line[header.index("Function or loop"):] for line in lines]
    assert len(names) == 4 and "more rows" in note
    for name, start in zip(names, ["main ", " step ", "  loop "]):
        assert name.startswith(start)


def test_without_stacks_totals_are_unknown(work):
    work.build("gcc -O2 -g -o calls calls.c", SOURCE)
    experiment = work.record("./calls", flags=["--stacks", "off"])
    top = experiment.rows("functions")[0]
    assert (top["function"], top["total_s"], top["total_pct"]) == ("leaf", None, None)
    run = experiment.report("tree")["run"]
    assert run["complete_stacks_pct"] is None
    assert "no-stacks" in {warning["code"] for warning in run["warnings"]}
