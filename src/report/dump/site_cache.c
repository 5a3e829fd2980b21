#include "report/dump/site_cache.h"

void text_add_cached_site(struct text *text, struct site_cache *cache, const struct site *site)
{
    while (cache->sites.count <= site->number)
        VEC_PUSH(&cache->sites, {0});
    struct rendered_site *rendered = &cache->sites.items[site->number];
    if (!rendered->length) {
        rendered->start = cache->rendered.length;
        cache->render(&cache->rendered, site, cache->context);
        rendered->length = cache->rendered.length - rendered->start;
    }
    text_add_bytes(text, cache->rendered.data + rendered->start, rendered->length);
}

void site_cache_free(struct site_cache *cache)
{
    text_free(&cache->rendered);
    VEC_FREE(&cache->sites);
}
