/* Advice on how the code was built. */
#include "analysis/advice/rules.h"

static void ask_for_optimisation(const subject *about, advice *item)
{
    item->headline = text_copy("Build with optimisation");
    item->remedy = text_format("Build with -O3 %s, keep -g, and profile again before you "
                               "change any code",
                               about->say.native);
    item->stake = 1;
}

bool advise_on_unoptimised_code(const subject *about, advice *item)
{
    if (about->built->flags.count || !traits_looks_unoptimised(about->body)) {
        return false;
    }
    ask_for_optimisation(about, item);
    item->evidence = text_copy("The flags are unknown, but every variable is kept on the stack, "
                               "even the counter, as compilers do when they do not optimise");
    return true;
}

bool advise_on_flags(const subject *about, advice *item)
{
    const char *level = toolchain_optimisation(about->built);
    const char *checks = toolchain_last_flag(
        about->built,
        "-fsanitize= -fprofile-arcs -fprofile-generate -fprofile-instr-generate "
        "--coverage -fcheck=all -fcheck=bounds -fbounds-check -finstrument-functions");
    if (text_equal(level, "-O0") || text_equal(level, "-Og")) {
        ask_for_optimisation(about, item);
        item->evidence =
            text_format("It was built with %s, so the code is hardly optimised", level);
    } else if (checks) {
        item->headline = text_format("Build without %s", checks);
        item->evidence = text_format("It was built with %s, which adds checks or counters", checks);
        item->remedy = text_copy("Leave that flag out of production builds, and profile again");
        item->stake = 0.9;
    }
    return item->headline;
}
