/* The columns that both of MAQAO's tables have. Private to report. */
#ifndef LOOPSCOPE_REPORT_MAQAO_COLUMNS_H
#define LOOPSCOPE_REPORT_MAQAO_COLUMNS_H

#include "report/columns.h"

extern const column MAQAO_FUNCTION, MAQAO_MODULE, MAQAO_SOURCE, MAQAO_COVERAGE;

/* With a dash for what is unknown, since scripts count the columns of text. */
extern const column MAQAO_TEXT_MODULE, MAQAO_TEXT_SOURCE;

#endif
