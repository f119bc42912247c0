file(GLOB sources CONFIGURE_DEPENDS *.c input/*.c)
list(FILTER sources EXCLUDE REGEX "/plain\\.c$")
add_executable(loopscope-kmeans ${sources})
target_link_libraries(loopscope-kmeans PRIVATE workload_common)

# A kernel is written once, in terms of kmeans/real.h, and compiled for each precision.
foreach(bits 32 64)
  add_library(kmeans_f${bits} OBJECT plain.c)
  target_compile_definitions(kmeans_f${bits} PRIVATE REAL_BITS=${bits})
  target_link_libraries(kmeans_f${bits} PRIVATE workload_common)
  target_link_libraries(loopscope-kmeans PRIVATE kmeans_f${bits})
endforeach()
