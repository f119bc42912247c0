#include "cli/user_categories.h"

#include <unistd.h>

bool user_categories_read(category_table *categories, error *err)
{
    const char *config = getenv("XDG_CONFIG_HOME");
    const char *home = getenv("HOME");
    char *path = config && *config
                     ? text_format("%s/loopscope/categories", config)
                     : text_format("%s/.config/loopscope/categories", home ? home : "");
    bool is_read = access(path, F_OK) != 0 || category_table_read(categories, path, err);
    free(path);
    return is_read;
}
