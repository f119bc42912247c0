#include "analysis/rates/measure.h"

#include <math.h>

#include "analysis/rates/loop_work.h"
#include "base/memory.h"

/* A core has hundreds of instructions in flight, so samples cannot tell the time of a loop that
 * runs fewer than this many in an entry from that of the code around it. */
static const double SHORT_INSTRUCTIONS = 4000;
static const double MOST_AROUND_SHARE = 0.65;
static const double MOST_UNCOUNTED_SHARE = 0.08;
static const double MOST_ERROR = 0.2;

static const struct {
    const char *code;
    const char *note;
} OBSTACLES[OBSTACLE_COUNT] = {
    [OBSTACLE_NO_RUN] = {"no-run", "the program was not run"},
    [OBSTACLE_NOT_RECORDED] = {"not-recorded", "this recording has no loop counters; record it "
                                               "again without --no-registers or --stacks off"},
    [OBSTACLE_TIME_FILTER] = {"time-filter", "rates are for a whole recording; in place of --from "
                                             "and --to, record with --delay and --duration"},
    [OBSTACLE_FEW_SAMPLES] = {"few-samples", "too few samples; run longer, or raise --rate"},
    [OBSTACLE_NOT_WATCHED] = {"not-watched",
                              "the recorder did not analyse it: it is in libc or MPI, "
                              "or too large for so short a run"},
    [OBSTACLE_NO_COUNTER] = {"no-counter", "no register or stack slot counts its iterations; "
                                           "'loopscope count' can"},
    [OBSTACLE_NO_OUTER_COUNT] = {"no-outer-count",
                                 "it ends too soon for samples to follow, and no "
                                 "loop around it is counted; 'loopscope count' can count it"},
    [OBSTACLE_CONDITIONAL] = {"conditional",
                              "it does not run in every iteration of the loops around "
                              "it; 'loopscope count' can count it"},
    [OBSTACLE_IRREGULAR] = {"irregular", "its trip count, or that of a loop around it, varies too "
                                         "much; 'loopscope count' can count it"},
    [OBSTACLE_RECURSIVE] = {"recursive", "it runs inside itself, by recursion"},
    [OBSTACLE_SHORT] = {"short",
                        "it is too short to tell from the code around it, which takes most "
                        "of the time"},
    [OBSTACLE_BRANCHES] = {"branches",
                           "its FLOPs depend on branches; 'loopscope count' can count them"},
    [OBSTACLE_CALLS] = {"calls", "the FLOPs of the functions that it calls are not counted"},
    [OBSTACLE_NESTED] = {"nested", "a loop inside it, or another version of it, has no count"},
    [OBSTACLE_UNDECODED] = {"undecoded", "its instructions could not be read"},
};

typedef struct {
    const loop_body *bodies;
    const loop_work *work;
    double sample_ns;
} measurer;

/* Of several loops. Times are in samples. */
typedef struct {
    double time;
    double flops;
    double bytes;
    double doubtful_flops;
    double flop_error; /* in FLOPs */
    double callee_time;
    double uncounted_time;
    bool is_undecoded;
} work_sum;

static void obstruct(loop_rate *rate, rate_obstacle obstacle)
{
    rate->obstacle = OBSTACLES[obstacle].code;
    rate->note = OBSTACLES[obstacle].note;
}

static void add_nest(const measurer *self, uint32_t loop, work_sum *sum)
{
    sum->time += self->work[loop].whole;
    for (uint32_t i = loop; i < self->bodies->code->flow.forest.loops[loop].end; i++) {
        const loop_work *work = &self->work[i];
        sum->flops += work->flops;
        sum->bytes += work->bytes;
        sum->doubtful_flops += work->doubtful_flops;
        sum->flop_error += work->flops * work->count.error;
        sum->callee_time += work->callees;
        sum->uncounted_time += work->count.method ? 0 : work->own;
        sum->is_undecoded |= work->count.method && !self->bodies[i].is_decoded;
    }
}

/* The samples of a loop's own instructions, or with NO_INDEX of those outside all loops; and the
 * samples of the loops just inside. */
static double time_around(const measurer *self, uint32_t parent, double *inside)
{
    const function_code *code = self->bodies->code;
    double around = parent == NO_INDEX ? 0 : self->work[parent].own;
    for (uint32_t i = 0; parent == NO_INDEX && i < code->flow.graph.code.count; i++) {
        bool is_outside = code->flow.forest.innermost[code->flow.graph.block_of[i]] == NO_INDEX;
        around += is_outside ? code->times[i].samples : 0;
    }
    *inside = 0;
    for (size_t i = 0; i < code->loops->count; i++) {
        *inside += self->bodies[i].shape->parent == parent ? self->work[i].whole : 0;
    }
    return around;
}

