"""The cycle model on loops with known answers, and with tools that are missing or broken.

The expected cycles follow from the makers' published latencies and unit counts.
"""
import platform
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import ROOT, tool
from streams import STREAM_HEADER, chunks, make_chunk, only_stream

MCA, MC = shutil.which("llvm-mca-19"), shutil.which("llvm-mc-19")
X86, ARM = "x86_64", "aarch64"
# With an integer comparison and a branch to the top.
NEXT = {X86: "; add $8, %rax; cmp %rcx, %rax; jne 1b", ARM: "; subs x9, x9, #1; b.ne 1b"}


def assemble(isa, text, bits=0):
    """A job for the tool, with each instruction to be widened to `bits`."""
    code = subprocess.run([MC, f"-triple={isa}", "-filetype=obj", *["-mattr=+all"] * (isa == ARM)],
                          input=f"1: {text}\n".encode(), capture_output=True, check=True).stdout
    listing = subprocess.run(["llvm-objdump-19", "-d", "-z", "-"], input=code, capture_output=True,
                             check=True).stdout.decode()
    words = [bytes.fromhex(word) for word in re.findall(r"^ +\w+: ([\w ]+?) *\t", listing, re.M)]
    return " ".join(f"{(word[::-1] if isa == ARM else word).hex()}/{bits}" for word in words)


@pytest.fixture
def ask(work):
    program = shutil.copy(tool("analysis-model"), work.dir)

    def run(isa, cpu, *jobs, status=0, **env):
        result = work.run(program, isa, cpu, input="".join(f"{job}\n" for job in jobs),
                          status=status, env=env)
        return result.stderr if status else result.stdout.splitlines()
    return run


def results(lines):
    assert re.fullmatch(r"llvm-mca \d+\.\d+\.\d+", lines[0])
    return [(pytest.approx(float(cycles), rel=0.04), limit, int(skipped))
            for cycles, limit, skipped in map(str.split, lines[1:])]


def repeat(pattern, count):
    return "; ".join(pattern.format(n=n + 2, offset=32 * n) for n in range(count))


X86_CHAIN = "imul %rbx, %rbx"
X86_DIVIDE = "movsd (%rax), %xmm0; divsd %xmm1, %xmm0; movsd %xmm0, (%rax)"
X86_UNITS = repeat("vmulpd %ymm0, %ymm1, %ymm{n}", 8)
X86_LOADS = repeat("vmovups {offset}(%rax), %ymm{n}", 8)
X86_STORES = repeat("vmovups %ymm0, {offset}(%rax)", 4)
ARM_CHAIN = "fadd d0, d0, d1"
ARM_DIVIDE = "ldr d0, [x0], #8; fdiv d0, d0, d1"
ARM_LOADS = repeat("ldr x{n}, [x0, #{offset}]", 6)
ARM_UNITS = repeat("fmul d{n}, d0, d1", 12)
# The body, and what to widen it to; then its cycles and bottleneck.
LOOPS = {
    (X86, "znver3"): [
        (X86_CHAIN, 0, 3, "latency"),
        (repeat("add %rdx, %rbx", 700), 0, 700, "latency"),
        ("addsd (%rax), %xmm0", 0, 3, "latency"),
        ("mulsd %xmm1, %xmm0; addsd (%rax), %xmm0", 0, 6, "latency"),
        ("movapd %xmm0, %xmm1; movsd (%rax), %xmm0; divsd %xmm1, %xmm0", 0, 13, "latency"),
        ("movsd (%rdi), %xmm0; addsd (%rax), %xmm0; movsd %xmm0, (%rdi)", 0, 12, "latency"),
        ("movsd (%rax), %xmm0; addsd %xmm1, %xmm0; movsd %xmm0, (%rax)", 0, 1, "stores"),
        ("movsd (%rax), %xmm0; addsd 8(%rax), %xmm0; movsd %xmm0, 16(%rax)", 256, 1.5, "loads"),
        (X86_DIVIDE, 0, 5, "divider"),
        (X86_UNITS, 0, 4, "vector"),
        (X86_LOADS, 0, 4, "loads"),
        (X86_STORES, 0, 4, "stores"),
        (repeat("imul $3, %rbx, %rdx", 5), 0, 5, "integer"),
        (repeat("vxorps %xmm0, %xmm0, %xmm0", 22), 0, 4, "front-end"),
        ("jmp 2f; 2: nop", 0, 2, "front-end"),
        (repeat(".fill 13, 1, 0x66; nop", 4), 0, 2, "front-end"),
    ],
    (X86, "skylake-avx512"): [
        (X86_CHAIN, 0, 3, "latency"),
        (X86_DIVIDE, 0, 4, "divider"),
        (X86_DIVIDE, 256, 8, "divider"),
        (X86_DIVIDE, 512, 16, "divider"),
        ("vsqrtss %xmm0, %xmm1, %xmm2", 256, 6, "divider"),
        (X86_UNITS, 0, 4, "vector"),
        (X86_LOADS, 0, 4, "loads"),
        (X86_STORES, 0, 4, "stores"),
        (repeat("nop", 22), 0, 6, "front-end"),
        ("movsd (%rax), %xmm0; " + repeat("addsd %xmm1, %xmm0", 100), 0, None, "window"),
    ],
    (X86, "SapphireRapids"): [(X86_DIVIDE, 0, 4, "divider"), (X86_DIVIDE, 512, 16, "divider")],
    (ARM, "neoverse-n1"): [(ARM_CHAIN, 0, 2, "latency"), (ARM_LOADS, 0, 3, "loads"),
                           (ARM_UNITS, 128, 6, "vector"), (ARM_DIVIDE, 0, 7, "divider")],
    (ARM, "neoverse-v1"): [(ARM_UNITS, 0, 3, "vector"), (ARM_UNITS, 256, 6, "vector"),
                           (ARM_LOADS, 0, 2, "loads")],
    (ARM, "a64fx"): [(ARM_CHAIN, 0, 9, "latency"), (ARM_DIVIDE, 0, 43, "divider"),
                     (ARM_DIVIDE, 512, 154, "divider"),
                     ("movprfx z0, z1; fmla z0.d, p0/m, z2.d, z3.d; ldr x2, [x0]; ldr x3, [x0];"
                      + ARM_LOADS, 0, 4, "loads"),
                     ("rev64 v0.4s, v1.4s; " + ARM_LOADS, 512, 3, "loads")],
}


