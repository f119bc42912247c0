"""Each way to install, as an ordinary user, with the source and build trees gone."""
import json
import os
import platform
import re
import shutil
import subprocess

import pytest

import mpi
from harness import BUILD, ROOT, Experiment, Workspace, assert_time, only, only_in_the_plain_pass
from maqao import link_maqao, read_csv
from roots import Root

PROGRAMS = ["loopscope", "loopscope-haccmk", "loopscope-kmeans", "loopscope-spmv"]
KMEANS = ["loopscope-kmeans", "--kernel", "plain", "--points", 200000, "--centroids", 50,
          "--iterations", 10]
BUILD_TIMEOUT_S = 1800


def publish(work):
    """A git repository of the checkout as it is now, committed or not. Returns its URL."""
    listing = subprocess.run(["git", "ls-files", "-zco", "--exclude-standard"], cwd=ROOT,
                             capture_output=True, text=True)
    if listing.returncode != 0:
        pytest.skip("this is not a git checkout")
    origin = work.dir / "origin"
    for name in listing.stdout.split("\0"):
        if (ROOT / name).is_file():
            (origin / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, origin / name)
    for path in (origin, *origin.rglob("*")):
        work.give(path)
    for step in ("init", "add -A", "-c user.name=Tester -c user.email=t@example.org commit -m All"):
        work.run("git", *step.split(), cwd=origin)
    return origin.as_uri()


@pytest.fixture(scope="module")
def made(module_work):
    """A workspace with "a prefix", "staged", the .deb and the tarball, and no source or build."""
    only_in_the_plain_pass()
    if not shutil.which("dpkg"):
        pytest.skip("the .deb and the tarball are made on Debian or Ubuntu")
    work, checkout = module_work, module_work.dir / "a checkout"
    work.run("git", "clone", publish(work), checkout)
    env = {"LOOPSCOPE_INSTALL": "no",
           "CMAKE_C_COMPILER_LAUNCHER": os.environ.get("CMAKE_C_COMPILER_LAUNCHER", "")}
    # With one TREE for all, the profiler is compiled only once.
    for goals in (["install", "PREFIX=~/a prefix"],
                  ["install", f"DESTDIR={work.dir}/staged", "PREFIX=/opt/tools"],
                  ["deb", "tarball", "TREE=build"]):
        with work.start("make", *goals, cwd=checkout, env=env, stderr=subprocess.STDOUT) as make:
            output = make.communicate(timeout=BUILD_TIMEOUT_S)[0]
        assert make.returncode == 0, output[-4000:]
    assert work.run("git", "status", "--porcelain", cwd=checkout).stdout == ""
    (deb,), (tarball,) = checkout.glob("build/*.deb"), checkout.glob("build/*.tar.gz")
    work.deb, work.tarball = (path.rename(work.dir / path.name) for path in (deb, tarball))
    shutil.rmtree(checkout)
    shutil.rmtree(work.dir / "origin")
    return work


def unpack(made, work, directory):
    work.run("mkdir", "-p", directory)
    work.run("tar", "-xf", made.tarball, "-C", directory, "--strip-components=1")
    return directory


@pytest.fixture
def tree(made, work):
    """The tarball, unpacked and then moved. `work` reaches its programs only through links."""
    moved = unpack(made, work, work.dir / "first").rename(work.dir / "moved, with spaces")
    work.run("mkdir", "links")
    work.run("ln", "-s", *moved.glob("bin/*"), "links")
    work.env["PATH"] = f"{work.dir}/links:/usr/bin:/bin"
    return moved


def files_under(directory):
    return {str(path.relative_to(directory)) for path in directory.rglob("*") if not path.is_dir()}


def assert_complete(prefix, compressed=""):
    assert sorted(os.listdir(prefix / "bin")) == PROGRAMS
    wanted = {f"share/man/man1/{page.name}{compressed}" for page in BUILD.glob("man/man1/*")}
    wanted |= {f"share/doc/loopscope/docs/{name}" for name in files_under(ROOT / "docs")}
    wanted |= {f"share/man/man1/loopscope.1{compressed}", "share/doc/loopscope/README.md",
               "share/bash-completion/completions/loopscope"}
    assert wanted <= files_under(prefix)


