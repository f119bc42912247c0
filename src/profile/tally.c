#include "profile/tally.h"

#include <math.h>

#include "base/clock.h"
#include "base/memory.h"

/* A row in the making. */
typedef struct {
    tally_row row;
    double member_s; /* of the member at hand */
    size_t working_members;
    size_t last_stack; /* the latest one to count in its total, plus one */
} open_row;

struct tally {
    const profile *loaded;
    tally_keys keys;
    /* Between groups these two hold zeros. */
    uint32_t *row_number; /* for each key, its place in `rows` plus one */
    double *frame_s;
    ARRAY(open_row) rows;
    ARRAY(uint32_t) member_keys;
    ARRAY(uint32_t) sampled_frames;
};

tally_keys tally_keys_new(const profile *loaded, size_t count)
{
    return (tally_keys){.count = count,
                        .of_frame = memory_new(loaded->frames.count, sizeof(uint32_t)),
                        .unsampled = NO_INDEX};
}

tally *tally_new(const profile *loaded, tally_keys keys)
{
    tally *sums = memory_new(1, sizeof *sums);
    sums->loaded = loaded;
    sums->keys = keys;
    sums->row_number = memory_new(keys.count, sizeof *sums->row_number);
    sums->frame_s = memory_new(loaded->frames.count, sizeof *sums->frame_s);
    return sums;
}

void tally_free(tally *sums)
{
    if (sums) {
        free(sums->keys.of_frame);
        free(sums->keys.parent);
        free(sums->row_number);
        free(sums->frame_s);
        ARRAY_FREE(&sums->rows);
        ARRAY_FREE(&sums->member_keys);
        ARRAY_FREE(&sums->sampled_frames);
        free(sums);
    }
}

static open_row *row_of(tally *sums, uint32_t key)
{
    if (!sums->row_number[key]) {
        ARRAY_PUSH(&sums->rows, (open_row){.row = {.key = key, .min_s = INFINITY}});
        sums->row_number[key] = (uint32_t)sums->rows.count;
    }
    return &sums->rows.items[sums->row_number[key] - 1];
}

static uint32_t parent_of(const tally *sums, uint32_t key)
{
    return sums->keys.parent ? sums->keys.parent[key] : NO_INDEX;
}

static tally_row *add_to_member(tally *sums, uint32_t key, double seconds)
{
    if (key == NO_INDEX || seconds <= 0) {
        return NULL;
    }
    open_row *open = row_of(sums, key);
    if (open->member_s == 0) {
        ARRAY_PUSH(&sums->member_keys, key);
    }
    open->member_s += seconds;
    return &open->row;
}

static void add_count(const profile *loaded, tally_row *row, const profile_count *counted)
{
    row->counts[counted->event] += counted->count;
    bool is_cycles = counted->event == loaded->cycles_event;
    if (is_cycles || counted->event == loaded->instructions_event) {
        core_pace *pace = &row->paces[counted->core];
        sampled_count *sum = is_cycles ? &pace->cycles : &pace->instructions;
        sum->count += counted->count;
        sum->samples += counted->samples;
    }
}

static void add_counts(tally *sums, const profile_thread *thread)
{
    for (size_t i = 0; sums->keys.wants_counts && i < thread->counts.count; i++) {
        const profile_count *counted = &thread->counts.items[i];
        uint32_t key = sums->keys.of_frame[counted->frame];
        if (key != NO_INDEX) {
            add_count(sums->loaded, &row_of(sums, key)->row, counted);
        }
    }
}

static void close_member(tally *sums, const grouped_thread *member)
{
    for (size_t i = 0; i < sums->member_keys.count; i++) {
        open_row *open = row_of(sums, sums->member_keys.items[i]);
        /* Whole periods can add up to more than the run lasted. */
        double seconds = fmin(open->member_s, clock_seconds(member->recorder->wall_ns));
        open->member_s = 0;
        if (member->is_working) {
            open->working_members++;
            open->row.mean_s += seconds;
            open->row.min_s = fmin(open->row.min_s, seconds);
            if (seconds > open->row.max_s) {
                open->row.max_s = seconds;
                open->row.max_member = member;
            }
        }
    }
    sums->member_keys.count = 0;
}

