/* One-row tables that describe a run and a group, and their headings for people. */
#ifndef LOOPSCOPE_REPORT_FACTS_H
#define LOOPSCOPE_REPORT_FACTS_H

#include "profile/group.h"
#include "report/table.h"

/* The columns of facts_of_group() start with these many: node, rank, pid and tid. */
enum { GROUP_ADDRESS_COLUMNS = 4 };
bool facts_is_address_key(const char *key);

extern const column COLUMN_WALL_S, COLUMN_CPU_S, COLUMN_WORKING_THREADS;

table facts_of_run(const profile *loaded, const group *whole);
table facts_of_group(const profile *loaded, const group *threads);

/* The recorder whose program gives the run its exit status, if that is not 0. Or NULL. */
const profile_recorder *facts_find_failure(const group *threads);

size_t facts_count_nodes(const group *threads);
size_t facts_count_ranks(const group *threads);

/* New strings, such as "2 ranks on 1 node, 4 working threads". */
char *facts_describe_size(const group *threads);
char *facts_describe_span(const group *threads);
char *facts_describe_group(const group *threads);

#endif
