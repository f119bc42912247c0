/* An input is a letter for the kind of file, a byte of choices, and the file. */
#include "base/memory.h"
#include "cli/commands.h"
#include "fuzz/profiler/support/mutation.h"
#include "fuzz/profiler/support/showing.h"

static void open_study(unsigned choice)
{
    static const char *const LINES[] = {
        "report study",
        "report study --view stability --top 0",
        "report study --view scaling",
        "report study --view tune",
        "report study --variant best",
        "report study --view loops",
        "compare study study@best",
        "explain study",
    };
    show_checked(LINES[choice % COUNT_OF(LINES)], choice / COUNT_OF(LINES));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2) {
        return 0;
    }
    unsigned choice = data[1];
    switch (data[0]) {
    case 'c':
        write_input("categories", data + 2, size - 2);
        show_checked("report study/runs/0 --view categories --categories categories", choice);
        break;
    case 'm':
        write_input("marked/experiment", data + 2, size - 2);
        show_checked("report marked --view threads", choice);
        break;
    case 'y':
        write_input("study.yaml", data + 2, size - 2);
        (choice % 2 ? command_scale : command_tune)((char *[]){"--config", "study.yaml", NULL});
        break;
    default:
        write_input("study/study.json", data + 2, size - 2);
        open_study(choice);
    }
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    uint64_t state = seed;
    if (size <= 2) {
        return LLVMFuzzerMutate(data, size, room);
    }
    data[1] = below(&state, 3) ? data[1] : (uint8_t)below(&state, UINT8_MAX + 1);
    return 2 + mutate_json(data + 2, size - 2, room - 2, state);
}
