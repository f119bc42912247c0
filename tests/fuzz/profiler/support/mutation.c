#include "fuzz/profiler/support/mutation.h"

#include <jansson.h>
#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "binary/elf_file.h"
#include "fuzz/fuzz_input.h"

enum { FREE_CHANGE_ODDS = 10, WINDOW = 16 };

size_t below(uint64_t *seed, size_t bound)
{
    return (size_t)(random_fraction(seed) * (double)bound);
}

/* Small sections get as many changes as large ones. */
static size_t choose_offset(const uint8_t *data, size_t size, uint64_t *seed)
{
    fuzz_input input = fuzz_input_open(data, size, AS_FILE);
    elf_file *file = elf_file_from_fd(input.descriptor, "", NULL);
    size_t offset = below(seed, size);
    if (file && file->sections.count) {
        byte_reader part = file->sections.items[below(seed, file->sections.count)].content;
        if (part.left) {
            offset = (size_t)(part.next - (const uint8_t *)file->mapping) + below(seed, part.left);
        }
    }
    elf_file_close(file);
    fuzz_input_close(&input);
    return offset;
}

size_t mutate_elf(uint8_t *data, size_t size, size_t room, uint64_t seed)
{
    if (size == 0 || below(&seed, FREE_CHANGE_ODDS) == 0) {
        return LLVMFuzzerMutate(data, size, room);
    }
    size_t offset = choose_offset(data, size, &seed);
    size_t width = 1 + below(&seed, size - offset < WINDOW ? size - offset : WINDOW);
    LLVMFuzzerMutate(data + offset, width, width);
    return size;
}

static const char ODD_VALUES[] =
    "[null, true, false, 0, 1, 2, -1, 255, 16777215, 9223372036854775807, 1e308, 1e-308, [], {}, "
    "\"\", \"ok\", \"skipped\", \"build-failed\", \"run-failed\", \"wrong-result\", \"best\", "
    "\"tune\", \"scale\", \"repeat\", \"=\\u001b[2J\\n</script>\\u0085 {build}'%n\"]";

static json_t *odd_value(uint64_t *seed)
{
    json_t *all = json_loads(ODD_VALUES, 0, NULL);
    json_t *one = json_incref(json_array_get(all, below(seed, json_array_size(all))));
    json_decref(all);
    return one;
}

/* False if there is nothing in it to change. */
static bool change_within(json_t *value, uint64_t *seed)
{
    size_t count = json_array_size(value) + json_object_size(value);
    if (count == 0) {
        return false;
    }
    size_t index = below(seed, count);
    if (json_is_array(value)) {
        json_t *item = json_array_get(value, index);
        size_t way = below(seed, 8);
        if (way == 0) {
            json_array_remove(value, index);
        } else if (way == 1) {
            json_array_append_new(value, json_deep_copy(item));
        } else if (!change_within(item, seed)) {
            json_array_set_new(value, index, odd_value(seed));
        }
        return true;
    }
    void *member = json_object_iter(value);
    while (index--) {
        member = json_object_iter_next(value, member);
    }
    /* Most of a study is in its two lists. */
    json_t *list = json_object_get(value, below(seed, 2) ? "runs" : "configurations");
    json_t *inner = list && below(seed, 4) ? list : json_object_iter_value(member);
    if (below(seed, FREE_CHANGE_ODDS) == 0 || !change_within(inner, seed)) {
        json_object_iter_set_new(value, member, odd_value(seed));
    }
    return true;
}

size_t mutate_json(uint8_t *data, size_t size, size_t room, uint64_t seed)
{
    json_t *root = json_loadb((const char *)data, size, 0, NULL);
    char *text = below(&seed, FREE_CHANGE_ODDS) && change_within(root, &seed)
                     ? json_dumps(root, JSON_COMPACT)
                     : NULL;
    json_decref(root);
    if (text && strlen(text) <= room) {
        size = strlen(text);
        memcpy(data, text, size);
    } else {
        size = LLVMFuzzerMutate(data, size, room);
    }
    free(text);
    return size;
}
