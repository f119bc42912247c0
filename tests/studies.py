"""What the tests of studies share."""
import json
import time
from pathlib import Path

AMDAHL = "studies/amdahl.c"


def build_amdahl(work):
    work.build("gcc -O2 -g -fopenmp amdahl.c -o amdahl", AMDAHL)


def as_json(work, *arguments, **options):
    """The result of a command that takes --format, which goes before any `--`."""
    command, *rest = arguments
    return json.loads(work.loopscope(command, "--format", "json", *rest, **options).stdout)


def warning_codes(result):
    return [warning["code"] for warning in result["warnings"]]


def logging_script(work, body=""):
    """A program that appends its arguments to calls.log, with its number of calls in $count."""
    work.write(
        "app", f'#!/bin/sh\necho "$*" >>calls.log\ncount=$(wc -l <calls.log)\n{body}\n', 0o755)
    return "./app"


def calls(work):
    path = work.dir / "calls.log"
    return path.read_text().splitlines() if path.exists() else []


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_alive(pid):
    try:
        return ") Z " not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False
