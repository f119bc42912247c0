#include <stdlib.h>

#include "common/message.h"
#include "spmv/experiment.h"

int main(int argc, char **argv)
{
    spmv_options options;
    if (!options_parse(&options, argc, argv)) {
        return EXIT_USAGE;
    }
    if (options.help) {
        options_print_help(stdout);
    } else if (!experiment_run(&options)) {
        return EXIT_FAILURE;
    }
    return message_flush_output() ? EXIT_SUCCESS : EXIT_FAILURE;
}
