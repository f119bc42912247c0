/* The constant tables of Lua that MAQAO takes as the values of some options. No code is run. */
#ifndef LOOPSCOPE_CLI_MAQAO_LANGUAGE_LUA_TABLE_H
#define LOOPSCOPE_CLI_MAQAO_LANGUAGE_LUA_TABLE_H

#include <jansson.h>

#include "base/error.h"

/* `{a, b}` becomes an array and `{k=v}` an object. Every other value becomes a string, and may lack
 * its quotes, which a shell often has taken. Returns NULL and fills `err` on failure. */
json_t *lua_table_read(const char *text, error *err);

#endif