@pytest.mark.parametrize("isa, cpu", LOOPS)
def test_loops_with_known_answers(ask, isa, cpu):
    cases = LOOPS[isa, cpu]
    found = results(ask(isa, cpu, *(assemble(isa, text + NEXT[isa], bits)
                                    for text, bits, *_ in cases)))
    for (text, bits, cycles, limit), result in zip(cases, found, strict=True):
        assert result == (cycles or result[0], limit, 0), f"{text[:80]} at {bits}"


def test_a_taken_branch_takes_a_cycle(ask):
    assert results(ask(X86, "skylake", "eb00 eb00 eb00 ebf8"))[0][0] == 4


@pytest.mark.parametrize("isa, cpu, bits, pairs", [
    (X86, "skylake-avx512", 512, {
        "mulss (%rax), %xmm3": "vmulps (%rax), %zmm3, %zmm3",
        "sqrtsd %xmm1, %xmm2": "vsqrtpd %zmm1, %zmm2",
        "vfmadd231sd %xmm1, %xmm2, %xmm3": "vfmadd231pd %zmm1, %zmm2, %zmm3",
        "movsd %xmm0, 8(%rax)": "vmovupd %zmm0, 8(%rax)",
        "cvtss2sd %xmm1, %xmm2": "vcvtps2pd %ymm1, %zmm2",
        "vcvtsd2ss %xmm1, %xmm2, %xmm2": "vcvtpd2ps %zmm1, %ymm2",
        "pxor %xmm1, %xmm2": "vpxorq %zmm1, %zmm2, %zmm2",
        "pminsd %xmm1, %xmm2": "vpminsd %zmm1, %zmm2, %zmm2",
        "cvtsi2sd %eax, %xmm2": None, "ucomisd %xmm1, %xmm2": None, "movq %xmm1, %rax": None}),
    (X86, "znver3", 512, {"divsd %xmm1, %xmm2": None}),
    (X86, "nehalem", 128, {"divsd (%rax), %xmm2": "divpd (%rax), %xmm2",
                           "vaddpd %ymm0, %ymm1, %ymm2": None}),
    (ARM, "neoverse-v2", 128, {
        "fdiv s0, s1, s2": "fdiv v0.4s, v1.4s, v2.4s",
        "fmadd d0, d1, d2, d0": "fmla v0.2d, v1.2d, v2.2d",
        "ldr d0, [x1, x2, lsl #3]": "ldr q0, [x1, x2]",
        "fcmp d0, d1": None, "add x0, x1, x2": None}),
    (ARM, "a64fx", 512, {
        "fadd v0.2d, v1.2d, v2.2d": "fadd z0.d, z1.d, z2.d",
        "fsqrt d0, d0": "fsqrt z0.d, p0/m, z0.d",
        "fmadd d0, d0, d2, d3": "fmad z0.d, p0/m, z2.d, z3.d",
        "str d0, [x1, #800]": "st1d { z0.d }, p0, [x1]"}),
])
def test_widening(work, ask, isa, cpu, bits, pairs):
    spy = mock_tools(work, f'tee -a "$HOME/input$4" | {MCA} "$@"')
    ask(isa, cpu, assemble(isa, "; ".join(pairs), bits), LOOPSCOPE_LLVM_MCA=spy)
    simulated = next(work.dir.glob("input-iterations=*")).read_text().splitlines()
    assert simulated[1:len(pairs) + 1] == [wide or narrow for narrow, wide in pairs.items()]


