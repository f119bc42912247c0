/* The rules of the sites seen so far, each distinct rule stored once. All zeros is empty.
 * A full cache starts again, so its memory is bounded. */
#ifndef LOOPSCOPE_UNWIND_RULE_CACHE_H
#define LOOPSCOPE_UNWIND_RULE_CACHE_H

#include "base/bytes.h"
#include "base/index_map.h"
#include "unwind/rule.h"

typedef struct {
    byte_buffer bytes; /* each rule at its rule_size() */
    index_map by_hash;
} rule_pool;

/* The position of the rule in the pool. */
uint32_t rule_pool_add(rule_pool *pool, const frame_rule *rule);
void rule_pool_free(rule_pool *pool);

/* Valid until the pool next changes. */
static inline const frame_rule *rule_pool_at(const rule_pool *pool, uint32_t position)
{
    return (const frame_rule *)(const void *)(pool->bytes.items + position);
}

typedef struct {
    rule_pool rules;
    index_map by_site;
} rule_cache;

/* The stored rule, or NULL. Valid until the next rule_cache_put(). */
static inline const frame_rule *rule_cache_get(const rule_cache *cache, file_offset site,
                                               bool is_interrupted)
{
    uint32_t position = index_map_get(&cache->by_site, site, is_interrupted);
    return position != NO_INDEX ? rule_pool_at(&cache->rules, position) : NULL;
}

/* Returns the stored copy. */
const frame_rule *rule_cache_put(rule_cache *cache, file_offset site, bool is_interrupted,
                                 const frame_rule *rule);
void rule_cache_free(rule_cache *cache);

#endif
