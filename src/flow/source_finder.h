/* Reads the source files that a binary's debug information names, if they are still what it was
 * built from. */
#ifndef LOOPSCOPE_FLOW_SOURCE_FINDER_H
#define LOOPSCOPE_FLOW_SOURCE_FINDER_H

#include "base/text.h"

/* All zeros reads every file where it is. */
typedef struct {
    const text_list *moves; /* OLD=NEW, as `--source-map` gives them; or NULL */
    uint64_t built_unix_ns; /* 0 when unknown */
    text_list changed;      /* the files that were passed over for being newer than the binary */
} source_finder;

/* Where `path` has moved to, as a new string; NULL if no move applies. The first that does wins. */
char *source_finder_move(const text_list *moves, const char *path);

/* The content as a new string, or NULL. A moved file is taken on the user's word, however new. */
char *source_finder_read(source_finder *finder, const char *path);

/* Whether the file belongs to the compiler or the system, and not to the user. */
bool source_finder_is_system_header(const char *file);

#endif
