"""Jobs under a real slurmctld and two real slurmd. `make test-slurm` runs only these."""
import json
import os
import re
import signal

import pytest

import mpi
import progress
import slurm
from harness import ROOT, Experiment, assert_time, is_sanitized, only, own_times, wait_until

RATE = 1000
RECORD = f"loopscope record --rate {RATE}"
SRUN = "srun -N2 -n3"
# Each task says who it is, and spins for 0.1 s more than the one before.
TASK = """#!/bin/sh
echo "task $SLURM_PROCID on $(hostname)"
exec "$HOME/spinners" "$1" "0.$((SLURM_PROCID + 1))"
"""
LOOPBACK_ONLY = {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,tcp", "UCX_TLS": "self,tcp",
                 "OMPI_MCA_btl_tcp_if_include": "lo", "OMPI_MCA_oob_tcp_if_include": "lo"}
FORMS = {"per-task": "{launcher} {record} -- {program}",
         "launcher": "{record} --launcher '{launcher}' -- {program}"}
both_forms = pytest.mark.parametrize("form", FORMS)


def command(form, program="task first", options="-o exp", launcher=SRUN, record=RECORD):
    return FORMS[form].format(launcher=launcher, record=f"{record} {options}", program=program)


@pytest.fixture(scope="module")
def cluster(module_work):
    is_needed = "LOOPSCOPE_NEEDS_SLURM" in os.environ
    if is_sanitized() and not is_needed:
        pytest.skip("mostly waits for Slurm, which the pass without sanitizers covers")
    if reason := slurm.why_not(module_work):
        (pytest.fail if is_needed else pytest.skip)(reason)
    module_work.build("gcc -O2 -g -o spinners spinners.c", "record/spinners.c")
    progress.build(module_work)
    module_work.write("task", TASK, 0o755)
    module_work.env.update(LOOPBACK_ONLY, TMPDIR=str(module_work.dir / "local"),
                           PATH=f"{module_work.dir}:{module_work.env['PATH']}")
    with slurm.cluster(module_work) as login:
        yield login


@pytest.fixture
def login(cluster, request):
    return cluster.folder(re.sub(r"\W", "_", request.node.name))


def shell(login, line, **options):
    result = login.run("bash", "-c", line, **options)
    return result.stdout + result.stderr


def batch(login, script):
    return login.finish(login.submit(f"set -e\n{script}", "-N2", "-n4"))


def paths_in(output):
    return re.findall("^Your experiment path is (.*)$", output, re.MULTILINE)


def ranks_of(login, path):
    groups = Experiment(login, path).report("functions", by="process")["groups"]
    return [group for group in groups if group["rank"] is not None]


def assert_step(login, path, ranks=3, function="first"):
    """The experiment holds one whole step of `task FUNCTION`, and nothing of any other."""
    groups = ranks_of(login, path)
    assert [group["rank"] for group in groups] == list(range(ranks))
    for group in groups:
        assert {row["function"] for row in group["rows"]} & {"first", "second"} == {function}
        assert_time(only(group["rows"], function=function)["self_s"], (group["rank"] + 1) / 10,
                    group["rate_hz"])
    run = Experiment(login, path).report("summary")["run"]
    assert (run["complete"], run["exit_status"]) == (True, 0)
    return groups


def start_endless(login, form, environment="", options=""):
    """Two ranks that go on until the file `stop` exists. Each has its own output file."""
    line = command(form, "progress 0.3 0 stop", f"-o exp {options}", "srun -u -o rank%t.out")
    job = login.submit(f"{environment} {line}", "-N2", "-n2", "--time=5")
    wait_until(lambda: all(progress.marks(output)[20:] for output in rank_outputs(login)),
               lambda: login.output(job))
    return job


def rank_outputs(login):
    paths = [login.dir / f"rank{rank}.out" for rank in range(2)]
    return [path.read_text() if path.exists() else "" for path in paths]


@pytest.fixture(scope="module", autouse=True)
def doomed(cluster):
    """Jobs past their time limit. Slurm looks every 30 s, which the other tests use."""
    jobs = {}
    for form in FORMS:
        for ending, environment in {"obeys": "", "ignores": "STUBBORN=1"}.items():
            login = cluster.folder(f"doomed-{form}-{ending}")
            jobs[form, ending] = login, start_endless(login, form, environment)
    for _, job in jobs.values():
        cluster.run("scontrol", "update", f"jobid={job}", "EndTime=now+2")
    return jobs


