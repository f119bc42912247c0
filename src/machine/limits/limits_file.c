#include "machine/limits/limits_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/random.h"
#include "machine/cpu.h"
#include "store/marker.h"

enum { LIMITS_VERSION = 1, FILE_LIMIT = 16 << 10, MOST_BITS = 2048, MOST_CPUS = 1 << 14 };

/* Far beyond any machine, and near enough that no quotient of two figures overflows. */
static const double LEAST_FIGURE = 1e-4;
static const double MOST_FIGURE = 1e6;
static const json_int_t MOST_BYTES = (json_int_t)1 << 48;
static const json_int_t LAST_UNIX_S = (json_int_t)1 << 36;

char *limits_cache_folder(void)
{
    const char *cache = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    return cache && *cache == '/' ? text_format("%s/loopscope", cache)
           : home && *home == '/' ? text_format("%s/.cache/loopscope", home)
                                  : NULL;
}

char *limits_experiment_folder(const char *directory)
{
    return text_format("%s/limits", directory);
}

char *limits_file_path(const char *folder, cpu_type type)
{
    char *key = text_format("%s\n%s", type.identity, type.model);
    char *path = text_format("%s/cpu-%016" PRIx64 ".json", folder, XXH64(key, strlen(key), 0));
    free(key);
    return path;
}

static char *encode(cpu_type type, const machine_limits *limits)
{
    json_t *peaks = json_array();
    for (size_t i = 0; i < limits->peak_count; i++) {
        const flop_peak *peak = &limits->peaks[i];
        json_array_append_new(peaks, json_pack("{si,sf,sf}", "bits", (int)peak->bits, "double",
                                               peak->double_gflops, "single", peak->single_gflops));
    }
    json_t *levels = json_array();
    for (tier level = 0; level < TIER_COUNT; level++) {
        const tier_limit *own = &limits->tiers[level];
        json_array_append_new(levels,
                              json_pack("{sI,sI,sf,sf}", "bytes", (json_int_t)own->bytes,
                                        "tested_bytes", (json_int_t)own->tested_bytes, "read",
                                        own->speed.read, "triad", own->speed.triad));
    }
    json_t *root = json_pack("{si,ss,ss,sI,sb,sf,so,so,s{si,sf,sf}}", "loopscope_limits",
                             LIMITS_VERSION, "identity", type.identity, "model", type.model,
                             "measured", (json_int_t)limits->measured_unix_s, "disturbed",
                             limits->is_disturbed, "clock_ghz", limits->clock_ghz, "peaks", peaks,
                             "levels", levels, "all_cpus", "cpus", (int)limits->cpus, "read",
                             limits->all_cpus.read, "triad", limits->all_cpus.triad);
    char *text = root ? json_dumps(root, JSON_INDENT(1) | JSON_REAL_PRECISION(10)) : NULL;
    json_decref(root);
    return text;
}

static bool is_figure(double value)
{
    return value >= LEAST_FIGURE && value <= MOST_FIGURE;
}

static bool decode_bandwidth(json_t *object, bandwidth *speed)
{
    return json_unpack(object, "{sF,sF}", "read", &speed->read, "triad", &speed->triad) == 0 &&
           ((speed->read == 0 && speed->triad == 0) ||
            (is_figure(speed->read) && is_figure(speed->triad)));
}

static bool decode_peaks(json_t *list, machine_limits *limits)
{
    limits->peak_count = json_array_size(list);
    bool is_valid = limits->peak_count > 0 && limits->peak_count <= WIDTH_LIMIT;
    json_int_t last_bits = -1;
    for (size_t i = 0; is_valid && i < limits->peak_count; i++) {
        flop_peak *peak = &limits->peaks[i];
        json_int_t bits = 0;
        is_valid = json_unpack(json_array_get(list, i), "{sI,sF,sF}", "bits", &bits, "double",
                               &peak->double_gflops, "single", &peak->single_gflops) == 0 &&
                   bits > last_bits && bits <= (i ? MOST_BITS : 0) &&
                   is_figure(peak->double_gflops) && is_figure(peak->single_gflops);
        peak->bits = (uint32_t)bits;
        last_bits = bits;
    }
    return is_valid;
}

static bool decode_tier(json_t *object, tier_limit *own)
{
    json_int_t bytes = 0;
    json_int_t tested = 0;
    bool is_whole = json_unpack(object, "{sI,sI}", "bytes", &bytes, "tested_bytes", &tested) == 0;
    own->bytes = (uint64_t)bytes;
    own->tested_bytes = (uint64_t)tested;
    return is_whole && bytes >= 0 && bytes <= MOST_BYTES && tested >= 0 && tested <= MOST_BYTES &&
           decode_bandwidth(object, &own->speed);
}

