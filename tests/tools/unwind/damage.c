/* Usage: unwind-damage FILE ROUNDS
 * Steps from all over the code of seeded, damaged copies of a file, and counts the outcomes. It
 * fails if a step that did not succeed changed the frame. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/random.h"
#include "binary/elf_file.h"
#include "unwind/unwind.h"

enum { STEPS_PER_ROUND = 500, STACK = 0x7000000 };

static const char *const OUTCOMES[] = {"stepped",   "outermost",   "no_rule",
                                       "no_memory", "no_register", "bad_rule"};

static size_t below(uint64_t *seed, size_t bound)
{
    return (size_t)(random_fraction(seed) * (double)bound);
}

/* Gives addresses in the stack and in the file, and now and then nothing. */
static bool read_any(void *seed, process_address address, uint64_t *word)
{
    *word = below(seed, 2) ? address + 64 : below(seed, 0x3000);
    return below(seed, 20) > 0;
}

static void damage(const elf_file *file, uint8_t *bytes, uint64_t *seed)
{
    static const char *const TARGETS[] = {".eh_frame", ".eh_frame", ".eh_frame_hdr", ".debug_frame",
                                          ".text",     ".plt",      ".symtab"};
    const elf_section *section = elf_file_section(file, TARGETS[below(seed, COUNT_OF(TARGETS))]);
    bool is_present = section && section->content.left > 0;
    size_t start = is_present ? (size_t)(section->content.next - (uint8_t *)file->mapping) : 0;
    size_t size = is_present ? section->content.left : file->size;
    for (size_t count = 1 + below(seed, 40); count > 0; count--) {
        size_t at = below(seed, size);
        size_t length = below(seed, 8) ? 1 : 1 + below(seed, 10);
        memset(bytes + start + at, below(seed, 4) ? (int)below(seed, 256) : 0xff,
               length < size - at ? length : size - at);
    }
}

static bool step_about(unwind_table *table, const elf_file *file, uint64_t *seed, uint64_t *counts)
{
    elf_range code = {file->code.items[0].start, ARRAY_LAST(&file->code)->end};
    const elf_segment *segment = elf_file_segment_at(file, code.start);
    for (size_t i = 0; i < STEPS_PER_ROUND; i++) {
        unwind_frame frame = {.pc = code.start + below(seed, code.end - code.start),
                              .is_interrupted = below(seed, 2),
                              .known = below(seed, 8) ? UINT32_MAX : 1U << 7 | 1U << 31};
        for (size_t number = 0; number < UNWIND_REGISTER_COUNT; number++) {
            frame.values[number] = STACK;
        }
        unwind_frame before = frame;
        unwind_details details;
        unwind_outcome outcome =
            unwind_step(table, unwind_frame_site(&frame) - segment->address + segment->offset,
                        &(unwind_memory){read_any, seed}, &frame, &details);
        counts[outcome]++;
        if (outcome != UNWIND_STEPPED &&
            (frame.pc != before.pc || frame.known != before.known ||
             memcmp(frame.values, before.values, sizeof frame.values) != 0)) {
            return false;
        }
    }
    return true;
}

static bool run_round(const elf_file *file, uint64_t seed, uint64_t *counts)
{
    uint8_t *bytes = memory_copy(file->mapping, file->size, 1);
    damage(file, bytes, &seed);
    int fd = memfd_create("damaged", 0);
    bool is_sound =
        file_write_all(fd, bytes, below(&seed, 10) ? file->size : below(&seed, file->size));
    unwind_table *table = unwind_table_new(fd);
    close(fd);
    free(bytes);
    is_sound = is_sound && (!table || step_about(table, file, &seed, counts));
    unwind_table_free(table);
    return is_sound;
}

int main(int argc, char **argv)
{
    uint64_t rounds = 0;
    elf_file *file =
        argc == 3 && text_to_unsigned(argv[2], &rounds) ? elf_file_open(argv[1], NULL) : NULL;
    bool is_sound = file && file->code.count > 0;
    uint64_t counts[COUNT_OF(OUTCOMES)] = {0};
    for (uint64_t round = 1; is_sound && round <= rounds; round++) {
        is_sound = run_round(file, round, counts);
    }
    for (size_t i = 0; i < COUNT_OF(OUTCOMES); i++) {
        printf("count %s %" PRIu64 "\n", OUTCOMES[i], counts[i]);
    }
    elf_file_close(file);
    return is_sound ? 0 : 1;
}
