/* SVE code has no width of its own: a thread may choose another length than its node's default. */
#include "base/memory.h"
#include "profile/passes.h"

enum { LENGTH_STEP = 128, LENGTH_COUNT = 16, MINOR_DIVISOR = 20 };

typedef uint64_t samples_by_length[LENGTH_COUNT];

static void choose_length(profile *loaded, profile_module *module, const uint64_t *samples)
{
    uint64_t all = 0;
    uint32_t best = 0;
    for (uint32_t i = 0; i < LENGTH_COUNT; i++) {
        all += samples[i];
        best = samples[i] > samples[best] ? i : best;
    }
    module->sve_bits = all ? (best + 1) * LENGTH_STEP : module->sve_bits;
    if (module->kind == MODULE_FILE && all - samples[best] > all / MINOR_DIVISOR + 1) {
        profile_warn(loaded, "mixed-vector-lengths",
                     "%s ran at several SVE lengths. Its loops are described at the commonest, "
                     "%u bits",
                     text_base_name(module->path), (unsigned)module->sve_bits);
    }
}

void profile_choose_vector_lengths(profile *loaded)
{
    samples_by_length *by_module = memory_new(loaded->modules.count, sizeof *by_module);
    for (size_t i = 0; i < loaded->threads.count; i++) {
        const profile_thread *thread = &loaded->threads.items[i];
        uint64_t length = thread->sve_bits / LENGTH_STEP - 1;
        for (size_t j = 0; length < LENGTH_COUNT && j < thread->samples.count; j++) {
            profile_samples samples = thread->samples.items[j];
            uint32_t site = loaded->frames.items[samples.frame].site;
            by_module[loaded->sites.items[site].module][length] += samples.count;
        }
    }
    for (size_t i = 0; i < loaded->modules.count; i++) {
        choose_length(loaded, &loaded->modules.items[i], by_module[i]);
    }
    free(by_module);
}
