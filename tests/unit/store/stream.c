#include "unit/check.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "store/stream_reader.h"
#include "store/stream_writer.h"

enum { FLUSHES = 6, FRAMES_PER_FLUSH = 40, COUNTS = 3 };

static const char PATH[] = "test.stream";

typedef struct {
    uint64_t frames;
    uint64_t usages;
} progress;

static bool check_record(void *context, const record *next)
{
    progress *seen = context;
    if (next->kind == RECORD_FRAME) {
        assert_int_equal(next->frame.offset, UINT64_MAX - seen->frames++);
        return true;
    }
    assert_int_equal(next->kind, RECORD_USAGE);
    assert_int_equal(seen->frames, ++seen->usages * FRAMES_PER_FLUSH);
    assert_string_equal(next->usage.cpus, "0-3");
    assert_int_equal(next->usage.samples.count, COUNTS);
    assert_int_equal(next->usage.samples.items[2].frame, 300);
    assert_int_equal(next->usage.samples.items[2].count, 1 << 20);
    return true;
}

/* Returns the content, and the size of the file after each flush. */
static char *write_stream(size_t *sizes)
{
    static const frame_count counts[COUNTS] = {{0, 1}, {7, 200}, {300, 1 << 20}};
    int fd = open(PATH, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    stream_writer *writer = stream_writer_new(fd);
    for (uint64_t flush = 0, frame = 0; flush < FLUSHES; flush++) {
        stream_writer_add(
            writer, &(record){RECORD_USAGE, .usage = {.cpus = "0-3", .samples = {counts, COUNTS}}});
        for (int i = 0; i < FRAMES_PER_FLUSH; i++) {
            stream_writer_add(writer,
                              &(record){RECORD_FRAME, .frame.offset = UINT64_MAX - frame++});
        }
        assert_true(stream_writer_flush(writer));
        sizes[flush] = (size_t)lseek(fd, 0, SEEK_CUR);
    }
    stream_writer_free(writer);
    close(fd);
    return file_read(PATH, SIZE_MAX, NULL);
}

static stream_outcome read_back(const char *content, size_t size, progress *seen)
{
    unlink(PATH);
    int fd = open(PATH, O_WRONLY | O_CREAT, 0600);
    assert_true(file_write_all(fd, content, size));
    close(fd);
    *seen = (progress){0};
    return stream_read(PATH, check_record, seen, NULL);
}

static uint64_t flushes_within(const size_t *sizes, size_t size)
{
    uint64_t count = 0;
    while (count < FLUSHES && sizes[count] <= size) {
        count++;
    }
    return count;
}

static void a_cut_at_any_offset_gives_the_whole_chunks(void **state)
{
    (void)state;
    size_t sizes[FLUSHES];
    char *content = write_stream(sizes);
    for (size_t size = 0; size <= sizes[FLUSHES - 1]; size++) {
        progress seen;
        assert_int_equal(read_back(content, size, &seen), STREAM_READ);
        assert_int_equal(seen.usages, flushes_within(sizes, size));
    }
    free(content);
}

static void a_flipped_bit_at_any_offset_gives_nothing_wrong(void **state)
{
    (void)state;
    size_t sizes[FLUSHES];
    char *content = write_stream(sizes);
    uint8_t *bytes = (uint8_t *)content;
    for (size_t at = 0; at < sizes[FLUSHES - 1]; at++) {
        progress seen;
        bytes[at] ^= 0x10;
        read_back(content, sizes[FLUSHES - 1], &seen);
        assert_int_equal(seen.usages, flushes_within(sizes, at));
        bytes[at] ^= 0x10;
    }
    free(content);
}

static bool count_frame(void *count, const record *next)
{
    *(uint64_t *)count += next->kind == RECORD_FRAME;
    return true;
}

static void what_packs_too_well_is_still_read(void **state)
{
    (void)state;
    enum { FRAMES = 2000000 }; /* of 13 bytes, which is more than any stream may have for free */
    int fd = open(PATH, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    stream_writer *writer = stream_writer_new(fd);
    for (int i = 0; i < FRAMES; i++) {
        stream_writer_add(writer, &(record){RECORD_FRAME, .frame = {1, 0, UINT64_MAX}});
    }
    assert_true(stream_writer_flush(writer));
    assert_true(lseek(fd, 0, SEEK_CUR) < FRAMES / 10);
    stream_writer_free(writer);
    close(fd);
    uint64_t count = 0;
    assert_int_equal(stream_read(PATH, count_frame, &count, NULL), STREAM_READ);
    assert_int_equal(count, FRAMES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cut_at_any_offset_gives_the_whole_chunks),
        cmocka_unit_test(a_flipped_bit_at_any_offset_gives_nothing_wrong),
        cmocka_unit_test(what_packs_too_well_is_still_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
