/* A line on standard error that says how far long work has come. It shows only on a terminal, only
 * to a foreground job and only after a second, and it leaves nothing behind. */
#ifndef LOOPSCOPE_BASE_PROGRESS_H
#define LOOPSCOPE_BASE_PROGRESS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    bool is_wanted;
    atomic_uint_fast64_t due_ns;
    atomic_bool is_shown;
} progress;

void progress_start(progress *meter);

/* From any thread. `meter` may be NULL. */
void progress_show(progress *meter, const char *doing, size_t done, size_t total);

/* Before anything else is printed. More may be shown afterwards. */
void progress_clear(progress *meter);

#endif
