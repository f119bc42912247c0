#include "analysis/advice/spellings.h"

static const spellings BY_COMPILER[COMPILER_COUNT] = {
    [COMPILER_UNKNOWN] = {"-march=native", "-mprefer-vector-width=512", "-ffast-math",
                          "-fno-math-errno", "-ffp-contract=fast",
                          "-O3 -ffast-math (with clang, -fveclib=libmvec too)",
                          "-fopt-info-vec-missed (gcc) or -Rpass-analysis=loop-vectorize (clang)",
                          .simd_flag = "-fopenmp-simd"},
    [COMPILER_GCC] = {"-march=native", "-mprefer-vector-width=512", "-O3 -ffast-math",
                      "-fno-math-errno", "-ffp-contract=fast", "-O3 -ffast-math",
                      "-fopt-info-vec-missed", .simd_flag = "-fopenmp-simd"},
    [COMPILER_CLANG] = {"-march=native", "-mprefer-vector-width=512", "-ffast-math",
                        "-fno-math-errno", "-ffp-contract=fast", "-ffast-math -fveclib=libmvec",
                        "-Rpass-analysis=loop-vectorize", .simd_flag = "-fopenmp-simd"},
    [COMPILER_INTEL] = {"-xHost", "-qopt-zmm-usage=high", "-fp-model=fast", "-fno-math-errno",
                        "-fma", "-O3 -fp-model=fast", "-qopt-report=3",
                        .simd_flag = "-qopenmp-simd"},
    [COMPILER_NVIDIA] = {"-tp=native", "-Mvect=simd:512", "-fast", "-fast", "-Mfma", "-fast",
                         "-Minfo=vect", .simd_flag = "-mp"},
};

spellings spellings_for(const toolchain *built, isa_kind isa)
{
    spellings say = BY_COMPILER[built->family];
    if (isa == ISA_AARCH64 && built->family != COMPILER_NVIDIA) {
        say.native = "-mcpu=native";
        say.vector_math = built->family == COMPILER_CLANG
                              ? "-ffast-math -fveclib=ArmPL"
                              : "-O3 -ffast-math, on glibc 2.38 or later";
    }
    bool may_be_gcc = built->family == COMPILER_GCC || built->family == COMPILER_UNKNOWN;
    say.speculate = may_be_gcc ? " -fno-trapping-math" : "";
    say.plain_complex = built->family == COMPILER_GCC ? "-fcx-limited-range" : say.reassociate;
    bool is_fortran = built->language == LANGUAGE_FORTRAN;
    say.simd = is_fortran ? "!$omp simd" : "#pragma omp simd";
    say.independent = is_fortran                        ? NULL
                      : built->language == LANGUAGE_CXX ? "__restrict"
                                                        : "restrict";
    say.fast_index = is_fortran                            ? "the first index"
                     : built->language == LANGUAGE_UNKNOWN ? "the contiguous index (last in C, "
                                                             "first in Fortran)"
                                                           : "the last index";
    return say;
}
