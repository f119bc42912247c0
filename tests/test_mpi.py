"""Real Open MPI and MPICH jobs, launched in all three ways."""
import re
import shlex

import pytest

import mpi
from harness import Experiment, assert_time, only, own_times

RATE = 1000
WAYS = ["per-rank", "launcher", "outside"]


@pytest.fixture(params=mpi.BOTH, ids=lambda kind: kind.name)
def kind(request, work):
    work.build(f"{request.param.compiler} -O2 -g -o ranks ranks.c", "record/ranks.c")
    return request.param


def command_for(way, launcher, options, program, verb="record"):
    record = ["loopscope", verb, "--rate", RATE, *options]
    return {"per-rank": [*launcher, *record, "--", *program],
            "launcher": [*record, "--launcher", shlex.join(launcher), "--", *program],
            "outside": [*record, "--", *launcher, *program]}[way]


def launch(work, way, launcher, *program, options=("-o", "exp"), verb="record", **more):
    result = work.run(*command_for(way, launcher, options, program, verb), **more)
    paths = re.findall("^Your experiment path is (.*)$", result.stderr, re.MULTILINE)
    assert len(paths) == 1 or more.get("status", 0) != 0, result.stderr
    return Experiment(work, paths[0] if paths else "exp", result)


def ranks_of(experiment):
    groups = experiment.report("functions", by="process")["groups"]
    return [group for group in groups if group["rank"] is not None]


def assert_ranks_work(experiment, count):
    times = own_times(experiment.result.stdout)
    groups = ranks_of(experiment)
    assert [(group["rank"], group["name"]) for group in groups] == [
        (rank, "ranks") for rank in range(count)]
    for group in groups:
        assert_time(only(group["rows"], function="work")["self_s"], times[f"rank{group['rank']}"],
                    RATE)
    row = only(experiment.rows("functions"), function="work")
    assert_time(row["min_s"], times["rank0"], RATE)
    assert_time(row["mean_s"], sum(times[f"rank{rank}"] for rank in range(count)) / count, RATE)
    assert row["max_rank"] == count - 1
    assert experiment.report("summary")["run"]["complete"]


@pytest.mark.parametrize("way", WAYS)
def test_each_way_gives_the_ranks_and_one_new_directory(work, kind, way):
    experiment = launch(work, way, kind.command(2), "./ranks", 0.4, options=())
    assert_ranks_work(experiment, 2)
    assert [path.name for path in work.dir.glob("loopscope-*")] == [experiment.path]
    assert sorted(path.name for path in (work.dir / experiment.path).iterdir()) == [
        "experiment", "modules", "nodes"]
    if way != "outside":
        assert experiment.result.stderr.count(f"2 {kind.name} ranks on") == 1
        assert re.search(r"launched ranks \(rank 1, pid \d+ on \S+\)", experiment.result.stderr)
    assert "ranks-not-seen" not in experiment.warnings()
    chosen = experiment.report("loops", "--rank", "1", by="thread")["groups"]
    assert {group["rank"] for group in chosen} == {1}


@pytest.mark.parametrize("way", WAYS)
def test_wrappers_and_helpers_are_not_ranks(work, kind, way):
    work.build("gcc -O2 -o helper spinners.c", "record/spinners.c")
    work.write("wrap", '#!/bin/bash\nfor i in {1..20000}; do :; done\n"$@"\nexit $?\n', 0o755)
    experiment = launch(work, way, kind.command(2), "./wrap", "./ranks", 0.4, "./helper first 0.9")
    assert_ranks_work(experiment, 2)
    helper = only(experiment.report("functions", by="process")["groups"], name="helper")
    assert helper["rank"] is None
    assert_time(helper["rows"][0]["self_s"], 0.9, RATE)


@pytest.mark.parametrize("way", WAYS)
def test_a_rerun_is_refused_or_replaces_wholly(work, kind, way):
    def files():
        return {path: path.stat().st_mtime_ns for path in (work.dir / "exp").rglob("*")}
    launch(work, way, kind.command(3), "./ranks", 0.02)
    before = files()
    refused = launch(work, way, kind.command(2), "./ranks", 0.02, status=None).result
    assert refused.returncode != 0 and "--replace" in refused.stderr and files() == before
    assert "time rank" not in refused.stdout
    experiment = launch(work, way, kind.command(2), "./ranks", 0.4, options=("-o=exp", "--replace"))
    assert_ranks_work(experiment, 2)
    assert len(list(work.dir.glob("exp/nodes/*/*"))) == (1 if way == "outside" else 2)


def test_run_prints_one_summary_for_the_job(work, kind):
    result = launch(work, "per-rank", kind.command(3), "./ranks", 0.05, verb="run").result
    assert result.stderr.count("Summary:") == 1 and "3 ranks on 1 node" in result.stderr


def test_a_failing_rank_gives_the_jobs_status(work, kind):
    experiment = launch(work, "launcher", kind.command(2), "./ranks", 0.05, status=3,
                        env={"STATUS_OF_RANK_1": "3"})
    assert experiment.report("summary")["run"]["exit_status"] == 3
    assert "rank 1 exited with status 3" in work.loopscope("report").stdout


def test_a_missing_rank_is_named(work, kind):
    experiment = launch(work, "per-rank", kind.command(3), "./ranks", 0.02)
    next(work.dir.glob("exp/nodes/*/*rank-1.stream")).unlink()
    assert not experiment.report("summary")["run"]["complete"]
    assert "rank 1 of 3" in experiment.warnings()["missing-ranks"]


