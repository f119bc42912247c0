from pathlib import Path

from spack_repo.builtin.build_systems.cmake import CMakePackage

from spack.package import depends_on, license, requires, variant, version


class Loopscope(CMakePackage):
    """A profiler for MPI, OpenMP, C, C++ and Fortran programs. It shows which loops take the time,
    on which rank and thread, and why they are slow."""

    # The checkout that holds this file. Elsewhere, put its address here.
    git = "file://" + str(Path(__file__).resolve()).rpartition("/packaging/spack/")[0]

    license("MIT")

    version("main", branch="main")

    variant("mpi", default=False, description="Build the HACCmk workload with MPI")
    variant("llvm", default=False, description="Estimate cycles with Spack's llvm-mca")

    requires("platform=linux")

    depends_on("c", type="build")
    depends_on("cmake@3.16:", type="build")
    depends_on("pkgconfig", type="build")

    depends_on("elfutils")
    depends_on("hwloc@2.1:2")
    depends_on("jansson")
    depends_on("libdeflate")
    depends_on("libiberty+pic")
    depends_on("libpfm4")
    depends_on("libyaml")
    depends_on("xxhash@0.8:")
    depends_on("zlib-api")
    depends_on("zstd")
    depends_on("zydis@4")
    depends_on("mpi", when="+mpi")
    depends_on("llvm@19:", type="run", when="+llvm")

    sanity_check_is_file = ["bin/loopscope"]

    def cmake_args(self):
        return [self.define_from_variant("LOOPSCOPE_MPI", "mpi")]
