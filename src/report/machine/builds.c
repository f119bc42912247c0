/* How the sampled code of each module was built. Code with no samples is not looked at. */
#include "analysis/toolchain.h"
#include "base/memory.h"
#include "report/machine/sections.h"

enum { MODULES_SHOWN = 8, BUILDS_SHOWN = 3 };

/* One compiler with one set of flags. Either may be NULL. */
typedef struct {
    const char *compiler;
    const char *flags;
    double self_s;
} build;

typedef struct {
    const profile_module *module;
    double self_s;
    bool has_described_code;
    bool has_other_code;
    ARRAY(build) builds;
} module_builds;

static double *time_by_site(const report *made)
{
    const profile *loaded = made->loaded;
    double *seconds = memory_new(loaded->sites.count, sizeof *seconds);
    for (size_t i = 0; i < made->whole->member_count; i++) {
        const grouped_thread *member = &made->whole->members[i];
        for (size_t j = 0; j < member->thread->samples.count; j++) {
            const profile_samples *samples = &member->thread->samples.items[j];
            const profile_frame *frame = &loaded->frames.items[samples->frame];
            if (!frame->is_in_kernel) {
                seconds[frame->site] += samples->count * member->recorder->period_s;
            }
        }
    }
    return seconds;
}

static build read_notes(page *sheet, build_notes notes)
{
    toolchain built = toolchain_from_notes(notes, NULL, NULL);
    char *flags = NULL;
    for (size_t i = 0; i < built.flags.count; i++) {
        text_append(&flags, "%s%s", i ? " " : "", built.flags.items[i]);
    }
    build found = {page_take(sheet, text_copy(built.compiler)), page_take(sheet, flags), 0};
    toolchain_free(&built);
    return found;
}

/* `known` leads from a module's notes, which the binary holds at one address each, to its build. */
static void add_site(page *sheet, module_builds *own, index_map *known, const profile_site *site,
                     double seconds)
{
    build_notes notes = binary_build_notes(own->module->code, site->address);
    own->has_described_code |= notes.unit != NULL;
    own->has_other_code |= notes.unit == NULL;
    uint32_t index = index_map_get(known, site->module, (uintptr_t)notes.producer);
    if (index == NO_INDEX) {
        build found = read_notes(sheet, notes);
        for (index = 0; index < own->builds.count; index++) {
            const build *other = &own->builds.items[index];
            if (other->compiler == found.compiler && other->flags == found.flags) {
                break;
            }
        }
        if (index == own->builds.count) {
            ARRAY_PUSH(&own->builds, found);
        }
        index_map_put(known, site->module, (uintptr_t)notes.producer, index);
    }
    own->builds.items[index].self_s += seconds;
}

static int compare_builds(const void *left, const void *right)
{
    const build *a = left;
    const build *b = right;
    int order = COMPARE(b->self_s, a->self_s);
    order = order ? order : text_compare(a->compiler, b->compiler);
    return order ? order : text_compare(a->flags, b->flags);
}

static int compare_modules(const void *left, const void *right)
{
    const module_builds *a = left;
    const module_builds *b = right;
    return a->self_s != b->self_s ? COMPARE(b->self_s, a->self_s) : COMPARE(a->module, b->module);
}

/* One for each module of the profile, hottest first. */
static module_builds *find_builds(page *sheet, const report *made)
{
    const profile *loaded = made->loaded;
    module_builds *all = memory_new(loaded->modules.count, sizeof *all);
    for (size_t i = 0; i < loaded->modules.count; i++) {
        all[i].module = &loaded->modules.items[i];
    }
    double *seconds = time_by_site(made);
    index_map known = {0};
    for (size_t i = 0; i < loaded->sites.count; i++) {
        const profile_site *site = &loaded->sites.items[i];
        module_builds *own = &all[site->module];
        if (seconds[i] > 0 && own->module->kind == MODULE_FILE) {
            own->self_s += seconds[i];
            if (loaded->functions.items[site->function].is_known) {
                add_site(sheet, own, &known, site, seconds[i]);
            }
        }
    }
    index_map_free(&known);
    free(seconds);
    array_sort(all, loaded->modules.count, sizeof *all, compare_modules);
    return all;
}

static void add_data(datum *entry, const module_builds *own, double base_s)
{
    const profile_module *module = own->module;
    datum_add(entry, "module", cell_text(module->name));
    datum_add(entry, "module_id", cell_text(module->identity));
    datum_add(entry, "path", cell_text(module->path));
    datum_add(entry, "self_s", cell_real(own->self_s));
    datum_add(entry, "self_pct", cell_real(100 * own->self_s / base_s));
    datum_add(entry, "debug_info",
              own->builds.count ? cell_flag(own->has_described_code) : UNKNOWN_CELL);
    datum *list = datum_add_list(entry, "builds");
    for (size_t i = 0; i < own->builds.count; i++) {
        datum *item = datum_add_object(list, NULL);
        datum_add(item, "compiler", cell_text(own->builds.items[i].compiler));
        datum_add(item, "flags", cell_text(own->builds.items[i].flags));
        datum_add(item, "self_s", cell_real(own->builds.items[i].self_s));
    }
}

static const char *describe_debug_info(const module_builds *own)
{
    if (!own->module->code) {
        return "unknown: the recorded build is not to be had";
    }
    if (!own->has_described_code) {
        return own->builds.count ? "none; -g adds lines, and with gcc the flags" : "unknown";
    }
    return own->has_other_code                    ? "for a part of the sampled code"
           : binary_debug_path(own->module->code) ? "in a separate file"
                                                  : "in the binary";
}

static void add_blocks(page *sheet, const module_builds *own, double base_s)
{
    page_add_gap(sheet);
    page_add_heading(sheet, page_text(sheet, "Build of %s: %.1f%% of the time", own->module->name,
                                      100 * own->self_s / base_s));
    page_add_labelled(sheet, "Path", own->module->path);
    page_add_labelled(sheet, "Identity", own->module->identity);
    page_add_labelled(sheet, "Debug", describe_debug_info(own));
    for (size_t i = 0; i < own->builds.count && i < BUILDS_SHOWN; i++) {
        const build *next = &own->builds.items[i];
        const char *compiler = next->compiler ? next->compiler : "unknown";
        page_add_labelled(sheet, "Compiler",
                          own->builds.count == 1
                              ? compiler
                              : page_text(sheet, "%s, for %.1f%% of the time", compiler,
                                          100 * next->self_s / base_s));
        page_add_labelled(sheet, "Flags", next->flags ? next->flags : "unknown");
    }
    if (own->builds.count > BUILDS_SHOWN) {
        page_add_note(sheet,
                      page_text(sheet, "Its other compilers and flags (%zu) are in --format json.",
                                own->builds.count - BUILDS_SHOWN));
    }
}

void machine_add_builds(page *sheet, const report *made)
{
    module_builds *all = find_builds(sheet, made);
    datum *list = datum_add_list(&sheet->data, "modules");
    for (size_t i = 0; i < made->loaded->modules.count && all[i].self_s > 0; i++) {
        ARRAY_SORT(&all[i].builds, compare_builds);
        add_data(datum_add_object(list, NULL), &all[i], made->whole->base_s);
        if (i < MODULES_SHOWN) {
            add_blocks(sheet, &all[i], made->whole->base_s);
        }
        ARRAY_FREE(&all[i].builds);
    }
    if (list->members.count > MODULES_SHOWN) {
        page_add_gap(sheet);
        page_add_note(sheet,
                      page_text(sheet, "The other sampled modules (%zu) are in --format json.",
                                list->members.count - MODULES_SHOWN));
    }
    free(all);
}
