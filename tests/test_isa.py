"""The decoders against llvm-objdump, on real code and on random A64 words."""
import random
import re
import struct
import subprocess
from collections import namedtuple

import pytest

from harness import TIMEOUT_S, tool

Ours = namedtuple("Ours", "length control target kind is_float bits written")
OPENBLAS = "/usr/lib/x86_64-linux-gnu/libopenblas.so.0"
PREFIXES = r"(?:(?:notrack|bnd|rep\w*|lock|data16|addr32|cs|ds|\{\w+\})\s+)*"

CONTROLS = {
    "x86_64": [("jump*", r"jmpq?\s+\*"), ("call*", r"callq?\s+\*"), ("jump", r"jmp"),
               ("call", "call"), ("branch", r"j|loop|xbegin"), ("return", "ret"),
               ("trap", r"ud2|hlt|int3")],
    "aarch64": [("jump", r"(b|bc?\.al|bc?\.nv)\s"), ("call", r"bl\s"),
                ("branch", r"bc?\.|[ct]bn?z"), ("jump*", r"br(a[ab]z?)?\s"), ("call*", "blr"),
                ("return", r"e?ret(a[ab])?\b|drps"), ("trap", r"(brk|hlt|udf)\s")],
}
X86_FLOAT = [("add", "h?add|h?sub|addsub"), ("multiply", "mul"), ("divide", "div"),
             ("multiply-add", r"fn?m(add|sub)(add|sub)?\d*|dp"), ("root", "sqrt"),
             ("other", r"min|max|rcp\d*|rsqrt\d*|round|rndscale|scalef|getexp|getmant|range")]
X87 = [("add", "fi?(add|sub)"), ("multiply", "fi?mul"), ("divide", "fi?div"), ("root", "fsqrt"),
       ("other", "fprem|frndint|fscale|fsin|fcos|fptan|fpatan|f2xm1|fyl2x")]
X86_INTEGER = r"v?p(h?add|h?sub|mul|madd|min|max|abs|avg|sad|sign|s(ll|rl|ra)v?[wdq]$)"
A64_FLOAT = [("add", r"f(add[apv]?|subr?|abd|cadd)$"), ("multiply", r"f(n?mul|mulx|tsmul)$"),
             ("multiply-add", r"f(n?m(la|ls|ad|sb|add|sub)|cmla|ml[as]l[2bt]?|tmad|mmla)$"),
             ("divide", "fdivr?$"), ("root", "fsqrt$"),
             ("other", r"f(max|min)(nm)?[pv]?$|frint|frecp|frsqrt|fscale$")]
A64_INTEGER = (r"(add|subr?|mul|ml[as]|mad|msb|[su](max|min|abd|dot|divr?|mull2?|ml[as]l2?|"
               r"add[lw]2?|sub[lw]2?|shr|qadd)|abs|neg|shl|asr|lsl|lsr)$")
A64_NOT_ARITHMETIC = (r"ld|st|prf|mov|fmov|dup|ins|ext|zip|uzp|trn|tb[lx]|rev|sel|fcsel|"
                      r"f?cm(eq|[glh][etios]$|tst|p)|"
                      r"fcmp|fac|fcvt|[su]cvtf|fabs|fneg|and|or[rn]|eor|bi[cft]|bsl|mvn|cnt|while|"
                      r"ptrue|index|[su]xt|xtn|[su]shll|[su]unpk|splice|compact")
A64_WRITES_FIRST = r"(?:ld[rp]|(?:add|sub|mov|and|orr|cs|mul|adr|[su]bf|ls)\w*)\t[xw](\d+)"


def run(*command):
    return subprocess.run(command, text=True, capture_output=True, check=True,
                          timeout=TIMEOUT_S).stdout


def first_match(rules, text, default=None):
    return next((name for name, pattern in rules if re.match(pattern, text)), default)


def decode_both(tmp_path, isa, code):
    """What llvm-objdump and we make of bare code, each by offset."""
    (tmp_path / "code").write_bytes(code)
    (tmp_path / "code.s").write_text(f'.incbin "{tmp_path}/code"\n')
    run("llvm-mc-19", f"-triple={isa}", "-filetype=obj", tmp_path / "code.s", "-o", tmp_path / "o")
    run("llvm-strip-19", tmp_path / "o")
    listing = run("llvm-objdump-19", "-dz", "--no-show-raw-insn", tmp_path / "o")
    theirs = {int(offset, 16): text
              for offset, text in re.findall(r"^ *([0-9a-f]+): +\t(.*)", listing, re.M)}
    ours = {}
    for line in run(tool("isa-decode"), isa, tmp_path / "code").splitlines():
        offset, *fields = (int(word) if word.isdigit() else word for word in line.split())
        ours[offset] = Ours(*fields)
    return theirs, ours


def text_of(tmp_path, path):
    run("llvm-objcopy-19", "-O", "binary", "--only-section=.text", path, tmp_path / "text")
    return (tmp_path / "text").read_bytes()


def assert_control(isa, text, ours):
    assert ours.control == first_match(CONTROLS[isa], text, "next"), text
    if ours.control in ("jump", "branch", "call"):
        assert ours.target == int(re.findall(r"0x(\w+)", text.split("<")[0])[-1], 16), text


