file(GLOB sources CONFIGURE_DEPENDS *.c input/*.c)
file(GLOB tuned_sources CONFIGURE_DEPENDS tuned/*.c)
list(FILTER sources EXCLUDE REGEX "/plain\\.c$")
add_executable(loopscope-kmeans ${sources})
target_link_libraries(loopscope-kmeans PRIVATE workload_common)

# No -ffast-math and no contraction: the tuned kernel decides ties by the plain one's arithmetic.
set(tuned_options -ffp-contract=off -fno-math-errno -fno-trapping-math)
# These builds are not for speed, and unrolled they take minutes to compile.
if(LOOPSCOPE_SANITIZE OR LOOPSCOPE_EMULATE_AVX512)
  list(APPEND tuned_options -O1 -DNO_UNROLLING)
endif()

# A kernel is written once, in terms of kmeans/real.h, and compiled for each precision.
foreach(bits 32 64)
  add_library(kmeans_f${bits} OBJECT plain.c)
  target_compile_definitions(kmeans_f${bits} PRIVATE REAL_BITS=${bits})
  target_compile_options(kmeans_f${bits} PRIVATE -ffp-contract=off)
  target_link_libraries(kmeans_f${bits} PRIVATE workload_common)
  target_link_libraries(loopscope-kmeans PRIVATE kmeans_f${bits})
  add_vector_paths(loopscope-kmeans kmeans_tuned_f${bits} SOURCES ${tuned_sources}
                   OPTIONS -DREAL_BITS=${bits} ${tuned_options})
endforeach()
