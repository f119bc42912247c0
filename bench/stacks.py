"""Measures how complete the stacks of real programs are, on two ranks."""
import json
import re
from dataclasses import dataclass
from pathlib import Path

from timing import output_of

MELT = Path("/usr/share/lammps/examples/melt/in.melt")
HPCC_INPUT = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")
ELK_INPUT = Path("/usr/share/doc/elk-lapw/examples/basic/Si/elk.in")
SILICON = """\
&control
  calculation = 'scf', tstress = .true., tprnfor = .true.
  pseudo_dir = '/usr/share/espresso/pseudo', outdir = '.'
/
&system
  ibrav = 2, celldm(1) = 10.2, nat = 2, ntyp = 1, ecutwfc = 50
/
&electrons
/
ATOMIC_SPECIES
Si 28.086 Si.pz-vbc.UPF
ATOMIC_POSITIONS alat
Si 0 0 0
Si 0.25 0.25 0.25
K_POINTS automatic
6 6 6 1 1 1
"""
RATES_HZ = (250, 2000)
ONE_THREAD = ["env", "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1"]


@dataclass
class Program:
    name: str
    command: list[str]
    target_pct: float


@dataclass
class Completeness:
    program: Program
    rate_hz: int
    samples: int
    lost_samples: int
    complete_pct: float
    inferred_pct: float

    def is_missed(self) -> bool:
        return self.complete_pct < self.program.target_pct or self.lost_samples > 0


PROGRAMS = [
    Program("LAMMPS", ["lmp", "-in", "in.melt", "-log", "none"], 99),
    Program("hpcc", ["hpcc"], 99),
    Program("Quantum ESPRESSO", ["pw.x", "-in", "silicon.in"], 95),
    Program("Elk", ["elk-lapw"], 95),
]


def write_inputs() -> None:
    Path("in.melt").write_text(re.sub(r"(?m)^run\s+\d+", "run 1500", MELT.read_text()))
    problem = re.sub(r"(?m)^2(\s+Ps)", r"1\1", HPCC_INPUT.read_text())
    Path("hpccinf.txt").write_text(re.sub(r"(?m)^1000(\s+Ns)", r"1500\1", problem))
    Path("silicon.in").write_text(SILICON)
    Path("elk.in").write_text(
        re.sub(r"'[./]*species/'", "'/usr/share/elk-lapw/species/'", ELK_INPUT.read_text()))


def measure(program: Program, rate_hz: int, launcher: list[str]) -> Completeness:
    output_of([*ONE_THREAD, *launcher, "./loopscope", "record", "--replace", "-o", "exp",
               "--rate", str(rate_hz), "--", *program.command])
    report = ["./loopscope", "report", "exp", "--view", "functions", "--format", "json"]
    run = json.loads(output_of(report))["run"]
    return Completeness(program, rate_hz, run["samples"], run["lost_samples"],
                        run["complete_stacks_pct"], run["inferred_stacks_pct"])


def measure_all(launcher: list[str]) -> list[Completeness]:
    """Works in the current directory, which must hold `loopscope`."""
    write_inputs()
    return [measure(program, rate_hz, launcher) for program in PROGRAMS for rate_hz in RATES_HZ]


def print_table(results: list[Completeness]) -> None:
    print(f"{'Stacks':20}{'Hz':>6}{'Samples':>9}{'Lost':>6}{'Complete':>10}{'Inferred':>10}"
          f"{'Target':>8}")
    for result in results:
        print(f"{result.program.name:20}{result.rate_hz:6}{result.samples:9}{result.lost_samples:6}"
              f"{result.complete_pct:9.1f}%{result.inferred_pct:9.1f}%"
              f"{result.program.target_pct:7.0f}%{'  MISSED' if result.is_missed() else ''}")
