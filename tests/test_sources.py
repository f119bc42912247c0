"""Sources and debug files that join an experiment, and what is never shown or copied."""
import json
import os
import shutil
import time

import pytest

from harness import only

MAIN = """\
#include "step.h"
volatile double start = 1;
int main(void)
{
    double x = start;
    long n = 0;
    do {
        // a do-while has no code on its first line, so only the text shows it
        x = step(x); /* body */
        n++;
    } while (n < 10000000);
    return x == 0;
}
"""
STEP = "static inline double step(double x)\n{\n    return 2 / (x + 1); /* inlined */\n}\n"
SECRET = "".join(f"TOP-SECRET-{n}\n" for n in range(30))


def build(work, compiler="gcc"):
    work.write("main.c", MAIN)
    work.write("step.h", STEP)
    work.run(*compiler.split(), "-O2", "-g", "-o", "app", "main.c")


def explain(work, path, *options, **how):
    """The hot loop, and the codes of the warnings about sources."""
    result = json.loads(work.loopscope("explain", path, "--assembly", "--format", "json", *options,
                                       env={"LOOPSCOPE_LLVM_MCA": "none"}, **how).stdout)
    codes = {warning["code"] for warning in result["warnings"] + result["run"]["warnings"]}
    return only(result["loops"], function="main"), {code for code in codes if "source" in code}


def shown(loop):
    return {line["text"].strip(): line["check"] for line in loop["source"] if line["text"]}


def kept(path):
    return sorted(copy.read_text() for copy in path.glob("modules/*.source"))


def mail(work, experiment):
    work.run("cp", "-a", experiment.path, "mailed")
    return work.dir / "mailed"


def edit(work, name, text, keeps_time=False):
    before = (work.dir / name).stat()
    time.sleep(0.02)  # file times move in ticks
    work.write(name, text)
    if keeps_time:
        os.utime(work.dir / name, ns=(before.st_atime_ns, before.st_mtime_ns))


def page(work, path, *options):
    return work.loopscope("report", path, "--format", "html", *options).stdout


@pytest.mark.parametrize("compiler, check", [
    ("gcc", "time"), ("clang -gdwarf-5", "md5"), ("clang -gdwarf-4", "time"),
    ("clang -gdwarf-5 -fno-integrated-as", "md5")])
def test_any_first_report_keeps_the_answers_for_good(work, compiler, check):
    build(work, compiler)
    experiment = work.record("./app")
    experiment.rows("threads")
    assert kept(experiment.path) == sorted([MAIN, STEP])
    first, warnings = explain(work, experiment.path)
    assert (first["line_first"], first["line_last"], warnings) == (7, 11, set())
    assert shown(first)["return 2 / (x + 1); /* inlined */"] == shown(first)["do {"] == check
    rows = experiment.rows("loops")

    edit(work, "main.c", "\n\n" + MAIN.replace("body", "edited"))
    (work.dir / "step.h").unlink()
    (work.dir / "app").unlink()
    assert explain(work, experiment.path) == (first, set()) and experiment.rows("loops") == rows
    mailed = mail(work, experiment)
    assert explain(work, mailed) == (first, set())
    html = page(work, mailed)
    assert "inlined *" in html and "edited *" not in html
    assert ("MD5 checksum" in html, "by its time only" in html) == (check == "md5", check == "time")


@pytest.mark.parametrize("compiler, keeps_time", [("gcc", False), ("clang -gdwarf-5", True)])
def test_a_source_that_changed_first_is_neither_shown_nor_kept(work, compiler, keeps_time):
    build(work, compiler)
    edit(work, "main.c", MAIN.replace("body", "edited"), keeps_time)
    experiment = work.record("./app")
    loop, warnings = explain(work, experiment.path)
    assert (list(shown(loop)), warnings) == (["return 2 / (x + 1); /* inlined */"],
                                             {"source-changed"})
    assert kept(experiment.path) == [STEP] and "edited *" not in page(work, experiment.path)


