find_package(OpenMP REQUIRED COMPONENTS C)

# These programs exist to be profiled, so they carry line numbers whatever the build type.
add_compile_options(-g ${LOOPSCOPE_WARNINGS})

file(GLOB common_sources CONFIGURE_DEPENDS common/*.c)
add_library(workload_common STATIC ${common_sources})
target_include_directories(workload_common PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(workload_common PUBLIC OpenMP::OpenMP_C m)

set(VECTOR_PATHS portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  list(APPEND VECTOR_PATHS avx2 avx512)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  list(APPEND VECTOR_PATHS neon)
endif()
set(FLAGS_avx2 -mavx2 -mfma)
set(FLAGS_avx512 -mavx512f -mavx512vl -mavx512bw -mavx512dq -mfma)
if(LOOPSCOPE_EMULATE_AVX512)
  set(FLAGS_avx512 ${FLAGS_avx2} -Wno-psabi -Wno-pedantic -DEMULATED_AVX512
                   -isystem${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(workload_common PRIVATE EMULATED_AVX512)
endif()

# add_vector_paths(PROGRAM NAME SOURCES ... [OPTIONS ...]) links the sources into PROGRAM once for
# each path of common/vector_path.h.
function(add_vector_paths program name)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "SOURCES;OPTIONS")
  foreach(path ${VECTOR_PATHS})
    string(TOUPPER ${path} upper)
    add_library(${name}_${path} OBJECT ${arg_SOURCES})
    target_compile_definitions(${name}_${path} PRIVATE VECTOR_PATH=${path} VECTOR_${upper})
    target_compile_options(${name}_${path} PRIVATE ${FLAGS_${path}} ${arg_OPTIONS})
    target_link_libraries(${name}_${path} PRIVATE workload_common)
    target_link_libraries(${program} PRIVATE ${name}_${path})
  endforeach()
endfunction()

file(GLOB programs CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(program ${programs})
  get_filename_component(directory ${program} DIRECTORY)
  add_subdirectory(${directory})
endforeach()
