"""A64 operations, which come from text, against the decoders that read the word alone."""
import re
import struct
import subprocess

import pytest

from corpus import Build, build_library
from harness import TIMEOUT_S, tool

KNOWN_DIFFERENCES = [
    ("unknown|written", r"st?z?2?g\b", "memory tags are system work, whose write-back is left out"),
    ("arithmetic", r"cnt v", "arithmetic.h leaves it out, since a scalar popcount uses it"),
    ("arithmetic", r"(inc|dec)[hwd] z", "arithmetic.h leaves out a vector of counters"),
]


def run(*command, text=None):
    return subprocess.run(command, input=text, text=True, capture_output=True, check=True,
                          timeout=TIMEOUT_S).stdout


def compare(tmp_path, library):
    """Checks each distinct word of the library, and gives the names of those that agree."""
    run("llvm-objcopy-19", "-O", "binary", "--only-section=.text", library, tmp_path / "text")
    words = sorted(set(struct.iter_unpack("4B", (tmp_path / "text").read_bytes())))
    listing = run("llvm-mc-19", "--disassemble", "-triple=aarch64", "-mattr=+all", "-show-encoding",
                  text="\n".join(" ".join(map(str, word)) for word in words))
    lines = [f"{int.from_bytes(bytes.fromhex(re.sub('0x|,', '', code)), 'little'):x} "
             + " ".join(text.split())
             for text, code in re.findall(r"^\t(.*?)// encoding: \[(.*)\]", listing, re.M)]
    assert len(lines) > 0.99 * len(words)
    verdicts = [line.split(" ", 1)
                for line in run(tool("isa-compare"), text="\n".join(lines)).splitlines()]
    assert len(verdicts) == len(lines)
    assert [(verdict, text) for verdict, text in verdicts if verdict != "agrees" and not any(
        re.fullmatch(kind, verdict) and re.match(pattern, text)
        for kind, pattern, _ in KNOWN_DIFFERENCES)] == []
    return {text.split()[0] for verdict, text in verdicts if verdict == "agrees"}


@pytest.mark.parametrize("name, wanted", [("libc.so.6", {"ldp", "casa", "ldaxr", "madd", "ccmp"}),
                                          ("libm.so.6", {"fmadd", "fdiv", "fcvt", "fcsel"})])
def test_system_libraries(tmp_path, name, wanted):
    assert wanted <= compare(tmp_path, f"/usr/aarch64-linux-gnu/lib/{name}")


@pytest.mark.parametrize("build, wanted", [
    (Build("gcc", "sve", "strict"), {"ld3d", "fadda", "whilelo", "cntd", "fdiv"}),
    (Build("clang", "sve", "fast"), {"ld1d", "faddv", "cntd", "fsqrt"}),
], ids=["gcc", "clang"])
def test_compiled_sve(work, tmp_path, build, wanted):
    assert wanted <= compare(tmp_path, build_library(work, build).path)