def x86_arithmetic(text):
    name, *operands = re.split(r",? |\t", text.split("#")[0].strip())
    registers = re.findall(r"%([xyz]?mm)\d+", text.split("#")[0])
    bits = {"mm": 64, "xmm": 128, "ymm": 256, "zmm": 512}[registers[-1]] if registers else 0
    if match := re.fullmatch(r"v?(\w+)([ps])[sdh]", name):
        if bits and (kind := first_match([(k, f"({p})$") for k, p in X86_FLOAT], match[1])):
            return kind, 1, bits if match[2] == "p" else 0
    if kind := first_match(X87, name):
        return kind, 1, 0
    if re.match(X86_INTEGER, name) and not ("psub" in name and operands[0] == operands[1]):
        return "integer", 0, bits
    return "none", 0, 0


def class_of(ours):
    return "integer" if ours.kind != "none" and not ours.is_float else ours.kind


def check_x86(tmp_path, code):
    theirs, ours = decode_both(tmp_path, "x86_64", code)
    # llvm-objdump prints a lock prefix as an instruction.
    starts = {offset for offset in theirs if theirs.get(offset - 1, "").strip() != "lock"}
    assert set(ours) == starts
    for offset, decoded in ours.items():
        text = re.sub(f"^{PREFIXES}", "", theirs[offset])
        assert_control("x86_64", text, decoded)
        assert (class_of(decoded), decoded.is_float, decoded.bits) == x86_arithmetic(text), text
    return ours.values()


def test_avx512_kernels(tmp_path):
    code = b""
    symbols = re.findall(r"^(\w+) (\w+) T \w+_(?:SKYLAKEX|COOPERLAKE)$",
                         run("llvm-nm-19", "-DS", OPENBLAS), re.M)
    with open(OPENBLAS, "rb") as library:
        for address, size in symbols[::8]:
            library.seek(int(address, 16))
            code += library.read(int(size, 16))
    decoded = check_x86(tmp_path, code)
    assert sum(item.bits == 512 for item in decoded) > 500


def test_sse_fma_and_x87_in_the_math_library(tmp_path):
    decoded = check_x86(tmp_path, text_of(tmp_path, "/usr/lib/x86_64-linux-gnu/libm.so.6"))
    assert {"add", "multiply", "multiply-add", "divide", "root"} < {item.kind for item in decoded}


def a64_bits(name, operands):
    if re.search(r"\bz\d", operands):
        return 128
    shapes = re.findall(r"v\d+\.(\d+)([bhsd])", operands)
    if not shapes or (re.match(r"[hsd]\d", operands) and name.endswith("p")):
        return 0
    return max(int(count) * {"b": 8, "h": 16, "s": 32, "d": 64}[size] for count, size in shapes)


def check_a64(tmp_path, code):
    theirs, ours = decode_both(tmp_path, "aarch64", code)
    seen = set()
    for offset, text in theirs.items():
        name, _, operands = text.partition("\t")
        # Matrix tiles, lists of vectors and 8-bit floats are newer than our tables.
        if "unknown" in text or re.search(r"\bza|\{ z.*[,-] z.*\}|sppc", text):
            assert "unknown" in text or offset in ours, text
            continue
        decoded = ours[offset]
        assert_control("aarch64", text, decoded)
        bits = a64_bits(name, operands)
        got = (class_of(decoded), decoded.bits)
        if kind := first_match(A64_FLOAT, name):
            if not re.search(r"\.\d*b", operands) and not (name == "fscale" and "v" in operands):
                assert got == (kind, bits), text
                seen.add(name)
        elif re.match(A64_INTEGER, name):
            assert got == (("integer", bits) if bits else ("none", 0)), text
        elif re.match(A64_NOT_ARITHMETIC, name):
            assert got == ("none", 0), text
        if match := re.match(A64_WRITES_FIRST, text):
            assert decoded.written >> int(match[1]) & 1, text
    return seen


def test_aarch64_math_library(tmp_path):
    seen = check_a64(tmp_path, text_of(tmp_path, "/usr/aarch64-linux-gnu/lib/libm.so.6"))
    assert {"fadd", "fmadd", "fdiv", "fsqrt"} < seen


@pytest.mark.parametrize("tops, wanted", [
    (range(256), {"fmadd"}),
    ((0x0e, 0x2e, 0x4e, 0x6e, 0x0f, 0x2f, 0x4f, 0x6f, 0x5e, 0x7e, 0x5f, 0x7f, 0x1e),
     {"fmla", "faddp", "fsqrt", "fcmla"}),
    ((0x04, 0x05, 0x25, 0x44, 0x45, 0x64, 0x65), {"fmad", "fadda", "fdivr", "faddv"}),
], ids=["any", "neon", "sve"])
def test_random_a64_words(tmp_path, tops, wanted):
    generator = random.Random(1)
    words = [generator.choice(tops) << 24 | generator.getrandbits(24) for _ in range(120_000)]
    assert wanted <= check_a64(tmp_path, struct.pack(f"<{len(words)}I", *words))
