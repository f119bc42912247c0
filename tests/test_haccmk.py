"""loopscope-haccmk against the published checksum and an independent sum in double precision."""
import functools
import json
import random
import re
import shutil
import struct

import pytest

import mpi
from harness import BUILD, ROOT, is_sanitized
from workloads import cmake

PROGRAM = BUILD / "bin" / "loopscope-haccmk"
PUBLISHED = pytest.approx(6636045675.12190628, rel=1e-6)
REFERENCE = pytest.approx(90078819504.8, rel=1e-6)
KERNELS = ("plain", "vector", "tuned")
LONG_RANGE = (0.269327, -0.0750978, 0.0114808, -0.00109313, 0.0000605491, -0.00000147177)
COMMON = ("arguments", "memory", "message", "option_table", "vector_path")
SMALL = ("--count", 7, "--particles", 441)
# The MPIs never free what they allocate at the start.
UNDER_MPI = {"ASAN_OPTIONS": "detect_leaks=0", "OMP_NUM_THREADS": "1"}


def f32(number):
    return struct.unpack("f", struct.pack("f", number))[0]


def pulls(particles, point):
    """For each particle in range or nearly so, its squared distance and its force."""
    for *position, mass in particles:
        d = [a - b for a, b in zip(position, point)]
        s = d[0] ** 2 + d[1] ** 2 + d[2] ** 2
        if 0 < s < 0.5001:
            f = (s + 0.03) ** -1.5 - sum(a * s ** power for power, a in enumerate(LONG_RANGE))
            yield s, [mass * f * offset for offset in d]


@functools.cache
def checksum(count, limit):
    total = 0
    for n in range(400, limit, 20):
        line = [(0, 0, 0, 2)]
        for i in range(1, n):
            x, y, z = (f32(line[-1][axis] + f32((axis + 1) / n)) for axis in range(3))
            line.append((x, y, z, 0.01 * i + x))
        total += sum(0.23 * sum(force) for *point, _ in line[:count]
                     for s, force in pulls(line, point) if s < 0.5)
    return pytest.approx(total, rel=1e-6, abs=0)


def solve(work, *command, env=None):
    # There may be more threads than cores, and then one that spins holds up the others.
    result = work.run(*command, "--json", env={"OMP_WAIT_POLICY": "passive", **(env or {})})
    assert result.stderr == ""
    return json.loads(result.stdout)


@pytest.fixture(scope="module")
def own_mpi():
    """The MPI that the build found."""
    program = PROGRAM.read_bytes()
    for library, kind in ((b"libmpich.so", mpi.MPICH), (b"libmpi.so", mpi.OPEN_MPI)):
        if library in program:
            return kind
    assert b"LOOPSCOPE_MPI:BOOL=OFF" in (BUILD / "CMakeCache.txt").read_bytes()
    return pytest.skip("built without MPI")


def build_plain(work, name, *compiler):
    """The one command of docs/haccmk.md, with flags that would reorder the particles' sums."""
    copy = work.dir / f"{name}-source"
    shutil.copytree(ROOT / "workloads", copy)
    work.run(*compiler, "-O3", "-march=native", "-ffast-math", "-D_GNU_SOURCE", "-fopenmp",
             f"-I{copy}", *copy.glob("haccmk/*.c"),
             *(copy / "common" / f"{file}.c" for file in COMMON), "-lm", "-o", name)
    return work.dir / name


@pytest.fixture(scope="module")
def without_mpi(module_work):
    return build_plain(module_work, "without-mpi", "cc")


@pytest.fixture(scope="module")
def with_mpich(module_work):
    return build_plain(module_work, "with-mpich", mpi.MPICH.compiler, "-DHAVE_MPI")


@pytest.mark.parametrize("kernel", ["vector", "tuned"])
@pytest.mark.parametrize("ranks", [1, 2])
def test_published_checksum(work, own_mpi, kernel, ranks):
    result = solve(work, *own_mpi.command(ranks), "loopscope-haccmk", "--count", 327,
                   "--kernel", kernel, env=UNDER_MPI)
    assert (result["ranks"], result["checksum"]) == (ranks, PUBLISHED)


