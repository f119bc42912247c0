#include "analysis/roofline/bound.h"

#include <math.h>

/* Times the modelled time. The model's error, unaligned vectors and a busy sibling thread together
 * reach the first. Only what lies beyond the second is taken for a sign of distant data, or beyond
 * the third where the loop seems to reuse data that fits in L1. */
static const double CORE_SLACK = 2;
static const double CLEARLY_SLOWER = 3;
static const double FAR_SLOWER = 4;
static const double NEAR_THE_MODEL = 1.5;
/* Likewise at the slowest clock, and against the floor that stands in for a model. */
static const double SLOWER_AT_ANY_CLOCK = 2.75;
static const double SLOWER_THAN_ANY_CODE = 12;

/* Shares of a roof. That is the best of many trials on huge pages, so an ordinary stream may get
 * only the first. One that is partly cached gets more than all of it. */
static const double LEAST_SHARE = 1.0 / 3;
static const double NEAR_SHARE = 0.6;
static const double MOST_SHARE = 1.3;

/* With fewer iterations, leaving the loop and filling the pipeline weigh as much as the data. */
static const double STEADY_TRIP_COUNT = 16;

/* What stands in for a calibration: the range of clocks in GHz; what one core gets from memory in
 * GB/s, ordinarily and at best; what a node gets; and the most of an L3 that one core keeps. */
static const double SLOWEST_CLOCK = 2;
static const double FASTEST_CLOCK = 4;
static const double MODEST_BANDWIDTH = 10;
static const double AMPLE_BANDWIDTH = 32;
static const double MODEST_NODE_BANDWIDTH = 200;
static const double LARGEST_USEFUL_L3 = 32 << 20;

static const char *const UNEXPLAINED =
    "it is slower than its instructions and the bandwidth explain, as when it is short or its "
    "branches are mispredicted";
static const char *const UNMODELLED = "it has no model to compare with, and is near no roof";
static const char *const TWO_WAYS =
    "its time fits both a core that is shared and data that comes from memory";
static const char *const ASSUMES_REUSE = "its data is taken to stay in L1 between entries";
static const char *const UNCALIBRATED = "its time has several explanations, which 'loopscope "
                                        "calibrate' would tell apart";
static const char *const UNCALIBRATED_WAIT =
    "it waits for a cache or for memory, and 'loopscope calibrate' would tell which";

typedef struct {
    const bound_evidence *loop;
    const bound_machine *machine;
    /* The nearest tier that holds what one entry walks through. The data may be further away,
     * since the next entry may walk through other data. */
    tier home;
    bool fits_l1; /* as opposed to not being known to exceed it */
    loop_bound *found;
} inquiry;

static void find_home(inquiry *self)
{
    const uint64_t *sizes = self->machine->cache_bytes;
    double bytes = self->found->footprint_bytes;
    self->home = TIER_L1;
    for (tier level = 0; sizes[TIER_L1] && level < TIER_MEMORY; level++) {
        if (self->home == level && bytes > (double)sizes[level]) {
            self->home = level + 1;
        }
    }
    self->fits_l1 = sizes[TIER_L1] && self->home == TIER_L1 && self->loop->trip_count > 0;
}

/* The measured time over that of the instructions, at this clock. */
static double slowdown(const inquiry *self, double clock_ghz)
{
    return self->loop->ns * clock_ghz / self->loop->core_cycles;
}

static double roof_of(const inquiry *self, tier level)
{
    bandwidth speed = machine_limits_bandwidth(&self->machine->limits, level, self->loop->threads);
    return level == TIER_L1     ? fmax(speed.read, speed.triad)
           : self->loop->stores ? speed.triad
                                : speed.read;
}

/* 0 where the roof was not measured. */
static double share_of(const inquiry *self, tier level)
{
    double used =
        level == TIER_L1 ? self->loop->accessed_bytes / self->loop->ns : self->found->traffic;
    return roof_of(self, level) > 0 ? used / roof_of(self, level) : 0;
}

static double share_of_peak(const inquiry *self)
{
    return self->loop->flops / self->loop->ns /
           machine_limits_gflops(&self->machine->limits, UINT32_MAX, self->loop->is_single);
}

static double headroom_below(double share)
{
    return share > 0 ? fmax(1, 1 / share) : 0;
}

/* Whether, at the roof's speed, the data alone would take longer than the instructions, and a fair
 * part of the measured time. */
static bool is_data_slower(const inquiry *self, double share, double clock_ghz)
{
    return share * slowdown(self, clock_ghz) >= 1 &&
           share >= (self->loop->is_modelled ? LEAST_SHARE : NEAR_SHARE);
}

static bool may_reveal_distant_data(const bound_evidence *loop)
{
    return loop->is_modelled && !loop->is_erratic &&
           (loop->trip_count == 0 || loop->trip_count >= STEADY_TRIP_COUNT);
}

static bool seems_to_stay_in_l1(const inquiry *self)
{
    return self->fits_l1 && !self->loop->may_move_on && may_reveal_distant_data(self->loop);
}

static double telling_slowdown(const inquiry *self)
{
    return !self->loop->is_modelled    ? SLOWER_THAN_ANY_CODE
           : seems_to_stay_in_l1(self) ? FAR_SLOWER
                                       : CLEARLY_SLOWER;
}

static bool is_near(double share)
{
    return share >= NEAR_SHARE && share <= MOST_SHARE;
}