@both_forms
@pytest.mark.parametrize("run", [shell, batch])
def test_tasks_on_two_nodes_share_one_new_directory(login, run, form):
    output = run(login, command(form, options=""))
    (path,) = paths_in(output)
    assert [found.name for found in login.dir.glob("loopscope-*")] == [path]
    assert re.fullmatch(r"loopscope-\d{8}-\w+", path)
    assert sorted(os.listdir(login.dir / path)) == ["experiment", "modules", "nodes"]
    places = [(str(group["rank"]), group["node"]) for group in assert_step(login, path)]
    assert places == sorted(re.findall(r"^task (\d) on (\w+)$", output, re.MULTILINE))
    assert {node for _, node in places} == set(slurm.NODES)


@pytest.mark.parametrize("run", [shell, batch])
@pytest.mark.parametrize("step", [f"{SRUN} task first", "srun -J test --exact -n3 task first"])
def test_srun_under_one_recorder_gives_a_command_that_works(login, run, step):
    output = run(login, f"{RECORD} -o blind -- {step}")
    (remedy,) = re.findall("Start one recorder per rank: (.*)", output)
    assert output.index(remedy) < output.index("launched srun") and output.count("time first") == 3
    assert remedy in Experiment(login, "blind").warnings()["ranks-not-seen"]
    assert not Experiment(login, "blind").report("summary")["run"]["complete"]
    assert_step(login, *paths_in(run(login, remedy.replace("loopscope record", RECORD))))


def test_a_heterogeneous_job_is_one_experiment(login):
    output = shell(login, "loopscope record -o blind -- srun -n1 task first : -n2 task first")
    (remedy,) = re.findall("Start one recorder per rank: (.*)", output)
    assert_step(login, *paths_in(shell(login, remedy.replace("loopscope record", RECORD))))


@both_forms
@pytest.mark.parametrize("kind, launcher", [
    (mpi.OPEN_MPI, f"{SRUN} --mpi=pmix"), (mpi.MPICH, f"{SRUN} --mpi=pmi2"),
    (mpi.OPEN_MPI, "mpirun.openmpi --bind-to none --map-by node -n 3"),
    (mpi.MPICH, "mpirun.mpich -localhost 127.0.0.1 -ppn 2 -n 3")],
    ids=["pmix", "pmi2", "open-mpi", "mpich"])
def test_an_mpi_program_in_a_batch_job(login, kind, launcher, form):
    login.build(f"{kind.compiler} -O2 -g -o ranks ranks.c", "record/ranks.c")
    output = batch(login, command(form, "./ranks 0.1", "", launcher))
    groups = ranks_of(login, *paths_in(output))
    assert [group["rank"] for group in groups] == [0, 1, 2]
    assert {group["node"] for group in groups} == set(slurm.NODES)
    for group in groups:
        assert_time(only(group["rows"], function="work")["self_s"],
                    own_times(output)[f"rank{group['rank']}"], RATE)
    assert Experiment(login, *paths_in(output)).report("summary")["run"]["complete"]


def test_mpirun_under_one_recorder_gives_the_right_command(login):
    output = batch(login, f"{RECORD} -- mpirun.mpich -localhost 127.0.0.1 -n 4 task first")
    assert "--launcher 'mpirun.mpich -localhost 127.0.0.1 -n 4' -- task first" in output


def assert_no_rank(login, output):
    assert len(paths_in(output)) == 1 and ranks_of(login, "exp") == []
    assert Experiment(login, "exp").report("summary")["run"]["complete"]


def test_a_batch_script_is_no_rank(login):
    assert_no_rank(login, batch(login, f"{RECORD} -o exp -- spinners first 0.1"))


@pytest.mark.parametrize("start", ["", "exec"])
def test_nor_is_one_that_was_submitted_from_a_step(login, start):
    login.write("job", f"#!/bin/sh\n{start} {RECORD} -o exp -- spinners first 0.1\n")
    job = shell(login, "srun -n2 --mpi=pmi2 sh -c '[ $SLURM_PROCID = 1 ] || sbatch --parsable job'")
    assert_no_rank(login, login.finish(job.strip()))


def test_nor_is_a_command_typed_in_an_interactive_step(login):
    typed = f"{RECORD} -o exp -- spinners first 0.1 2>log; exit\n"
    login.run("script", "-qec", "srun -n3 --mpi=pmi2 --pty bash --norc", "/dev/null", input=typed)
    assert_no_rank(login, (login.dir / "log").read_text())


