/* Where and how a run took place: its nodes, its launch, the binding of its processes and the build
 * of its sampled modules. All of it comes from the experiment, none from the reader's machine. */
#ifndef LOOPSCOPE_REPORT_MACHINE_PAGE_H
#define LOOPSCOPE_REPORT_MACHINE_PAGE_H

#include "report/page.h"

/* The report must outlive the page. Its blocks are bounded in number and rows; its data is whole.
 */
page *machine_page(const report *made);

#endif
