"""Measures how complete the stacks of real programs are, on two ranks."""
import json
import re
from dataclasses import dataclass
from pathlib import Path

from profiler import LAMMPS, MPIRUN, become_ordinary_user, write_melt
from timing import output_of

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
    Program("LAMMPS", LAMMPS, 99),
    Program("hpcc", ["hpcc"], 99),
    Program("Quantum ESPRESSO", ["pw.x", "-in", "silicon.in"], 95),
    Program("Elk", ["elk-lapw"], 95),
]


def write_inputs() -> None:
    write_melt(1500)
    problem = re.sub(r"(?m)^2(\s+Ps)", r"1\1", HPCC_INPUT.read_text())
    Path("hpccinf.txt").write_text(re.sub(r"(?m)^1000(\s+Ns)", r"1500\1", problem))
    Path("silicon.in").write_text(SILICON)
    Path("elk.in").write_text(
        re.sub(r"'[./]*species/'", "'/usr/share/elk-lapw/species/'", ELK_INPUT.read_text()))


def measure(program: Program, rate_hz: int) -> Completeness:
    output_of([*ONE_THREAD, *MPIRUN, "./loopscope", "record", "--replace", "-o", "exp",
               "--rate", str(rate_hz), "--", *program.command])
    report = ["./loopscope", "report", "exp", "--view", "functions", "--format", "json"]
    run = json.loads(output_of(report))["run"]
    return Completeness(program, rate_hz, run["samples"], run["lost_samples"],
                        run["complete_stacks_pct"], run["inferred_stacks_pct"])


def print_table(results: list[Completeness]) -> None:
    print(f"{'Stacks':20}{'Hz':>6}{'Samples':>9}{'Lost':>6}{'Complete':>10}{'Inferred':>10}"
          f"{'Target':>8}")
    for result in results:
        print(f"{result.program.name:20}{result.rate_hz:6}{result.samples:9}{result.lost_samples:6}"
              f"{result.complete_pct:9.1f}%{result.inferred_pct:9.1f}%"
              f"{result.program.target_pct:7.0f}%{'  MISSED' if result.is_missed() else ''}")


def run() -> bool:
    become_ordinary_user()
    write_inputs()
    results = [measure(program, rate_hz) for program in PROGRAMS for rate_hz in RATES_HZ]
    print_table(results)
    return not any(result.is_missed() for result in results)
