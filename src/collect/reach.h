/* Notices when the recorded command starts ranks that its one recorder cannot follow. */
#ifndef LOOPSCOPE_COLLECT_REACH_H
#define LOOPSCOPE_COLLECT_REACH_H

#include "base/text.h"
#include "store/record.h"

/* All zeros has seen nothing. */
typedef struct {
    bool saw_launcher;
    bool saw_remote_shell;
    bool saw_remote_launcher;
    bool saw_other_nodes;
    bool has_warned;
    char *rank_program; /* the executable of the first rank seen, or NULL */
} reach;

/* Call it whenever a process's executable or place becomes known. `program` may be NULL. */
void reach_observe(reach *seen, const char *program, const job_place *place);

/* A new warning that gives the right command, once. NULL while every rank is within reach. */
char *reach_take_warning(reach *seen, const text_list *command);

void reach_free(reach *seen);

#endif
