# A project of its own, since libFuzzer needs clang whatever builds the product:
#   cmake -S tests/fuzz -B build/fuzz -DCMAKE_C_COMPILER=clang
cmake_minimum_required(VERSION 3.16)
project(loopscope_fuzz VERSION 0 LANGUAGES C)

set(CMAKE_C_STANDARD 11)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
get_filename_component(ROOT ${CMAKE_CURRENT_SOURCE_DIR}/../.. ABSOLUTE)
include_directories(${ROOT}/tests)
add_compile_definitions(_GNU_SOURCE FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
add_compile_options(-O1 -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined
                    -fno-sanitize-recover=all)
add_link_options(-fsanitize=fuzzer,address,undefined)

add_library(fuzz_input STATIC fuzz_input.c)

# In a folder's CMakeLists.txt, this makes FOLDER/NAME.c the program FOLDER-NAME, linked to
# `library`. Its first inputs are in seeds/FOLDER-NAME.
function(add_fuzz_targets library)
  get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  file(GLOB sources CONFIGURE_DEPENDS *.c)
  foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${folder}-${name} ${source})
    target_link_libraries(${folder}-${name} PRIVATE ${library} fuzz_input)
  endforeach()
endfunction()

# The profiler's libraries, ls_base to ls_cli.
add_subdirectory(${ROOT}/src src EXCLUDE_FROM_ALL)

add_subdirectory(profiler)
add_subdirectory(workloads)
add_subdirectory(maqao)
