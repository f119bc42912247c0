"""The HTML report of one run, in Chromium. The `browser` fixture checks console and network."""
import re
import shutil

import pytest

from harness import LEVELS, Experiment, line_of, only
from mpi import OPEN_MPI
from pages import (assert_shows, card, table_rows, text_of, visit_every_page, widths, write_page)
from studies import AMDAHL, build_amdahl

MARKUP = "</script><script>alert(\"x\")</script><!-- ' &amp; {{results}} \u2028"
SHOWN_KEYS = {"loops": {"id", "function", "self_pct", "self_pct_error", "self_s", "level"},
              "functions": {"function", "module", "self_pct", "self_s", "total_pct"},
              "lines": {"function", "self_pct", "self_s"},
              "categories": {"category", "self_pct", "self_s"}}


@pytest.fixture(scope="module")
def ranks(module_work):
    """Two ranks of two threads, of which the first has three quarters of `uneven_part`."""
    build_amdahl(module_work)
    result = module_work.run(
        *OPEN_MPI.command(2), "--bind-to", "none", "loopscope", "run", "-o", "ranks", "--rate",
        2000, "--", "./amdahl", "cpu", 0, 0.2, 0.8, 0.05,
        env={"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"})
    return Experiment(module_work, module_work.dir / "ranks", result)


@pytest.fixture(scope="module")
def page(ranks):
    return ranks.path / "report.html"


def test_run_writes_one_page_that_stands_alone(ranks, page, browser, work):
    assert ranks.result.stderr.count("the report is in ranks/report.html") == 1
    mailed = work.dir / "mailed.html"
    shutil.copy(page, mailed)
    assert {"Overview", "Loops", "Functions", "Roofline", "Flame graph", "Timeline", "Balance",
            "Lines", "Categories", "Threads", "Machine"} <= set(
                visit_every_page(browser, mailed))


def test_the_first_screen_gives_the_summary(ranks, page, browser):
    summary = ranks.report("summary")
    browser.open(page)
    wall, cpu = browser.do("texts", ".tile b")[:2]
    assert_shows(wall.removesuffix(" s"), summary["run"]["wall_s"])
    assert_shows(cpu.removesuffix(" s"), summary["run"]["cpu_s"])
    assert summary["actions"]
    assert browser.do("texts", card("What to do next") + " li") == [
        action["message"] for action in summary["actions"]]
    assert browser.do("texts", ".warning") == [
        warning["message"] for warning in summary["run"]["warnings"]]
    assert table_rows(browser)[0]["function"] == "uneven_part"
    tops = browser.do("each", "h2", "all => all.map(one => one.getBoundingClientRect().bottom)")
    assert max(tops[:3]) < 600


@pytest.mark.parametrize("view", SHOWN_KEYS)
def test_every_figure_at_every_level_equals_the_json(ranks, page, browser, view):
    browser.open(page, view)
    for level in LEVELS:
        browser.do("click", f"button:text-is('{level.title()}')")
        expected = [row for group in ranks.report(view, by=level)["groups"]
                    for row in group["rows"]]
        shown = table_rows(browser)
        assert len(shown) == len(expected) > 1
        for texts, row in zip(shown, expected):
            assert SHOWN_KEYS[view] <= set(texts)
            for key in set(texts) & set(row):
                assert_shows(texts[key], row[key])


def test_one_group_can_be_chosen(ranks, page, browser):
    browser.open(page, "loops?by=process")
    browser.do("select", "select", 2)
    expected = only(ranks.report("loops", by="process")["groups"], rank=1)["rows"]
    assert [row["id"] for row in table_rows(browser)] == [row["id"] for row in expected]
    assert "Rank 1" in text_of(browser, ".card > .note")


