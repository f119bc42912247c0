"""Reads the HTML report as a user sees it."""
import math

from browsing import LAPTOP, PHONE

READ_TABLE = """rows => rows.map(row => Object.fromEntries([...row.cells].map(
    (cell, i) => [cell.dataset.key || row.closest("table").rows[0].cells[i].textContent,
                  cell.title || cell.textContent])))"""


def write_page(work, *command):
    """The page that a command writes with `--format html`."""
    work.experiments += 1
    path = work.dir / f"page-{work.experiments}.html"
    work.loopscope(*command, "--format", "html", "-o", path)
    return path


def table_rows(browser, scope="main"):
    """Each row's texts, by the column's JSON key or else by its heading."""
    return browser.do("each", f"{scope} tbody tr", READ_TABLE)


def card(title):
    return f"section.card:has(> h2:text-is('{title}'))"


def text_of(browser, selector="main"):
    return "\n".join(browser.do("texts", selector))


def widths(browser, selector):
    return browser.do("each", selector, "all => all.map(one => one.getBoundingClientRect().width)")


def assert_shows(text, value):
    """The text is the value, rounded to as many decimals as the text has."""
    if value is None or isinstance(value, str):
        assert text == (value or "")
    else:
        decimals = len(text.partition(".")[2])
        assert math.isclose(float(text), value, abs_tol=0.5001 * 10**-decimals), (text, value)


def visit_every_page(browser, path):
    """Yields each tab's name while it is shown, wide and then narrow. None scrolls sideways."""
    for size, scheme in ((LAPTOP, "light"), (PHONE, "dark")):
        browser.open(path, size=size, scheme=scheme)
        for name in browser.do("texts", "nav a") or [None]:
            if name:
                browser.do("click", f"nav a:text-is('{name}')")
            assert browser.do("each", "html", "([all]) => all.scrollWidth - all.clientWidth") == 0
            text = text_of(browser)
            assert text and not any(word in text for word in ("NaN", "undefined", "[object")), name
            yield name
