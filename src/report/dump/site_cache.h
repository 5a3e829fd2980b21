/* A server's threads share most of their frames, so a report renders each site only once. */
#pragma once

#include "base/text.h"
#include "base/vec.h"
#include "model/location.h"

struct rendered_site {
    size_t start, length;
};

/* Set `render` and `context` in a zeroed one. */
struct site_cache {
    void (*render)(struct text *text, const struct site *site, const void *context);
    const void *context;
    struct text rendered;
    VEC(struct rendered_site) sites;
};

void text_add_cached_site(struct text *text, struct site_cache *cache, const struct site *site);
void site_cache_free(struct site_cache *cache);
