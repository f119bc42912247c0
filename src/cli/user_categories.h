#ifndef LOOPSCOPE_CLI_USER_CATEGORIES_H
#define LOOPSCOPE_CLI_USER_CATEGORIES_H

#include "profile/categories.h"

/* Adds the rules in the user's own configuration, if there is such a file. */
bool user_categories_read(category_table *categories, error *err);

#endif
