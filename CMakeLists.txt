cmake_minimum_required(VERSION 3.16)
project(loopscope VERSION 0.1.0 LANGUAGES C)

option(LOOPSCOPE_STRICT "Treat warnings in the source as errors" OFF)
option(LOOPSCOPE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(LOOPSCOPE_TESTS "Build the unit tests and test tools" OFF)
option(LOOPSCOPE_PROFILER "Build the profiler; the workloads alone need only OpenMP" ON)
option(LOOPSCOPE_MPI "Split loopscope-haccmk over MPI ranks, if an MPI is found" ON)
option(LOOPSCOPE_EMULATE_AVX512 "For tests: run the workloads' AVX-512 source through SIMDe" OFF)
set(LOOPSCOPE_PACKAGE "" CACHE STRING "deb or tarball, as `make deb` and `make tarball` set it")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
add_compile_definitions(_GNU_SOURCE)
if(NOT LOOPSCOPE_PACKAGE)
  # Libraries from a cluster's modules are still found once the programs are installed.
  set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
endif()

set(LOOPSCOPE_WARNINGS
    -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wformat=2 -Wundef -Wvla -Wcast-qual
    -Wwrite-strings -Wstrict-prototypes -Wmissing-prototypes)
if(LOOPSCOPE_STRICT)
  list(APPEND LOOPSCOPE_WARNINGS -Werror)
endif()
if(LOOPSCOPE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

if(LOOPSCOPE_PROFILER)
  add_subdirectory(src)
endif()
if(LOOPSCOPE_PACKAGE)
  # Where the .deb puts the workloads' sources. The profiler is packed without its debug data.
  add_compile_options("-ffile-prefix-map=${PROJECT_SOURCE_DIR}=/usr/share/loopscope"
                      "-ffile-prefix-map=${PROJECT_BINARY_DIR}=/usr/share/loopscope")
endif()
add_subdirectory(workloads)
add_subdirectory(packaging)
if(LOOPSCOPE_TESTS)
  add_subdirectory(tests)
endif()
