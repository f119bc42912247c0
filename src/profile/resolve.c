/* Gives each site its function and loop. Graphs are built only for functions that hold a site. */
#include <xxhash.h>

#include "profile/loop_id.h"
#include "profile/passes.h"

/* A function of a binary, as opposed to the row of the profile that it may share with clones. */
typedef struct {
    uint32_t row;
    uint32_t first_loop;
    const function_loops *loops;
} resolved_function;

typedef struct {
    profile *loaded;
    ARRAY(resolved_function) functions;
    index_map function_by_object;
    index_map row_by_source;
    index_map rows_with_original;
    index_map unknown_row_by_module;
    index_map loop_by_id;
} resolver;

static uint32_t add_row(profile *loaded, profile_function row)
{
    ARRAY_PUSH(&loaded->functions, row);
    return (uint32_t)loaded->functions.count - 1;
}

static uint32_t unknown_row(resolver *self, uint32_t module)
{
    uint32_t fresh = (uint32_t)self->loaded->functions.count;
    uint32_t row = index_map_intern(&self->unknown_row_by_module, module, 0, fresh);
    return row != fresh
               ? row
               : add_row(self->loaded,
                         (profile_function){.module = module,
                                            .name = self->loaded->modules.items[module].kind ==
                                                            MODULE_TRUNCATED
                                                        ? "[truncated]"
                                                        : "[unknown]"});
}

/* Clones share a row. With no source position, two static functions of one name do not. */
static uint32_t row_for(resolver *self, uint32_t module, function_label label)
{
    profile *loaded = self->loaded;
    profile_function row = {
        .module = module,
        .name = text_pool_add(&loaded->texts, label.name),
        .position = {text_pool_add(&loaded->texts, label.position.file), label.position.line},
        .is_known = true,
    };
    uint64_t source[] = {(uintptr_t)row.position.file, row.position.line, module};
    uint32_t fresh = (uint32_t)loaded->functions.count;
    uint32_t index = index_map_intern(&self->row_by_source, (uintptr_t)row.name,
                                      XXH64(source, sizeof source, 0), fresh);
    if (!label.is_clone && !row.position.file) {
        index = index_map_get(&self->rows_with_original, index, 0) == NO_INDEX ? index : fresh;
        index_map_put(&self->rows_with_original, index, 0, 0);
    }
    return index == fresh ? add_row(loaded, row) : index;
}

static const char *loop_id(resolver *self, const profile_module *module, elf_address header)
{
    uint32_t fresh = (uint32_t)self->loaded->loops.count;
    for (int letters = LOOP_ID_LETTERS;; letters++) {
        const char *id =
            text_pool_take(&self->loaded->texts, loop_id_make(module->identity, header, letters));
        if (index_map_intern(&self->loop_by_id, (uintptr_t)id, 0, fresh) == fresh) {
            return id;
        }
    }
}

static void add_loops(resolver *self, const profile_module *module, const resolved_function *owner)
{
    profile *loaded = self->loaded;
    uint32_t first = owner->first_loop;
    for (size_t i = 0; i < owner->loops->count; i++) {
        const function_loop *shape = &owner->loops->loops[i];
        profile_loop loop = {
            .id = loop_id(self, module, shape->header),
            .function = owner->row,
            .parent = shape->parent == NO_INDEX ? NO_INDEX : first + shape->parent,
            .first_version = first + shape->first_version,
            .shape = shape,
        };
        ARRAY_PUSH(&loaded->loops, loop);
        loaded->loops.items[loop.first_version].versions++;
    }
    for (size_t i = first; i < loaded->loops.count; i++) {
        profile_loop *loop = &loaded->loops.items[i];
        loop->versions = loaded->loops.items[loop->first_version].versions;
    }
}

static const resolved_function *resolve_function(resolver *self, uint32_t module_index,
                                                 const binary_function *function)
{
    profile *loaded = self->loaded;
    uint32_t fresh = (uint32_t)self->functions.count;
    uint32_t index = index_map_intern(&self->function_by_object, (uintptr_t)function, 0, fresh);
    if (index == fresh) {
        const profile_module *module = &loaded->modules.items[module_index];
        resolved_function resolved = {
            .row = row_for(self, module_index, binary_function_label(module->code, function)),
            .first_loop = (uint32_t)loaded->loops.count,
            .loops = loop_finder_analyse(module->loops, function),
        };
        loaded->functions.items[resolved.row].unresolved_jumps += resolved.loops->unresolved_jumps;
        loaded->functions.items[resolved.row].undecoded_bytes += resolved.loops->undecoded_bytes;
        add_loops(self, module, &resolved);
        ARRAY_PUSH(&self->functions, resolved);
    }
    return &self->functions.items[index];
}

static void resolve_site(resolver *self, profile_site *site)
{
    binary *code = self->loaded->modules.items[site->module].code;
    const binary_function *function = code && binary_address_of(code, site->offset, &site->address)
                                          ? binary_function_at(code, site->address)
                                          : NULL;
    if (!function) {
        site->function = unknown_row(self, site->module);
        return;
    }
    const resolved_function *resolved = resolve_function(self, site->module, function);
    uint32_t loop = function_loops_find(resolved->loops, site->address);
    site->function = resolved->row;
    site->loop = loop == NO_INDEX ? NO_INDEX : resolved->first_loop + loop;
}

void profile_resolve_sites(profile *loaded)
{
    resolver self = {.loaded = loaded};
    for (size_t i = 0; i < loaded->sites.count; i++) {
        resolve_site(&self, &loaded->sites.items[i]);
    }
    ARRAY_FREE(&self.functions);
    index_map_free(&self.function_by_object);
    index_map_free(&self.row_by_source);
    index_map_free(&self.rows_with_original);
    index_map_free(&self.unknown_row_by_module);
    index_map_free(&self.loop_by_id);
}
