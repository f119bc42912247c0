"""`calibrate`, its cache, and the limits that experiments keep. Each workspace is its own HOME."""
import csv
import json
import os
import platform
import shutil
from pathlib import Path

import pytest

from harness import is_sanitized, only

BUSY = ("/usr/bin/awk", "BEGIN { for (i = 0; i < 1e6; i++) s += i }")


def limits_of(work, directory, **how):
    result = json.loads(work.loopscope("explain", directory, "--no-model", "--format", "json",
                                       **how).stdout)
    assert (result["limits"] is None) == bool(result["limits_note"])
    return result["limits"]


@pytest.fixture(scope="module")
def earlier(module_work):
    return module_work.record(*BUSY)


@pytest.fixture(scope="module")
def measured(module_work, earlier):
    assert limits_of(module_work, earlier.path) is None
    return json.loads(module_work.loopscope("calibrate", earlier.path, "--format", "json").stdout)


@pytest.fixture
def cached(work, measured):
    """The cache's file in a fresh home."""
    folder = work.dir / ".cache" / "loopscope"
    work.run("mkdir", "-p", folder)
    return work.give(Path(shutil.copy(measured["cache_file"], folder)))


def test_every_width_and_cache_has_a_figure(measured):
    limits = measured["limits"]
    assert (measured["schema"], measured["view"]) == (1, "calibrate")
    widths = [peak["vector_bits"] for peak in limits["peaks"]]
    if platform.machine() == "x86_64":
        flags = Path("/proc/cpuinfo").read_text().split()
        assert widths == [0, 128] + [256] * ("avx" in flags) + [512] * ("avx512f" in flags)
    sizes = {}
    for cache in Path("/sys/devices/system/cpu/cpu0/cache").glob("index*"):
        if (cache / "type").read_text() != "Instruction\n":
            sizes[f"L{int((cache / 'level').read_text())}"] = \
                1024 * int((cache / "size").read_text().strip("K\n"))
    for name, size in sizes.items():
        level = only(limits["levels"], level=name)
        assert level["bytes"] == size >= 2 * level["tested_bytes"]
    memory = only(limits["levels"], level="memory")
    assert 2 * max(sizes.values()) <= memory["tested_bytes"] <= 2 << 30
    assert limits["all_cpus"]["cpus"] == len(os.sched_getaffinity(0))


