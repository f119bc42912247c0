"""The two MPIs, kept to this machine's loopback and shared memory."""
from dataclasses import dataclass


@dataclass
class Mpi:
    name: str
    compiler: str
    launcher: tuple

    def command(self, ranks):
        return [*self.launcher, "-n", str(ranks)]


OPEN_MPI = Mpi("Open MPI", "mpicc.openmpi", (
    "mpirun.openmpi", "--oversubscribe", "--mca", "oob_tcp_if_include", "lo",
    "--mca", "pml", "ob1", "--mca", "btl", "self,vader"))
MPICH = Mpi("MPICH", "mpicc.mpich", (
    "mpirun.mpich", "-localhost", "127.0.0.1", "-genv", "UCX_TLS", "self,sysv,posix"))
BOTH = [OPEN_MPI, MPICH]