/* The tier whose bandwidth holds it back, or TIER_L1 for none. */
static tier find_limiting_tier(const inquiry *self)
{
    double clock_ghz = self->machine->limits.clock_ghz;
    tier chosen = TIER_L1;
    double distance = INFINITY;
    for (tier level = self->home > TIER_L2 ? self->home : TIER_L2; level < TIER_COUNT; level++) {
        double share = share_of(self, level);
        bool fits = level == self->home ? is_data_slower(self, share, clock_ghz)
                                        : may_reveal_distant_data(self->loop) && is_near(share) &&
                                              slowdown(self, clock_ghz) >= telling_slowdown(self) &&
                                              share_of(self, level - 1) < 1;
        if (fits && fabs(log(share)) < distance) {
            distance = fabs(log(share));
            chosen = level;
        }
    }
    return chosen;
}

static void blame_data(const inquiry *self, bound_kind kind)
{
    self->found->kind = kind;
    self->found->waits_for_data = true;
    self->found->gain_limit = 1;
}

static void blame_tier(const inquiry *self, tier level)
{
    loop_bound *found = self->found;
    blame_data(self, level == TIER_MEMORY ? BOUND_MEMORY : BOUND_CACHE);
    found->has_level = true;
    found->level = level;
    if (self->machine->is_calibrated) {
        found->roof = roof_of(self, level);
        found->headroom = headroom_below(share_of(self, level));
        /* Wider loads do get more out of a cache. From memory that is small and unsure. */
        found->gain_limit = level == TIER_MEMORY ? 1 : found->headroom;
    }
}

static void blame_core(const inquiry *self, bound_kind kind)
{
    loop_bound *found = self->found;
    found->kind = kind;
    if (self->machine->is_calibrated) {
        found->headroom = headroom_below(
            fmax(fmax(share_of_peak(self), share_of(self, TIER_L1)), share_of(self, self->home)));
        found->gain_limit = found->headroom;
    }
}

static void assume_reuse(const inquiry *self)
{
    blame_core(self, self->loop->core_limit);
    self->found->note = ASSUMES_REUSE;
}

static void judge_calibrated(const inquiry *self)
{
    const bound_evidence *loop = self->loop;
    double ratio = slowdown(self, self->machine->limits.clock_ghz);
    double of_memory = share_of(self, TIER_MEMORY);
    bool is_doubtful =
        loop->is_modelled && ratio > NEAR_THE_MODEL && ratio < telling_slowdown(self);
    bool fits_memory = is_near(of_memory) && of_memory * ratio >= 1;
    tier level = find_limiting_tier(self);
    if (level != TIER_L1) {
        blame_tier(self, level);
    } else if (is_doubtful && fits_memory && seems_to_stay_in_l1(self)) {
        assume_reuse(self);
    } else if (is_doubtful && fits_memory) {
        self->found->note = TWO_WAYS;
    } else if (ratio <= CORE_SLACK || (is_doubtful && self->fits_l1 && of_memory > MOST_SHARE)) {
        blame_core(self, loop->core_limit);
    } else if (share_of(self, TIER_L2) > 1 || share_of(self, TIER_L1) >= NEAR_SHARE) {
        blame_core(self, BOUND_L1);
    } else if (share_of_peak(self) >= NEAR_SHARE) {
        blame_core(self, BOUND_COMPUTE);
    } else if (loop->is_scattered && ratio >= telling_slowdown(self)) {
        blame_data(self, BOUND_MEMORY_LATENCY);
    } else {
        self->found->note = loop->is_modelled ? UNEXPLAINED : UNMODELLED;
    }
}

static void judge_uncalibrated(const inquiry *self)
{
    const bound_evidence *loop = self->loop;
    loop_bound *found = self->found;
    double least = slowdown(self, SLOWEST_CLOCK);
    double share = found->traffic / fmin(MODEST_BANDWIDTH, MODEST_NODE_BANDWIDTH / loop->threads);
    bool is_streaming = is_data_slower(self, share, SLOWEST_CLOCK);
    bool outruns_memory = found->traffic >= AMPLE_BANDWIDTH;
    bool is_beyond_caches = self->home == TIER_MEMORY ||
                            (found->footprint_bytes > LARGEST_USEFUL_L3 && !outruns_memory);
    bool is_waiting =
        is_streaming && self->home > TIER_L1 && loop->is_modelled && least > NEAR_THE_MODEL;
    if (is_beyond_caches && is_streaming) {
        blame_tier(self, TIER_MEMORY);
    } else if (slowdown(self, FASTEST_CLOCK) <= CORE_SLACK ||
               (least <= NEAR_THE_MODEL && !is_streaming)) {
        blame_core(self, loop->core_limit);
    } else if (least < SLOWER_AT_ANY_CLOCK &&
               (outruns_memory ? self->fits_l1 : seems_to_stay_in_l1(self) && share > MOST_SHARE)) {
        assume_reuse(self);
    } else if (is_waiting && outruns_memory) {
        blame_data(self, BOUND_CACHE);
        found->gain_limit = 0;
    } else if (is_waiting) {
        found->note = UNCALIBRATED_WAIT;
        found->waits_for_data = true;
    } else if (loop->is_scattered && !is_streaming && least >= telling_slowdown(self)) {
        blame_data(self, BOUND_MEMORY_LATENCY);
    } else {
        found->note = UNCALIBRATED;
    }
}

loop_bound bound_judge(const bound_evidence *loop, const bound_machine *machine)
{
    loop_bound found = {.footprint_bytes = loop->trip_count * loop->fetched_bytes,
                        .traffic = loop->fetched_bytes / loop->ns};
    inquiry self = {loop, machine, .found = &found};
    find_home(&self);
    if (machine->is_calibrated) {
        judge_calibrated(&self);
    } else {
        judge_uncalibrated(&self);
    }
    return found;
}

/* On average half a vector is left over. */
double bound_short_gain(double trip_count, double lanes)
{
    double left = (lanes - 1) / 2;
    return trip_count < lanes ? 1 : trip_count / ((trip_count - left) / lanes + left);
}
