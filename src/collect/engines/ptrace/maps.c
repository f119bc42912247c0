#include "collect/engines/ptrace/maps.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/memory.h"
#include "collect/mapped_file.h"
#include "machine/proc.h"

enum {
    /* The checks miss a file rebuilt under the same name, so read all again for this part of the
     * time. */
    READING_DIVISOR = 1000,
    CHECKED_STACK_SIZE = 16 << 10,
    STATM_DATA_FIELD = 5,
};

typedef struct {
    const process_maps *before;
    process_maps after;
    char *program;
    ARRAY(event) news;
    text_list paths; /* of those */
} maps_reading;

static int compare_with_mapping(const void *key, const void *item)
{
    process_address address = *(const process_address *)key;
    const told_mapping *known = item;
    return address < known->start ? -1 : address - known->start >= known->length;
}

static told_mapping *find(const process_maps *maps, process_address address)
{
    return maps->told.count ? bsearch(&address, maps->told.items, maps->told.count,
                                      sizeof(told_mapping), compare_with_mapping)
                            : NULL;
}

/* It changes when a library comes or goes, and not when data grows. */
static uint64_t count_fixed_pages(pid_t tid)
{
    char text[256] = "";
    int file = proc_open_thread_file(tid, "statm");
    if (file < 0) {
        return 0;
    }
    char *next = read(file, text, sizeof text - 1) > 0 ? text : NULL;
    close(file);
    uint64_t all = next ? strtoull(next, &next, 10) : 0;
    uint64_t data = 0;
    for (int field = 1; next && field <= STATM_DATA_FIELD; field++) {
        data = strtoull(next, &next, 10);
    }
    return all - data;
}

static void add_mapping(void *context, const event *mapped)
{
    maps_reading *reading = context;
    const map_event *map = &mapped->map;
    bool may_change = map->path[0] == '/' && !text_equal(map->path, reading->program);
    told_mapping now = {map->start, map->length, map->offset, map->inode,
                        .path_hash = may_change ? XXH64(map->path, strlen(map->path), 0) : 0};
    const told_mapping *known = find(reading->before, map->start);
    if (!known || memcmp(known, &now, offsetof(told_mapping, checked_in)) != 0) {
        ARRAY_PUSH(&reading->news, *mapped);
        text_list_add(&reading->paths, map->path);
        ARRAY_LAST(&reading->news)->map.path = *ARRAY_LAST(&reading->paths);
    }
    ARRAY_PUSH(&reading->after.told, now);
}

static bool tell_news(maps_reading *reading, pid_t pid, pid_t tid, event_ring *ring)
{
    bool is_told = true;
    for (int is_rest = 0; is_rest <= 1; is_rest++) {
        for (size_t i = 0; i < reading->news.count; i++) {
            event *mapped = &reading->news.items[i];
            mapped->pid = pid;
            mapped->tid = tid;
            if (text_equal(mapped->map.path, reading->program) != is_rest) {
                is_told &= event_ring_add(ring, mapped, true);
            }
        }
    }
    return is_told;
}

void process_maps_read(process_maps *maps, pid_t pid, pid_t tid, event_ring *ring)
{
    uint64_t start_ns = clock_now_ns(CLOCK_MONOTONIC);
    maps_reading reading = {.before = maps, .program = proc_program(tid)};
    uint64_t fixed_pages = count_fixed_pages(tid);
    /* A process that has shut us out keeps what we knew. */
    if (mapped_file_scan(tid, add_mapping, &reading) && tell_news(&reading, pid, tid, ring)) {
        process_maps former = *maps;
        *maps = reading.after;
        reading.after = former;
    }
    uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
    maps->fixed_pages = fixed_pages;
    maps->trusted_until_ns = now_ns + (now_ns - start_ns) * READING_DIVISOR;
    text_list_free(&reading.paths);
    ARRAY_FREE(&reading.news);
    process_maps_free(&reading.after);
    free(reading.program);
}

static bool still_holds(const process_maps *maps, pid_t tid, told_mapping *known)
{
    if (!known || !known->path_hash || known->checked_in == maps->round) {
        return true;
    }
    known->checked_in = maps->round;
    char *link = text_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid, known->start,
                             known->start + known->length);
    char path[PATH_MAX];
    ssize_t length = readlink(link, path, sizeof path);
    free(link);
    return length > 0 && XXH64(path, (size_t)length, 0) == known->path_hash;
}

bool process_maps_are_stale(process_maps *maps, pid_t tid, const sample_event *sample)
{
    told_mapping *running = find(maps, sample->frame->pc);
    if (maps->has_faulted) {
        maps->has_faulted = false;
        maps->is_doubtful = true;
        maps->round++;
        if (count_fixed_pages(tid) != maps->fixed_pages) {
            return true;
        }
    }
    if (!running || !maps->is_doubtful) {
        return !running;
    }
    bool holds =
        clock_now_ns(CLOCK_MONOTONIC) < maps->trusted_until_ns && still_holds(maps, tid, running);
    /* Any word of the stack may be a return address. */
    size_t size = sample->stack_size < CHECKED_STACK_SIZE ? sample->stack_size : CHECKED_STACK_SIZE;
    for (size_t at = 0; holds && at + sizeof(uint64_t) <= size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, sample->stack + at, sizeof word);
        holds = word < maps->told.items[0].start || still_holds(maps, tid, find(maps, word));
    }
    return !holds;
}

process_maps process_maps_copy(const process_maps *maps)
{
    process_maps copy = *maps;
    copy.told.items = memory_copy(maps->told.items, maps->told.count, sizeof(told_mapping));
    copy.told.capacity = copy.told.count;
    copy.has_faulted = true;
    return copy;
}

void process_maps_free(process_maps *maps)
{
    ARRAY_FREE(&maps->told);
    *maps = (process_maps){0};
}
