#include "unit/check.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "collect/shrunk_files.h"

static void a_file_cut_under_its_mapping_reads_as_zeros(void **state)
{
    (void)state;
    int fd = open("mapped", O_RDWR | O_CREAT, 0600);
    assert_int_equal(write(fd, "x", 1), 1);
    const volatile char *content = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
    shrunk_files_tolerate();
    assert_int_equal(content[0], 'x');
    assert_int_equal(ftruncate(fd, 0), 0);
    assert_int_equal(content[0], 0);
    close(fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_cut_under_its_mapping_reads_as_zeros)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
