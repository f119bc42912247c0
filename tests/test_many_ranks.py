"""Experiments of more ranks than one machine can run, written as docs/format.md describes."""
import json
import random

import pytest

from harness import Experiment, only
from pages import table_rows, text_of, visit_every_page, widths, write_page
from records import process, sampled, write_experiment
from streams import make_chunk

RANKS = 300
LONG, DAMAGED = 100, 200
UNKNOWN_KIND = 999


def samples_of(rank):
    return 50 + rank * 7 % 200


@pytest.fixture(scope="module")
def many(module_work):
    """Most streams are read ahead on other threads. One is too long for that, and one damaged."""
    streams = [sampled(samples={0: samples_of(rank)}, rank=rank, ranks=RANKS)
               for rank in range(RANKS)]
    streams[LONG].insert(1, make_chunk(UNKNOWN_KIND, random.Random(1).randbytes(5 << 20)))
    streams[DAMAGED][-1] = make_chunk(UNKNOWN_KIND, b"right")[:-5] + b"wrong"
    for rank, stream in enumerate(streams):
        stream[3 + (rank == LONG)] = process(rank=rank, ranks=RANKS)
    return Experiment(module_work, write_experiment(module_work.dir / "many", *streams))


@pytest.mark.parametrize("limit", [["prlimit", "--nofile=16"], ["prlimit", "--nproc=1"],
                                   ["taskset", "-c", "0"]], ids=" ".join)
def test_each_rank_keeps_its_samples_with_few_files_threads_or_cores(many, limit):
    # The leak check needs a thread of its own.
    text = many.work.run(*limit, "loopscope", "report", many.path, "--view", "threads", "--format",
                         "json", env={"ASAN_OPTIONS": "detect_leaks=0"}).stdout
    report = json.loads(text)
    assert {row["rank"]: row["samples"] for row in report["groups"][0]["rows"]} == {
        rank: samples_of(rank) for rank in range(RANKS)}
    damage = only(report["run"]["warnings"], code="damaged-stream")
    assert f"rank-{DAMAGED}.stream" in damage["message"]


def test_the_page_holds_every_rank(many, browser):
    page = write_page(many.work, "report", many.path)
    assert "Balance" in list(visit_every_page(browser, page))
    browser.open(page, "functions?by=process&find=rank 299 unknown")
    assert float(table_rows(browser)[0]["self_s"]) == round(samples_of(299) / 250, 2)
    browser.open(page, "timeline")
    mean = "canvas[aria-label*='mean']"
    browser.do("hover", mean, widths(browser, mean)[0] / 2, 40)
    shares = dict(line.split("% ")[::-1] for line in text_of(browser, "#tip").splitlines()[1:])
    unsampled = 1 - sum(map(samples_of, range(RANKS))) / (250 * RANKS)
    assert int(shares["system"]) == pytest.approx(100 * unsampled, abs=3)
