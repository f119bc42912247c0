#include "profile/profile.h"

#include <string.h>

#include "base/memory.h"
#include "profile/counting.h"
#include "profile/limits.h"
#include "profile/passes.h"
#include "store/experiment.h"

enum { WARNINGS_OF_A_KIND = 100 };

/* Puts rank-2 before rank-10, whatever their nodes. */
static int compare_stream_names(const void *left, const void *right)
{
    const char *a = *(char *const *)left;
    const char *b = *(char *const *)right;
    int order = strverscmp(text_base_name(a), text_base_name(b));
    return order ? order : strverscmp(a, b);
}

profile *profile_load(const profile_options *options, error *err)
{
    profile *loaded = memory_new(1, sizeof *loaded);
    loaded->directory = text_pool_add(&loaded->texts, options->directory);
    progress_start(&loaded->meter);
    text_list paths = {0};
    bool is_read = experiment_list_streams(options->directory, &paths, err);
    ARRAY_SORT(&paths, compare_stream_names);
    is_read = is_read && profile_merge_streams(loaded, &paths, options, err);
    text_list_free(&paths);
    if (!is_read) {
        profile_free(loaded);
        return NULL;
    }
    loaded->keeps_binaries &= marker_is_original(options->directory);
    profile_assign_ranks(loaded);
    profile_check_recording(loaded);
    counting_finish(loaded);
    profile_choose_vector_lengths(loaded);
    profile_open_modules(loaded, options);
    profile_locate_sources(loaded, options);
    profile_prepare_modules(loaded);
    profile_resolve_sites(loaded);
    if (!limits_admit_tree(loaded, err)) {
        profile_free(loaded);
        return NULL;
    }
    profile_review_modules(loaded);
    profile_review_sources(loaded);
    progress_clear(&loaded->meter);
    return loaded;
}

void profile_free(profile *loaded)
{
    if (!loaded) {
        return;
    }
    progress_clear(&loaded->meter);
    for (size_t i = 0; i < loaded->threads.count; i++) {
        ARRAY_FREE(&loaded->threads.items[i].samples);
        ARRAY_FREE(&loaded->threads.items[i].loop_counts);
        ARRAY_FREE(&loaded->threads.items[i].counts);
        ARRAY_FREE(&loaded->threads.items[i].cpus);
    }
    for (size_t i = 0; i < loaded->modules.count; i++) {
        if (loaded->modules.items[i].code) {
            loop_finder_free(loaded->modules.items[i].loops);
            source_finder_free(&loaded->modules.items[i].sources);
            binary_close(loaded->modules.items[i].code);
        }
    }
    for (size_t i = 0; i < loaded->recorders.count; i++) {
        ARRAY_FREE(&loaded->recorders.items[i].variables);
        ARRAY_FREE(&loaded->recorders.items[i].parts);
        ARRAY_FREE(&loaded->recorders.items[i].frames);
    }
    text_list_free(&loaded->command);
    text_list_free(&loaded->events);
    text_list_free(&loaded->core_types);
    ARRAY_FREE(&loaded->recorders);
    ARRAY_FREE(&loaded->processes);
    ARRAY_FREE(&loaded->threads);
    ARRAY_FREE(&loaded->modules);
    ARRAY_FREE(&loaded->functions);
    ARRAY_FREE(&loaded->loops);
    ARRAY_FREE(&loaded->sites);
    ARRAY_FREE(&loaded->frames);
    ARRAY_FREE(&loaded->warnings);
    text_pool_free(&loaded->texts);
    free(loaded);
}

void profile_warn(profile *loaded, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    profile_warning added = {text_pool_add(&loaded->texts, code),
                             text_pool_take(&loaded->texts, text_vformat(format, arguments))};
    va_end(arguments);
    size_t alike = 0;
    for (size_t i = 0; i < loaded->warnings.count; i++) {
        alike += loaded->warnings.items[i].code == added.code;
        if (loaded->warnings.items[i].message == added.message || alike > WARNINGS_OF_A_KIND) {
            return;
        }
    }
    if (alike == WARNINGS_OF_A_KIND) {
        added.message = text_pool_take(
            &loaded->texts, text_format("further warnings of the kind '%s' are left out", code));
    }
    ARRAY_PUSH(&loaded->warnings, added);
}

void profile_frames_at(const profile *loaded, const profile_site *site, source_frames *frames)
{
    frames->count = 0;
    if (loaded->functions.items[site->function].is_known) {
        binary_frames_at(loaded->modules.items[site->module].code, site->address, frames);
    }
}

/* A caller's site is the last byte of its call. */
const char *profile_import_called_at(const profile *loaded, const profile_site *site)
{
    enum { SHORTEST_CALL = 4, LONGEST_CALL = 6 };
    binary *code = loaded->modules.items[site->module].code;
    for (size_t length = SHORTEST_CALL;
         loaded->functions.items[site->function].is_known && length <= LONGEST_CALL; length++) {
        elf_address start = site->address + 1 - length;
        size_t size = 0;
        const uint8_t *bytes = binary_bytes_at(code, start, &size);
        instruction call;
        if (bytes && instruction_decode(binary_isa(code), bytes, size, start, &call) &&
            call.length == length && instruction_is_call(&call)) {
            return binary_import_at(code,
                                    call.control == CONTROL_CALL ? call.target : call.reference);
        }
    }
    return NULL;
}
