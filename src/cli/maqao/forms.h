/* Hands a translated command line to the native command of its form. Each returns the status. */
#ifndef LOOPSCOPE_CLI_MAQAO_FORMS_H
#define LOOPSCOPE_CLI_MAQAO_FORMS_H

#include "cli/maqao/language/translation.h"

/* As record_with(), it does not return after a signal. */
int form_run(const translation *made, const char *command);

int form_show_tables(const translation *made);
int form_explain(const translation *made);
int form_compare(const translation *made);

#endif
