#include "cli/terminal.h"

#include <locale.h>
#include <sys/ioctl.h>
#include <unistd.h>

render_target terminal_target(FILE *file)
{
    /* Only for the widths of characters. Numbers keep their decimal point in every locale. */
    setlocale(LC_CTYPE, "C.UTF-8");
    render_target target = {.file = file};
    struct winsize window = {0};
    uint64_t columns = 0;
    if (text_to_unsigned(getenv("COLUMNS"), &columns) && columns <= UINT16_MAX) {
        target.width = columns;
    } else if (ioctl(fileno(file), TIOCGWINSZ, &window) == 0) {
        target.width = window.ws_col;
    }
    const char *no_colour = getenv("NO_COLOR");
    target.has_colour =
        isatty(fileno(file)) && !(no_colour && *no_colour) && !text_equal(getenv("TERM"), "dumb");
    return target;
}
