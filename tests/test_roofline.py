"""Verdicts on loops whose bound is known from their sizes, and the roofline that shows them."""
import csv
import json
import math
import shutil

import pytest

from browsing import PHONE
from harness import only
from pages import card, table_rows, text_of, write_page

SMALL = 1000
BUILDS = {"scalar": "-O2 -fno-tree-vectorize", "vector": "-O3 -march=native"}
CORE = ("compute", "l1")
QUICKER_CODE = {"not-vectorised", "narrow-vectors", "no-fma"}
ATTEMPTS = 3


class Bench:
    """Records without limits. Only a report that is given the cache has them."""

    def __init__(self, work):
        self.work = work
        for name, flags in BUILDS.items():
            work.build(f"gcc -g {flags} kernels.c -o {name}", "roofline/kernels.c")
        self.cache = {"XDG_CACHE_HOME": str(work.dir / "cache")}
        self.limits = json.loads(
            work.loopscope("calibrate", "--format", "json", env=self.cache).stdout)["limits"]
        caches = max(level["bytes"] or 0 for level in self.limits["levels"])
        self.large = max(2 * caches, 200 << 20) // 24

    def record(self, build, *plan):
        return self.work.record(f"./{build}", *plan, rate=1000)

    def show(self, *command, calibrated=True):
        return self.work.loopscope(
            *command, env={"COLUMNS": "80", **(self.cache if calibrated else {})}).stdout

    def explain(self, experiment, *options, calibrated=True):
        return json.loads(self.show("explain", experiment.path, "--format", "json", *options,
                                    calibrated=calibrated))

    def loop(self, experiment, function, *options, calibrated=True):
        loops = self.explain(experiment, *options, calibrated=calibrated)["loops"]
        return next(loop for loop in loops if loop["function"] == function)

    def judged(self, build, kernel, size, bounds, calibrated=True):
        """The kernel's loop. Neighbours on a shared machine can blur one run beyond a verdict."""
        for _ in range(ATTEMPTS):
            experiment = self.record(build, kernel, size, 0.5)
            loop = self.loop(experiment, kernel, calibrated=calibrated)
            if loop["measured"] and loop["measured"]["bound"] in bounds:
                return loop
        pytest.fail(f"expected one of {bounds}: {loop['measured']}, {loop['model']}")


@pytest.fixture(scope="module")
def bench(module_work):
    return Bench(module_work)


@pytest.fixture(scope="module")
def mixed(bench):
    return bench.record("scalar", "triad", bench.large, 1.5, "horner", SMALL, 0.5,
                        "recur", SMALL, 0.5)


def codes(loop):
    return [item["code"] for item in loop["advice"]]


@pytest.mark.parametrize("calibrated", [True, False], ids=["calibrated", "uncalibrated"])
@pytest.mark.parametrize("build", BUILDS)
def test_the_same_triad_is_bound_by_the_core_when_small_and_by_memory_when_large(
        bench, build, calibrated):
    small = bench.judged(build, "triad", SMALL, CORE, calibrated)
    large = bench.judged(build, "triad", bench.large, ["memory"], calibrated)
    assert codes(large)[0] == "memory-bound" and not QUICKER_CODE & set(codes(large))
    assert large["gain_vectorised"] == large["run_gain_vectorised"] == 1
    assert "memory-bound" not in codes(small)
    if build == "scalar":
        assert small["gain_vectorised"] > 1.5 and "not-vectorised" in codes(small)
    for loop, size in ((small, SMALL), (large, bench.large)):
        measured = loop["measured"]
        assert measured["footprint_bytes"] == pytest.approx(24 * size, rel=0.25)
        if calibrated:
            assert measured["cycles_per_iteration"] == pytest.approx(
                measured["ns_per_iteration"] * bench.limits["clock_ghz"])
            assert measured["headroom"] >= loop["gain_vectorised"] >= 1
        else:
            assert measured["cycles_per_iteration"] is measured["headroom"] is None


def test_rows_that_each_fit_in_l1_are_found_to_come_from_memory(bench):
    loop = bench.judged("vector", "rows", bench.large, ["memory"])
    assert loop["measured"]["footprint_bytes"] < 16 << 10


def test_scattered_loads_are_bound_by_latency(bench):
    loop = bench.judged("scalar", "scatter", bench.large, ["latency"])
    assert loop["measured"]["bound_detail"] == "memory latency"
    assert codes(loop)[0] == "indirect-access" and loop["gain_vectorised"] == 1


def test_a_recurrence_is_bound_by_its_chain_and_divides_by_compute(bench):
    assert bench.judged("scalar", "recur", SMALL, ["latency"])["measured"]["bound_detail"] == \
        "dependency latency"
    assert "divide-sqrt" in codes(bench.judged("scalar", "horner", SMALL, ["compute"]))


