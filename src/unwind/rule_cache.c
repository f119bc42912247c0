#include "unwind/rule_cache.h"

#include <string.h>
#include <xxhash.h>

/* Together under 1 MB. The first is just short of the count at which the map would double. */
enum { SITE_LIMIT = 12000, RULE_BYTES_LIMIT = 250000 };

uint32_t rule_pool_add(rule_pool *pool, const frame_rule *rule)
{
    size_t size = rule_size(rule);
    uint64_t hash = XXH3_64bits(rule, size);
    uint32_t position = index_map_get(&pool->by_hash, hash, size);
    if (position == NO_INDEX || memcmp(rule_pool_at(pool, position), rule, size) != 0) {
        position = (uint32_t)pool->bytes.count;
        /* A pointer to a rule must point to room for a whole one. */
        ARRAY_RESERVE(&pool->bytes, position + sizeof *rule);
        bytes_write_span(&pool->bytes, rule, size);
        index_map_put(&pool->by_hash, hash, size, position);
    }
    return position;
}

void rule_pool_free(rule_pool *pool)
{
    ARRAY_FREE(&pool->bytes);
    index_map_free(&pool->by_hash);
}

const frame_rule *rule_cache_put(rule_cache *cache, file_offset site, bool is_interrupted,
                                 const frame_rule *rule)
{
    if (cache->by_site.count >= SITE_LIMIT || cache->rules.bytes.count >= RULE_BYTES_LIMIT) {
        rule_cache_free(cache);
    }
    uint32_t position = rule_pool_add(&cache->rules, rule);
    index_map_put(&cache->by_site, site, is_interrupted, position);
    return rule_pool_at(&cache->rules, position);
}

void rule_cache_free(rule_cache *cache)
{
    rule_pool_free(&cache->rules);
    index_map_free(&cache->by_site);
}
