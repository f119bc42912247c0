"""What the tests of MAQAO's spellings share. They all go through a link named `maqao`."""
import csv
import io
import re
import shutil

import pytest

from harness import Experiment

LEVEL_FLAGS = {"cluster": (), "node": ("-dn",), "process": ("-dp",), "thread": ("-dt",)}
TABLES = {"functions": "-df", "loops": "-dl"}
LEADING = {"functions": ["Function Name", "Module", "Source Info", "Coverage (%)"],
           "loops": ["Loop ID", "Module", "Function Name", "Source Info", "Level", "Coverage (%)"]}
LEVEL_NAMES = {"single": "Single", "innermost": "Innermost", "between": "InBetween",
               "outermost": "Outermost"}


def link_maqao(work):
    """Puts the link on PATH, and returns a function that runs it."""
    work.run("mkdir", "bin")
    work.run("ln", "-s", shutil.which("loopscope", path=work.env["PATH"]), "bin/maqao")
    work.env["PATH"] = f"{work.dir}/bin:{work.env['PATH']}"
    return lambda *words, **options: work.run("maqao", *words, **options)


def build_nests(work):
    work.build("gcc -O1 -g -fopenmp nests.c -o nests", "maqao/nests.c")


def printed_path(result):
    (path,) = re.findall("^Your experiment path is (.*)$", result.stderr, re.M)
    return path


def read_csv(text):
    return list(csv.DictReader(io.StringIO(text), delimiter=";"))


def source_info(row):
    if not row["file"]:
        return ""
    first, last = row.get("line", row.get("line_first")), row.get("line_last")
    return (row["file"].rsplit("/", 1)[-1] + (f":{first}" if first else "")
            + (f"-{last}" if last and last > first else ""))


def assert_csv_equals_json(text, view, report):
    """Row by row, MAQAO's columns say what the native report does."""
    assert text.splitlines()[0].split(";")[:len(LEADING[view])] == LEADING[view]
    rows = read_csv(text)
    native = [(group, row) for group in report["groups"] for row in group["rows"]]
    assert len(rows) == len(native) > 0
    for shown, (group, row) in zip(rows, native):
        assert (shown["Function Name"], shown["Module"], shown["Source Info"]) == (
            row["function"], row["module"] or "", source_info(row))
        assert float(shown["Coverage (%)"]) == pytest.approx(row["self_pct"])
        assert float(shown["self_s"]) == pytest.approx(row["self_s"])
        for key in ("node", "rank", "pid", "tid"):
            assert shown[key] == ("" if group[key] is None else str(group[key]))
        if view == "loops":
            assert (shown["Loop ID"], shown["Level"]) == (row["id"], LEVEL_NAMES[row["level"]])


def assert_text_equals_json(text, view, report):
    lines = [re.split("  +", line.strip()) for line in text.splitlines()]
    width = len(LEADING[view])
    groups = [group for group in report["groups"] if group["rows"] and group["samples"]]
    assert sum(line[:width] == LEADING[view] for line in lines) == len(groups) > 0
    for row in (row for group in groups for row in group["rows"]):
        module, source = row["module"] or "-", source_info(row) or "-"
        names = ([row["function"], module, source] if view == "functions" else
                 [row["id"], module, row["function"], source, LEVEL_NAMES[row["level"]]])
        assert any(line[:width - 1] == names and abs(float(line[width - 1]) - row["self_pct"])
                   < 0.0501 for line in lines), f"{names} is not in\n{text}"


def assert_tables_equal_json(work, path, native_path, *native_options, levels=LEVEL_FLAGS):
    for view, flag in TABLES.items():
        for level in levels:
            report = Experiment(work, native_path).report(view, *native_options, by=level)
            words = ["maqao", "lprof", flag, *LEVEL_FLAGS[level], f"xp={path}"]
            assert_text_equals_json(work.run(*words).stdout, view, report)
            assert_csv_equals_json(work.run(*words, "of=csv").stdout, view, report)
