/* What this machine allows, found by trying it. A new check is one probe and one entry in the table
 * of checkup.c. */
#ifndef LOOPSCOPE_CLI_DOCTOR_CHECKUP_H
#define LOOPSCOPE_CLI_DOCTOR_CHECKUP_H

#include "report/page.h"

/* Runs every probe and returns the page. `launcher` is a command to try ranks with, or NULL. */
page *checkup_run(const char *launcher, bool *can_record);

#endif