def assert_profiles(work, engine="perf"):
    """`run` finds the hot loop of k-means, through the OpenMP runtime, and writes the page."""
    work.loopscope("run", "-o", "exp", "--engine", engine, "--rate", 2000, "--", *KMEANS,
                   "--threads", 1)
    experiment = Experiment(work, "exp")
    loop = experiment.rows("loops")[0]
    assert (loop["function"], loop["module"]) == ("nearest_centroid", "loopscope-kmeans")
    assert loop["file"].endswith("plain.c")
    assert experiment.rows("categories")[0]["category"] == "application"
    assert experiment.report("summary")["run"]["complete_stacks_pct"] > 90
    page = (work.dir / "exp" / "report.html").read_text()
    assert (ROOT / "src/render/html/assets/flame.js").read_text() in page
    assert page.rstrip().endswith("</html>")


def test_from_a_git_url(made, work):
    prefix = made.dir / "a prefix"
    assert_complete(prefix)
    assert (prefix / "share/doc/loopscope/LICENSE").read_text() == (ROOT / "LICENSE").read_text()
    user = Workspace(work.dir, prefix / "bin")
    assert_profiles(user)
    assert user.run("man", "-w", "loopscope-record").stdout.startswith(str(prefix))
    for program in PROGRAMS:
        assert "checkout" not in user.run("readelf", "-d", prefix / "bin" / program).stdout


def test_destdir_receives_the_same_files(made):
    installed = {f"opt/tools/{name}" for name in files_under(made.dir / "a prefix")}
    assert files_under(made.dir / "staged") == installed


def test_the_deb_works_with_only_what_it_depends_on(made, work):
    root = Root(work, "root")
    root.add_packages(work.run("dpkg-deb", "-f", made.deb, "Depends").stdout)
    root.dpkg("--install", made.deb)
    assert_complete(root.top / "usr", compressed=".gz")
    assert_profiles(root)
    assert "for (" in root.loopscope("explain", "exp", "--assembly").stdout
    for program in PROGRAMS:
        root.run(program, "--help")
    assert "loopscope" not in root.dpkg("--verify", "loopscope").stdout
    root.dpkg("--purge", "loopscope")
    assert not list(root.top.glob("usr/**/loopscope*"))


def test_the_deb_is_clean_under_lintian(made):
    made.run("lintian", "--fail-on", "error,warning", made.deb)
    recommended = made.run("dpkg-deb", "-f", made.deb, "Recommends").stdout
    assert all(name in recommended for name in ("llvm-19", "libpfm4", "libhwloc15"))


def test_the_tarball_works_when_moved_and_through_links(tree, work):
    assert_complete(tree)
    assert_profiles(work)
    sources = f"/usr/share/loopscope={tree}/share/loopscope"
    assert "for (" in work.loopscope("explain", "exp", "--assembly", "--source-map", sources).stdout
    assert not any(b"a checkout" in path.read_bytes() for path in tree.glob("bin/*"))


@pytest.fixture
def root(made, work):
    """A root that holds the tarball and nothing else."""
    root = Root(work, "root")
    unpack(made, work, root.top / "opt")
    return root


@pytest.mark.parametrize("engine", ["perf", "ptrace"])
def test_the_tarball_profiles_in_an_empty_root(root, engine):
    assert_profiles(root, engine)
    (node,) = Experiment(root, "exp").report("machine")["nodes"]
    assert node["cores"], "the carried hwloc was not used"


def test_the_rest_of_the_tarball_works_in_an_empty_root(root):
    (root.dir / "points").write_text("0,0\n6,8\n", encoding="utf-16")
    clusters = root.run(*"loopscope-kmeans points --centroids 1 --iterations 1 --json".split())
    assert json.loads(clusters.stdout)["points"] == 2
    root.run("loopscope-spmv", "--mesh", 8)
    root.run("loopscope-haccmk", "--count", 10, "--particles", 500)
    root.loopscope("scale", "-o", "study", "--threads", "1,2", "--repeat", 1, "--", *KMEANS)
    scaling = root.loopscope("report", "study", "--view", "scaling", "--format", "json").stdout
    assert [run["threads"] for run in json.loads(scaling)["runs"]] == [1, 2]
    warnings = root.loopscope("record", "--event", "NO_SUCH_EVENT", "--", *KMEANS).stderr
    assert "libpfm4 knows" in " ".join(warnings.split())


