/* Ties each module to its source files, and keeps those of the sampled functions' loops. */
#include "profile/passes.h"
#include "store/experiment.h"

void profile_locate_sources(profile *loaded, const profile_options *options)
{
    marker run = {0};
    marker_read(loaded->directory, &run);
    bool is_foreign = !marker_is_original(loaded->directory);
    for (size_t i = 0; i < loaded->modules.count; i++) {
        source_finder *sources = &loaded->modules.items[i].sources;
        sources->moves = options->source_moves;
        sources->experiment = loaded->directory;
        sources->identity = loaded->modules.items[i].identity;
        sources->recorded_unix_ns = run.created_unix_ns;
        sources->is_foreign = is_foreign;
    }
}

static void keep_sources(profile *loaded, bool of_programs, uint64_t *room)
{
    for (size_t i = 0; i < loaded->modules.count; i++) {
        profile_module *module = &loaded->modules.items[i];
        bool is_whole = true;
        for (size_t j = 0; module->is_program == of_programs && j < module->sources.files.count;
             j++) {
            is_whole &=
                source_finder_keep(&module->sources, module->sources.files.items[j].path, room);
        }
        if (!is_whole) {
            profile_warn(loaded, "source-not-kept",
                         "the experiment has no room for all sources of %s. Later reports need "
                         "the others to stay as they are",
                         module->name);
        }
    }
}

/* One file of a module is enough to tell. Those that are withheld concern only listings. */
static void warn_of_doubt(profile *loaded, profile_module *module)
{
    bool has_warned = false;
    for (size_t i = 0; i < module->sources.files.count && !has_warned; i++) {
        const source_file *file = &module->sources.files.items[i];
        const char *code = NULL;
        char *message =
            file->is_judged && file->standing != SOURCE_WITHHELD
                ? source_finder_explain(&module->sources, file->path, module->name, &code)
                : NULL;
        if (message) {
            profile_warn(loaded, code, "%s", message);
            has_warned = true;
        }
        free(message);
    }
}

void profile_review_sources(profile *loaded)
{
    for (size_t i = 0; i < loaded->modules.count; i++) {
        warn_of_doubt(loaded, &loaded->modules.items[i]);
    }
    if (loaded->keeps_binaries) {
        uint64_t room = experiment_source_room(loaded->directory);
        keep_sources(loaded, true, &room);
        keep_sources(loaded, false, &room);
    }
}
