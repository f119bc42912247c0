"""Mistakes get a message that names the cause, and cost nothing that was there."""
import pytest

from harness import Experiment


def snapshot(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


def refusal(work, *words, status):
    before = snapshot(work.dir)
    result = work.loopscope(*words, status=status)
    assert snapshot(work.dir) == before
    assert result.stdout == "" and result.stderr.count("\n") == 1
    return result.stderr


@pytest.mark.parametrize("output", [[], ["-o", "new"], ["-o", "old", "--replace"]])
@pytest.mark.parametrize("program, status, cause", [
    ("no-such-program", 127, "PATH"), ("./absent", 127, "No such file"),
    ("here", 127, "put ./ before"), ("./data", 126, "Permission denied"),
    ("/usr", 126, "directory"), ("./windows", 127, "interpreter"), ("", 127, "No such file")])
def test_a_program_that_cannot_run(work, output, program, status, cause):
    work.write("here", "#!/bin/sh\n", 0o755)
    work.write("data", "1 2 3\n")
    work.write("windows", "#!/bin/sh\r\necho\r\n", 0o755)
    work.loopscope("record", "-o", "old", "true")
    message = refusal(work, "record", *output, "--", program, status=status)
    assert f"'{program}'" in message and cause in message


def test_a_launcher_that_cannot_run_or_starts_nothing(work):
    assert "'mpirnu'" in refusal(work, "record", "--launcher", "mpirnu -n 2", "true", status=127)
    assert "'absent'" in refusal(work, "record", "--launcher", "env", "absent", status=127)
    assert "no rank" in refusal(work, "record", "--launcher", "false", "true", status=1)


@pytest.mark.parametrize("directory", ["locked", "locked/below", "/proc/none"])
def test_an_unwritable_directory(work, directory):
    (work.dir / "locked").mkdir(0o555)
    message = refusal(work, "record", "-o", directory, "--", "touch", "ran", status=125)
    assert f"cannot write to {directory}:" in message and "-o" in message


def test_an_existing_experiment(work):
    work.loopscope("record", "-o", "exp", "true")
    message = refusal(work, "record", "-o", "exp", "--", "touch", "ran", status=125)
    assert "exp already holds an experiment" in message and "--replace" in message


@pytest.mark.parametrize("replace", [[], ["--replace"]])
@pytest.mark.parametrize("content", ["thesis.tex", "experiment", "nodes", ".hidden"])
def test_a_directory_that_is_no_experiment(work, replace, content):
    (work.dir / "mine").mkdir()
    work.give(work.dir / "mine")
    work.write(f"mine/{content}", "precious")
    assert "not a loopscope experiment" in refusal(
        work, "record", "-o", "mine", *replace, "true", status=125)
    assert "is a file" in refusal(work, "record", "-o", f"mine/{content}", *replace, "true",
                                  status=125)
    assert "mine is not a loopscope experiment" in refusal(work, "report", "mine", status=1)


def test_an_empty_directory_is_used(work):
    (work.dir / "empty").mkdir()
    work.give(work.dir / "empty")
    work.loopscope("record", "-o", "empty/", "true")
    assert Experiment(work, "empty").report("summary")["run"]["command"] == ["true"]


def test_replacing_drops_old_binaries_and_spares_the_users_files(work):
    work.build("gcc -O2 -o spinners spinners.c", "record/spinners.c")
    work.loopscope("record", "-o", "exp", "./spinners", "first", 0.1)
    old = work.dir / "exp/modules" / Experiment(work, "exp").rows("loops")[0]["module_id"]
    notes = work.write("exp/notes.txt", "mine")
    assert old.exists()
    work.loopscope("record", "-o", "exp", "--replace", "true")
    assert not old.exists() and notes.read_text() == "mine"
    assert len(list(work.dir.glob("exp/nodes/*/*"))) == 1


@pytest.mark.parametrize("words, status, expected", [
    ("record --rat 100 -- true", 125, "did you mean '--rate'?"),
    ("run --repalce -- true", 125, "did you mean '--replace'?"),
    ("record --rate fast -- true", 125, "--rate 'fast': expected a number"),
    ("record --rate 0 -- true", 125, "from 1 to"),
    ("record --rate nan -- true", 125, "from 1 to"),
    ("record -o -- true", 125, "-o needs a value"),
    ("record --replace=yes -- true", 125, "takes no value"),
    ("record --launcher=\"mpirun -- true", 125, "quote"),
    ("record", 125, "no program"),
    ("report --veiw loops", 2, "did you mean '--view'?"),
    ("report --view loop", 2, "did you mean 'loops'?"),
    ("report --by rank", 2, "cluster, node, process or thread"),
    ("report --format", 2, "needs a value"),
    ("report --rank 3-1", 2, "0,4-7"),
    ("report --top many", 2, "number of rows"),
    ("report --debug-dir absent", 2, "directory"),
    ("report --from 2 --to 1", 2, "later than"),
    ("report --from 1m", 2, "seconds as a plain number"),
    ("report --view loops --callers main", 2, "--view tree"),
    ("report --sort total", 2, "--view functions"),
    ("record --duration 0 -- true", 125, "more than 0"),
    ("record --stacks call -- true", 125, "dwarf, fp or off"),
    ("report one two", 2, "'two'"),
    ("report absent", 1, "absent does not exist"),
    ("report", 1, "no experiment in this directory"),
    ("recrod -- true", 2, "did you mean 'record'?")])
def test_wrong_usage(work, words, status, expected):
    assert expected in refusal(work, *words.split(), status=status)


def test_a_report_that_cannot_be_made_or_written(work):
    work.loopscope("record", "-o", "exp", "true")
    work.write("earlier.txt", "kept")
    assert "no MPI ranks" in refusal(work, "report", "--rank", "0", "-o", "earlier.txt", status=1)
    assert "absent/file" in refusal(work, "report", "-o", "absent/file", status=1)
    assert "No space" in refusal(work, "report", "-o", "/dev/full", status=1)


@pytest.mark.parametrize("command", [[], ["record"], ["run"], ["report"]])
def test_help_fits_the_screen(work, command):
    text = work.loopscope(*command, "--help").stdout
    assert "Examples:" in text and max(map(len, text.splitlines())) <= 80
