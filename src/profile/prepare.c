/* Fills the caches of each binary for the sites in it. Binaries share nothing, so each can have a
 * thread of its own. */
#include <stdatomic.h>

#include "base/memory.h"
#include "base/parallel.h"
#include "profile/passes.h"

typedef struct {
    const profile_module *module;
    ARRAY(file_offset) sites;
} module_job;

typedef struct {
    profile *loaded;
    module_job *jobs;
    atomic_size_t sites_done;
} preparer;

static void prepare_module(void *context, size_t index)
{
    preparer *self = context;
    const module_job *job = &self->jobs[index];
    binary *code = job->module->code;
    const binary_function *last = NULL;
    for (size_t i = 0; i < job->sites.count; i++) {
        progress_show(&self->loaded->meter, "finding functions and loops", self->sites_done++,
                      self->loaded->sites.count);
        elf_address address = 0;
        const binary_function *function = binary_address_of(code, job->sites.items[i], &address)
                                              ? binary_function_at(code, address)
                                              : NULL;
        if (function && function != last) {
            binary_function_label(code, function);
            loop_finder_analyse(job->module->loops, function);
        }
        last = function;
    }
}

static int compare_jobs(const void *left, const void *right)
{
    return COMPARE(((const module_job *)right)->sites.count,
                   ((const module_job *)left)->sites.count);
}

void profile_prepare_modules(profile *loaded)
{
    size_t count = loaded->modules.count;
    preparer self = {loaded, memory_new(count, sizeof *self.jobs), 0};
    size_t busy = 0;
    for (size_t i = 0; i < loaded->sites.count; i++) {
        const profile_site *site = &loaded->sites.items[i];
        if (loaded->modules.items[site->module].code) {
            module_job *job = &self.jobs[site->module];
            busy += !job->module;
            job->module = &loaded->modules.items[site->module];
            ARRAY_PUSH(&job->sites, site->offset);
        }
    }
    array_sort(self.jobs, count, sizeof *self.jobs, compare_jobs);
    parallel_for(busy, prepare_module, &self);
    for (size_t i = 0; i < busy; i++) {
        ARRAY_FREE(&self.jobs[i].sites);
    }
    free(self.jobs);
}
