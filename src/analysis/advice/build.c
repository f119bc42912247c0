/* Advice that follows from the recorded compiler flags. */
#include "analysis/advice/rules.h"

bool advise_on_flags(const subject *about, advice *item)
{
    const char *level = toolchain_optimisation(about->built);
    const char *checks = toolchain_last_flag(
        about->built,
        "-fsanitize= -fprofile-arcs -fprofile-generate -fprofile-instr-generate "
        "--coverage -fcheck=all -fcheck=bounds -fbounds-check -finstrument-functions");
    if (text_equal(level, "-O0") || text_equal(level, "-Og")) {
        item->headline = text_copy("Build with optimisation");
        item->evidence =
            text_format("It was built with %s, so the code is hardly optimised", level);
        item->remedy = text_format("Build with -O3 %s, keep -g, and profile again before you "
                                   "change any code",
                                   about->say.native);
        item->stake = 1;
    } else if (checks) {
        item->headline = text_format("Build without %s", checks);
        item->evidence = text_format("It was built with %s, which adds checks or counters", checks);
        item->remedy = text_copy("Leave that flag out of production builds, and profile again");
        item->stake = 0.9;
    }
    return item->headline;
}
