"""The size of the HTML report of 1,024 ranks, and the time that Chromium takes to draw it."""
import statistics
from pathlib import Path

from browsing import start_browser
from figures import usage_of
from profiler import record_lammps
from synthesis import synthesise
from timing import BUILD, program

RANKS = 1024
MOST_MB = 10
MOST_S = 2
PAGES = ("overview", "loops?by=thread", "functions?by=process", "flame", "timeline", "balance",
         "threads", "machine")


def measure(threads: int) -> bool:
    experiment, page = Path(f"threads-{threads}"), Path(f"threads-{threads}.html").resolve()
    synthesise(Path("exp"), experiment, RANKS, threads)
    written_s = usage_of([program("loopscope"), "report", experiment, "--format", "html",
                          "-o", page]).wall_s
    size_mb = page.stat().st_size / 1e6
    with start_browser(BUILD) as browser:
        times = {name: statistics.median(float(browser.open(page, name)) for _ in range(3))
                 for name in PAGES}
        problems = browser.do("problems")
    slowest = max(times, key=lambda name: times[name])
    passed = size_mb < MOST_MB and times[slowest] < MOST_S and not problems
    print(f"{threads:7}{size_mb:9.1f}{written_s:11.1f}{times['overview']:10.2f}"
          f"{times[slowest]:12.2f}  {slowest}{'' if passed else '  MISSED'}", *problems)
    return passed


def run() -> bool:
    record_lammps(str(program("loopscope")))
    print(f"{RANKS} ranks. Targets: under {MOST_MB} MB, and any page open in {MOST_S} s")
    print("Threads  Size MB  Written s  Opened s  At worst s")
    return all([measure(threads) for threads in (1, 8)])
