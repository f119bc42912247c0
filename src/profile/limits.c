#include "profile/limits.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "binary/dwarf_units.h"

enum {
    NAME_LIMIT = 1024, /* of what a report may repeat for each thread */
    PATH_LIMIT = 8192,
    NOTE_LIMIT = 1 << 16,
    /* Linux passes on no longer word, and only 6 MiB of them with their pointers. */
    WORD_LIMIT = 1 << 17,
    WORDS_LIMIT = 8 << 20,
    POINTER_SIZE = 8,
    CPU_LIST_LIMIT = 1 << 15,
    CPU_LIMIT = 1 << 14,
    MODULE_LIMIT = 1 << 20,
    TASK_LIMIT = 1 << 26,
    FRAME_LIMIT = 1 << 28,
    FREE_DEPTHS = 1 << 26,
    /* The deepest stack that the recorder takes. Random samples need a byte each, or more. */
    DEPTHS_PER_BYTE = 4096,
    FREE_NODES = 1 << 23,
    NODES_PER_BYTE = 256,
    NODE_LIMIT = 1 << 30,
};

static bool admit(uint64_t amount, uint64_t limit, const char *unit, error *err)
{
    return amount <= limit || error_set(err, "%" PRIu64 " %s", limit, unit);
}

static bool admit_name(const char *name, error *err)
{
    return admit(strlen(name), NAME_LIMIT, "bytes in a name", err);
}

static bool admit_path(const char *path, error *err)
{
    return admit(strlen(path), PATH_LIMIT, "bytes in a path", err);
}

/* A set of CPUs takes memory up to its highest member. */
static bool admit_cpus(const char *list, error *err)
{
    uint64_t number = 0;
    for (const char *next = list; *next && number < CPU_LIMIT; next++) {
        number = isdigit((unsigned char)*next) ? number * 10 + (uint64_t)(*next - '0') : 0;
    }
    return admit(strlen(list), CPU_LIST_LIMIT, "bytes in a list of CPUs", err) &&
           admit(number + 1, CPU_LIMIT, "CPUs in a node", err);
}

static bool admit_place(const job_place *place, error *err)
{
    return admit_name(place->launcher, err) &&
           admit((uint64_t)place->rank + 1, NUMBER_SET_LIMIT, "ranks", err) &&
           admit(place->ranks < 0 ? 0 : (uint64_t)place->ranks, NUMBER_SET_LIMIT, "ranks", err);
}

static bool admit_words(record_texts words, uint64_t *total, error *err)
{
    bool fits = true;
    for (size_t i = 0; fits && i < words.count; i++) {
        size_t length = strlen(words.items[i]);
        *total += length + 1 + POINTER_SIZE;
        fits = admit(length, WORD_LIMIT, "bytes in an argument or a variable", err) &&
               admit(*total, WORDS_LIMIT, "bytes in a command and its variables", err);
    }
    return fits;
}

static bool admit_start(const start_record *start, error *err)
{
    uint64_t total = 0;
    bool fits = admit_words(start->command, &total, err) &&
                admit_words(start->environment, &total, err) &&
                admit(start->events.count, EVENT_LIMIT, "events", err);
    for (size_t i = 0; fits && i < start->events.count; i++) {
        fits = admit_name(start->events.items[i], err);
    }
    return fits && admit_place(&start->place, err) && admit_name(start->engine, err) &&
           admit_name(start->host, err) && admit_name(start->cpu_model, err) &&
           admit_name(start->kernel, err) && admit_name(start->architecture, err) &&
           admit_cpus(start->online_cpus, err) && admit_cpus(start->allowed_cpus, err);
}

static bool admit_slice(const slice_record *slice, error *err)
{
    bool fits = true;
    for (size_t i = 0; fits && i < slice->coverage.count; i++) {
        fits = admit_name(slice->coverage.items[i].core_name, err);
    }
    return fits;
}

bool limits_admit_record(const profile *loaded, const record *next, size_t frames, error *err)
{
    switch (next->kind) {
    case RECORD_START:
        return admit_start(&next->start, err);
    case RECORD_MODULE:
        return admit(loaded->modules.count + 1, MODULE_LIMIT, "modules", err) &&
               admit_path(next->module.path, err) && admit_name(next->module.identity, err);
    case RECORD_FRAME:
        return admit(frames + 1, FRAME_LIMIT, "frames", err);
    case RECORD_PROCESS:
        return admit(loaded->processes.count + 1, TASK_LIMIT, "processes", err) &&
               admit_path(next->process.program, err) && admit_place(&next->process.place, err);
    case RECORD_THREAD:
        return admit(loaded->threads.count + 1, TASK_LIMIT, "threads", err) &&
               admit_name(next->thread.name, err) && admit_cpus(next->thread.allowed_cpus, err);
    case RECORD_SLICE:
        return admit_slice(&next->slice, err);
    case RECORD_USAGE:
        return admit_cpus(next->usage.cpus, err);
    case RECORD_NOTE:
        return admit_name(next->note.code, err) &&
               admit(strlen(next->note.message), NOTE_LIMIT, "bytes in a note", err);
    case RECORD_PART:
        return admit_cpus(next->part.cpus, err) && admit_name(next->part.remark, err);
    default:
        return true;
    }
}

bool limits_admit_stacks(const profile *loaded, uint64_t depths, error *err)
{
    return admit(loaded->frames.count, FRAME_LIMIT, "frames", err) &&
           (depths <= FREE_DEPTHS + DEPTHS_PER_BYTE * loaded->stored_bytes ||
            error_set(err, "%d frames in all sampled stacks, and %d more for each stored byte",
                      FREE_DEPTHS, DEPTHS_PER_BYTE));
}

/* Without `reads_calls`, every site counts as inlined as deeply as can be. */
static uint64_t count_nodes(const profile *loaded, bool reads_calls)
{
    uint32_t *loop_depths = memory_new(loaded->loops.count, sizeof *loop_depths);
    for (size_t i = 0; i < loaded->loops.count; i++) {
        uint32_t parent = loaded->loops.items[i].parent;
        loop_depths[i] = 1 + (parent == NO_INDEX ? 0 : loop_depths[parent]);
    }
    uint32_t *site_depths = memory_new(loaded->sites.count, sizeof *site_depths);
    source_frames calls = {0};
    for (size_t i = 0; i < loaded->sites.count; i++) {
        const profile_site *site = &loaded->sites.items[i];
        if (reads_calls) {
            profile_frames_at(loaded, site, &calls);
        }
        size_t functions = !reads_calls ? DWARF_DEPTH_LIMIT : calls.count ? calls.count : 1;
        site_depths[i] =
            (uint32_t)functions + (site->loop == NO_INDEX ? 0 : loop_depths[site->loop]);
    }
    uint64_t nodes = 0;
    for (size_t i = 0; i < loaded->frames.count; i++) {
        nodes += site_depths[loaded->frames.items[i].site];
    }
    ARRAY_FREE(&calls);
    free(site_depths);
    free(loop_depths);
    return nodes;
}

bool limits_admit_tree(const profile *loaded, error *err)
{
    uint64_t most = FREE_NODES + NODES_PER_BYTE * loaded->stored_bytes;
    most = most < NODE_LIMIT ? most : NODE_LIMIT;
    return count_nodes(loaded, false) <= most || count_nodes(loaded, true) <= most ||
           error_set(err,
                     "%s is beyond the limit of %" PRIu64 " calls and loops in the call tree of "
                     "an experiment of its size",
                     loaded->directory, most);
}
