/* An input is an ELF file, through whose code the unwinder steps: the index of call-frame
 * information, its programs and expressions, and the rules that instructions give. */
#include <string.h>

#include "binary/elf_file.h"
#include "fuzz/fuzz_input.h"
#include "fuzz/profiler/support/mutation.h"
#include "unwind/call_check.h"

enum { SITES = 48, STACK = 0x7000000 };

typedef struct {
    uint64_t seed;
    elf_range code;
} memory_state;

/* Gives addresses in the stack and in the code, and now and then nothing. */
static bool read_word(void *context, process_address address, uint64_t *word)
{
    memory_state *state = context;
    *word = below(&state->seed, 2)
                ? address + 64
                : state->code.start + below(&state->seed, state->code.end - state->code.start);
    return below(&state->seed, 20) > 0;
}

static void step_from(unwind_table *table, memory_state *state, elf_address address,
                      file_offset site)
{
    bool is_interrupted = below(&state->seed, 2);
    unwind_frame frame = {.pc = address + !is_interrupted,
                          .is_interrupted = is_interrupted,
                          .known = below(&state->seed, 8) ? UINT32_MAX : 1U << 7 | 1U << 31,
                          .vector_granules = (uint8_t)below(&state->seed, 5)};
    for (size_t i = 0; i < UNWIND_REGISTER_COUNT; i++) {
        frame.values[i] = STACK;
    }
    unwind_frame before = frame;
    unwind_details details;
    if (unwind_step(table, site, &(unwind_memory){read_word, state}, &frame, &details) !=
        UNWIND_STEPPED) {
        REQUIRE(frame.pc == before.pc && frame.known == before.known &&
                memcmp(frame.values, before.values, sizeof frame.values) == 0);
    }
}

static void ask_about_calls(call_check *calls, file_offset site)
{
    REQUIRE(call_check_is_call(calls, site) ==
            (call_check_call_at(calls, site).kind != TRANSFER_NONE));
    call_check_lacks_return(calls, site);
    file_offset entry = call_check_function_at(calls, site);
    if (entry != NO_FUNCTION) {
        call_check_is_stub(calls, entry);
        call_check_exits(calls, entry);
        call_check_uses(calls, entry);
    }
}

static void walk(const elf_file *file, unwind_table *table, call_check *calls)
{
    /* The header's padding picks the sites. */
    memory_state state = {0};
    memcpy(&state.seed, (const uint8_t *)file->mapping + EI_ABIVERSION, sizeof state.seed);
    for (size_t i = 0; i < SITES; i++) {
        state.code = file->code.items[below(&state.seed, file->code.count)];
        elf_address address =
            state.code.start + below(&state.seed, state.code.end - state.code.start);
        const elf_segment *segment = elf_file_segment_at(file, address);
        if (segment) {
            file_offset site = address - segment->address + segment->offset;
            step_from(table, &state, address, site);
            ask_about_calls(calls, site);
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_input input = fuzz_input_open(data, size, AS_FILE);
    elf_file *file = elf_file_from_fd(input.descriptor, "the input", NULL);
    unwind_table *table = unwind_table_new(input.descriptor);
    call_check *calls = table ? call_check_new(input.descriptor, table) : NULL;
    if (calls && file->code.count > 0) {
        walk(file, table, calls);
    }
    call_check_free(calls);
    unwind_table_free(table);
    elf_file_close(file);
    fuzz_input_close(&input);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    return mutate_elf(data, size, room, seed);
}
