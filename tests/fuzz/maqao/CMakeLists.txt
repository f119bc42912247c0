# The translation without the commands that it leads to, so that no input can run anything.
file(GLOB sources CONFIGURE_DEPENDS ${ROOT}/src/cli/maqao/language/*.c)
add_library(maqao_language STATIC ${sources} ${ROOT}/src/cli/options.c)
target_link_libraries(maqao_language PUBLIC ls_machine)
add_fuzz_targets(maqao_language)
