# Only these folders are used, none of which depends on the prefix or on the distribution.
set(CMAKE_INSTALL_LIBDIR lib)
include(GNUInstallDirs)

set(programs loopscope-haccmk loopscope-kmeans loopscope-spmv)
if(LOOPSCOPE_PROFILER)
  list(PREPEND programs loopscope)
  install(FILES bash/loopscope.bash RENAME loopscope
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endif()
install(TARGETS ${programs} RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})
install(FILES ../LICENSE ../README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY ../docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
# For the source lines beside their loops.
install(DIRECTORY ../workloads DESTINATION ${CMAKE_INSTALL_DATADIR}/loopscope
        FILES_MATCHING PATTERN "*.[ch]")

if(CMAKE_CROSSCOMPILING OR NOT LOOPSCOPE_PROFILER)
  message(STATUS "No manual pages: they are made by running loopscope")
else()
  set(pages ${PROJECT_BINARY_DIR}/man/man1)
  add_custom_command(
    OUTPUT ${pages}/loopscope.1
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/man/write-pages $<TARGET_FILE_DIR:loopscope> ${pages}
    DEPENDS ${programs} man/write-pages man/page.awk man/sections.roff
    COMMENT "Writing the manual pages"
    VERBATIM)
  add_custom_target(manual ALL DEPENDS ${pages}/loopscope.1)
  install(DIRECTORY ${pages} DESTINATION ${CMAKE_INSTALL_MANDIR})
endif()

add_subdirectory(tarball)
