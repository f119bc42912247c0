/* The rules that put functions into categories: the user's, then the built-in ones. */
#ifndef LOOPSCOPE_PROFILE_CATEGORIES_H
#define LOOPSCOPE_PROFILE_CATEGORIES_H

#include "base/error.h"
#include "base/text_pool.h"

/* The user's own categories follow these. */
enum {
    CATEGORY_APPLICATION,
    CATEGORY_LIBRARY,
    CATEGORY_MPI,
    CATEGORY_OPENMP,
    CATEGORY_TBB,
    CATEGORY_PTHREAD,
    CATEGORY_MATH,
    CATEGORY_MEMORY,
    CATEGORY_STRING,
    CATEGORY_IO,
    CATEGORY_SYSTEM,
    BUILT_IN_CATEGORIES,
};

/* Time in which a thread synchronises or communicates, as opposed to working. */
static inline bool category_is_runtime(uint32_t category)
{
    return category >= CATEGORY_MPI && category <= CATEGORY_PTHREAD;
}

/* What a rule covers beside the function that it matches. */
typedef enum {
    COVERS_HELPERS, /* the functions of the same library that it calls, if no rule has them */
    COVERS_WAITS,   /* the system calls and locks that it waits in */
    COVERS_CALLEES, /* all that it calls */
} rule_cover;

typedef struct {
    uint32_t category;
    rule_cover cover;
    const char *module; /* both are patterns for fnmatch(), with ksh's extensions */
    const char *function;
    bool is_users;
} category_rule;

/* All zeros has the built-in rules alone. */
typedef struct {
    ARRAY(category_rule) rules;
    text_list names;
    text_pool patterns;
} category_table;

/* Adds the rules of a file, after those of earlier files. */
bool category_table_read(category_table *categories, const char *path, error *err);
void category_table_free(category_table *categories);

size_t category_count(const category_table *categories);
const char *category_name(const category_table *categories, uint32_t category);

/* Finds the first rule that matches. */
bool category_find_rule(const category_table *categories, const char *module, const char *function,
                        category_rule *found);

/* The C library and its like, which every program has both above and below its own code. */
bool category_is_system_library(const char *module);

#endif
