#include "base/progress.h"

#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

static const uint64_t FIRST_PAUSE_NS = NS_PER_S;
static const uint64_t PAUSE_NS = 100 * NS_PER_MS;
static const char ERASE[] = "\r\033[K";

void progress_start(progress *meter)
{
    meter->is_wanted = isatty(STDERR_FILENO) && !text_equal(getenv("TERM"), "dumb");
    meter->due_ns = clock_now_ns(CLOCK_MONOTONIC) + FIRST_PAUSE_NS;
    meter->is_shown = false;
}

/* A terminal that is not our controlling one has no foreground that we could be out of. */
static bool is_in_background(void)
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

void progress_show(progress *meter, const char *doing, size_t done, size_t total)
{
    if (!meter || !meter->is_wanted) {
        return;
    }
    uint64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
    uint_fast64_t due_ns = meter->due_ns;
    if (now_ns >= due_ns &&
        atomic_compare_exchange_strong(&meter->due_ns, &due_ns, now_ns + PAUSE_NS) &&
        !is_in_background()) {
        char *line = text_format("%sloopscope: %s: %zu of %zu", ERASE, doing, done, total);
        meter->is_shown = true;
        file_write_all(STDERR_FILENO, line, strlen(line));
        free(line);
    }
}

void progress_clear(progress *meter)
{
    if (meter && atomic_exchange(&meter->is_shown, false)) {
        file_write_all(STDERR_FILENO, ERASE, strlen(ERASE));
    }
}
