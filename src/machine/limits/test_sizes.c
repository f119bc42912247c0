#include "machine/limits/test_sizes.h"

#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>

#include "base/file.h"

enum { SMALL_FILE = 64 << 10, MOST_CACHES = 8, KIB = 1 << 10, MIB = 1 << 20 };

static const uint64_t LEAST_MEMORY_TEST = 256ULL * MIB;
static const uint64_t MOST_MEMORY_TEST = 2048ULL * MIB;
/* A page for each stream, which any L1 holds. */
static const uint64_t BLIND_L1_TEST = 16ULL * KIB;

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* The number that starts a file, or 0. Frees the path. */
static uint64_t read_number(char *path)
{
    char *text = file_read(path, SMALL_FILE, NULL);
    uint64_t value = text ? strtoull(text, NULL, 10) : 0;
    free(text);
    free(path);
    return value;
}

static char *cache_path(int64_t cpu, int index, const char *name)
{
    return text_format("/sys/devices/system/cpu/cpu%" PRId64 "/cache/index%d/%s", cpu, index, name);
}

static char *read_cache_text(int64_t cpu, int index, const char *name)
{
    char *path = cache_path(cpu, index, name);
    char *text = file_read(path, SMALL_FILE, NULL);
    free(path);
    return text;
}

/* Returns the bytes of all data caches that these CPUs reach. Where cores differ, each tier gets
 * the largest, which is that of the fastest core. */
static uint64_t read_caches(const number_set *cpus, tier_limit tiers[TIER_COUNT])
{
    uint64_t total = 0;
    text_list seen = {0};
    for (int64_t cpu = -1; (cpu = number_set_next(cpus, cpu + 1)) >= 0;) {
        for (int index = 0; index < MOST_CACHES; index++) {
            uint64_t level = read_number(cache_path(cpu, index, "level"));
            uint64_t bytes = read_number(cache_path(cpu, index, "size")) * KIB;
            char *type = read_cache_text(cpu, index, "type");
            char *sharers = read_cache_text(cpu, index, "shared_cpu_list");
            char *name = text_format("%d %s", index, sharers ? sharers : "");
            if (level && type && *type != 'I' && !text_list_contains(&seen, name)) {
                text_list_add(&seen, name);
                total += bytes;
                if (level <= TIER_MEMORY && bytes > tiers[level - 1].bytes) {
                    tiers[level - 1].bytes = bytes;
                }
            }
            free(name);
            free(sharers);
            free(type);
        }
    }
    text_list_free(&seen);
    return total;
}

/* The least limit from a control group up to the root. It cuts `group` short. */
static uint64_t read_group_limit(const char *root, char *group, const char *name)
{
    uint64_t least = UINT64_MAX;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        uint64_t own = read_number(text_format("/sys/fs/cgroup%s%s/%s", root, group, name));
        least = own ? smaller(least, own) : least;
    }
    return least;
}

/* A batch job is killed beyond its control group's limit, however much the node has free. */
static uint64_t job_memory(void)
{
    uint64_t least = UINT64_MAX;
    char *groups = file_read("/proc/self/cgroup", SMALL_FILE, NULL);
    for (char *rest = groups, *line; (line = strsep(&rest, "\n"));) {
        char *first_version = strstr(line, ":memory:");
        if (first_version) {
            least = smaller(least, read_group_limit("/memory", first_version + strlen(":memory:"),
                                                    "memory.limit_in_bytes"));
        } else if (text_starts_with(line, "0::")) {
            least = smaller(least, read_group_limit("", line + strlen("0::"), "memory.max"));
        }
    }
    free(groups);
    return least;
}

static uint64_t free_memory(void)
{
    static const char KEY[] = "MemAvailable:";
    char *facts = file_read("/proc/meminfo", SMALL_FILE, NULL);
    const char *line = facts ? strstr(facts, KEY) : NULL;
    uint64_t room = line ? strtoull(line + strlen(KEY), NULL, 10) * KIB : UINT64_MAX;
    free(facts);
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0) {
        room = smaller(room, limit.rlim_cur);
    }
    return smaller(room, job_memory());
}

void test_sizes_choose(const number_set *cpus, tier_limit tiers[TIER_COUNT])
{
    uint64_t cached = read_caches(cpus, tiers);
    uint64_t l1 = tiers[TIER_L1].bytes;
    tiers[TIER_L1].tested_bytes = l1 >= 2 * BLIND_L1_TEST ? l1 / 2 : BLIND_L1_TEST;
    for (tier level = TIER_L2; level < TIER_MEMORY; level++) {
        /* No more than it takes to miss the tier below: a guest is told of a whole shared cache, of
         * which its neighbours hold most. */
        uint64_t below = tiers[level - 1].bytes;
        uint64_t wanted = smaller(tiers[level].bytes / 2, (level == TIER_L2 ? 8 : 4) * below);
        tiers[level].tested_bytes = wanted >= 2 * below ? wanted : 0;
    }
    uint64_t wanted = 4 * cached > LEAST_MEMORY_TEST ? 4 * cached : LEAST_MEMORY_TEST;
    wanted = smaller(smaller(wanted, MOST_MEMORY_TEST), free_memory() / 2);
    bool misses_caches = wanted >= (cached ? 2 * cached : LEAST_MEMORY_TEST);
    tiers[TIER_MEMORY].tested_bytes = misses_caches ? wanted : 0;
}