@pytest.mark.parametrize("isa, cases", [
    (X86, {"f0480fc107": "lock xaddq %rax, (%rdi)", "06": "?", "75f0": "jne -16", "48": "?",
           "0f14c1": "unpcklps %xmm1, %xmm0", "9006": "?", "c2ffff": "retq $-1",
           "c5fd580510000000": "vaddpd 16(%rip), %ymm0, %ymm0", "9bdfe0": "wait; fnstsw %ax",
           "f348a5": "rep movsq (%rsi), %es:(%rdi)", "66" * 16: "?", "90": "nop"}),
    (ARM, {"01ffff54": "b.ne #-32", "ffffffff": "?", "200080d2": "mov x0, #1", "1f20": "?",
           "ffff0000": "udf #65535", "2040e0a5": "ld1d { z0.d }, p0/z, [x1, x0, lsl #3]"}),
])
def test_texts_stay_with_their_instructions(ask, isa, cases):
    noise = random.Random(5)
    words = [word for known in list(cases) * 40
             for word in (noise.randbytes(4 if isa == ARM else noise.randint(1, 8)).hex(), known)]
    assert ask(isa, "--text", " ".join(words))[1::2] == list(cases.values()) * 40


def test_a_bad_job_spoils_no_other(ask):
    chain, avx512 = assemble(X86, X86_CHAIN), assemble(X86, "vaddpd %zmm0, %zmm1, %zmm2")
    assert results(ask(X86, "znver3", f"06 {chain} {avx512}", "", avx512, "90 " * 10001, chain)) \
        == [(3, "latency", 2), (0, "none", 0), (0, "none", 1), (0, "none", 0), (3, "latency", 0)]


@pytest.mark.parametrize("isa, cpu, cause", [
    (X86, "zen9", "knows no x86-64 CPU called 'zen9'"), (ARM, "znver3", "knows no aarch64 CPU"),
    (X86, "k8", "no scheduling model for 'k8'"), (X86, "help", "knows no"),
    (X86, "znver3 -o x", "knows no"), (X86, "-version", "knows no"), (X86, "", "knows no")])
def test_no_other_cpu_is_modelled_instead(ask, isa, cpu, cause):
    assert cause in ask(isa, cpu, "1f2003d5", status=1)


def test_llvm_has_a_model_of_each_cpu_in_the_table():
    table = (ROOT / "src/machine/cpu_table.c").read_text()
    kinds = dict((name, macro) for macro, name in re.findall(
        r'\b(SSE|AVX\d*|X86|NEON|SVE)\("([^"]+)"', table))
    assert set(re.findall(r'MODELS?\([^"]+"([^"]+)"', table.split("first match")[1])) <= set(kinds)
    for name, macro in kinds.items():
        isa = ARM if macro in ("NEON", "SVE") else X86
        result = subprocess.run([MCA, f"-mtriple={isa}", f"-mcpu={name}", "-instruction-tables"],
                                input="nop", text=True, capture_output=True, check=True)
        assert not result.stderr


def mock_tools(work, mca, mc=f'exec {MC} "$@"', version="19.1.7", suffix=""):
    """Scripts in the workspace. `mca` handles all but --version."""
    work.write(f"llvm-mc{suffix}", f"#!/bin/sh\nPATH=/usr/bin:/bin\n{mc}\n", 0o755)
    return str(work.write(f"llvm-mca{suffix}", f"""#!/bin/sh
PATH=/usr/bin:/bin
if [ "$1" = --version ]; then echo "LLVM version {version}"; exit; fi
{mca}
""", 0o755))