def test_a_checksum_outranks_times_and_the_users_word(work):
    build(work, "clang -gdwarf-5")
    experiment = work.record("./app", flags=["--no-keep-binaries"])
    edit(work, "main.c", MAIN)
    loop, warnings = explain(work, experiment.path)
    assert (shown(loop)["do {"], warnings) == ("md5", set())
    edit(work, "main.c", MAIN.replace("body", "edited"))
    loop, warnings = explain(work, experiment.path, "--source-map", f"{work.dir}={work.dir}")
    assert "do {" not in shown(loop) and warnings == {"source-changed"}


@pytest.mark.parametrize("is_mapped", [False, True])
def test_a_doubtful_source_is_labelled_and_not_kept(work, is_mapped):
    build(work)
    experiment = work.record("./app")
    edit(work, "main.c", MAIN.replace("body", "edited"), keeps_time=not is_mapped)
    options = ["--source-map", f"{work.dir}={work.dir}"] * is_mapped
    loop, warnings = explain(work, experiment.path, *options)
    assert (shown(loop)["do {"], warnings) == ("none", {"source-unverified"})
    assert kept(experiment.path) == [STEP]
    assert "is unverified" in work.loopscope("explain", experiment.path, "--assembly",
                                             *options).stdout


def test_a_damaged_copy_gives_way_to_the_real_file(work):
    build(work, "clang -gdwarf-5")
    experiment = work.record("./app")
    first = explain(work, experiment.path)
    for copy in experiment.path.glob("modules/*.source"):
        copy.write_text(SECRET)
    assert explain(work, experiment.path) == first


@pytest.mark.parametrize("obstacle", ["not wanted", "read-only", "file size", "linked"])
def test_where_nothing_may_be_added_the_report_is_the_same(work, obstacle):
    build(work)
    experiment = work.record("./app", flags=["--no-keep-binaries"] * (obstacle == "not wanted"))
    modules = experiment.path / "modules"
    if obstacle == "read-only":
        work.run("chmod", "-R", "a-w", experiment.path)
    if obstacle == "linked":
        work.run("mv", modules, "outside")
        work.run("ln", "-s", work.dir / "outside", modules)
    before = sorted(work.dir.rglob("*"))
    limit = "ulimit -f 0" if obstacle == "file size" else "true"
    ended = work.run("sh", "-c", f"{limit}; loopscope explain {experiment.path} --assembly")
    assert "/* body */" in ended.stdout and "source-" not in ended.stdout and not ended.stderr
    assert sorted(work.dir.rglob("*")) == before


def test_reports_at_once_leave_whole_copies(work):
    build(work)
    work.run("chmod", "600", "step.h")
    experiment = work.record("./app")
    reports = [work.start("loopscope", "report", experiment.path, "--view", "loops")
               for _ in range(6)]
    assert len({report.communicate() for report in reports}) == 1
    assert kept(experiment.path) == sorted([MAIN, STEP])
    assert not list(experiment.path.glob("modules/.*"))
    assert {copy.stat().st_mode & 0o077 for copy in experiment.path.glob("modules/*.source")
            if copy.read_text() == STEP} == {0}


def test_the_room_for_sources_is_bounded(work):
    build(work)
    experiment = work.record("./app")
    with open(experiment.path / "modules/0.0.source", "wb") as filler:
        filler.truncate((64 << 20) - (16 << 10))
    loop, warnings = explain(work, experiment.path)
    assert "do {" in shown(loop) and warnings == {"source-not-kept"}
    assert len(list(experiment.path.glob("modules/*.source"))) == 2


def naming(work, path):
    """A mailed experiment whose loop is said to come from `path`, which the sender lacks."""
    work.write("main.c", f'#line 1 "{path}"\n' + STEP + MAIN.partition("\n")[2])
    work.run("gcc", "-O2", "-g", "-o", "app", "main.c")
    mailed = mail(work, work.record("./app"))
    work.run("mkdir", "-p", "private", "project")
    os.utime(work.write("private/key.c", SECRET), (1, 1))
    return mailed


