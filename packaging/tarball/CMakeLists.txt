# Makes the programs start with the loader and libraries in ../lib/loopscope. That folder is not
# lib/ itself, which module systems put in LD_LIBRARY_PATH for every program.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(loader ld-linux-x86-64.so.2)
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  set(loader ld-linux-aarch64.so.1)
elseif(LOOPSCOPE_PACKAGE STREQUAL tarball)
  message(FATAL_ERROR "The tarball is for x86_64 and aarch64, not ${CMAKE_SYSTEM_PROCESSOR}.")
else()
  return()
endif()

foreach(entry entry_of_profiler entry_of_workload)
  add_library(${entry} OBJECT EXCLUDE_FROM_ALL entry.c)
  target_compile_definitions(${entry} PRIVATE LOADER="../lib/loopscope/${loader}")
  target_compile_options(${entry} PRIVATE ${LOOPSCOPE_WARNINGS} -fPIE -ffreestanding
                                          -fno-stack-protector -fno-lto)
endforeach()
target_compile_definitions(entry_of_profiler PRIVATE HIDE_PRELOADS)

if(NOT LOOPSCOPE_PACKAGE STREQUAL tarball)
  return()
elseif(LOOPSCOPE_SANITIZE)
  message(FATAL_ERROR "The tarball cannot be built with LOOPSCOPE_SANITIZE.")
endif()

foreach(program ${programs})
  if(program STREQUAL loopscope)
    target_link_libraries(${program} PRIVATE entry_of_profiler)
  else()
    target_link_libraries(${program} PRIVATE entry_of_workload)
  endif()
  # Unlike RUNPATH, RPATH comes before LD_LIBRARY_PATH and also serves the libraries' own needs.
  target_link_options(${program} PRIVATE
                      LINKER:--no-dynamic-linker,--entry=carried_entry,--disable-new-dtags)
  set_target_properties(${program} PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/loopscope"
                        BUILD_WITH_INSTALL_RPATH ON)
endforeach()

# So that the programs also run in the build tree.
execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=${loader}
                OUTPUT_VARIABLE system_loader OUTPUT_STRIP_TRAILING_WHITESPACE)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/loopscope)
file(CREATE_LINK ${system_loader} ${PROJECT_BINARY_DIR}/lib/loopscope/${loader} SYMBOLIC)
