# All but main() is a library, for the tests and for the benchmark's peers.
file(GLOB sources CONFIGURE_DEPENDS *.c files/*.c tuned/*.c)
list(FILTER sources EXCLUDE REGEX "/(main|kernel)\\.c$")
add_library(ls_spmv STATIC ${sources})
target_link_libraries(ls_spmv PUBLIC workload_common)
add_vector_paths(ls_spmv spmv_kernel SOURCES tuned/kernel.c OPTIONS -ffp-contract=fast)

add_executable(loopscope-spmv main.c)
target_link_libraries(loopscope-spmv PRIVATE ls_spmv)