def test_the_newest_tool_on_path_is_found(work, ask):
    def version(status=0, **env):
        return ask(X86, "znver3", "90", status=status, PATH=str(work.dir), **env)

    assert re.fullmatch(r"llvm-mca is not on PATH; .*Debian's llvm-19.*\n", version(1))
    old = mock_tools(work, "exit 1", version="14.0.6")
    assert "version 14.0.6, which is too old" in version(1)
    for number in ("19", "21"):
        mock_tools(work, f'exec {MCA} "$@"', version=f"{number}.0.0", suffix=f"-{number}")
    assert version()[0] == "llvm-mca 21.0.0"
    assert version(LOOPSCOPE_LLVM_MCA="llvm-mca-19")[0] == "llvm-mca 19.0.0"
    assert "too old" in version(1, LOOPSCOPE_LLVM_MCA=old)
    assert "cannot run ./none: No such file" in version(1, LOOPSCOPE_LLVM_MCA="./none")
    assert "TIMEOUT is '5s'" in version(1, LOOPSCOPE_LLVM_TIMEOUT="5s")
    (work.dir / "llvm-mc-21").unlink()
    assert version()[0] == "llvm-mca 19.0.0"
    assert "no llvm-mc beside" in version(1, LOOPSCOPE_LLVM_MCA="llvm-mca-21")
    (work.dir / "link").symlink_to(MCA)
    assert results(version(LOOPSCOPE_LLVM_MCA="./link"))


@pytest.mark.parametrize("broken", ["mca", "mc"])
@pytest.mark.parametrize("script, timeout, cause", [
    ("sleep 100", "3", "did not answer in time"),
    ("kill -ILL $$", "60", "crashed with signal 4"),
    ("exit 7", "60", "failed with status 7"),
    ("seq 1000", "60", "does not print what LLVM's tool would"),
    ("head -c 5000 /bin/sh", "60", "does not print what LLVM's tool would"),
])
def test_a_broken_tool_is_named(work, ask, broken, script, timeout, cause):
    mca = mock_tools(work, **{"mca": f'exec {MCA} "$@"', broken: script})
    message = ask(X86, "znver3", "90 4801c0", status=1, LOOPSCOPE_LLVM_MCA=mca,
                  LOOPSCOPE_LLVM_TIMEOUT=timeout)
    assert message.startswith(f"{work.dir}/llvm-{broken} {cause}") and message.count("\n") == 1


@pytest.mark.parametrize("stage", ["-instruction-tables", "-iterations"])
def test_a_crash_costs_only_the_job_that_causes_it(work, ask, stage):
    mca = mock_tools(work, f"""input=$(cat)
case "$* $input" in *{stage}*bswap*) kill -ILL $$; esac
echo "$input" | {MCA} "$@" """)
    jobs = [assemble(X86, text) for text in (X86_CHAIN, "bswap %eax", "addsd %xmm1, %xmm0")]
    assert results(ask(X86, "znver3", *jobs, LOOPSCOPE_LLVM_MCA=mca, LOOPSCOPE_LLVM_TIMEOUT="60")) \
        == [(3, "latency", 0), (0, "none", 0), (3, "latency", 0)]


@pytest.mark.skipif(platform.machine() != X86, reason="the identities are those of x86-64")
def test_a_report_is_for_the_recorded_cpu(work):
    work.build("gcc -O2 -o spinners spinners.c", "record/spinners.c")
    recorded = work.record("./spinners", "first", 0.2)
    stream = only_stream(recorded)
    content = stream.read_bytes()
    (kind, payload), *others = chunks(content)
    size_bytes = next(n for n, byte in enumerate(payload, 1) if byte < 0x80)
    start, _, identity = payload[size_bytes:-1].rpartition(b"x86_64,")
    facts = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.M))
    assert identity.decode().split(",")[:3] == [facts[key] for key in
                                                ("vendor_id", "cpu family", "model")]

    def vector_bits(record):
        size = bytes([len(record) & 0x7f | 0x80, len(record) >> 7])
        stream.write_bytes(content[:STREAM_HEADER] + b"".join(
            make_chunk(*chunk) for chunk in [(kind, size + record), *others]))
        text = work.loopscope("explain", recorded.path, "--no-model", "--format", "json").stdout
        return re.search(r'"cpu_vector_bits": (\w+)', text)[1]

    own = vector_bits(start + b"x86_64," + identity + b"\0")
    assert vector_bits(start + b"x86_64,GenuineIntel,6,143,avx,fma,avx2,avx512f\0") == "512"
    assert vector_bits(start + b"x86_64,GenuineIntel,6,26\0") == "128"
    assert vector_bits(start) == own != "null"
    assert vector_bits(start.replace(facts["model name"].encode(), b"Another CPU")) == "null"
