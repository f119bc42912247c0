/* Reads the source files that a binary's debug information names, if they are still what it was
 * built from: an experiment's own copy first, and else the file itself. */
#ifndef LOOPSCOPE_FLOW_SOURCE_FINDER_H
#define LOOPSCOPE_FLOW_SOURCE_FINDER_H

#include "base/index_map.h"
#include "binary/binary.h"

typedef enum {
    SOURCE_MISSING,
    SOURCE_NEWER,     /* than the binary */
    SOURCE_DIFFERENT, /* from the compiler's checksum */
    /* A foreign experiment names it, so it may be any private file of the reader's. It may settle
     * where a loop starts and ends, but its text must go nowhere. */
    SOURCE_WITHHELD,
    /* The rest may be shown. */
    SOURCE_UNVERIFIED, /* its times leave doubt */
    SOURCE_OLDER,      /* than the binary, which has no checksum of it */
    SOURCE_IDENTICAL,  /* by that checksum */
} source_standing;

typedef struct {
    const char *path; /* as the binary has it */
    bool is_judged;
    source_standing standing;
    uint64_t judged_hash; /* of the content that was compared with the checksum */
    checksum_verdict checksum;
} source_file;

/* All zeros reads every file where it is. */
typedef struct {
    const text_list *moves; /* OLD=NEW, as `--source-map` gives them; or NULL */
    binary *code;           /* for its checksums; or NULL */
    uint64_t built_unix_ns; /* 0 when unknown */
    /* These four are for a module of an experiment. */
    const char *experiment;
    const char *identity;
    uint64_t recorded_unix_ns;
    bool is_foreign; /* this user did not record it here */

    ARRAY(source_file) files; /* that were noted or asked for */
    index_map file_by_path;
} source_finder;

void source_finder_free(source_finder *finder);

/* Where `path` has moved to, as a new string; NULL if no move applies. The first that does wins. */
char *source_finder_move(const text_list *moves, const char *path);

/* Below, `path` is one that the binary gave, and must outlive the finder. */

/* Adds it to `files`, without reading it. NULL adds nothing. */
void source_finder_note(source_finder *finder, const char *path);

/* The content as a new string, or NULL. Ask for its standing before any of it is shown. */
char *source_finder_read(source_finder *finder, const char *path);

/* As of the last reading. */
source_standing source_finder_standing(source_finder *finder, const char *path);

/* What the user should know of such a file, as a new string with a warning's code; or NULL. */
char *source_finder_explain(source_finder *finder, const char *path, const char *module_name,
                            const char **code);

/* Copies it into the experiment, if it is known to be what was built and is not there yet. `room`
 * is the bytes that may still be added. False if they were too few; other failures are quiet. */
bool source_finder_keep(source_finder *finder, const char *path, uint64_t *room);

/* Whether the file belongs to the compiler or the system, and not to the user. */
bool source_finder_is_system_header(const char *file);

/* The frame that a listing shows: the innermost of the user's own, or else the outermost. */
source_frame source_finder_place(const source_frames *frames);

#endif
