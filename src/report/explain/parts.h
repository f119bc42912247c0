/* The pieces of an explanation. Private to explain. */
#ifndef LOOPSCOPE_REPORT_EXPLAIN_PARTS_H
#define LOOPSCOPE_REPORT_EXPLAIN_PARTS_H

#include "report/explain/explanation.h"

/* The paths into loop_data_add()'s object that CSV has. */
extern const char *const LOOP_DATA_CSV_PATHS[];

void loop_data_add(page *sheet, const selection *chosen, const chosen_loop *loop, datum *object);

/* With `is_brief`, only the leading advice is spelt out. */
void loop_prose_add(page *sheet, const selection *chosen, const chosen_loop *loop, bool is_brief);

/* Adds `measured` and the keys beside it. Returns that object, or NULL if there is no rate. */
datum *loop_measured_add(const loop_rate *rate, datum *object);
/* New strings for people. The second is NULL for an unknown trip count. */
char *loop_measured_describe(const loop_rate *rate);
char *loop_measured_describe_trips(const loop_rate *rate);

/* The same two for a function's code outside its loops. */
void loop_data_add_body(page *sheet, const chosen_body *body, datum *object);
void loop_prose_add_body(page *sheet, const chosen_body *body);

/* The loop's source lines and instructions, with their samples. */
void loop_listing_add_data(page *sheet, const chosen_loop *loop, datum *object);
void loop_listing_add_tables(page *sheet, const chosen_loop *loop);

/* Warns if a source file, which may be NULL, has changed; or for one whose lines are listed, if
 * they are withheld or in doubt. */
void loop_listing_warn(page *sheet, const chosen_loop *loop, const char *file, bool is_listed);

/* Names that data and prose share. */
const char *name_of_work(operation_kind kind);
const char *name_of_stream(stream_kind kind);
const char *name_of_chain(chain_kind kind);
const char *name_of_role(loop_role role);
const char *name_of_bottleneck(bottleneck limit);

/* The evidence and the remedy as sentences, in the page's pool. */
const char *advice_message(page *sheet, const advice *item);

/* What the model leaves out for this loop, as clauses. Returns their number. */
enum { MOST_CAVEATS = 2 };
size_t model_caveats(const loop_model *model, const char *caveats[MOST_CAVEATS]);

#endif
