file(GLOB sources CONFIGURE_DEPENDS support/*.c)
add_library(profiler_support OBJECT ${sources})
target_link_libraries(profiler_support PUBLIC ls_cli ${CMAKE_DL_LIBS})
# support/stand_ins.c takes the place of all that would start a program.
foreach(function subprocess_run llvm_disassemble llvm_model studying_command)
  target_link_options(profiler_support INTERFACE LINKER:--wrap=${function})
endforeach()
add_fuzz_targets(profiler_support)