def test_published_checksum_of_plain(work, without_mpi, with_mpich):
    """With -ffast-math, because the ordinary build takes ten times as long."""
    alone = solve(work, without_mpi, "--count", 327)
    shared = solve(work, *mpi.MPICH.command(2), with_mpich, "--count", 327, env=UNDER_MPI)
    assert (alone["ranks"], alone["checksum"]) == (1, PUBLISHED)
    assert (shared["ranks"], shared["checksum"]) == (2, PUBLISHED)


def test_the_default_is_the_reference_run(work):
    if is_sanitized():
        pytest.skip("too long under the sanitizers")
    result = solve(work, "loopscope-haccmk")
    assert list(result) == ["count", "particles", "ranks", "threads", "checksum", "seconds"]
    assert (result["count"], result["particles"], result["checksum"]) == (3000, 15000, REFERENCE)


def awkward_sizes():
    rng = random.Random(1)
    return [(0, 401), (1, 401), (1, 420), (2, 421), (410, 421),
            *((rng.randrange(1, 40), rng.randrange(401, 800)) for _ in range(4))]


def test_awkward_sizes(work, simd):
    for threads, (count, limit) in enumerate(awkward_sizes()):
        for kernel in KERNELS:
            result = solve(work, *simd.command("loopscope-haccmk"), "--kernel", kernel, "--count",
                           count, "--particles", limit, "--threads", 1 + threads % 3)
            assert result["checksum"] == checksum(count, limit), (kernel, count, limit)


def cloud(rng, count):
    """Clumps of many shapes in all octants: some overlap, some are far off, some are one point."""
    particles = []
    while len(particles) < count:
        centre = [rng.uniform(-1, 1) * rng.choice([0.3, 1, 1, 2]) for _ in range(3)]
        if rng.random() < 0.1:
            centre[rng.randrange(3)] = rng.choice([-1e20, 1e9])
        sides = [rng.choice([0, 0.01, 0.3, 1]) for _ in range(3)]
        particles += [(*(f32(c + rng.uniform(-side, side)) for c, side in zip(centre, sides)),
                       f32(rng.uniform(0, 10))) for _ in range(rng.choice([1, 30, 64, 200]))]
    return particles[:count]


@functools.cache
def cloud_problem(count):
    """The input of haccmk-forces, and for each of its points what the particles do to it."""
    rng = random.Random(count)
    particles = cloud(rng, count)
    points = [particle[:3] for particle in particles[-1:] + rng.sample(particles, min(count, 8))
              + cloud(rng, 1) + cloud(rng, 1)]
    points += [tuple(f32(c + rng.uniform(-0.6, 0.6)) for c in point) for point in points]
    expected = {point: list(pulls(particles, point)) for point in points}
    # Whether a particle right at the cut-off counts is a matter of rounding.
    expected = {point: [force for s, force in near if s < 0.5] for point, near in expected.items()
                if all(abs(s - 0.5) > 1e-6 for s, _ in near)}
    return "".join(" ".join(map(repr, row)) + "\n" for row in [*particles, *expected]), expected


@pytest.mark.parametrize("count", [1, 63, 64, 65, 1100, 4096, 4097, 9000])
def test_particles_anywhere_in_space(work, simd, count):
    text, expected = cloud_problem(count)
    outputs = {kernel: work.run(*simd.command("haccmk-forces"), kernel, count, input=text).stdout
               for kernel in KERNELS}
    # Skipping a box leaves out only zeros.
    assert outputs["tuned"] == outputs["vector"]
    assert any(expected.values())
    for kernel, output in outputs.items():
        for line, forces in zip(output.splitlines(), expected.values(), strict=True):
            for axis, word in enumerate(line.split()):
                terms = [force[axis] for force in forces]
                assert abs(float(word) - sum(terms)) <= 1e-5 * sum(map(abs, terms)), kernel


def test_threads_do_not_change_the_checksum(work):
    results = [solve(work, "loopscope-haccmk", "--count", 500, "--particles", 1200,
                     "--threads", threads) for threads in (1, 2, 5, 37)]
    assert [result["threads"] for result in results] == [1, 2, 5, 37]
    assert len({result["checksum"] for result in results}) == 1


def test_the_threads_reported_are_those_granted(work):
    assert solve(work, "loopscope-haccmk", *SMALL, "--threads", 4,
                 env={"OMP_THREAD_LIMIT": "3"})["threads"] == 3


