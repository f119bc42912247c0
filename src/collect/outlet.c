#include "collect/outlet.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"

bool outlet_flush(outlet *out, stream_writer *stream, const char *directory)
{
    if (stream_writer_flush(stream)) {
        out->state = OUTLET_FLOWING;
    } else if (!stream_writer_has_given_up(stream)) {
        if (!out->has_waited) {
            log_line("warning: cannot write to %s: %s. The recording waits in memory until there "
                     "is room; the program is unaffected",
                     directory, strerror(errno));
        }
        out->state = OUTLET_WAITING;
        out->has_waited = true;
    } else if (out->state != OUTLET_STOPPED) {
        log_line("warning: cannot write to %s: %s%s. The recording stops here; the program is "
                 "unaffected",
                 directory, strerror(errno), errno == EFBIG ? " (see 'ulimit -f')" : "");
        out->state = OUTLET_STOPPED;
    }
    return out->state != OUTLET_STOPPED;
}

void outlet_close(const outlet *out, const char *directory)
{
    if (out->state == OUTLET_WAITING) {
        log_line("warning: there is still no room in %s, so the rest of the recording is lost",
                 directory);
    }
}
