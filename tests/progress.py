"""Judges a recording of programs/record/progress.c by what that program printed."""
from harness import assert_time, only

LOSS_LIMIT_S = 2


def build(work):
    work.build("gcc -O2 -g -o progress progress.c", "record/progress.c")


def marks(output):
    """The CPU time and the monotonic time of each whole `at` line."""
    lines = (line.split() for line in output.split("\n")[:-1])
    return [(float(words[1]), float(words[2])) for words in lines if words[:1] == ["at"]]


def read_until(process, cpu_s):
    """What the running program prints until it has used this much CPU time."""
    output = ""
    while not any(used >= cpu_s for used, _ in marks(output)[-1:]):
        line = process.stdout.readline()
        assert line, output
        output += line
    return output


def assert_whole(experiment, output, status):
    report = experiment.report("functions")
    assert (report["run"]["complete"], report["run"]["exit_status"]) == (True, status)
    assert_time(only(report["groups"][0]["rows"], function="advance")["self_s"],
                marks(output)[-1][0], report["run"]["rate_hz"])


def assert_little_is_lost(rows, rate_hz, output, killed_at):
    """The rows name all the work that was done up to the limit before the kill, and no more than
    was done at all."""
    sampled = sum(row["self_s"] for row in rows if row["function"] == "advance")
    due = max((used for used, when in marks(output) if when <= killed_at - LOSS_LIMIT_S), default=0)
    done = max((used for used, _ in marks(output)), default=0) + 0.02
    assert_time(sampled, min(max(sampled, due), done), rate_hz)
    return sampled
