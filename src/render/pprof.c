/* pprof's profile.proto, in gzip. The message is written a field at a time, which the protocol
 * buffer encoding allows in any order. */
#include <math.h>
#include <string.h>
#include <xxhash.h>
#include <zlib.h>

#include "base/bytes.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/unicode.h"
#include "render/render.h"
#include "report/stack_list.h"

enum { WIRE_NUMBER = 0, WIRE_BYTES = 2 };
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_DURATION = 10,
    PROFILE_PERIOD_TYPE = 11,
    PROFILE_PERIOD = 12,
    PROFILE_COMMENT = 13,
};
enum { VALUE_TYPE = 1, VALUE_UNIT = 2 };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES = 2, SAMPLE_LABEL = 3 };
enum { LABEL_KEY = 1, LABEL_TEXT = 2, LABEL_NUMBER = 3, LABEL_UNIT = 4 };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_BUILD_ID = 6 };
/* It has functions, file names, line numbers and inlined frames: pprof need not find the binary. */
enum { MAPPING_FIRST_HAS = 7, MAPPING_LAST_HAS = 10 };
enum { LOCATION_ID = 1, LOCATION_MAPPING = 2, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER = 2 };
enum { FUNCTION_ID = 1, FUNCTION_NAME = 2, FUNCTION_FILE = 4 };

enum { GZIP_WINDOW = MAX_WBITS + 16, MEMORY_LEVEL = 8, BLOCK_SIZE = 1 << 16 };

typedef struct {
    FILE *file;
    z_stream packer;
    byte_buffer pending;
    index_map strings;
} pprof_writer;

static void *allocate(void *unused, uInt count, uInt size)
{
    (void)unused;
    return memory_new(count, size);
}

static void release(void *unused, void *block)
{
    (void)unused;
    free(block);
}

static void pack(pprof_writer *self, int flush)
{
    uint8_t block[BLOCK_SIZE];
    self->packer.next_in = self->pending.items;
    self->packer.avail_in = (uInt)self->pending.count;
    do {
        self->packer.next_out = block;
        self->packer.avail_out = sizeof block;
        deflate(&self->packer, flush);
        fwrite(block, 1, sizeof block - self->packer.avail_out, self->file);
    } while (self->packer.avail_out == 0);
    self->pending.count = 0;
}

static void put_number(byte_buffer *message, unsigned field, uint64_t value)
{
    bytes_write_uleb(message, field << 3 | WIRE_NUMBER);
    bytes_write_uleb(message, value);
}

static void put_bytes(byte_buffer *message, unsigned field, const void *data, size_t size)
{
    bytes_write_uleb(message, field << 3 | WIRE_BYTES);
    bytes_write_uleb(message, size);
    bytes_write_span(message, data, size);
}

/* Frees `inner`. */
static void put_message(byte_buffer *message, unsigned field, byte_buffer *inner)
{
    put_bytes(message, field, inner->items, inner->count);
    ARRAY_FREE(inner);
}

/* Its index in the string table. pprof prints names as they are, so they are made printable. */
static uint64_t intern(pprof_writer *self, const char *text)
{
    char *shown = unicode_printable(text ? text : "");
    XXH128_hash_t hash = XXH3_128bits(shown, strlen(shown));
    uint32_t fresh = (uint32_t)self->strings.count;
    uint32_t index = index_map_intern(&self->strings, hash.low64, hash.high64, fresh);
    if (index == fresh) {
        put_bytes(&self->pending, PROFILE_STRING, shown, strlen(shown));
    }
    free(shown);
    return index;
}

static void put_value_type(pprof_writer *self, unsigned field, const char *type, const char *unit)
{
    byte_buffer message = {0};
    put_number(&message, VALUE_TYPE, intern(self, type));
    put_number(&message, VALUE_UNIT, intern(self, unit));
    put_message(&self->pending, field, &message);
}

static uint64_t nanoseconds(double seconds)
{
    return (uint64_t)fmin(round(seconds * (double)NS_PER_S), 0x1p62);
}

static void put_header(pprof_writer *self, const report *made)
{
    intern(self, "");
    put_value_type(self, PROFILE_SAMPLE_TYPE, "samples", "count");
    put_value_type(self, PROFILE_SAMPLE_TYPE, "cpu", "nanoseconds");
    put_value_type(self, PROFILE_PERIOD_TYPE, "cpu", "nanoseconds");
    put_number(&self->pending, PROFILE_PERIOD, nanoseconds(1 / made->whole->rate_hz));
    put_number(&self->pending, PROFILE_DURATION, nanoseconds(made->whole->wall_s));
    for (size_t i = 0; i < made->loaded->warnings.count; i++) {
        uint64_t comment = intern(self, made->loaded->warnings.items[i].message);
        put_number(&self->pending, PROFILE_COMMENT, comment);
    }
}

