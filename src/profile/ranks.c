/* A rank's variables are inherited by its wrapper script and by all that it starts. Of each such
 * family, exactly one process is the rank. */
#include "base/memory.h"
#include "machine/launcher.h"
#include "profile/passes.h"

/* A process does real work when it has this part of the CPU time of its family's busiest. */
enum { WORKING_DIVISOR = 10 };

typedef struct {
    int64_t rank;
    uint64_t busiest_ns;
    uint32_t chosen;
    int chosen_standing;
} family;

typedef struct {
    profile *loaded;
    family *families; /* at most one for each process */
    uint32_t family_count;
    uint32_t *family_of;
    int *best_above; /* the highest standing among a process and its ancestors in its family */
} ranking;

/* A recorder that is a rank speaks for all it sees. But one of a single task, as in an interactive
 * job step, gives way to the ranks of a launcher that runs inside it. */
static bool *find_recorders_with_inner_jobs(const profile *loaded)
{
    bool *has_inner_job = memory_new(loaded->recorders.count, sizeof(bool));
    for (size_t i = 0; i < loaded->processes.count; i++) {
        const profile_process *process = &loaded->processes.items[i];
        const job_place *outer = &loaded->recorders.items[process->recorder].place;
        bool gives_way = outer->rank == UNKNOWN || outer->ranks == 1;
        has_inner_job[process->recorder] |=
            gives_way && process->place.rank != UNKNOWN && process->place.job != outer->job;
    }
    return has_inner_job;
}

static void find_families(ranking *self)
{
    const profile *loaded = self->loaded;
    bool *has_inner_job = find_recorders_with_inner_jobs(loaded);
    index_map known = {0};
    for (size_t i = 0; i < loaded->processes.count; i++) {
        const profile_process *process = &loaded->processes.items[i];
        const job_place *outer = &loaded->recorders.items[process->recorder].place;
        const job_place *place = has_inner_job[process->recorder] ? &process->place : outer;
        self->family_of[i] = NO_INDEX;
        if (place->rank == UNKNOWN || (place != outer && place->job == outer->job)) {
            continue;
        }
        uint32_t fresh = self->family_count;
        self->family_of[i] = index_map_intern(
            &known, place->job, (uint64_t)process->recorder << 32 | (uint64_t)place->rank, fresh);
        if (self->family_of[i] == fresh) {
            self->families[self->family_count++] =
                (family){.rank = place->rank, .chosen = NO_INDEX};
        }
        family *own = &self->families[self->family_of[i]];
        own->busiest_ns = process->cpu_ns > own->busiest_ns ? process->cpu_ns : own->busiest_ns;
    }
    index_map_free(&known);
    free(has_inner_job);
}

static int standing_of(const profile_process *process, const family *own)
{
    if (launcher_role_of(process->program) != PROGRAM_ORDINARY) {
        return 0;
    }
    return process->uses_mpi ? 2 : process->cpu_ns >= own->busiest_ns / WORKING_DIVISOR;
}

/* The rank has the highest standing, has no ancestor that stands as high, and is the busiest such.
 */
static void consider(ranking *self, uint32_t index)
{
    const profile_process *processes = self->loaded->processes.items;
    const profile_process *process = &processes[index];
    family *own = &self->families[self->family_of[index]];
    bool has_kin =
        process->parent != NO_INDEX && self->family_of[process->parent] == self->family_of[index];
    int above = has_kin ? self->best_above[process->parent] : 0;
    int standing = standing_of(process, own);
    self->best_above[index] = standing > above ? standing : above;
    if (above > 0 && standing <= above) {
        return;
    }
    if (own->chosen == NO_INDEX || standing > own->chosen_standing ||
        (standing == own->chosen_standing && process->cpu_ns > processes[own->chosen].cpu_ns)) {
        own->chosen = index;
        own->chosen_standing = standing;
    }
}

void profile_assign_ranks(profile *loaded)
{
    size_t count = loaded->processes.count;
    ranking self = {.loaded = loaded,
                    .families = memory_new(count, sizeof(family)),
                    .family_of = memory_new(count, sizeof(uint32_t)),
                    .best_above = memory_new(count, sizeof(int))};
    find_families(&self);
    for (uint32_t i = 0; i < count; i++) {
        profile_process *process = &loaded->processes.items[i];
        process->rank = UNKNOWN;
        process->is_helper =
            self.family_count > 0 || launcher_role_of(process->program) != PROGRAM_ORDINARY;
        if (self.family_of[i] != NO_INDEX) {
            consider(&self, i);
        }
    }
    for (size_t i = 0; i < self.family_count; i++) {
        profile_process *chosen = &loaded->processes.items[self.families[i].chosen];
        chosen->rank = self.families[i].rank;
        chosen->is_helper = false;
    }
    free(self.families);
    free(self.family_of);
    free(self.best_above);
}
