/* The result of `loopscope explain`. */
#ifndef LOOPSCOPE_REPORT_EXPLAIN_EXPLANATION_H
#define LOOPSCOPE_REPORT_EXPLAIN_EXPLANATION_H

#include "report/explain/selection.h"
#include "report/page.h"

typedef enum { LISTING_NONE, LISTING_INNERMOST, LISTING_ALL } listing_choice;

typedef struct {
    const char *subject; /* the experiment or the binary, as the user named it */
    bool is_for_people;
    size_t top; /* loops in text; 0 for those that matter */
    listing_choice listings;
} explanation_options;

/* `run` is NULL for a binary alone. It and the selection must outlive the page. */
page *explanation_make(const selection *chosen, const report *run,
                       const explanation_options *options);

/* One loop of the selection, with all its advice, its source and its assembly. */
page *explanation_of_loop(const selection *chosen, const chosen_loop *loop);

/* How many of a run's leading loops the text shows at most, when no number is given. */
enum { EXPLANATION_USUAL_LOOPS = 10 };

#endif