/* pprof takes the first mapping for the program. */
static void put_mappings(pprof_writer *self, const profile *loaded, bool of_programs)
{
    for (size_t i = 0; i < loaded->modules.count; i++) {
        const profile_module *module = &loaded->modules.items[i];
        if (module->is_program != of_programs) {
            continue;
        }
        byte_buffer message = {0};
        put_number(&message, MAPPING_ID, i + 1);
        put_number(&message, MAPPING_FILE,
                   intern(self, module->path && *module->path ? module->path : module->name));
        put_number(&message, MAPPING_BUILD_ID, intern(self, module->identity));
        for (unsigned field = MAPPING_FIRST_HAS; field <= MAPPING_LAST_HAS; field++) {
            put_number(&message, field, true);
        }
        put_message(&self->pending, PROFILE_MAPPING, &message);
    }
}

/* A function and a location of the same id. With no system name, pprof leaves the name alone. */
static void put_frame(pprof_writer *self, const listed_frame *frame, uint64_t id)
{
    byte_buffer message = {0};
    put_number(&message, FUNCTION_ID, id);
    put_number(&message, FUNCTION_NAME, intern(self, frame->name));
    put_number(&message, FUNCTION_FILE, intern(self, frame->position.file));
    put_message(&self->pending, PROFILE_FUNCTION, &message);

    byte_buffer line = {0};
    put_number(&line, LINE_FUNCTION, id);
    put_number(&line, LINE_NUMBER, frame->position.line);
    put_number(&message, LOCATION_ID, id);
    put_number(&message, LOCATION_MAPPING, frame->module == NO_INDEX ? 0 : frame->module + 1);
    put_message(&message, LOCATION_LINE, &line);
    put_message(&self->pending, PROFILE_LOCATION, &message);
}

static void put_label(pprof_writer *self, byte_buffer *labels, const char *key, const char *text)
{
    byte_buffer label = {0};
    put_number(&label, LABEL_KEY, intern(self, key));
    put_number(&label, LABEL_TEXT, intern(self, text));
    put_message(labels, SAMPLE_LABEL, &label);
}

/* pprof drops a label of 0 that has no unit. It does not print this one. */
static void put_number_label(pprof_writer *self, byte_buffer *labels, const char *key,
                             int64_t value)
{
    byte_buffer label = {0};
    put_number(&label, LABEL_KEY, intern(self, key));
    put_number(&label, LABEL_NUMBER, (uint64_t)value);
    put_number(&label, LABEL_UNIT, intern(self, "count"));
    put_message(labels, SAMPLE_LABEL, &label);
}

static void put_thread(pprof_writer *self, const stack_list *list, const grouped_thread *member)
{
    byte_buffer labels = {0};
    if (member->process->rank != UNKNOWN) {
        put_number_label(self, &labels, "rank", member->process->rank);
    }
    put_label(self, &labels, "node", member->recorder->node);
    put_number_label(self, &labels, "pid", member->process->pid);
    put_number_label(self, &labels, "thread", member->thread->ordinal);

    const tree_node *nodes = list->tree.nodes.items;
    listed_stacks stacks = stack_list_sum(list, member, 1);
    for (size_t i = 0; i < stacks.count; i++) {
        byte_buffer sample = {0};
        byte_buffer packed = {0};
        for (uint32_t node = stacks.items[i].node; node != NO_INDEX; node = nodes[node].parent) {
            bytes_write_uleb(&packed, nodes[node].entity + 1);
        }
        put_message(&sample, SAMPLE_LOCATIONS, &packed);
        bytes_write_uleb(&packed, stacks.items[i].samples);
        bytes_write_uleb(&packed, nanoseconds(stacks.items[i].seconds));
        put_message(&sample, SAMPLE_VALUES, &packed);
        bytes_write_span(&sample, labels.items, labels.count);
        put_message(&self->pending, PROFILE_SAMPLE, &sample);
        if (self->pending.count >= BLOCK_SIZE) {
            pack(self, Z_NO_FLUSH);
        }
    }
    ARRAY_FREE(&stacks);
    ARRAY_FREE(&labels);
}

static void write_experiment(const whole_result *result, const render_target *target)
{
    const report *made = result->run;
    pprof_writer self = {.file = target->file};
    /* With these arguments, only a lack of memory could make it fail. */
    self.packer.zalloc = allocate;
    self.packer.zfree = release;
    deflateInit2(&self.packer, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                 Z_DEFAULT_STRATEGY);
    stack_list list = stack_list_make(made);
    put_header(&self, made);
    put_mappings(&self, made->loaded, true);
    put_mappings(&self, made->loaded, false);
    for (size_t i = 0; i < list.frames.count; i++) {
        put_frame(&self, &list.frames.items[i], i + 1);
    }
    for (size_t i = 0; i < made->whole->member_count; i++) {
        put_thread(&self, &list, &made->whole->members[i]);
    }
    pack(&self, Z_FINISH);
    deflateEnd(&self.packer);
    ARRAY_FREE(&self.pending);
    index_map_free(&self.strings);
    stack_list_free(&list);
}

const format PPROF_FORMAT = {"pprof", .is_binary = true, .experiment = write_experiment};
