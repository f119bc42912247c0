/* Keeps one copy of each distinct string, so that equal strings are equal pointers.
 * All zeros is an empty pool. The copies live until text_pool_free(). */
#ifndef LOOPSCOPE_BASE_TEXT_POOL_H
#define LOOPSCOPE_BASE_TEXT_POOL_H

#include "base/index_map.h"
#include "base/text.h"

typedef struct {
    text_list texts;
    index_map by_hash;
} text_pool;

/* NULL gives NULL. */
const char *text_pool_add(text_pool *pool, const char *text);

/* As text_pool_add(), and frees `text`. */
const char *text_pool_take(text_pool *pool, char *text);

void text_pool_free(text_pool *pool);

#endif
