/* From a request to the words of the native commands, or to a refusal. It does nothing. */
#ifndef LOOPSCOPE_CLI_MAQAO_LANGUAGE_TRANSLATION_H
#define LOOPSCOPE_CLI_MAQAO_LANGUAGE_TRANSLATION_H

#include "cli/maqao/language/launch.h"

/* Plain strings are the request's. */
typedef struct {
    maqao_request request;
    maqao_form form;
    /* The options of the form's native command, then its operands. What is written or read where is
     * left to the caller. */
    text_list words;
    const char *experiment; /* or NULL */
    launch_list launches;   /* the words hold the first */
    text_list inputs;       /* of a comparison */
} translation;

/* Reads the words of a command that has these forms, and the configuration that they name. `form`
 * is set even on failure. It stops early if help is wanted. Call translation_free() in any case. */
bool translation_make(unsigned forms, char *const *words, const surroundings *world,
                      translation *made, error *err);
void translation_free(translation *made);

#endif
