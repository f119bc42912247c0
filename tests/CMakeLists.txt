find_package(PkgConfig REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# FOLDER/MODULE/NAME.c becomes the program FOLDER/MODULE-NAME, linked to that module.
function(add_programs folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*/*.c)
  foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    get_filename_component(directory ${source} DIRECTORY)
    get_filename_component(module ${directory} NAME)
    add_executable(${module}-${name} ${source})
    target_include_directories(${module}-${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
    target_link_libraries(${module}-${name} PRIVATE ls_${module} ${ARGN})
    set_target_properties(${module}-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                       ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  endforeach()
endfunction()

# cmocka programs, which test_unit.py runs.
add_programs(unit PkgConfig::CMOCKA)
# Programs that print what a module sees in a file, for comparison with an oracle.
add_programs(tools)
