"""Opens experiments and studies as one who got them by mail."""
import os
import shutil

from harness import ROOT, is_sanitized

EXPERIMENT = ROOT / "tests/recordings/v1/exp"
STUDY = ROOT / "tests/recordings/study-v1/study"
FORMATS = ("text", "csv", "json", "html", "pprof", "folded")


def receive(work, source=None, name="mail"):
    """Makes the ordinary user the owner of a folder, which is first copied from `source`."""
    if source:
        shutil.copytree(source, work.dir / name, symlinks=True)
    for folder, folders, files in os.walk(work.dir / name):
        for entry in (".", *folders, *files):
            work.give(os.path.join(folder, entry))
    return work.dir / name


def openings(path="mail"):
    """The arguments of each command that opens something."""
    return [*(["report", path, "--format", name] for name in FORMATS),
            *(["report", path, "--view", view] for view in ("loops", "tree", "machine")),
            ["explain", path], ["compare", path, path]]


def open_within_bounds(work, *arguments, **options):
    """Runs loopscope with so little memory and CPU time that no runaway can pass."""
    bounds = ["--cpu=60"] if is_sanitized() else ["--cpu=15", f"--as={1 << 30}"]
    return work.run("prlimit", "--core=0", *bounds, "loopscope", *arguments, **options)
