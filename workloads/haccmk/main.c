#include <stdlib.h>

#include "common/message.h"
#include "common/threads.h"
#include "haccmk/options.h"

static bool run(const haccmk_options *options, const ranks *team)
{
    const sweep_plan *plan = &options->plan;
    int threads = threads_granted();
    if (team->rank == 0 && !options->json) {
        printf("count is set %zu\nTotal MPI ranks %zu\nN is set %zu\nNumber of OMP threads %d\n",
               plan->count, team->size, plan->particles, threads);
        fflush(stdout);
    }
    sweep_result result;
    if (!sweep_run(plan, team, &result)) {
        return false;
    }
    if (team->rank == 0 && options->json) {
        printf("{\"count\": %zu, \"particles\": %zu, \"ranks\": %zu, \"threads\": %d, "
               "\"checksum\": %.17g, \"seconds\": %.9f}\n",
               plan->count, plan->particles, team->size, threads, result.checksum, result.seconds);
    } else if (team->rank == 0) {
        printf("Kernel elapsed time, s: %.6f\nChecksum: %.12g\n", result.seconds, result.checksum);
    }
    return true;
}

/* Rank 0 goes first, so that a slip gets one message and not one from each rank. */
static bool parse_on_all_ranks(haccmk_options *options, const ranks *team, int argc, char **argv)
{
    return ranks_all(team, team->rank != 0 || options_parse(options, argc, argv)) &&
           ranks_all(team, team->rank == 0 || options_parse(options, argc, argv));
}

int main(int argc, char **argv)
{
    ranks team = ranks_join();
    haccmk_options options = {0};
    int status = EXIT_SUCCESS;
    if (!parse_on_all_ranks(&options, &team, argc, argv)) {
        status = EXIT_USAGE;
    } else if (!options.help) {
        status = run(&options, &team) ? EXIT_SUCCESS : EXIT_FAILURE;
    } else if (team.rank == 0) {
        options_print_help(stdout);
    }
    if (!message_flush_output()) {
        status = EXIT_FAILURE;
    }
    ranks_leave(&team);
    return status;
}
