#include "profile/block_counts.h"

#include <math.h>

const char *block_counts_obstacle(const profile *loaded)
{
    if (!loaded->is_complete || loaded->recorders.count == 0) {
        return "the recording is incomplete";
    }
    for (size_t i = 0; i < loaded->recorders.count; i++) {
        const end_record *end = &loaded->recorders.items[i].end;
        if (end->exit_code == UNKNOWN) {
            return "a signal ended the recorded run";
        }
        if (end->waited_cpu_ns == UNKNOWN) {
            return "it was recorded with --delay or --duration";
        }
    }
    return loaded->is_time_filtered ? "they are of the whole run, and --from or --to takes a part"
                                    : NULL;
}

static uint64_t key_of(count_point point)
{
    return (uint64_t)point.module << 1 | point.kind;
}

static uint32_t find_point(const block_counts *counts, count_point point)
{
    return index_map_get(&counts->by_point, key_of(point), point.address);
}

static void take_points(block_counts *counts, const count_file *first)
{
    counts->token = first->token;
    text_list_add_all(&counts->modules, &first->modules);
    for (uint32_t i = 0; i < first->points.count; i++) {
        count_point point = first->points.items[i];
        index_map_put(&counts->by_point, key_of(point), point.address, i);
        ARRAY_PUSH(&counts->sums, 0);
    }
}

static bool is_of_same_run(const block_counts *counts, const count_file *file)
{
    bool is_same = file->token == counts->token && file->modules.count == counts->modules.count &&
                   file->points.count == counts->sums.count;
    for (size_t i = 0; is_same && i < file->modules.count; i++) {
        is_same = text_equal(file->modules.items[i], counts->modules.items[i]);
    }
    for (size_t i = 0; is_same && i < file->points.count; i++) {
        is_same = find_point(counts, file->points.items[i]) == i;
    }
    return is_same;
}

static void add_rows(block_counts *counts, const count_file *file, const number_set *ranks)
{
    for (size_t row = 0; row < file->ranks.count; row++) {
        int64_t rank = file->ranks.items[row];
        bool is_chosen = !ranks || (rank != UNKNOWN && number_set_contains(ranks, (uint64_t)rank));
        for (size_t i = 0; is_chosen && i < counts->sums.count; i++) {
            counts->sums.items[i] += (double)file->counts.items[row * counts->sums.count + i];
        }
    }
}

static bool add_file(const profile *loaded, const marker *run, size_t number,
                     const number_set *ranks, block_counts *counts, error *err)
{
    count_file file;
    bool is_added = count_file_read(loaded->directory, number, &file, err);
    if (is_added && number == 0) {
        take_points(counts, &file);
    }
    if (is_added && !marker_same_run(&file.recorded, run)) {
        is_added = error_set(err, "they belong to another recording");
    } else if (is_added && !is_of_same_run(counts, &file)) {
        is_added = error_set(err, "the files in %s/" COUNTS_FOLDER " are not of one counting run",
                             loaded->directory);
    } else if (is_added) {
        add_rows(counts, &file, ranks);
    }
    count_file_free(&file);
    return is_added;
}

bool block_counts_read(const profile *loaded, const number_set *ranks, block_counts *counts,
                       error *err)
{
    *counts = (block_counts){0};
    const char *obstacle = block_counts_obstacle(loaded);
    if (obstacle) {
        return error_set(err, "%s", obstacle);
    }
    marker run;
    bool is_read = marker_read(loaded->directory, &run) ||
                   error_set_errno(err, "cannot read %s", loaded->directory);
    for (size_t i = 0; is_read && i < loaded->recorders.count; i++) {
        is_read = add_file(loaded, &run, i, ranks, counts, err);
    }
    return is_read;
}

void block_counts_free(block_counts *counts)
{
    text_list_free(&counts->modules);
    index_map_free(&counts->by_point);
    ARRAY_FREE(&counts->sums);
}

uint32_t block_counts_module(const block_counts *counts, const char *identity)
{
    for (uint32_t i = 0; i < counts->modules.count; i++) {
        if (text_equal(counts->modules.items[i], identity)) {
            return i;
        }
    }
    return NO_INDEX;
}

double block_counts_at(const block_counts *counts, count_point point)
{
    uint32_t index = find_point(counts, point);
    return index == NO_INDEX ? NAN : counts->sums.items[index];
}
