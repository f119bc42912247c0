#include "count/install.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/memory.h"
#include "binary/elf_file.h"

enum {
    PAGE = 4096,
    NEAREST = 1 << 16,
    FARTHEST = 1 << 30,
    /* Reading through a null pointer must go on failing. */
    LOWEST_ADDRESS = 1 << 20,
};

typedef struct {
    const replica *copy;
    const registers *state;
    uint64_t bias; /* from the module's addresses to the process's */
    int memory;
} installer;

static bool is_in_map(const replica *copy, const map_event *map, elf_address address)
{
    return address - copy->offset_to_address - map->offset < map->length;
}

bool install_is_due(const replica *copy, const map_event *map)
{
    return is_in_map(copy, map, copy->originals.items[0].start);
}

/* Both name addresses in the code by means that the replica would not follow. */
static bool check_file(int fd, const char *name, error *err)
{
    elf_file *file = elf_file_from_fd(fd, name, err);
    if (!file) {
        return false;
    }
    bool is_fit = true;
    if (elf_file_dynamic(file, DT_FLAGS) & DF_TEXTREL) {
        is_fit = error_set(err, "the loader rewrites its code. Build it with -fPIC");
    } else if (elf_file_section(file, "__rseq_cs")) {
        is_fit = error_set(err, "it has restartable sequences, which cannot be moved");
    }
    elf_file_close(file);
    return is_fit;
}

/* The replica was made from the experiment's copy of the binary, and must hold nothing but the
 * program's own instructions: a build-id is no proof of that. */
static bool has_same_code(const installer *self, const map_event *map, elf_range range)
{
    const replica *copy = self->copy;
    size_t size = range.end - range.start;
    size_t held = 0;
    const uint8_t *expected = binary_bytes_at(copy->module, range.start, &held);
    uint8_t *found = memory_new(size, 1);
    bool is_same =
        expected && held >= size && is_in_map(copy, map, range.start) &&
        is_in_map(copy, map, range.end - 1) &&
        pread(self->memory, found, size, (off_t)(range.start + self->bias)) == (ssize_t)size &&
        memcmp(found, expected, size) == 0;
    free(found);
    return is_same;
}

static process_address try_to_map(const installer *self, process_address wish)
{
    const moved_code *code = &self->copy->code;
    uint64_t flags = MAP_PRIVATE | MAP_ANONYMOUS | (wish ? MAP_FIXED_NOREPLACE : 0);
    int64_t result = remote_call(
        self->state, SYS_mmap,
        (uint64_t[]){wish, code->bytes.count, PROT_READ | PROT_EXEC, flags, UINT64_MAX, 0});
    return result > 0 && moved_code_fits_at(code, (uint64_t)result - self->bias) ? (uint64_t)result
                                                                                 : 0;
}

/* Below the module, since the heap grows up from the end of an executable. */
static process_address map_nearby(const installer *self, const map_event *map)
{
    size_t size = self->copy->code.bytes.count;
    for (uint64_t gap = NEAREST; gap <= FARTHEST && map->start >= LOWEST_ADDRESS + size + gap;
         gap *= 2) {
        process_address area = try_to_map(self, (map->start - gap - size) / PAGE * PAGE);
        if (area) {
            return area;
        }
    }
    return try_to_map(self, 0);
}

static bool write_at(const installer *self, process_address address, const void *bytes, size_t size)
{
    return pwrite(self->memory, bytes, size, (off_t)address) == (ssize_t)size;
}

static bool write_code(const installer *self, process_address area)
{
    const replica *copy = self->copy;
    uint8_t *bytes = moved_code_place(&copy->code, area - self->bias);
    bool is_written = write_at(self, area, bytes, copy->code.bytes.count);
    free(bytes);
    for (size_t i = 0; is_written && i < copy->detours.count; i++) {
        uint8_t jump[X86_64_JUMP_SIZE];
        process_address from = copy->detours.items[i].address + self->bias;
        x86_64_encode_jump(jump, from, area + copy->detours.items[i].position);
        is_written = write_at(self, from, jump, sizeof jump);
    }
    return is_written;
}

static bool install_through_memory(const installer *self, const map_event *map, error *err)
{
    for (size_t i = 0; i < self->copy->originals.count; i++) {
        if (!has_same_code(self, map, self->copy->originals.items[i])) {
            return error_set(err, "its code is not that of the recorded build. Record it again");
        }
    }
    process_address area = map_nearby(self, map);
    if (!area) {
        return error_set(err, "no executable memory can be mapped near it");
    }
    return write_code(self, area) || error_set_errno(err, "its code cannot be written");
}

bool install_replica(const replica *copy, const registers *state, const map_event *map, int fd,
                     error *err)
{
    if (!check_file(fd, copy->name, err)) {
        return false;
    }
    char *path = text_format("/proc/%d/mem", state->tid);
    installer self = {copy, state, map->start - map->offset - copy->offset_to_address,
                      open(path, O_RDWR | O_CLOEXEC)};
    bool is_installed = self.memory >= 0 ? install_through_memory(&self, map, err)
                                         : error_set_errno(err, "cannot open %s", path);
    if (self.memory >= 0) {
        close(self.memory);
    }
    free(path);
    return is_installed;
}
