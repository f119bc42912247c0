#include "base/text_pool.h"

#include <string.h>
#include <xxhash.h>

const char *text_pool_add(text_pool *pool, const char *text)
{
    if (!text) {
        return NULL;
    }
    uint64_t hash = XXH3_64bits(text, strlen(text));
    uint32_t fresh = (uint32_t)pool->texts.count;
    for (uint64_t collisions = 0;; collisions++) {
        uint32_t index = index_map_intern(&pool->by_hash, hash, collisions, fresh);
        if (index == fresh) {
            text_list_add(&pool->texts, text);
        }
        if (strcmp(pool->texts.items[index], text) == 0) {
            return pool->texts.items[index];
        }
    }
}

const char *text_pool_take(text_pool *pool, char *text)
{
    const char *kept = text_pool_add(pool, text);
    free(text);
    return kept;
}

void text_pool_free(text_pool *pool)
{
    text_list_free(&pool->texts);
    index_map_free(&pool->by_hash);
}