def test_the_doctor_of_the_tarball_finds_the_engines_and_the_carried_libraries(root, work):
    root.add_packages("dash")
    work.run("mkdir", root.top / "bin")
    work.run("cp", "/bin/sh", root.top / "bin")
    checks = json.loads(root.loopscope("doctor", "--format", "json").stdout)["checks"]
    for name in ("perf", "ptrace", "libpfm4", "hwloc"):
        assert only(checks, name=name)["status"] == "ok"


def test_the_tarball_profiles_a_program_on_glibc_2_28(root, work):
    if not shutil.which("micromamba") or platform.machine() != "x86_64":
        pytest.skip("glibc 2.28 for x86-64 comes from conda-forge, through micromamba")
    fetch = subprocess.run(["micromamba", "create", "-q", "-y", "-p", work.dir / "conda",
                            "--override-channels", "-c", "conda-forge", "sysroot_linux-64=2.28"],
                           capture_output=True, text=True)
    if fetch.returncode != 0:
        pytest.skip(f"micromamba could not get glibc 2.28: {fetch.stderr[-200:]}")
    (sysroot,) = work.dir.glob("conda/*/sysroot")
    work.run("sh", "-c", 'cp "$0"/lib64/*.so.* "$0/usr/bin/getconf" "$1"', sysroot,
             root.top / "usr" / "lib64")
    work.build(f"gcc -O2 -g --sysroot={sysroot} -B{sysroot}/usr/lib64 -L{sysroot}/lib64 "
               f"-o {root.dir}/spinners spinners.c", "record/spinners.c")
    assert root.run("/usr/lib64/getconf", "GNU_LIBC_VERSION").stdout == "glibc 2.28\n"
    root.loopscope("run", "-o", "old", "--rate", 2000, "--", "./spinners", "first", 0.3)
    experiment = Experiment(root, "old")
    assert_time(only(experiment.rows("functions"), function="first")["self_s"], 0.3, 2000)
    assert experiment.report("summary")["run"]["complete_stacks_pct"] > 90
    assert (root.dir / "old" / "report.html").stat().st_size > 0


def test_the_tarball_holds_every_library_and_symbol_version_that_it_asks_for(tree, work):
    libraries = tree / "lib" / "loopscope"
    dumps = {path.name: work.run("objdump", "-p", path).stdout
             for path in (*tree.glob("bin/*"), *libraries.iterdir())}
    glibc_versions = set()
    for name, dump in dumps.items():
        assert set(re.findall(r"NEEDED +(\S+)", dump)) <= dumps.keys(), name
        for library, lines in re.findall(r"required from (\S+):\n((?: +0x.*\n)+)", dump):
            asked = {line.split()[-1] for line in lines.splitlines()}
            assert asked <= set(re.findall(r"^\d+ 0x\w+ 0x\w+ (\S+)", dumps[library], re.M)), name
            glibc_versions |= {version for version in asked if version.startswith("GLIBC_")}
    assert glibc_versions
    for program in PROGRAMS:
        assert "INTERP" not in dumps[program]
        assert re.findall(r"(RPATH|RUNPATH) +(.*)", dumps[program]) == \
            [("RPATH", "$ORIGIN/../lib/loopscope")]
    sources = [path.read_text() for path in ROOT.glob("src/**/*.c")]
    on_demand = re.findall(r'"(lib\w+)\.so\.\d+"', "".join(s for s in sources if "dlopen(" in s))
    assert on_demand and all(list(libraries.glob(f"{name}.so.*")) for name in on_demand)


def test_the_tarball_gives_the_licence_and_source_of_each_library(tree):
    licences = tree / "share" / "doc" / "loopscope" / "licences"
    rows = re.findall(r"^\| (\S+) \| (?:shared|static) \| (\S+) \| \S+=\d\S* \|",
                      (licences / "README.md").read_text(), re.M)
    assert {*os.listdir(tree / "lib" / "loopscope"), "libiberty.a"} <= dict(rows).keys()
    for _, notice in rows:
        text = (licences / notice).read_text()
        assert "copyright" in text.lower()
        for name in re.findall(r"/usr/share/common-licenses/([-\w.]*\w)", text):
            assert (licences / "common-licenses" / name).stat().st_size > 1000


