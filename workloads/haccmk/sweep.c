#include "haccmk/sweep.h"

#include <omp.h>
#include <stdlib.h>

#include "common/memory.h"

#define KICK 0.23f

enum { STEP_GROWTH = 20, MOST_BATCH = 32, CHUNK = 16 };

/* A rank's share is every size-th particle, since the cost of a force drifts with the index. */
typedef struct {
    const sweep_plan *plan;
    const ranks *team;
    triple *velocities; /* of the share */
    /* Placing a step's particles is a recurrence, so threads place several steps' at once. */
    particles batch[MOST_BATCH];
    size_t batch_size;
} sweep;

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t share_of(const ranks *team, size_t count)
{
    return (count + team->size - 1 - team->rank) / team->size;
}

static bool allocate(sweep *work)
{
    for (size_t slot = 0; slot < work->batch_size; slot++) {
        if (!particles_allocate(&work->batch[slot], work->plan->particles)) {
            return false;
        }
    }
    work->velocities = memory_array(share_of(work->team, work->plan->count), 1,
                                    sizeof *work->velocities, "the velocities");
    return work->velocities != NULL;
}

static void release(sweep *work)
{
    for (size_t slot = 0; slot < work->batch_size; slot++) {
        particles_free(&work->batch[slot]);
    }
    free(work->velocities);
}

/* Every step starts from rest. */
static void kick(const sweep *work, particles *sources)
{
    force_kernel kernel = work->plan->kernel;
    size_t share = share_of(work->team, work->plan->count);
#pragma omp parallel
    {
        if (kernel.prepare) {
            kernel.prepare(sources);
        }
#pragma omp for schedule(guided, CHUNK) nowait
        for (size_t k = 0; k < share; k++) {
            size_t i = work->team->rank + k * work->team->size;
            triple force = kernel.force(sources, particles_position(sources, i));
            work->velocities[k] = (triple){KICK * force.x, KICK * force.y, KICK * force.z};
        }
    }
}

/* In one order, so that the number of threads does not change the checksum. */
static double sum_velocities(const sweep *work, size_t count)
{
    size_t share = share_of(work->team, smaller(count, work->plan->count));
    double sum = 0;
    for (const triple *v = work->velocities; v < work->velocities + share; v++) {
        sum += (double)v->x + (double)v->y + (double)v->z;
    }
    return sum;
}

static void run_batch(sweep *work, size_t first_step, size_t steps, sweep_result *own)
{
#pragma omp parallel for
    for (size_t slot = 0; slot < steps; slot++) {
        particles_place_on_line(&work->batch[slot],
                                FIRST_STEP_SIZE + (first_step + slot) * STEP_GROWTH);
    }
    for (size_t slot = 0; slot < steps; slot++) {
        double began = omp_get_wtime();
        kick(work, &work->batch[slot]);
        own->seconds += omp_get_wtime() - began;
        own->checksum += sum_velocities(work, work->batch[slot].count);
    }
}

bool sweep_run(const sweep_plan *plan, const ranks *team, sweep_result *result)
{
    sweep work = {
        .plan = plan,
        .team = team,
        .batch_size = smaller((size_t)omp_get_max_threads(), MOST_BATCH),
    };
    bool ok = ranks_all(team, allocate(&work));
    if (ok) {
        sweep_result own = {0, 0};
        size_t steps = (plan->particles - FIRST_STEP_SIZE + STEP_GROWTH - 1) / STEP_GROWTH;
        for (size_t step = 0; step < steps; step += work.batch_size) {
            run_batch(&work, step, smaller(work.batch_size, steps - step), &own);
        }
        result->checksum = ranks_combine(team, COMBINE_SUM, own.checksum);
        result->seconds = ranks_combine(team, COMBINE_MAX, own.seconds);
    }
    release(&work);
    return ok;
}
