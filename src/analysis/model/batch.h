/* Many small questions for a tool, put to few processes that run side by side. A process that
 * fails is run again on each half of its questions, so one bad question costs only its own answer.
 */
#ifndef LOOPSCOPE_ANALYSIS_MODEL_BATCH_H
#define LOOPSCOPE_ANALYSIS_MODEL_BATCH_H

#include <stdio.h>

#include "base/subprocess.h"
#include "base/text_pool.h"

typedef struct batch_command batch_command;
struct batch_command {
    const char *const *arguments;
    int highest_code;   /* of a normal exit */
    const char *marker; /* for the two functions */
    /* Writes the input for `count` questions. */
    void (*ask)(const batch_command *command, const char *const *questions, size_t count,
                FILE *input);
    /* Gives each question that was answered a new string. False if the output makes no sense. */
    bool (*split)(const subprocess_result *result, char **answers, size_t count);
};

/* What the command's `ask` writes, as a new string. */
char *batch_input(const batch_command *command, const char *const *questions, size_t count);

typedef struct {
    const batch_command *command;
    const char *question;
    size_t cost_us;
    char *answer;
    bool is_settled; /* the tool got as far as it, whether or not it gave an answer */
} batch_item;

/* All zeros is an empty batch. */
typedef struct {
    ARRAY(batch_item) items;
    text_pool questions;
    index_map by_question;
} batch;

/* The index of the item, which equal questions share. The command must outlive the batch. The cost
 * is a guess at the tool's time. */
uint32_t batch_add(batch *self, const batch_command *command, const char *question, size_t cost_us);

/* Earlier items are asked first. Fails only if there are items and none was settled. */
bool batch_run(batch *self, uint64_t deadline_ns, error *err);

void batch_free(batch *self);

#endif
