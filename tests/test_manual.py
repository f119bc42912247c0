"""Help texts, manual pages and completion, for whatever commands there are; the Spack recipe."""
import re
import shlex
import shutil
import subprocess

import pytest

from harness import BUILD, ROOT

WORKLOADS = ("haccmk", "kmeans", "spmv")
SECTIONS = ["NAME", "SYNOPSIS", "DESCRIPTION", "OPTIONS", "EXAMPLES", "EXIT STATUS", "ENVIRONMENT",
            "FILES", "SEE ALSO"]
FRAMEWORK = "/usr/share/bash-completion/bash_completion"


def accepted(work, *words):
    """The values that loopscope names when it refuses the last of these words."""
    message = work.loopscope(*words, status=None).stderr
    return re.split(", | or ", re.search(r"expected (.*?)[.;] ", message)[1])


@pytest.fixture(scope="module")
def helps(module_work):
    """The help text of each manual page. The commands come from the table, not from the help."""
    commands = {"loopscope": ["loopscope"]}
    commands |= {f"loopscope-{name}": ["loopscope", name] for name in accepted(module_work, "?")}
    commands |= {f"loopscope-{name}": [f"loopscope-{name}"] for name in WORKLOADS}
    assert "loopscope-record" in commands
    return {page: module_work.run(*words, "--help").stdout for page, words in commands.items()}


@pytest.fixture(scope="module")
def pages():
    shown = {}
    for path in (BUILD / "man" / "man1").iterdir():
        result = subprocess.run(["man", "--warnings=w", "-l", path], capture_output=True, text=True,
                                env={"PATH": "/usr/bin", "LANG": "C.UTF-8", "MANWIDTH": "80"})
        assert (result.returncode, result.stderr) == (0, ""), path
        shown[path.stem] = result.stdout
    return shown


