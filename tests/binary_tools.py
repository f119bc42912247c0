"""Runs tests/tools/binary/inspect.c and the oracles, for the tests of binaries and names."""
import subprocess
from collections import namedtuple

from harness import TIMEOUT_S, tool

Function = namedtuple("Function", "entry ranges symbol name file line is_clone")
Frame = namedtuple("Frame", "function file line column instance")

SHARES = ("names/shares.c", "names/shares_other.c")
LIBC = "/lib/x86_64-linux-gnu/libc.so.6"


def output(*command, addresses=()):
    return subprocess.run([str(word) for word in command], capture_output=True, text=True,
                          errors="replace", input="".join(f"{a:#x}\n" for a in addresses),
                          timeout=TIMEOUT_S, check=True)


def inspect(mode, path, *roots, addresses=()):
    return output(tool("binary-inspect"), mode, path, *roots, addresses=addresses)


def parse_function(text):
    if text == "none":
        return None
    entry, ranges, symbol, name, file, line, is_clone = text.split("\t")
    bounds = tuple(tuple(int(end, 16) for end in part.split("-")) for part in ranges.split(","))
    return Function(int(entry, 16), bounds, symbol, name, file, int(line), is_clone == "1")


def functions(path, *roots):
    return [parse_function(row) for row in inspect("functions", path, *roots).stdout.splitlines()]


def functions_at(path, addresses):
    rows = inspect("at", path, addresses=addresses).stdout.splitlines()
    return [parse_function(row) for row in rows]


def named(found, name):
    (function,) = [function for function in found if function.name == name]
    return function


def frames_at(path, addresses):
    chains = [[]]
    for row in inspect("frames", path, addresses=addresses).stdout.splitlines():
        if row:
            function, file, line, column, instance = row.split("\t")
            chains[-1].append(Frame(function, file, int(line), int(column), instance))
        else:
            chains.append([])
    return chains[:-1]


def warnings(path, *roots):
    rows = inspect("all", path, *roots).stderr.splitlines()
    return [row for row in rows if row.startswith("warning: ")]


def sized_symbols(path):
    """(start, end, name) for each function that readelf lists with a size."""
    rows = map(str.split, output("readelf", "-sW", path).stdout.splitlines())
    return [(int(row[1], 16), int(row[1], 16) + int(row[2], 0), row[7]) for row in rows
            if len(row) >= 8 and row[3] == "FUNC" and row[2] != "0" and row[6] != "UND"]


def section(path, name):
    """The offset and size of a section."""
    for row in output("readelf", "-SW", path).stdout.splitlines():
        words = row.partition("]")[2].split()
        if words[:1] == [name]:
            return int(words[3], 16), int(words[4], 16)
    raise AssertionError(f"{path} has no {name}")
