find_package(OpenMP REQUIRED COMPONENTS C)

set(workloads ${ROOT}/workloads)
file(GLOB sources CONFIGURE_DEPENDS ${workloads}/common/*.c ${workloads}/kmeans/input/*.c
     ${workloads}/spmv/files/*.c)
add_library(workload_readers STATIC ${sources} ${workloads}/kmeans/point_set.c
            ${workloads}/spmv/matrix.c)
target_include_directories(workload_readers PUBLIC ${workloads})
target_link_libraries(workload_readers PUBLIC OpenMP::OpenMP_C m)
add_fuzz_targets(workload_readers)
