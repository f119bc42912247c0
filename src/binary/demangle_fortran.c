#include "binary/demangle_fortran.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "base/text.h"

/* Compilers fold names to lower case, which leaves capitals free to serve as separators. */
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_$"

enum { SYMBOL_LIMIT = 4096 };

static void add_scope(char **name, const char *scope, size_t length)
{
    text_append(name, "%s%.*s", *name ? "::" : "", (int)length, scope);
}

/* __MODULE_MOD_PROCEDURE, where MODULE may be PARENT.SUBMODULE. */
static char *demangle_gfortran(const char *symbol)
{
    const char *marker = strstr(symbol, "_MOD_");
    if (!marker || !text_starts_with(symbol, "__") || !islower((unsigned char)symbol[2]) ||
        symbol + strspn(symbol, NAME_CHARACTERS ".") != marker + 1 || !marker[strlen("_MOD_")]) {
        return NULL;
    }
    return text_format("%.*s::%s", (int)(marker - symbol - 2), symbol + 2,
                       marker + strlen("_MOD_"));
}

/* MODULE_mp_PROCEDURE_ and HOST_IP_PROCEDURE_. */
static char *demangle_intel(const char *symbol)
{
    enum { MARKER = 4 };
    const char *module_end = strstr(symbol, "_mp_");
    const char *host_end = strstr(module_end ? module_end + MARKER : symbol, "_IP_");
    if ((!module_end && !host_end) || !islower((unsigned char)symbol[0]) ||
        !text_ends_with(symbol, "_")) {
        return NULL;
    }
    const char *ends[] = {module_end, host_end, symbol + strlen(symbol) - 1};
    const char *next = symbol;
    char *name = NULL;
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        if (!ends[i]) {
            continue;
        }
        if (ends[i] <= next || next + strspn(next, NAME_CHARACTERS) < ends[i]) {
            free(name);
            return NULL;
        }
        add_scope(&name, next, (size_t)(ends[i] - next));
        next = i + 1 < COUNT_OF(ends) ? ends[i] + MARKER : next;
    }
    return name;
}

/* _Q, then scopes (M module, S submodule, F host) and last P, the procedure. */
static char *demangle_flang(const char *symbol)
{
    if (!text_starts_with(symbol, "_Q")) {
        return NULL;
    }
    char *name = NULL;
    for (const char *next = symbol + 2; *next && strchr("MSFP", *next);) {
        char tag = *next++;
        size_t length = strspn(next, NAME_CHARACTERS);
        if (length > 0) { /* the main program, as a host, has no name */
            add_scope(&name, next, length);
        }
        next += length;
        if (tag == 'P' && length > 0 && !*next) {
            return name;
        }
    }
    free(name);
    return NULL;
}

char *demangle_fortran(const char *symbol, bool is_fortran)
{
    size_t length = strlen(symbol);
    if (length > SYMBOL_LIMIT) {
        return NULL;
    }
    if (text_equal(symbol, "_QQmain")) {
        return text_copy("MAIN__");
    }
    char *name = demangle_gfortran(symbol);
    name = name ? name : demangle_flang(symbol);
    name = name ? name : demangle_intel(symbol);
    if (!name && is_fortran && islower((unsigned char)symbol[0]) && symbol[length - 1] == '_') {
        name = text_copy_span(symbol, length - 1);
    }
    return name;
}

bool is_fortran_source(const char *name)
{
    static const char *const extensions[] = {".f",   ".for", ".ftn", ".fpp", ".f77",
                                             ".f90", ".f95", ".f03", ".f08", ".f18"};
    const char *extension = name ? strrchr(name, '.') : NULL;
    for (size_t i = 0; extension && i < COUNT_OF(extensions); i++) {
        if (strcasecmp(extension, extensions[i]) == 0) {
            return true;
        }
    }
    return false;
}