def assert_stays_private(work, mailed, *options):
    before = sorted(mailed.rglob("*"))
    outputs = [work.loopscope("explain", mailed, "--assembly", "--format", name, *options).stdout
               for name in ("text", "json", "html")] + [page(work, mailed, *options)]
    assert not any("TOP-SECRET" in output for output in outputs)
    assert all("is not shown" in output for output in outputs)
    assert sorted(mailed.rglob("*")) == before


@pytest.mark.parametrize("age_s", [0, 60])
def test_with_no_birthmark_an_experiment_is_ours_where_it_was_made(work, age_s):
    build(work)
    experiment = work.record("./app")
    marker = experiment.path / "experiment"
    marker.write_text(marker.read_text().split("created")[0]
                      + f"created {time.time_ns() - age_s * 10**9}\n")
    experiment.rows("loops")
    assert kept(experiment.path) == ([] if age_s else sorted([MAIN, STEP]))


def test_a_mailed_experiment_gets_only_the_files_that_the_reader_offers(work):
    mailed = naming(work, work.dir / "private/key.c")
    assert_stays_private(work, mailed)
    loop, _ = explain(work, mailed, "--source-map", f"{work.dir}/private={work.dir}/private")
    assert "TOP-SECRET-2" in shown(loop) and not kept(mailed)


@pytest.mark.parametrize("path", ["/sender/../private/key.c", "/sender/link.c"])
def test_a_mapped_path_cannot_leave_its_folder(work, path):
    mailed = naming(work, path)
    work.run("ln", "-s", "../private/key.c", "project/link.c")
    assert_stays_private(work, mailed, "--source-map", "/sender=project")


def test_a_relative_path_is_withheld_quietly(work):
    work.write("main.c", '#line 1 "key.c"\n' + STEP + MAIN.partition("\n")[2])
    work.run("gcc", "-O2", "-g", f"-fdebug-prefix-map={work.dir}=.", "-o", "app", "main.c")
    mailed = mail(work, work.record("./app"))
    os.utime(work.write("key.c", SECRET), (1, 1))
    loop, warnings = explain(work, mailed)
    assert (loop["file"].lstrip("./"), shown(loop), warnings) == ("key.c", {}, set())


def test_a_copy_that_is_a_link_is_not_followed(work):
    build(work)
    experiment = work.record("./app")
    experiment.rows("loops")
    work.write("key.c", SECRET)
    for copy in list(experiment.path.glob("modules/*.source")):
        work.run("ln", "-sf", work.dir / "key.c", copy)
    assert_stays_private(work, mail(work, experiment))
    assert "do {" in shown(explain(work, experiment.path)[0])
    assert (work.dir / "key.c").read_text() == SECRET


def test_separate_and_shared_debug_files_are_kept(work):
    build(work)
    work.run("sh", "-ec", "mkdir debug; cp app twin; dwz -m debug/common -M $PWD/debug/common app "
             "twin; objcopy --only-keep-debug app debug/app.debug; strip app")
    experiment = work.record("./app")
    first = explain(work, experiment.path, "--debug-dir", "debug")
    assert "return 2 / (x + 1); /* inlined */" in shown(first[0])
    tree = experiment.report("tree", "--debug-dir", "debug")
    shutil.rmtree(work.dir / "debug")
    work.run("rm", "app", "main.c", "step.h")
    assert experiment.report("tree") == tree and explain(work, mail(work, experiment)) == first


def test_a_study_shares_its_copies_and_can_be_replaced(work):
    build(work)
    for flags in ([], ["--replace"]):
        work.loopscope("record", "--repeat", 2, "-o", "study", *flags, "--", "./app")
    copies = list(work.dir.glob("study/runs/*/modules/*.source"))
    assert (len(copies), len({copy.stat().st_ino for copy in copies})) == (4, 2)