def test_the_figures_agree_with_how_cores_are_built(measured):
    """Only ratios, which a slow or busy machine keeps, and a miscounted kernel does not."""
    limits = measured["limits"]
    for peak in limits["peaks"]:
        lanes = max(1, peak["vector_bits"] // 64)
        assert 0.6 < peak["double_gflops"] / lanes / limits["clock_ghz"] < 10
        assert 0.6 < peak["single_gflops"] / peak["double_gflops"] / min(lanes, 2) < 1.6
    first, *_, memory = limits["levels"]
    for key in ("read_gbytes_per_s", "triad_gbytes_per_s"):
        assert 1.5 * memory[key] < first[key] < 256 * limits["clock_ghz"]
        assert limits["all_cpus"][key] >= memory[key] > 0


def test_the_cache_is_one_file_under_home(module_work, measured):
    assert list((module_work.dir / ".cache" / "loopscope").iterdir()) == \
        [Path(measured["cache_file"])]


def test_an_earlier_experiment_gets_the_limits_and_takes_them_along(work, earlier, measured):
    work.run("cp", "-r", earlier.path, "mailed")
    assert limits_of(work, "mailed") == {**measured["limits"], "source": "experiment"}


def test_a_recording_keeps_the_cached_limits(work, cached, measured):
    experiment = work.record(*BUSY)
    cached.unlink()
    assert limits_of(work, experiment.path) == {**measured["limits"], "source": "experiment"}


def test_each_run_of_a_study_keeps_them(work, cached):
    work.loopscope("record", "--repeat", 2, "-o", "study", "--", *BUSY)
    assert len(list(work.dir.glob(f"study/runs/*/limits/{cached.name}"))) == 2


def test_a_report_turns_to_the_cache_and_nothing_measures_unasked(work, module_work, measured):
    work.loopscope("run", "-o", "exp", "--", *BUSY)
    assert limits_of(work, "exp") is None
    assert not (work.dir / ".cache").exists() and not (work.dir / "exp" / "limits").exists()
    found = limits_of(work, "exp", env={"XDG_CACHE_HOME": str(module_work.dir / ".cache")})
    assert found == {**measured["limits"], "source": "cache"}


def changed(**keys):
    return lambda text: json.dumps({**json.loads(text), **keys})


DAMAGE = {
    "empty": lambda text: "", "cut": lambda text: text[:len(text) // 2],
    "list": lambda text: "[]", "huge": lambda text: text + " " * 10**6,
    "model": changed(model="Another CPU"), "identity": changed(identity="x86_64,Other,1,1"),
    "newer": changed(loopscope_limits=2), "no-clock": changed(clock_ghz=0),
    "absurd": changed(clock_ghz=1e300), "date": changed(measured=2**62),
    "no-peaks": changed(peaks=[]), "no-levels": changed(levels=[{}]),
    "many-peaks": changed(peaks=[{"bits": 64 * i, "double": 1, "single": 1} for i in range(9)]),
    "negative": changed(all_cpus={"cpus": 2, "read": -1, "triad": 1}),
}


def test_damaged_limits_and_those_of_another_cpu_are_not_used(work, cached):
    experiment = work.record(*BUSY)
    kept = experiment.path / "limits" / cached.name
    text = cached.read_text()
    for name, damage in DAMAGE.items():
        for path in (cached, kept):
            path.write_text(damage(text))
        assert limits_of(work, experiment.path) is None, name
    assert not (work.record("true").path / "limits").exists()


def test_links_and_fifos_in_an_experiment_are_not_followed(work, cached):
    experiment = work.record(*BUSY)
    folder = experiment.path / "limits"
    cached.unlink()
    work.run("mv", folder, "elsewhere")
    work.run("ln", "-s", work.dir / "elsewhere", folder)
    assert limits_of(work, experiment.path) is None
    folder.unlink()
    work.run("mkdir", folder)
    for make in (("ln", "-s", work.dir / "elsewhere" / cached.name), ("mkfifo",)):
        work.run(*make, folder / cached.name)
        assert limits_of(work, experiment.path) is None
        (folder / cached.name).unlink()


def test_without_a_home_it_still_measures_and_serves_a_study(work):
    homeless = {"env": {"HOME": ""}}
    work.loopscope("record", "--repeat", 2, "-o", "study", "--", *BUSY, **homeless)
    text = work.loopscope("calibrate", "study", env={"HOME": "", "COLUMNS": "80"}).stdout
    assert "HOME is not set" in text and "Added to study" in text and "Triad GB/s" in text
    assert max(map(len, text.splitlines())) <= 80
    assert limits_of(work, "study", **homeless)["source"] == "experiment"


def test_an_unwritable_cache_one_cpu_and_little_memory_give_what_can_be_had(work):
    work.run("mkdir", "-m", "555", "locked")
    limit = () if is_sanitized() else ("prlimit", f"--as={200 << 20}")
    result = work.run(*limit, "taskset", "-c", min(os.sched_getaffinity(0)), "loopscope",
                      "calibrate", "--format", "csv", env={"HOME": str(work.dir / "locked")})
    assert "Permission denied" in result.stderr and "XDG_CACHE_HOME" in result.stderr
    rows = {row["name"]: row for row in csv.DictReader(result.stdout.splitlines())}
    assert float(rows["clock"]["value"]) > 0 and rows["L1 triad"]["unit"] == "GB/s"
    assert ("memory read" in rows) != ("too little memory" in result.stderr)
    assert not any("CPUs" in name for name in rows)


def test_a_wrong_directory_is_refused_before_measuring(work):
    assert "does not exist" in work.loopscope("calibrate", "nothing", status=1).stderr
    recordings = Path(__file__).parent / "recordings"
    other = next(path.parent for path in recordings.glob("**/experiment")
                 if "aarch64" in str(path.relative_to(recordings)))
    shutil.copytree(other, work.dir / "other")
    assert "not recorded on this type of CPU" in \
        work.loopscope("calibrate", "other", status=1).stderr
    work.loopscope("calibrate", "a", "b", status=2)
    assert not (work.dir / ".cache").exists()


def test_doctor_says_whether_the_cpu_was_measured(work, cached):
    def finding():
        checks = json.loads(work.loopscope("doctor", "--format", "json").stdout)["checks"]
        return only(checks, name="calibration")

    assert finding()["status"] == "ok"
    cached.unlink()
    assert "loopscope calibrate" in finding()["remedy"]