/* Widens `sum` to the source loop of a short one: its other versions, and its share of the set-up
 * around it, outwards for as long as an entry stays short. Returns the time of that set-up. */
static double add_surroundings(const measurer *self, uint32_t loop, work_sum *sum)
{
    const loop_body *body = &self->bodies[loop];
    double trips = self->work[loop].count.trip_count;
    double instructions = trips * (double)body->steps.count;
    if (body->shape->has_children || trips == 0 || instructions >= SHORT_INSTRUCTIONS) {
        return 0;
    }
    for (uint32_t i = 0; i < body->code->loops->count; i++) {
        const loop_body *other = &self->bodies[i];
        if (i != loop && other->main_version == body->main_version &&
            other->shape->parent == body->shape->parent) {
            add_nest(self, i, sum);
        }
    }
    double set_up = 0;
    while (instructions > 0 && instructions < SHORT_INSTRUCTIONS && loop != NO_INDEX) {
        loop = self->bodies[loop].shape->parent;
        double inside = 0;
        double around = time_around(self, loop, &inside);
        double share = sum->time / inside;
        sum->time += share * around;
        set_up += share * around;
        if (loop != NO_INDEX) {
            const loop_work *parent = &self->work[loop];
            sum->flops += share * parent->flops;
            sum->bytes += share * parent->bytes;
            sum->flop_error += share * parent->flops * parent->count.error;
            instructions =
                parent->count.trip_count * (instructions + (double)self->bodies[loop].steps.count);
        }
    }
    return set_up;
}

static void rate_work(const measurer *self, const work_sum *sum, loop_rate *rate)
{
    double unseen = (sum->callee_time + sum->uncounted_time) / sum->time;
    double margin =
        unseen + (sum->flops > 0 ? (sum->flop_error + sum->doubtful_flops) / sum->flops : 0);
    if (sum->is_undecoded) {
        obstruct(rate, OBSTACLE_UNDECODED);
    } else if (unseen > MOST_UNCOUNTED_SHARE) {
        obstruct(rate, sum->callee_time > sum->uncounted_time ? OBSTACLE_CALLS : OBSTACLE_NESTED);
    } else if (sum->doubtful_flops > MOST_UNCOUNTED_SHARE * sum->flops) {
        obstruct(rate, OBSTACLE_BRANCHES);
    } else if (margin > MOST_ERROR) {
        obstruct(rate, OBSTACLE_FEW_SAMPLES);
    } else {
        rate->has_work = true;
        rate->gflops = sum->flops / (sum->time * self->sample_ns);
        rate->gbytes_per_s = sum->bytes / (sum->time * self->sample_ns);
        rate->error = fmax(rate->error, margin);
    }
}

static loop_rate rate_of(const measurer *self, uint32_t loop)
{
    const rate_evidence *count = &self->work[loop].count;
    loop_rate rate = {.trip_count = count->trip_count, .trip_error = count->trip_error};
    if (!count->method || count->error > MOST_ERROR) {
        bool is_rough = count->method || count->ns_per_iteration > 0;
        obstruct(&rate, is_rough ? OBSTACLE_FEW_SAMPLES : count->obstacle);
        return rate;
    }
    work_sum sum = {0};
    add_nest(self, loop, &sum);
    double around_share = add_surroundings(self, loop, &sum);
    around_share /= sum.time;
    if (around_share > MOST_AROUND_SHARE) {
        obstruct(&rate, OBSTACLE_SHORT);
        return rate;
    }
    rate.method = count->method;
    rate.around_share = around_share;
    rate.ns_per_iteration = count->ns_per_iteration / (1 - around_share);
    rate.error = count->error;
    rate_work(self, &sum, &rate);
    return rate;
}

loop_rate *rates_measure(const loop_body *bodies, const rate_evidence *evidence, double sample_ns,
                         no_return_cache *cache)
{
    size_t count = bodies->code->loops->count;
    loop_work *work = loop_work_find(bodies, evidence, sample_ns, cache);
    measurer self = {bodies, work, sample_ns};
    loop_rate *rates = memory_new(count, sizeof *rates);
    for (uint32_t i = 0; i < count; i++) {
        rates[i] = rate_of(&self, i);
    }
    free(work);
    return rates;
}