@both_forms
@pytest.mark.parametrize("separator", [";", "&"], ids=["in-turn", "at-once"])
def test_steps_of_one_job_never_mix(login, form, separator):
    steps = [command(form, f"task {name}", "", "srun --overlap -N2 -n2") + f" 2>{name}.log"
             for name in ("first", "second")]
    batch(login, f"{steps[0]} {separator} {steps[1]} {separator} wait")
    for name in ("first", "second"):
        assert_step(login, *paths_in((login.dir / f"{name}.log").read_text()), 2, name)


@both_forms
def test_of_two_steps_that_race_for_one_directory_one_is_refused(login, form):
    steps = [command(form, f"task {name}", launcher="srun --overlap -N2 -n2")
             for name in ("first", "second")]
    output = batch(login, f"{steps[0]} & {steps[1]} & wait")
    (winner,) = own_times(output)
    assert "exp already holds an experiment" in output and paths_in(output) == ["exp"]
    assert_step(login, "exp", 2, winner)


@both_forms
def test_a_step_that_another_replaces_says_so(login, form):
    job = start_endless(login, form)
    shell(login, command(form, options="-o exp --replace"))
    login.write("stop", "")
    output = login.finish(job) + "".join(rank_outputs(login))
    assert "another run replaced" in output and paths_in(output) == []
    assert "nodes share" not in output
    assert_step(login, "exp")


@both_forms
def test_a_rerun_is_refused_or_replaces_wholly(login, form):
    def files():
        return {path: path.stat().st_mtime_ns for path in (login.dir / "exp").rglob("*")}
    shell(login, command(form))
    before = files()
    refusal = shell(login, command(form, "task second"), status=125)
    assert "--replace" in refusal and not own_times(refusal) and files() == before
    shell(login, command(form, "task second", "-o exp --replace", "srun -w n02 -n2"))
    assert_step(login, "exp", 2, "second")
    assert os.listdir(login.dir / "exp/nodes") == ["n02"]


@pytest.mark.parametrize("line, ranks", [
    *((command(form, options="", launcher="srun"), 2) for form in FORMS),
    (f"{RECORD} -- spinners first 0.1", 0)], ids=[*FORMS, "no-step"])
def test_each_job_of_an_array_has_its_own_directory(login, line, ranks):
    paths = paths_in(login.finish(login.submit(line, "-n2", "--array=1-3")))
    assert len(set(paths)) == 3
    for path in paths:
        assert only(Experiment(login, path).rows("functions"), function="first")["samples"]
        assert len(list((login.dir / path).glob("nodes/*/*"))) == max(ranks, 1)
        assert [group["rank"] for group in ranks_of(login, path)] == list(range(ranks))


def test_a_requeued_job_never_joins_its_earlier_run(login):
    job = login.submit(f"""
        if [ -z "$SLURM_RESTART_COUNT" ]; then name=first; else name=second; fi
        srun {RECORD} -- task $name
        srun {RECORD} -o exp --replace -- task $name
        echo finished $name
        [ $name = second ] || sleep 100""", "-N2", "-n2", "--requeue")
    login.await_output(job, "finished first")
    login.run("scontrol", "requeue", job)
    wait_until(lambda: login.states(job) == {"PENDING"})
    # slurmd refuses a job that comes back within the second in which it was ended.
    login.run("scontrol", "update", f"jobid={job}", "StartTime=now+2")
    before, _, after, _ = paths_in(login.finish(job))
    assert_step(login, before, 2, "first")
    assert_step(login, after, 2, "second")
    assert_step(login, "exp", 2, "second")


@both_forms
def test_run_gives_one_summary_and_one_page_that_go_with_the_run(login, form):
    output = shell(login, command(form, record="loopscope run"))
    assert output.count("Summary:") == output.count("the report is in") == 1
    page = login.dir / "exp/report.html"
    assert "3 ranks on 2 nodes" in output and "3 ranks on 2 nodes" in page.read_text()
    shell(login, command(form, options="-o exp --replace", launcher="srun -N1 -n2",
                         record="loopscope run"))
    assert "2 ranks on 1 node" in page.read_text()
    shell(login, command(form, options="-o exp --replace"))
    assert not page.exists()


@both_forms
def test_a_failing_task_gives_the_steps_status(login, form):
    shell(login, command(form, "spinners first 0.05 exit 7"), status=7)
    assert Experiment(login, "exp").report("summary")["run"]["exit_status"] == 7