# Stands in for ssh: the "node" is this machine under another host name.
FAKE_SSH = """#!/bin/sh
while [ "${1#-}" != "$1" ]; do shift; done
node=$1
shift
exec unshare -u sh -c "hostname $node; $*"
"""
PRIVATE_NETWORK = ["unshare", "-Urnu", "sh", "-c",
                   'ip link set lo up && hostname localhost && exec "$@"', "sh"]


def two_node_launcher(work, kind):
    ssh = str(work.write("fake-ssh", FAKE_SSH, 0o755))
    if kind is mpi.MPICH:
        return [*kind.command(4), "-launcher", "ssh", "-launcher-exec", ssh,
                "-hosts", "n01:2,n02:2"]
    return ["mpirun.openmpi", "--allow-run-as-root", "--bind-to", "none", "--mca", "plm_rsh_agent",
            ssh, "--mca", "oob_tcp_if_include", "lo", "--mca", "btl_tcp_if_include", "lo",
            "--mca", "pml", "ob1", "--mca", "btl", "self,tcp", "-H", "n01:2,n02:2", "-n", "4"]


def launch_on_two_nodes(work, kind, way):
    if work.run(*PRIVATE_NETWORK, "true", status=None).returncode:
        pytest.skip("an ordinary user cannot make namespaces here")
    command = command_for(way, two_node_launcher(work, kind), ["-o", "exp"], ["./ranks", "0.2"])
    return Experiment(work, "exp", work.run(*PRIVATE_NETWORK, *command))


@pytest.mark.parametrize("way", ["per-rank", "launcher"])
def test_four_ranks_on_two_nodes(work, kind, way):
    experiment = launch_on_two_nodes(work, kind, way)
    assert experiment.result.stderr.count("Your experiment path is") == 1
    assert [(group["rank"], group["node"]) for group in ranks_of(experiment)] == [
        (0, "n01"), (1, "n01"), (2, "n02"), (3, "n02")]
    nodes = experiment.report("functions", by="node")["groups"]
    assert [group["node"] for group in nodes] == ["n01", "n02"]
    for group, seconds in zip(nodes, [0.2 + 0.4, 0.6 + 0.8]):
        assert_time(only(group["rows"], function="work")["self_s"], seconds, RATE)


def test_one_recorder_for_two_nodes_gives_the_right_command(work, kind):
    experiment = launch_on_two_nodes(work, kind, "outside")
    remedy = ["loopscope", "record", "--launcher", shlex.join(two_node_launcher(work, kind)),
              "--", "./ranks", "0.2"]
    assert shlex.join(remedy) in experiment.result.stderr
    assert shlex.join(remedy) in experiment.warnings()["ranks-not-seen"]
    assert not experiment.report("summary")["run"]["complete"]


@pytest.mark.parametrize("words, remedy", [
    ("-p test -n 4 true 'in put'", "--launcher './srun -p test -n 4' -- true 'in put'"),
    ("-p test -n4 ./app true", "--launcher './srun -p test -n4' -- ./app true"),
    ("-J test --ntasks=4 ./app true", "--launcher './srun -J test --ntasks=4' -- ./app true"),
    ("-J app --exact env ./app", "--launcher './srun -J app --exact' -- env ./app"),
    ("-J app -l app", "--launcher './srun -J app -l' -- ./app"),
    ("-n 1 ./app x : -n 2 true",
     "./srun -n 1 loopscope record -- ./app x : -n 2 loopscope record -- true")])
def test_srun_under_one_recorder_gives_the_right_command(work, words, remedy):
    work.write("srun", "#!/bin/sh\n", 0o755)
    work.write("app", "#!/bin/sh\n", 0o755)
    assert work.record("./srun", *shlex.split(words)).result.stderr.count(f" {remedy}\n") == 1


def slurm_task(rank, ranks, step="0"):
    return {"SLURM_PROCID": str(rank), "SLURM_NTASKS": str(ranks), "SLURM_JOB_ID": "77",
            "SLURM_STEP_ID": step}


def test_many_ranks_racing_for_one_directory(work):
    for step, ranks in enumerate([13, 7]):
        tasks = [work.start("loopscope", "record", "-o", "a/b", "--replace", "--", "true",
                            env=slurm_task(rank, ranks, str(step))) for rank in range(ranks)]
        logs = [task.communicate()[1] for task in tasks]
        assert [task.returncode for task in tasks] == [0] * ranks, logs
        assert "".join(logs).count("Your experiment path is") == 1
        assert [group["rank"] for group in ranks_of(Experiment(work, "a/b"))] == list(range(ranks))
        assert len(list(work.dir.glob("a/b/nodes/*/*"))) == ranks


def test_reruns_inside_one_job_step_never_mix(work):
    def record(*words, **options):
        return work.loopscope("record", *words, env=slurm_task(0, 1), **options)
    record("-o", "exp", "true")
    assert "--replace" in record("-o", "exp", "true", status=125).stderr
    record("-o", "exp", "--replace", "echo")
    assert [group["name"] for group in ranks_of(Experiment(work, "exp"))] == ["echo"]
    record("true")
    record("true")
    assert len(list(work.dir.glob("loopscope-*"))) == 2


def test_a_launcher_inside_an_interactive_step_has_its_own_ranks(work, kind):
    script = shlex.join([*kind.command(2), "./ranks", "0.4"]) + "; true"
    experiment = work.record("sh", "-c", script, rate=RATE, env={
        **slurm_task(0, 1), "OMPI_MCA_ras": "^slurm", "OMPI_MCA_plm": "^slurm",
        "HYDRA_RMK": "user", "HYDRA_LAUNCHER": "fork"})
    assert_ranks_work(experiment, 2)
