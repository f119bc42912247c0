#include "profile/stack_merger.h"

#include "base/memory.h"

/* A deeper stack is cut, so that no walk over the profile's frames can be long. */
enum { DEPTH_LIMIT = 16384 };

typedef struct {
    uint32_t caller;
    uint32_t module; /* the stream's */
    file_offset offset;
    uint32_t resolved; /* NO_INDEX until it is */
    uint32_t depth;
    bool is_on_path;
} stream_frame;

typedef struct {
    uint64_t kind;
    uint32_t index; /* in the profile; NO_INDEX for the kinds that hold no code */
} stream_module;

struct stack_merger {
    profile *loaded;
    index_map module_by_identity;
    index_map site_by_place;
    index_map frame_by_content;
    ARRAY(stream_module) modules;
    ARRAY(stream_frame) frames;
    index_map links;
    ARRAY(uint32_t) path;
    uint64_t depths;
};

stack_merger *stack_merger_new(profile *loaded)
{
    stack_merger *stacks = memory_new(1, sizeof *stacks);
    stacks->loaded = loaded;
    return stacks;
}

void stack_merger_start_stream(stack_merger *stacks)
{
    stacks->modules.count = 0;
    stacks->frames.count = 0;
    index_map_free(&stacks->links);
}

void stack_merger_free(stack_merger *stacks)
{
    index_map_free(&stacks->module_by_identity);
    index_map_free(&stacks->site_by_place);
    index_map_free(&stacks->frame_by_content);
    index_map_free(&stacks->links);
    ARRAY_FREE(&stacks->modules);
    ARRAY_FREE(&stacks->frames);
    ARRAY_FREE(&stacks->path);
    free(stacks);
}

/* One build is one module, on any node and under any name. */
static uint32_t intern_module(stack_merger *stacks, const module_record *module, uint32_t sve_bits)
{
    profile *loaded = stacks->loaded;
    const char *identity =
        *module->identity ? text_pool_add(&loaded->texts, module->identity) : NULL;
    const char *path = text_pool_add(&loaded->texts, module->path);
    uint32_t fresh = (uint32_t)loaded->modules.count;
    uint32_t index = index_map_intern(&stacks->module_by_identity,
                                      (uintptr_t)(identity ? identity : path), module->kind, fresh);
    if (index == fresh) {
        const char *label = module->kind == MODULE_ANONYMOUS ? "[anonymous]" : NULL;
        ARRAY_PUSH(
            &loaded->modules,
            (profile_module){.kind = (module_kind)module->kind,
                             .name = module->kind == MODULE_FILE ? text_base_name(path) : label,
                             .path = path,
                             .identity = identity,
                             .sources.built_unix_ns = module->modified_unix_ns,
                             .sve_bits = sve_bits});
    }
    loaded->modules.items[index].is_program |= module->is_program;
    return index;
}

bool stack_merger_add_module(stack_merger *stacks, const module_record *module, uint32_t sve_bits)
{
    bool holds_code = module->kind < MODULE_TRUNCATED || module->kind > MODULE_LINK;
    ARRAY_PUSH(&stacks->modules,
               (stream_module){module->kind,
                               holds_code ? intern_module(stacks, module, sve_bits) : NO_INDEX});
    return true;
}

bool stack_merger_add_frame(stack_merger *stacks, const frame_record *frame)
{
    size_t number = stacks->frames.count;
    if (frame->module >= stacks->modules.count || frame->caller_distance > number) {
        return false;
    }
    uint32_t caller =
        frame->caller_distance ? (uint32_t)(number - frame->caller_distance) : NO_INDEX;
    ARRAY_PUSH(&stacks->frames, (stream_frame){caller, (uint32_t)frame->module, frame->offset,
                                               .resolved = NO_INDEX});
    return true;
}

uint32_t stack_merger_module(const stack_merger *stacks, uint64_t module)
{
    return module < stacks->modules.count ? stacks->modules.items[module].index : NO_INDEX;
}

bool stack_merger_has_frame(const stack_merger *stacks, uint64_t frame)
{
    return frame < stacks->frames.count;
}

bool stack_merger_add_link(stack_merger *stacks, const link_record *link)
{
    if (!stack_merger_has_frame(stacks, link->frame)) {
        return false;
    }
    index_map_put(&stacks->links, link->number, 0, (uint32_t)link->frame);
    return true;
}

