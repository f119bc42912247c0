/* The page of a study, and the report.html that commands leave beside their results. */
#ifndef LOOPSCOPE_CLI_HTML_REPORT_H
#define LOOPSCOPE_CLI_HTML_REPORT_H

#include "cli/viewing.h"

/* Writes a view of a study as HTML, with the whole profile of its most telling run. */
bool html_report_of_study(const viewing *settings, const study *saved, const study_view *shown,
                          error *err);

/* Write DIRECTORY/report.html, and say where it is or why it is not. */
void html_report_keep_run(const report *made, const summary *verdict, bool is_quiet);
void html_report_keep_study(const viewing *settings, const study *saved, bool is_quiet);

#endif
