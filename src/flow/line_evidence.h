/* What the line table alone says about the source statement of a loop. */
#ifndef LOOPSCOPE_FLOW_LINE_EVIDENCE_H
#define LOOPSCOPE_FLOW_LINE_EVIDENCE_H

#include "flow/function_flow.h"
#include "flow/source_text.h"

/* All zeros when the loop has no line. */
typedef struct {
    const char *file;
    uint64_t instance;         /* of the function, inlined or not, that holds the statement */
    uint64_t library_instance; /* if the statement is a call: of the header's function. Else 0 */
    uint32_t floor;            /* the statement starts on this line or later */
    uint32_t first;
    uint32_t last;
    index_list lines; /* all that the loop's code has in this function, strays included */
    /* The test has a position of its own, and no work comes before it. Otherwise `first` is likely
     * to be the first line of the body. */
    bool is_sure;
} line_evidence;

/* A new array with an item for each loop, or NULL without line information. Free each `lines` too.
 * `text` serves to tell directives from statements. */
line_evidence *line_evidence_gather(const function_flow *flow, source_text *text);

#endif