def test_a_vector_loop_of_few_iterations_gets_a_warning(bench):
    experiment = bench.record("vector", "stubs", SMALL, 0.7, "horner", SMALL, 0.3)
    stub = next(loop for loop in bench.explain(experiment)["loops"]
                if (loop["function"], loop["level"]) == ("stubs", "innermost"))
    assert "short-trip-count" in codes(stub)
    assert "short-trip-count" not in codes(bench.loop(experiment, "horner"))


def test_no_model_and_that_of_another_cpu_give_no_wrong_verdict(bench, mixed):
    for options in (["--no-model"], ["--cpu", "x86-64-v2"]):
        measured = bench.loop(mixed, "triad", *options)["measured"]
        assert measured["bound"] == "memory" or not measured["bound"] and measured["bound_note"]


def test_the_summary_promises_nothing_for_the_loop_that_waits(bench, mixed):
    lines = bench.show("report", mixed.path).splitlines()
    (at,) = [i for i, line in enumerate(lines) if line.startswith("Headroom")]
    assert "% waits for memory" in lines[at] and lines[at + 1].startswith("Trust")
    summary = json.loads(bench.show("report", mixed.path, "--format", "json"))
    triad = bench.loop(mixed, "triad")
    assert [action["code"] for action in summary["actions"] if action["loop"] == triad["id"]] == \
        ["memory-bound"]
    assert summary["metrics"]["speedup_vectorised"] <= 100 / triad["self_pct"]


def test_the_terminal_gives_the_roofs_and_each_verdict(bench, mixed):
    text = bench.show("explain", mixed.path)
    assert f"Roofs    {bench.limits['clock_ghz']:.2f} GHz" in text
    assert "Bound    by memory bandwidth: " in text
    bare = " ".join(bench.show("explain", mixed.path, calibrated=False).split())
    assert "Roofs unknown" in bare and "loopscope calibrate" in bare
    rows = csv.DictReader(bench.show("explain", mixed.path, "--format", "csv").splitlines())
    assert next(rows)["measured_bound"] == "memory"


def places(browser, selector, *names):
    return browser.do("each", selector, f"""all => all.map(
        one => {json.dumps(names)}.map(name => Number(one.getAttribute(name))))""")


def test_the_chart_is_to_scale_and_its_points_lead_to_their_loops(bench, mixed, browser):
    page = bench.work.dir / "roofline.html"
    bench.show("report", mixed.path, "--format", "html", "-o", page)
    browser.open(page, "roofline", PHONE, "dark")
    assert browser.do("each", "html", "([all]) => all.scrollWidth - all.clientWidth") == 0
    assert "NaN" not in browser.do("each", "main", "([all]) => all.innerHTML")
    browser.open(page, "roofline")
    assert not browser.do("texts", ".warning") or bench.limits["disturbed"]
    assert len(places(browser, "svg .slope")) == len(bench.limits["levels"])
    heights = [y for (y,) in places(browser, "svg .ceiling", "y1")]
    peaks = [peak["double_gflops"] for peak in reversed(bench.limits["peaks"])]
    assert len(heights) == len(peaks)
    pixels_a_fold = (heights[-1] - heights[0]) / math.log(peaks[0] / peaks[-1])
    loops = bench.explain(mixed)["loops"]
    for function in ("triad", "horner", "recur"):
        loop = only(loops, function=function)
        spot = f"svg .spot[aria-label^='Loop {loop['id']} ']"
        ((y,),) = places(browser, f"{spot} circle", "cy")
        assert y == pytest.approx(
            heights[0] + pixels_a_fold * math.log(peaks[0] / loop["measured"]["gflops"]), abs=1)
        row = only(table_rows(browser, card("Verdicts")), Loop=loop["id"])
        assert row["Bound by"].startswith((loop["measured"]["bound_detail"] or "unknown",
                                           loop["measured"]["bound_note"] or "unknown"))
    assert f"kernels.c:{loop['line_first']}" in browser.do("texts", "svg .spot text")
    double = browser.do("texts", "svg text")
    browser.do("click", "button:text-is('Single')")
    assert browser.do("texts", "svg text") != double
    browser.do("click", f"{spot} path")
    assert "recur" in text_of(browser, "h2.page") and "Bound" in text_of(browser, card("Facts"))


def test_the_page_says_what_it_lacks(bench, mixed, browser, work):
    browser.open(write_page(bench.work, "report", mixed.path), "roofline", PHONE, "dark")
    assert "loopscope calibrate" in text_of(browser, ".warning")
    assert places(browser, "svg .spot") and not places(browser, "svg .roof")
    shutil.copytree(bench.work.dir / "cache", work.dir / ".cache")
    browser.open(write_page(work, "report", work.record("true").path), "roofline")
    assert "no points" in text_of(browser, ".warning")
    assert places(browser, "svg .roof") and not places(browser, "svg .spot")