@pytest.mark.parametrize("engine", ["perf", "ptrace"])
def test_the_tarball_leaks_nothing_into_the_program_and_takes_nothing_from_it(tree, work, engine):
    def output(*command, **options):
        text = work.record(*command, flags=["--engine", engine], **options).result.stdout
        return re.sub(r"TracerPid:\t\d+", "TracerPid:\t0", text)

    work.build("gcc -O2 -o surroundings surroundings.c", "record/surroundings.c")
    work.build("gcc -D_GNU_SOURCE -shared -fPIC -o preloaded.so preloaded.c", "install/preloaded.c")
    for decoy in ("libzstd.so.1", "libelf.so.1", "liblzma.so.5"):
        work.write(decoy, "This is no library.")
    env = {"LD_LIBRARY_PATH": str(work.dir), "LD_PRELOAD": str(work.dir / "preloaded.so")}
    bare = work.run("./surroundings", "a b", env=env).stdout
    assert bare.startswith("preloaded into surroundings\n")
    assert output("./surroundings", "a b", env=env) == bare
    maps = output("cat", "/proc/self/maps")
    assert "libc.so" in maps and str(tree) not in maps
    assert work.run("loopscope-spmv", "--help", env=env).stdout.startswith("preloaded into")


def test_the_tarball_starts_itself_under_a_launcher_and_as_maqao(tree, work):
    work.build("gcc -O2 -g -o spinners spinners.c", "record/spinners.c")
    launcher = " ".join(map(str, mpi.BOTH[0].command(2)))
    experiment = work.record("./spinners", "first", 0.2, flags=["--launcher", launcher])
    groups = experiment.report("functions", by="process")["groups"]
    assert [group["rank"] for group in groups] == [0, 1]
    for group in groups:
        assert_time(only(group["rows"], function="first")["self_s"], 0.2, 2000)

    maqao = link_maqao(work)
    maqao("oneview", "-R1", "xp=one view", f"--mpi-command={launcher}", "--", "./spinners",
          "first", 0.2)
    assert (work.dir / "one view" / "report.html").stat().st_size > 0
    table = maqao("lprof", "-df", "-dp", "xp=one view/tools/lprof_npsu_run_0", "of=csv").stdout
    assert [row["Function Name"] for row in read_csv(table)].count("first") == 2


@pytest.mark.parametrize("kept_bytes", [None, 0, 5000])
def test_a_program_without_its_loader_says_so(tree, work, kept_bytes):
    (loader,) = tree.glob("lib/loopscope/ld-*")
    if kept_bytes is None:
        loader.unlink()
    else:
        os.truncate(loader, kept_bytes)
    assert f"{loader.name}. Keep the unpacked folder whole" in work.loopscope(status=127).stderr


def test_the_entry_point_for_aarch64(work):
    """Without the -L of qemu, there is no loader or libc for aarch64 but the ones carried."""
    libraries = work.dir / "lib"
    work.run("mkdir", "bin", libraries)
    for name in ("ld-linux-aarch64.so.1", "libc.so.6"):
        path = work.run("aarch64-linux-gnu-gcc", f"-print-file-name={name}").stdout.strip()
        work.run("cp", path, libraries)
    work.give(shutil.copy(ROOT / "packaging" / "tarball" / "entry.c", work.dir))
    work.build("aarch64-linux-gnu-gcc -O2 -D_GNU_SOURCE -DHIDE_PRELOADS -o bin/surroundings "
               "'-DLOADER=\"../lib/ld-linux-aarch64.so.1\"' -fno-stack-protector surroundings.c "
               "entry.c -Wl,--no-dynamic-linker,--entry=carried_entry,-rpath,$ORIGIN/../lib",
               "record/surroundings.c")
    result = work.run("qemu-aarch64", "-E", "LD_PRELOAD=absent.so", "bin/surroundings", "a b")
    assert "argument 1 <a b>" in result.stdout and result.stderr == ""
    assert "variable LD_PRELOAD=absent.so" in result.stdout