def assert_study(login, name, ranks):
    runs = json.loads(login.loopscope("report", name, "--format", "json").stdout)["runs"]
    assert [run["ranks"] for run in runs] == ranks
    assert sorted(len(assert_step(login, path, len(list(path.glob("nodes/*/*")))))
                  for path in login.dir.glob(f"{name}/runs/*/")) == ranks


def test_a_scaling_study_in_a_batch_job(login):
    batch(login, "loopscope scale -o study --ranks 1,3 --repeat 1 --launcher 'srun -n {ranks}' "
                 f"--rate {RATE} -- task first")
    assert_study(login, "study", [1, 3])


def test_the_manuals_job_scripts(login):
    login.write("app", "#!/bin/sh\nexec task first\n", 0o755)
    manual = (ROOT / "docs/clusters.md").read_text()
    scripts = re.findall(r"(?s)```sh\n#!/bin/bash\n(.*?)```", manual)
    jobs = [login.submit(script) for script in scripts]
    assert len([login.finish(job) for job in jobs]) == 4
    for path, ranks in {f"exp-{jobs[0]}": 4, "small": 2, "large": 4, "gathered": 4}.items():
        assert_step(login, path, ranks)
    assert (login.dir / "large/report.html").exists()
    assert_study(login, "scaling", [2, 4])


def test_a_study_inside_the_tasks_of_a_step_gives_the_right_command(login):
    output = shell(login, f"{SRUN} loopscope record --repeat 2 -o study -- task first", status=125)
    assert "--launcher" in output and not own_times(output)
    assert not (login.dir / "study").exists()


@both_forms
def test_experiments_on_node_local_disks_can_be_gathered(login, form):
    batch(login, command(form, options="-o $TMPDIR/" + form) + f"""
          for node in $(scontrol show hostnames); do
              srun -N1 -n1 -w $node cp -rT $TMPDIR/{form} exp
          done""")
    assert len(list(login.root.glob(f"local-n0?/{form}/nodes/*"))) == 2
    assert_step(login, "exp")


@both_forms
def test_a_warning_signal_arrives_once_and_a_suspended_job_goes_on(login, form):
    job = start_endless(login, form)
    login.run("scancel", "--signal=USR1", job)
    wait_until(lambda: all("signal" in output for output in rank_outputs(login)))
    login.run("scontrol", "suspend", job)
    login.run("scontrol", "resume", job)
    login.write("stop", "")
    login.finish(job)
    assert [output.count(f"signal {signal.SIGUSR1}") for output in rank_outputs(login)] == [1, 1]
    assert_ranks_are_whole(login, 0)


def assert_ranks_are_whole(login, status):
    run = Experiment(login, "exp").report("summary")["run"]
    assert (run["complete"], run["exit_status"]) == (True, status)
    for group, output in zip(ranks_of(login, "exp"), rank_outputs(login), strict=True):
        assert_time(only(group["rows"], function="advance")["self_s"],
                    progress.marks(output)[-1][0], RATE)


@pytest.mark.parametrize("form, engine", [*((form, "perf") for form in FORMS),
                                          ("per-task", "ptrace")])
def test_a_cancelled_job_leaves_a_whole_experiment(login, form, engine):
    job = start_endless(login, form, options=f"--engine {engine}")
    login.run("scancel", job)
    login.finish(job, "CANCELLED")
    assert_ranks_are_whole(login, 128 + signal.SIGTERM)


@both_forms
def test_a_job_that_obeys_its_time_limit_leaves_a_whole_experiment(doomed, form):
    login, job = doomed[form, "obeys"]
    assert "DUE TO TIME LIMIT" in login.finish(job, "TIMEOUT")
    assert_ranks_are_whole(login, 128 + signal.SIGTERM)


@both_forms
def test_a_job_that_is_killed_at_its_time_limit_loses_little(doomed, form):
    login, job = doomed[form, "ignores"]
    login.finish(job, "TIMEOUT")
    assert "ranks 0-1 has no end" in Experiment(login, "exp").warnings()["incomplete"]
    for group, output in zip(ranks_of(login, "exp"), rank_outputs(login), strict=True):
        # Slurm itself sends two, one for the step and one for the job, and they may merge.
        assert output.count(f"signal {signal.SIGTERM}") in (1, 2)
        progress.assert_little_is_lost(group["rows"], RATE, output, progress.marks(output)[-1][1])