static void add_member(tally *sums, const grouped_thread *member)
{
    const profile_thread *thread = member->thread;
    for (size_t i = 0; i < thread->samples.count; i++) {
        profile_samples samples = thread->samples.items[i];
        double seconds = samples.count * member->recorder->period_s;
        tally_row *row = add_to_member(sums, sums->keys.of_frame[samples.frame], seconds);
        if (row) {
            row->samples += samples.count;
            row->self_s += seconds;
            row->kernel_s += sums->loaded->frames.items[samples.frame].is_in_kernel ? seconds : 0;
        }
        if (sums->frame_s[samples.frame] == 0 && seconds > 0) {
            ARRAY_PUSH(&sums->sampled_frames, samples.frame);
        }
        sums->frame_s[samples.frame] += seconds;
    }
    add_counts(sums, thread);
    add_to_member(sums, sums->keys.unsampled,
                  clock_seconds(thread->cpu_ns) - grouped_thread_sampled_s(member));
    close_member(sums, member);
}

/* A key counts once in a stack, however often it recurs there. */
static void add_stack(tally *sums, uint32_t frame, size_t stack_number, double seconds)
{
    for (; frame != NO_INDEX; frame = sums->loaded->frames.items[frame].caller) {
        for (uint32_t key = sums->keys.of_frame[frame];
             key != NO_INDEX && row_of(sums, key)->last_stack != stack_number;
             key = parent_of(sums, key)) {
            row_of(sums, key)->last_stack = stack_number;
            row_of(sums, key)->row.total_s += seconds;
        }
    }
}

static void add_totals(tally *sums, const group *threads)
{
    for (size_t i = 0; i < sums->sampled_frames.count; i++) {
        uint32_t frame = sums->sampled_frames.items[i];
        if (sums->keys.wants_totals && threads->has_stacks) {
            add_stack(sums, frame, i + 1, sums->frame_s[frame]);
        }
        sums->frame_s[frame] = 0;
    }
    sums->sampled_frames.count = 0;
}

static void add_nests(tally *sums)
{
    for (size_t i = 0, count = sums->rows.count; i < count; i++) {
        tally_row inner = sums->rows.items[i].row;
        for (uint32_t key = inner.key; key != NO_INDEX; key = parent_of(sums, key)) {
            row_of(sums, key)->row.nest_s += inner.self_s;
        }
    }
}

/* One thread's excess of samples offsets another's lack, so that the shares sum to 100. */
static void settle_unsampled(tally *sums, const group *threads)
{
    if (sums->keys.unsampled != NO_INDEX) {
        tally_row *row = &row_of(sums, sums->keys.unsampled)->row;
        row->self_s += threads->base_s - threads->sampled_s;
        row->nest_s = row->total_s = row->self_s;
    }
}

int tally_compare_rows(const void *left, const void *right)
{
    const tally_row *a = left;
    const tally_row *b = right;
    if (a->self_s != b->self_s) {
        return COMPARE(b->self_s, a->self_s);
    }
    if (a->total_s + a->nest_s != b->total_s + b->nest_s) {
        return COMPARE(b->total_s + b->nest_s, a->total_s + a->nest_s);
    }
    return COMPARE(a->key, b->key);
}

tally_rows tally_group(tally *sums, const group *threads)
{
    for (size_t i = 0; i < threads->member_count; i++) {
        add_member(sums, &threads->members[i]);
    }
    add_nests(sums);
    add_totals(sums, threads);
    settle_unsampled(sums, threads);

    tally_rows rows = {0};
    for (size_t i = 0; i < sums->rows.count; i++) {
        open_row *open = &sums->rows.items[i];
        open->row.mean_s /= (double)threads->working_count;
        if (open->working_members < threads->working_count) {
            open->row.min_s = 0;
        }
        ARRAY_PUSH(&rows, open->row);
        sums->row_number[open->row.key] = 0;
    }
    sums->rows.count = 0;
    ARRAY_SORT(&rows, tally_compare_rows);
    return rows;
}

tally_rows tally_once(const profile *loaded, tally_keys keys, const group *threads)
{
    keys.wants_totals = keys.wants_counts = false;
    tally *sums = tally_new(loaded, keys);
    tally_rows rows = tally_group(sums, threads);
    tally_free(sums);
    return rows;
}