def test_sorting_and_filtering_survive_a_visit_to_a_loop(page, browser):
    browser.open(page, "loops")
    unsorted = table_rows(browser)
    browser.do("click", "th button:text-is('Function')")
    names = [row["function"] for row in table_rows(browser) if row["function"].endswith("_part")]
    assert names == ["repeated_part", "shared_part", "uneven_part"]
    for is_falling in (True, False):
        browser.do("click", "th button:text-is('Self s')")
        assert [float(row["self_s"]) for row in table_rows(browser)] == sorted(
            (float(row["self_s"]) for row in unsorted), reverse=is_falling)
    browser.do("fill", "input", "AMDAHL.c _part")
    kept = table_rows(browser)
    assert [row["function"] for row in kept] == ["repeated_part", "shared_part", "uneven_part"]
    browser.do("click", "tbody a")
    assert "repeated_part" in text_of(browser, "h2.page")
    browser.do("back")
    assert table_rows(browser) == kept
    browser.do("fill", "input", "no such thing")
    assert not table_rows(browser) and "No row matches" in text_of(browser)


def test_a_loop_has_its_source_assembly_callers_and_load(ranks, page, browser):
    loop = only(ranks.rows("loops"), function="uneven_part")
    browser.open(page)
    browser.do("click", f"a:text-is('{loop['id']}')")
    source = only(table_rows(browser, card("Source")), Line=str(line_of(AMDAHL, "WORK(uneven")))
    assert "WORK(uneven_part, 200003)" in source.values()
    assembly = table_rows(browser, card("Assembly"))
    assert sum(int(row["Samples"] or 0) for row in assembly) == loop["samples"]
    assert re.search("share_out.*run_for.*uneven_part", text_of(browser, card("Callers")))
    expected = [row["self_s"] for group in ranks.report("loops", by="thread")["groups"]
                for row in group["rows"] if row["id"] == loop["id"]]
    shown = browser.do("texts", card("Load per thread") + " .track + span")
    assert len(shown) == len(expected) == 4
    for text, seconds in zip(shown, expected):
        assert_shows(text.removesuffix(" s"), seconds)


def test_the_flame_graph_is_to_scale_and_zooms(ranks, page, browser):
    loop = only(ranks.rows("loops"), function="shared_part")
    frame = f".flame .loop[aria-label^='Loop {loop['id']} ']"
    browser.open(page, "flame")
    (whole,) = widths(browser, ".flame .root")
    before = widths(browser, frame)
    assert 100 * sum(before) / whole == pytest.approx(loop["total_pct"], abs=0.1)
    browser.do("click", frame)
    assert widths(browser, frame) == [pytest.approx(whole, abs=1)]
    assert not widths(browser, ".flame [aria-label*='uneven_part']")
    browser.do("click", "button:text-is('Reset zoom')")
    assert widths(browser, frame) == before


def test_the_balance_map_shows_the_thread_with_more_work(page, browser):
    browser.open(page, "balance")
    row = ".map canvas[aria-label$='uneven_part']"
    (width,) = widths(browser, row)
    for lane in range(4):
        browser.do("hover", row, width * (lane + 0.5) / 4, 10)
        tip = text_of(browser, "#tip")
        assert tip.startswith(f"rank {lane // 2} thread {lane % 2} ")
        percent, side = re.search(r"(\d+)% (above|below) the mean", tip).groups()
        assert side == ("below" if lane % 2 else "above") and 35 < int(percent) < 65


def test_the_timeline_shows_each_phase_in_its_place(work, browser):
    work.build("gcc -O2 -g phases.c -o phases -lm", "html/phases.c")
    browser.open(write_page(work, "report", work.record("./phases").path), "timeline")
    (width,) = widths(browser, "canvas:visible")
    tips = []
    for place in (0.2, 0.53, 0.85):
        browser.do("hover", "canvas:visible", width * place, 40)
        tips.append(text_of(browser, "#tip"))
    assert "application" in tips[0] and "math" not in tips[0]
    assert "off the CPU" in tips[1]
    assert "math" in tips[2]


def test_the_theme_follows_the_system_until_it_is_switched(page, browser):
    def is_dark():
        colour = browser.do("each", "body", "([all]) => getComputedStyle(all).backgroundColor")
        return int(re.search(r"\d+", colour)[0]) < 128
    for scheme in ("light", "dark"):
        browser.open(page, scheme=scheme)
        assert is_dark() == (scheme == "dark")
        browser.do("click", "#theme")
        assert is_dark() != (scheme == "dark")