@pytest.mark.parametrize("count, limit", [(2, 441), (410, 421)])
def test_three_ranks_print_once(work, own_mpi, count, limit):
    output = work.run(*own_mpi.command(3), "loopscope-haccmk", "--count", count,
                      "--particles", limit, "--threads", 2, env=UNDER_MPI).stdout
    printed = re.fullmatch(rf"count is set {count}\nTotal MPI ranks 3\nN is set {limit}\n"
                           r"Number of OMP threads 2\nKernel elapsed time, s: \d+\.\d+\n"
                           r"Checksum: (\S+)\n", output)
    assert printed and float(printed[1]) == checksum(count, limit), output


def test_ranks_report_a_slip_once(work, own_mpi):
    result = work.run(*own_mpi.command(2), "loopscope-haccmk", "--count", "many", status=2,
                      env=UNDER_MPI)
    assert result.stderr.count("--count takes") == 1


def test_the_build_finds_an_mpi_that_came_later_and_follows_mpirun(tmp_path):
    def commands(*options):
        cmake("-S", ROOT, "-B", tmp_path / "build", "-DLOOPSCOPE_PROFILER=OFF", *options)
        return (tmp_path / "build" / "compile_commands.json").read_text()

    assert "HAVE_MPI" not in commands(
        "-DCMAKE_IGNORE_PATH=/usr/bin;/bin;/usr/local/bin", "-GUnix Makefiles",
        f"-DCMAKE_C_COMPILER={shutil.which('cc')}", f"-DCMAKE_MAKE_PROGRAM={shutil.which('make')}")
    (tmp_path / "alternative").symlink_to(shutil.which("mpirun.mpich"))
    (tmp_path / "mpirun").symlink_to("alternative")
    later = commands("-UCMAKE_IGNORE_PATH", f"-DCMAKE_PROGRAM_PATH={tmp_path}")
    assert "HAVE_MPI" in later and "/mpich" in later and "/openmpi" not in later


def test_mpi_is_not_started_without_a_launcher(work, own_mpi):
    broken = {"OMPI_MCA_pml": "absent", "MPIR_CVAR_CH4_NETMOD": "absent"}
    assert solve(work, "loopscope-haccmk", *SMALL, env=broken)["checksum"] == checksum(7, 441)


def test_ranks_that_cannot_meet_say_so(work, without_mpi, with_mpich):
    for program, advice in ((without_mpi, "has no MPI"), (with_mpich, "use the launcher of")):
        result = work.run(*mpi.OPEN_MPI.command(2), program, *SMALL, "--json",
                          env={**UNDER_MPI, "UCX_TLS": "self,sysv,posix"})
        assert "each does all the work alone" in result.stderr and advice in result.stderr
        answers = [json.loads(line) for line in result.stdout.splitlines()]
        assert [(a["ranks"], a["checksum"]) for a in answers] == [(1, checksum(7, 441))] * 2


@pytest.mark.parametrize("arguments, cause", [
    ("--count -1", "--count takes a whole number"),
    ("--count 1e3", "--count takes a whole number"),
    ("--count 99999999999999999999", "--count takes at most 10000000"),
    ("--particles 400", "401 or more"),
    ("--particles 10000001", "--particles takes at most 10000000"),
    ("--threads 0", "--threads takes a whole number, 1 or more"),
    ("--kernel fast", "tuned|vector|plain"),
    ("--simd sse", "--simd takes"),
    ("--count", "requires an argument"),
    ("--steps 3", "--help lists the options"),
    ("3000", "'3000' is not an option"),
])
def test_bad_arguments(work, arguments, cause):
    result = work.run("loopscope-haccmk", *arguments.split(), status=2)
    assert cause in result.stderr and result.stdout == ""


def test_help_and_the_manual_list_the_same_options(work):
    options = set(re.findall(r"--[a-z]+", work.run("loopscope-haccmk", "-h").stdout))
    manual = (ROOT / "docs" / "haccmk.md").read_text()
    assert options - {"--help"} == set(re.findall(r"(?m)^\| `(--[a-z]+)", manual))


def test_lost_output_is_an_error(work):
    with open("/dev/full", "w") as full:
        result = work.run("loopscope-haccmk", *SMALL, stdout=full, status=1)
    assert "cannot write to standard output" in result.stderr