static bool decode(json_t *root, cpu_type type, machine_limits *limits)
{
    json_int_t version = 0;
    json_int_t measured = 0;
    json_int_t cpus = 0;
    int is_disturbed = 0;
    cpu_type stored = {0};
    bool is_valid = json_unpack(root, "{sI,ss,ss,sI,sb,sF,s{sI}}", "loopscope_limits", &version,
                                "identity", &stored.identity, "model", &stored.model, "measured",
                                &measured, "disturbed", &is_disturbed, "clock_ghz",
                                &limits->clock_ghz, "all_cpus", "cpus", &cpus) == 0 &&
                    version == LIMITS_VERSION && text_equal(stored.identity, type.identity) &&
                    text_equal(stored.model, type.model) && measured >= 0 &&
                    measured <= LAST_UNIX_S && cpus >= 0 && cpus <= MOST_CPUS &&
                    is_figure(limits->clock_ghz) &&
                    decode_peaks(json_object_get(root, "peaks"), limits) &&
                    decode_bandwidth(json_object_get(root, "all_cpus"), &limits->all_cpus);
    for (tier level = 0; is_valid && level < TIER_COUNT; level++) {
        is_valid = decode_tier(json_array_get(json_object_get(root, "levels"), level),
                               &limits->tiers[level]);
    }
    limits->measured_unix_s = (uint64_t)measured;
    limits->is_disturbed = is_disturbed;
    limits->cpus = (uint32_t)cpus;
    return is_valid;
}

static bool read_from(const char *folder, cpu_type type, machine_limits *limits)
{
    char *path = limits_file_path(folder, type);
    size_t size = 0;
    char *text = file_is_link(path) ? NULL : file_read_stored(path, FILE_LIMIT, &size);
    json_t *root = text ? json_loadb(text, size, 0, NULL) : NULL;
    machine_limits found = {0};
    bool is_valid = root && *type.identity && decode(root, type, &found);
    *limits = is_valid ? found : (machine_limits){0};
    json_decref(root);
    free(text);
    free(path);
    return is_valid;
}

bool limits_cache_read(cpu_type type, machine_limits *limits)
{
    char *folder = limits_cache_folder();
    bool is_read = folder && read_from(folder, type, limits);
    free(folder);
    return is_read;
}

bool limits_experiment_read(const char *directory, cpu_type type, machine_limits *limits)
{
    char *folder = limits_experiment_folder(directory);
    bool is_read = !file_is_link(folder) && read_from(folder, type, limits);
    free(folder);
    return is_read;
}

/* Beyond that limit a write raises SIGXFSZ. */
static bool may_write(size_t size)
{
    struct rlimit limit;
    errno = EFBIG;
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur;
}

/* Nodes may share the folder, so each writer has a temporary file of its own. */
static bool write_to(const char *folder, cpu_type type, const machine_limits *limits)
{
    char *text = encode(type, limits);
    if (!text) {
        errno = EILSEQ;
        return false;
    }
    char *path = limits_file_path(folder, type);
    char *temporary = text_format("%s/" TEMPORARY_PREFIX "%016" PRIx64, folder, random_token());
    int fd = may_write(strlen(text))
                 ? open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)
                 : -1;
    bool is_done = fd >= 0 && file_write_all(fd, text, strlen(text));
    is_done = (fd < 0 || close(fd) == 0) && is_done && rename(temporary, path) == 0;
    int cause = errno;
    if (!is_done) {
        unlink(temporary);
    }
    free(temporary);
    free(path);
    free(text);
    errno = cause;
    return is_done;
}

bool limits_cache_write(cpu_type type, const machine_limits *limits)
{
    char *folder = limits_cache_folder();
    errno = ENOENT;
    bool is_written = folder && file_make_directories(folder) && write_to(folder, type, limits);
    int cause = errno;
    free(folder);
    errno = cause;
    return is_written;
}

bool limits_experiment_write(const char *directory, cpu_type type, const machine_limits *limits)
{
    char *folder = limits_experiment_folder(directory);
    errno = ELOOP;
    bool is_written = !file_is_link(folder) && (mkdir(folder, 0777) == 0 || errno == EEXIST) &&
                      write_to(folder, type, limits);
    int cause = errno;
    free(folder);
    errno = cause;
    return is_written;
}

void limits_experiment_adopt(const char *directory, const char *model)
{
    char *identity = cpu_identity_of_host();
    cpu_type type = {identity, model ? model : ""};
    machine_limits cached;
    machine_limits kept;
    if (limits_cache_read(type, &cached) && !(limits_experiment_read(directory, type, &kept) &&
                                              kept.measured_unix_s >= cached.measured_unix_s)) {
        limits_experiment_write(directory, type, &cached);
    }
    free(identity);
}