def test_the_version_is_the_projects(work):
    version = re.search(r"project\(loopscope VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())
    assert work.loopscope("--version").stdout == f"loopscope {version[1]}\n"


def test_the_help_of_each_command_has_an_example_of_it(work, helps):
    for command in accepted(work, "?"):
        examples = helps[f"loopscope-{command}"].partition("\nExamples:\n")[2]
        assert re.search(rf"\b(loopscope|maqao) {command}\b", examples), command


def test_each_page_holds_every_line_of_its_help(helps, pages):
    assert pages.keys() == helps.keys()
    for name, text in helps.items():
        page = "".join(re.sub(r"loopscope-(\w+)\(1\)", r"\1", pages[name]).split())
        for line in text.replace("Usage:", "").splitlines():
            if line not in ("Options:", "Examples:", "Commands:"):
                assert "".join(line.split()) in page, f"{name} lacks: {line}"


def test_each_page_has_the_usual_sections_and_refers_to_pages_that_exist(pages):
    for name, page in pages.items():
        assert [line for line in page.splitlines() if line in SECTIONS] == SECTIONS, name
        assert set(re.findall(r"(loopscope[-\w]*)\(1\)", page)) <= pages.keys()
    assert all(f"{name}(1)" in pages["loopscope"] for name in pages.keys() - {"loopscope"})


def test_a_long_option_stands_apart_from_its_meaning(pages):
    assert re.search(r"\n +--fail-on-regression PERCENT\n +Exit with 3", pages["loopscope-compare"])


def test_the_main_page_names_every_setting_that_the_source_reads(pages):
    source = "".join(path.read_text() for path in ROOT.glob("src/**/*.c"))
    variables = set(re.findall(r'getenv\("(LOOPSCOPE_\w+)"', source))
    assert variables and variables <= set(pages["loopscope"].split())


@pytest.fixture(params=["alone", "with bash-completion"])
def complete(request, work):
    """Types a line into a real bash, and returns the words that it offers for the last one."""
    work.give(shutil.copy(ROOT / "packaging" / "bash" / "loopscope.bash", work.dir))
    work.run("mkdir", "exp one", "exp2")
    work.write("exp.yaml", "")
    work.write("expensive", "", mode=0o755)
    setup = f"source {FRAMEWORK}\n" if request.param != "alone" else ""

    def offers(line):
        # Meta-* inserts all completions, and Ctrl-A goes to the start of the line.
        keys = f"{setup}source loopscope.bash\n{line}\x1b*\x01printf '%s\\n' \n"
        result = work.run("bash", "--norc", "-i", input=keys, start_new_session=True)
        assert not re.search(r"bash: (?!cannot set terminal|no job control)|awk:", result.stderr)
        typed = shlex.split(line + "_")
        words = result.stdout.splitlines()[len(typed) - 1:]
        return sorted(word.rstrip("/") for word in words if word != typed[-1][:-1])

    return offers


def test_completion_offers_the_commands_and_their_options(work, complete, helps):
    commands = accepted(work, "?")
    assert complete("loopscope ") == sorted(commands)
    for command in commands:
        listed = re.findall(r"^  (?:-\w, )?(--[-\w]+)", helps[f"loopscope-{command}"], re.M)
        offered = {word.rstrip("=") for word in complete(f"loopscope {command} --")}
        assert {"--help", *listed} <= offered, command
        assert all(word in helps[f"loopscope-{command}"] for word in offered - {"--help"})


@pytest.mark.parametrize("command, option", [
    ("report", "--view"), ("report", "--format"), ("report", "--by"), ("record", "--engine")])
def test_completion_offers_the_choices_of_an_option(work, complete, command, option):
    choices = accepted(work, command, option, "?")
    assert complete(f"loopscope {command} {option} ") == sorted(choices)


def test_completion_knows_what_belongs_in_each_place(work, complete):
    directories = ["exp one", "exp2"]
    for line, wanted in [
        ("loopscope --v", ["--version"]),
        ("loopscope report --view l", ["lines", "loops"]),
        ("loopscope report --by=th", ["--by=thread"]),
        ("loopscope tune --fast-math ", ["no", "yes"]),
        ("loopscope report --top ", []),
        ("loopscope report --view loops ex", directories),
        ("loopscope compare exp2 ", directories),
        ("loopscope record -o ex", directories),
        ("loopscope scale --config exp.", ["exp.yaml"]),
        ("loopscope explain expe", ["expensive"]),
        ("loopscope run -- loopscope-k", ["loopscope-kmeans"]),
        ("loopscope run --rate=9 --env A=b -- ./expe", ["./expensive"]),
        ("loopscope run --launcher 'mpirun -n 2' --env A=b --repl", ["--replace"]),
        ("loopscope run -- ./expensive exp.", ["exp.yaml"]),
        ("loopscope run -q ./expensive exp.", ["exp.yaml"]),
        ("loopscope run -- ./expensive --repl", []),
        ("loopscope count ex", directories),
        ("loopscope count exp2 --laun", ["--launcher"]),
        ("loopscope count exp2 --top 3 -- ./expe", ["./expensive"]),
        ("loopscope lprof btm=o", ["btm=off"]),
        ("loopscope lprof xp=exp -- ./expe", ["./expensive"]),
        ("loopscope cqa ./expensive fct-", ["fct-body=", "fct-loops="]),
        ("loopscope oneview -R1 -c=exp.", ["-c=exp.yaml"]),
        ("loopscope nonsense --", []),
    ]:
        assert complete(line) == wanted, line
    assert not list(work.dir.glob("[?]*")) and not list(work.dir.glob("loopscope-*"))


def test_the_spack_recipe_and_the_guide_name_every_library_that_the_build_looks_for():
    build = (ROOT / "src" / "CMakeLists.txt").read_text()
    wanted = set(re.findall(r"(?:pkg_check_modules|find_path|find_package)\(([A-Za-z]+)", build))
    wanted = {name.lower() for name in wanted - {"PkgConfig", "Threads"}}
    (recipe,) = ROOT.glob("packaging/spack/**/package.py")
    dependencies = " ".join(re.findall(r'depends_on\("([-\w]+)', recipe.read_text()))
    guide = (ROOT / "docs" / "install.md").read_text().partition("| Dependency |")[2].lower()
    assert "zydis" in wanted
    assert [name for name in wanted if name not in dependencies or name not in guide] == []
