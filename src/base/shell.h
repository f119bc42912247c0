/* Commands as people type them. No shell is ever run. */
#ifndef LOOPSCOPE_BASE_SHELL_H
#define LOOPSCOPE_BASE_SHELL_H

#include "base/text.h"

/* A new printable string that a shell reads back as exactly `word`. */
char *shell_quote(const char *word);

/* The words, quoted, with spaces between them. */
char *shell_join(char *const *words, size_t count);

/* Appends the words of `line`, honouring quotes and backslashes and expanding nothing.
 * False if a quote is left open. */
bool shell_split(const char *line, text_list *words);

/* The file that execvp() would run for `name`, as a new string. Or NULL, and errno says why. */
char *shell_find_program(const char *name);
/* Likewise, but not by a relative entry of PATH: the current directory may have come by mail. */
char *shell_find_installed(const char *name);
bool shell_can_run(const char *name);

#endif
