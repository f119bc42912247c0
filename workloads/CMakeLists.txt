find_package(OpenMP REQUIRED COMPONENTS C)

# These programs exist to be profiled, so they carry line numbers whatever the build type.
add_compile_options(-g ${LOOPSCOPE_WARNINGS})

add_library(workload_common STATIC
            common/arguments.c common/decimal.c common/memory.c common/message.c
            common/text_file.c)
target_include_directories(workload_common PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(workload_common PUBLIC OpenMP::OpenMP_C m)

add_executable(loopscope-kmeans
               kmeans/generate.c kmeans/main.c kmeans/options.c kmeans/point_set.c
               kmeans/results.c kmeans/start.c kmeans/table.c kmeans/table_layout.c)
target_link_libraries(loopscope-kmeans PRIVATE workload_common)

# A kernel is written once, in terms of kmeans/real.h, and compiled for each precision.
foreach(bits 32 64)
  add_library(kmeans_f${bits} OBJECT kmeans/plain.c)
  target_compile_definitions(kmeans_f${bits} PRIVATE REAL_BITS=${bits})
  target_link_libraries(kmeans_f${bits} PRIVATE workload_common)
  target_link_libraries(loopscope-kmeans PRIVATE kmeans_f${bits})
endforeach()
