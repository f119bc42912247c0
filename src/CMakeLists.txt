find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(zydis 4 QUIET NAMES zydis Zydis)
if(NOT TARGET Zydis::Zydis)
  message(FATAL_ERROR "Zydis 4 was not found. scripts/packages.txt lists what the build needs.")
endif()
pkg_check_modules(ELFUTILS REQUIRED IMPORTED_TARGET libdw libelf)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash>=0.8)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
find_library(IBERTY_LIBRARY iberty)
find_path(IBERTY_INCLUDE demangle.h PATH_SUFFIXES libiberty)
if(NOT IBERTY_LIBRARY OR NOT IBERTY_INCLUDE)
  message(FATAL_ERROR "libiberty was not found. scripts/packages.txt lists what the build needs.")
endif()
add_library(iberty INTERFACE IMPORTED)
set_target_properties(iberty PROPERTIES INTERFACE_LINK_LIBRARIES ${IBERTY_LIBRARY}
                                        INTERFACE_INCLUDE_DIRECTORIES ${IBERTY_INCLUDE})

# A module is the library of all C files under its folder, followed by what it uses.
function(add_module name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.c)
  add_library(ls_${name} STATIC ${sources})
  target_include_directories(ls_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_options(ls_${name} PRIVATE ${LOOPSCOPE_WARNINGS})
  target_compile_definitions(ls_${name} PRIVATE LOOPSCOPE_VERSION="${PROJECT_VERSION}")
  target_link_libraries(ls_${name} PUBLIC ${ARGN})
endfunction()

# A module includes only modules above it. scripts/check-module-order reads the order from here.
add_module(base PkgConfig::XXHASH Threads::Threads m)
add_module(store ls_base PkgConfig::ZSTD PkgConfig::JANSSON)
add_module(isa ls_base Zydis::Zydis)
add_module(binary ls_isa PkgConfig::ELFUTILS PkgConfig::ZLIB PkgConfig::ZSTD iberty)
add_module(machine ls_store)
add_module(unwind ls_binary)
add_module(flow ls_store ls_binary)
add_module(collect ls_store ls_machine ls_unwind ls_flow)
add_module(profile ls_store ls_machine ls_flow)
add_module(analysis ls_flow ls_machine)
add_module(report ls_profile ls_analysis)
add_module(render ls_report PkgConfig::JANSSON PkgConfig::ZLIB)
add_module(study ls_collect ls_profile ls_analysis)
add_module(count ls_collect ls_profile)
add_module(cli ls_collect ls_count ls_render ls_study PkgConfig::YAML)

# The HTML report's files. The scripts become one module, which main.js starts.
set(html ${CMAKE_CURRENT_SOURCE_DIR}/render/html)
file(GLOB assets CONFIGURE_DEPENDS ${html}/assets/*)
file(GLOB scripts RELATIVE ${html}/assets ${html}/assets/*.js)
list(REMOVE_ITEM scripts main.js)
string(JOIN "," scripts ${scripts} main.js)
add_custom_command(
  OUTPUT html_assets.c
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=html_assets.c -DHTML_FRAME=page.html -DHTML_STYLE=page.css
          -DHTML_SCRIPT=${scripts} -P ${html}/embed.cmake
  DEPENDS ${assets} ${html}/embed.cmake
  VERBATIM)
target_sources(ls_render PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/html_assets.c)

# Optional: it unpacks debug sections sooner than zlib does.
pkg_check_modules(DEFLATE QUIET IMPORTED_TARGET libdeflate)
if(DEFLATE_FOUND)
  target_compile_definitions(ls_binary PRIVATE HAVE_LIBDEFLATE)
  target_link_libraries(ls_binary PUBLIC PkgConfig::DEFLATE)
endif()

# Optional, and loaded only when --event needs it.
find_path(PFM_INCLUDE perfmon/pfmlib_perf_event.h)
if(PFM_INCLUDE)
  target_compile_definitions(ls_machine PRIVATE HAVE_LIBPFM)
  target_include_directories(ls_machine SYSTEM PRIVATE ${PFM_INCLUDE})
  target_link_libraries(ls_machine PUBLIC ${CMAKE_DL_LIBS})
endif()

# Optional, and loaded only once a run has lasted a while.
find_path(HWLOC_INCLUDE hwloc.h)
if(HWLOC_INCLUDE)
  target_compile_definitions(ls_machine PRIVATE HAVE_HWLOC)
  target_include_directories(ls_machine SYSTEM PRIVATE ${HWLOC_INCLUDE})
  target_link_libraries(ls_machine PUBLIC ${CMAKE_DL_LIBS})
endif()

add_executable(loopscope main.c)
target_compile_options(loopscope PRIVATE ${LOOPSCOPE_WARNINGS})
target_link_libraries(loopscope PRIVATE ls_cli)
