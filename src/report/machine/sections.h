/* The sections of the machine page. Each adds its blocks and its data. Private to that page. */
#ifndef LOOPSCOPE_REPORT_MACHINE_SECTIONS_H
#define LOOPSCOPE_REPORT_MACHINE_SECTIONS_H

#include "report/machine/node_map.h"
#include "report/page.h"

void machine_add_nodes(page *sheet, const node_maps *nodes);
void machine_add_launch(page *sheet, const report *made);
void machine_add_binding(page *sheet, const report *made, const node_maps *nodes);
void machine_add_builds(page *sheet, const report *made);

/* An empty text is unknown too. */
static inline cell cell_unless_empty(const char *text)
{
    return cell_text(text && *text ? text : NULL);
}

#endif