def test_filters_and_the_view_carry_over(ranks, browser):
    options = ("--rank", 1, "--view", "functions", "--by", "thread")
    browser.open(write_page(ranks.work, "report", ranks.path, *options))
    assert {row["Thread"][:6] for row in table_rows(browser)} == {"Rank 1"}


def test_the_machine_view_opens_the_whole_report(ranks, browser):
    browser.open(write_page(ranks.work, "report", ranks.path, "--view", "machine"))
    assert browser.do("texts", "nav [aria-current]") == ["Machine"]


def test_text_in_a_file_named_as_a_page_is_pointed_out(ranks):
    assert "--format html" in ranks.work.loopscope("report", ranks.path, "-o", "text.html").stderr


def test_a_long_name_and_deep_recursion_stay_readable(work, browser):
    work.build("g++ -O1 -g deep.cpp -o deep", "html/deep.cpp")
    experiment = work.record("./deep")
    hottest = experiment.rows("loops")[0]
    assert len(hottest["function"]) > 4000
    page = write_page(work, "report", experiment.path)
    browser.open(page, f"loop?id={hottest['id']}")
    assert re.fullmatch(r".{,160}>::operator\(\)", text_of(browser, "h2.page"))
    assert re.search(r"main . descend\(int\) \u00d7101 . ping.* \d+ more .*operator\(\)",
                     text_of(browser, card("Callers")))
    browser.open(page, "flame")
    assert len(browser.do("texts", ".flame [aria-label^=descend]")) == 1
    browser.open(write_page(work, "explain", experiment.path))
    assert re.fullmatch(r".{,160}>::operator\(\)", browser.do("texts", "h2")[0])
    assert "Advice 1" in browser.do("texts", "dt") and browser.do("texts", "dd b")


def test_names_that_look_like_markup_stay_text(work, browser):
    work.build("gcc -O2 -g markup.c -o markup", "html/markup.c")
    program = "./<img src=x onerror=alert(2)>\"'"
    work.run("mv", "markup", program)
    work.loopscope("run", "-o", "<b>exp", "--rate", 2000, "--", program, MARKUP)
    hottest = Experiment(work, "<b>exp").rows("loops")[0]
    assert hottest["file"].endswith("</script><img src=x onerror=alert(1)>;'.c")
    page = work.dir / "<b>exp/report.html"
    for _ in visit_every_page(browser, page):
        assert not browser.do("texts", "img, body script:not([type])")
        assert len(browser.do("texts", "script")) == 3
    browser.open(page, "functions")
    assert "</script><script>alert(\"x\")</script><!-- " in text_of(browser, "h1")
    assert (table_rows(browser)[0]["function"], table_rows(browser)[0]["module"]) == (
        hottest["function"], program[2:])


def test_markup_in_a_symbol_and_a_source_line_stays_text(work, browser):
    name = "</script><script>alert('name')</script><!--;&amp;"
    work.build("gcc -O2 markup.c -o markup", "html/markup.c")
    browser.open(write_page(work, "report", work.record("./markup").path), "functions")
    assert table_rows(browser)[0]["function"] == name
    line = f"int main(void) {{ SPIN(\"\", 0.2); }} /* {MARKUP[:-2]} */"
    work.write("line.c", f'#include "spin.h"\n{line}\n')
    work.build("gcc -O2 -g line.c -o line")
    browser.open(write_page(work, "report", work.record("./line").path))
    browser.do("click", "tbody a")
    assert line in text_of(browser, card("Source"))


@pytest.mark.parametrize("command", [["true"], ["sleep", "0.3"], ["sh", "-c", "kill -SEGV $$"]])
def test_a_run_with_nothing_to_show_has_a_page(work, browser, command):
    work.loopscope("run", "-o", "exp", "--", *command, status=None)
    assert "Overview" in list(visit_every_page(browser, work.dir / "exp/report.html"))


def test_replacing_a_run_takes_its_page_away_but_not_a_file_of_the_user(work):
    work.loopscope("run", "-o", "exp", "--", "true")
    work.loopscope("record", "--replace", "-o", "exp", "--", "true")
    assert not (work.dir / "exp/report.html").exists()
    own = work.write("exp/report.html", "my own")
    work.loopscope("record", "--replace", "-o", "exp", "--", "true")
    assert own.read_text() == "my own"
