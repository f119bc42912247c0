"""The HTML reports of studies and comparisons, in Chromium."""
import pytest

from pages import assert_shows, card, table_rows, text_of, visit_every_page, widths, write_page
from studies import as_json, build_amdahl

PLACES = "all => all.map(one => [one.cx.baseVal.value, one.cy.baseVal.value])"


@pytest.fixture(scope="module")
def studied(module_work):
    build_amdahl(module_work)
    module_work.env["OMP_WAIT_POLICY"] = "passive"
    return module_work


def amdahl(serial_s):
    return ["--warmup", 0, "--rate", 2000, "--", "./amdahl", "cpu", serial_s, 0.1, 0, 0]


def test_a_scaling_study_draws_its_runs_against_the_ideal(studied, browser):
    result = as_json(studied, "scale", "-o", "scale", "--threads", "1,2,4", "--repeat", 2,
                     *amdahl(0.15))
    page = studied.dir / "scale/report.html"
    assert {"Scaling", "Loops", "Flame graph"} <= set(visit_every_page(browser, page))
    browser.open(page)
    rows = [row for row in table_rows(browser) if "Speed-up" in row or "speedup" in row]
    assert len(rows) == 3
    chart = card("Speed-up")
    (ideal,) = browser.do("each", f"{chart} .ideal",
                          "all => all.map(line => [...line.points].map(point => point.y))")
    unit = ideal[0] - ideal[1]
    assert ideal[0] - ideal[2] == pytest.approx(3 * unit, abs=0.01)
    points = browser.do("each", f"{chart} circle", PLACES)
    for run, row, (_, height) in zip(result["runs"], rows, points, strict=True):
        assert_shows(row.get("speedup") or row["Speed-up"], run["speedup"])
        assert 1 + (ideal[0] - height) / unit == pytest.approx(run["speedup"], abs=0.01)
        assert run["speedup_min"] <= run["speedup"] <= run["speedup_max"]
    assert len(widths(browser, f"{chart} .range")) == 3
    losses = card("Time lost in the largest run")
    assert "serial_part" in browser.do("texts", f"{losses} .what")[0]
    assert widths(browser, f"{losses} .whisker")


def test_repeats_and_their_comparison(studied, browser):
    for name, serial_s in (("before", 0.2), ("after", 0.05)):
        studied.loopscope("run", "-o", name, "--repeat", 3, *amdahl(serial_s))
    assert "Stability" in list(visit_every_page(browser, studied.dir / "before/report.html"))
    browser.open(studied.dir / "before/report.html")
    assert len(widths(browser, card("Wall time") + " .fill")) == 3

    page = write_page(studied, "compare", "before", "after")
    assert list(visit_every_page(browser, page))
    row = next(row for row in as_json(studied, "compare", "before", "after")["rows"]
               if row["function"] == "serial_part" and row["kind"] == "loop")
    browser.open(page)
    chart = card("CPU time, before and after")
    before, after = widths(browser, f"{chart} .fill")[:2]
    assert after / before == pytest.approx(row["after_s"] / row["before_s"], abs=0.01)
    assert browser.do("texts", f"{chart} .track + span")[1].endswith(row["verdict"])
    assert widths(browser, f"{chart} .whisker")


def test_a_search_shows_each_speed_up_and_flags_stay_text(work, browser):
    sets = ["echo t=4", "echo t=2 '</script><img src=x>'", "exit 1"]
    work.loopscope(
        "tune", "-o", "tune", "--compilers", "gcc", "--warmup", 0, "--metric", "t=([0-9]+)",
        "--build", 'cd "$BUILD_DIR"; printf "#!/bin/sh\\n%s\\n" "$CFLAGS" >app; chmod +x app',
        *(word for flags in sets for word in ("--flags", flags)), "--", "{build}/app")
    page = work.dir / "tune/report.html"
    assert list(visit_every_page(browser, page))
    browser.open(page)
    best, baseline = widths(browser, card("Speed-up over the baseline") + " .fill")
    assert best == pytest.approx(2 * baseline, abs=1)
    assert sets[1] in text_of(browser) and sets[2] in text_of(browser)
    assert not browser.do("texts", "img")
