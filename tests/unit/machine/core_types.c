#include "unit/check.h"

#include <linux/perf_event.h>
#include <string.h>

#include "base/file.h"
#include "machine/core_types.h"

/* Reads a mock of the sysfs folder. `files` has the source, name and content of each, then NULL. */
static core_types types_of(const char *const *files)
{
    char folder[] = "/tmp/loopscope-test-XXXXXX";
    assert_non_null(mkdtemp(folder));
    for (; *files; files += 3) {
        char *source = text_format("%s/%s", folder, files[0]);
        char *path = text_format("%s/%s", source, files[1]);
        assert_true(file_make_directories(source));
        assert_true(file_replace(path, files[2], strlen(files[2])));
        free(path);
        free(source);
    }
    core_types types = core_types_read(folder);
    assert_true(file_remove_tree(folder));
    return types;
}

#define SOURCE(name, type, list, cpus) name, "type", type "\n", name, list, cpus "\n"
#define TYPES_OF(...) types_of((const char *const[]){__VA_ARGS__, NULL})

static void like_cores_have_no_types(void **state)
{
    (void)state;
    assert_int_equal(TYPES_OF("cpu", "type", "4\n").count, 0);
    assert_int_equal(TYPES_OF(SOURCE("armv8_pmuv3_0", "8", "cpus", "0-63"),
                              SOURCE("arm_cmn_0", "9", "cpumask", "0"))
                         .count,
                     0);
    assert_int_equal(core_types_read("/no/such/folder").count, 0);
}

static void generic_events_go_to_every_type(void **state)
{
    (void)state;
    core_types types =
        TYPES_OF(SOURCE("cpu_core", "4", "cpus", "0-15"), SOURCE("cpu_atom", "10", "cpus", "16-23"),
                 SOURCE("uncore_imc_0", "17", "cpumask", "0"), SOURCE("odd", "x", "cpus", "24"));
    assert_int_equal(types.count, 2);
    assert_int_equal(core_types_find(&types, 24), 2);
    const core_type *big = &types.items[core_types_find(&types, 15)];
    const core_type *little = &types.items[core_types_find(&types, 16)];
    assert_string_equal(big->name, "cpu_core");
    assert_string_equal(little->name, "cpu_atom");

    event_code generic = {PERF_TYPE_HARDWARE, {PERF_COUNT_HW_INSTRUCTIONS}};
    assert_true(core_type_aim(little, &generic));
    assert_int_equal(generic.type, PERF_TYPE_HARDWARE);
    assert_int_equal(generic.config[0], 0xa00000001);

    event_code of_big = {PERF_TYPE_RAW, {0x2e}};
    event_code of_little = {10, {0x2e}};
    assert_true(core_type_aim(big, &of_big) && !core_type_aim(little, &of_big));
    assert_true(core_type_aim(little, &of_little) && !core_type_aim(big, &of_little));
    core_types_free(&types);
}

static void only_the_architectures_arm_events_go_to_every_type(void **state)
{
    (void)state;
    core_types types = TYPES_OF(SOURCE("armv8_cortex_a53", "8", "cpus", "0-3"),
                                SOURCE("armv8_cortex_a72", "9", "cpus", "4,5"));
    assert_int_equal(types.count, 2);
    for (size_t i = 0; i < types.count; i++) {
        event_code common = {PERF_TYPE_RAW, {0x03}};
        event_code makers = {PERF_TYPE_RAW, {0xc2}};
        assert_true(core_type_aim(&types.items[i], &common));
        assert_int_equal(common.type, 8 + i);
        assert_false(core_type_aim(&types.items[i], &makers));
    }
    core_types_free(&types);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(like_cores_have_no_types),
        cmocka_unit_test(generic_events_go_to_every_type),
        cmocka_unit_test(only_the_architectures_arm_events_go_to_every_type),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