static uint32_t intern_site(stack_merger *stacks, uint32_t module, file_offset offset)
{
    profile *loaded = stacks->loaded;
    uint32_t fresh = (uint32_t)loaded->sites.count;
    uint32_t site = index_map_intern(&stacks->site_by_place, offset, module, fresh);
    if (site == fresh) {
        ARRAY_PUSH(&loaded->sites, (profile_site){module, offset, 0, NO_INDEX, NO_INDEX});
    }
    return site;
}

static uint32_t intern_frame(stack_merger *stacks, profile_frame frame)
{
    profile *loaded = stacks->loaded;
    uint32_t fresh = (uint32_t)loaded->frames.count;
    uint32_t index =
        index_map_intern(&stacks->frame_by_content, (uint64_t)frame.caller << 32 | frame.site,
                         (uint64_t)frame.is_in_kernel << 1 | frame.is_inferred, fresh);
    if (index == fresh) {
        ARRAY_PUSH(&loaded->frames, frame);
    }
    return index;
}

static uint32_t truncated_root(stack_merger *stacks, uint64_t cause)
{
    cause = cause > TRUNCATED_NOT && cause < TRUNCATION_COUNT ? cause : TRUNCATED_BAD_RULE;
    uint32_t module =
        intern_module(stacks, &(module_record){MODULE_TRUNCATED, "", "", false, 0}, 0);
    return intern_frame(stacks, (profile_frame){NO_INDEX, intern_site(stacks, module, cause),
                                                .cut = (uint8_t)cause});
}

static uint32_t above(const stack_merger *stacks, const stream_frame *frame)
{
    return stacks->modules.items[frame->module].kind == MODULE_LINK
               ? index_map_get(&stacks->links, frame->offset, 0)
               : frame->caller;
}

/* `caller` is the profile's frame for the one above, or NO_INDEX. */
static uint32_t resolve_one(stack_merger *stacks, const stream_frame *frame, uint32_t caller)
{
    stream_module module = stacks->modules.items[frame->module];
    profile_frame made =
        caller == NO_INDEX ? (profile_frame){0} : stacks->loaded->frames.items[caller];
    if (module.index != NO_INDEX) {
        made.caller = caller;
        made.site = intern_site(stacks, module.index, frame->offset);
        return intern_frame(stacks, made);
    }
    if (module.kind == MODULE_TRUNCATED || caller == NO_INDEX) {
        return truncated_root(stacks, module.kind == MODULE_TRUNCATED ? frame->offset
                                                                      : TRUNCATED_BEYOND_COPY);
    }
    made.is_in_kernel |= module.kind == MODULE_KERNEL;
    made.is_inferred |= module.kind == MODULE_INFERRED;
    return intern_frame(stacks, made);
}

uint32_t stack_merger_resolve(stack_merger *stacks, uint32_t frame)
{
    stream_frame *frames = stacks->frames.items;
    uint32_t next = frame;
    while (next != NO_INDEX && frames[next].resolved == NO_INDEX && !frames[next].is_on_path) {
        frames[next].is_on_path = true;
        ARRAY_PUSH(&stacks->path, next);
        next = above(stacks, &frames[next]);
    }
    uint32_t caller = next == NO_INDEX ? NO_INDEX : frames[next].resolved;
    uint32_t depth = next == NO_INDEX ? 0 : frames[next].depth;
    if (next != NO_INDEX && caller == NO_INDEX) {
        caller = truncated_root(stacks, TRUNCATED_BAD_RULE); /* links in a circle */
    }
    while (stacks->path.count) {
        stream_frame *step = &frames[stacks->path.items[--stacks->path.count]];
        if (++depth > DEPTH_LIMIT) {
            caller = truncated_root(stacks, TRUNCATED_TOO_DEEP);
            depth = 1;
        }
        step->resolved = caller = resolve_one(stacks, step, caller);
        step->depth = depth;
    }
    stacks->depths += frames[frame].depth;
    return frames[frame].resolved;
}

size_t stack_merger_frame_count(const stack_merger *stacks)
{
    return stacks->frames.count;
}

uint64_t stack_merger_depths(const stack_merger *stacks)
{
    return stacks->depths;
}
