#include "profile/mpi_calls.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"

char *mpi_call_of_symbol(const char *symbol)
{
    static const char *const fortran_endings[] = {"_f08ts", "_f08", "_fts", "_f"};
    bool is_open_mpi_fortran = text_starts_with(symbol, "ompi_") && text_ends_with(symbol, "_f");
    const char *rest = symbol + (tolower((unsigned char)symbol[0]) == 'p' || is_open_mpi_fortran);
    if (strncasecmp(rest, "mpi_", strlen("mpi_")) != 0 || strpbrk(rest, ".+@")) {
        return NULL;
    }
    char *name = text_format("MPI_%s", rest + strlen("mpi_"));
    char *word = name + strlen("MPI_");
    size_t length = strlen(word);
    while (length > 0 && word[length - 1] == '_') {
        word[--length] = '\0';
    }
    for (size_t i = 0; i < length; i++) {
        word[i] = (char)(i ? tolower((unsigned char)word[i]) : toupper((unsigned char)word[i]));
    }
    for (size_t i = 0; i < COUNT_OF(fortran_endings); i++) {
        if (text_ends_with(word, fortran_endings[i])) {
            word[length - strlen(fortran_endings[i])] = '\0';
            break;
        }
    }
    return name;
}

/* The caller's instruction comes first: after a tail call, the function itself has no frame. */
char *mpi_call_of_frame(const profile *loaded, uint32_t entry, uint32_t frame)
{
    const profile_frame *frames = loaded->frames.items;
    uint32_t caller = frames[entry].caller;
    const char *import =
        caller == NO_INDEX
            ? NULL
            : profile_import_called_at(loaded, &loaded->sites.items[frames[caller].site]);
    char *outermost = import ? mpi_call_of_symbol(import) : NULL;
    if (outermost) {
        return outermost;
    }
    for (; frame != caller; frame = frames[frame].caller) {
        char *name = mpi_call_of_symbol(
            loaded->functions.items[loaded->sites.items[frames[frame].site].function].name);
        if (name) {
            free(outermost);
            outermost = name;
        }
    }
    return outermost;
}
