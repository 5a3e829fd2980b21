#include "target/target.h"

enum {
    PAGE_BYTES = 4096,
    CACHED_PAGES = 512
};

/* Reading a page costs about as much as reading a word, and VM structures cluster. */
struct page_cache {
    uint64_t generation;
    struct {
        uint64_t address;
        uint64_t generation;
        bool readable;
        uint8_t *bytes;
    } slots[CACHED_PAGES];
};

static const uint8_t *cached_page(struct target *target, uint64_t address)
{
    if (!target->pages) {
        target->pages = NEW(struct page_cache);
        target->pages->generation = 1;
    }
    struct page_cache *cache = target->pages;
    __auto_type slot = &cache->slots[(address * 0x9e3779b97f4a7c15 >> 40) % CACHED_PAGES];
    if (slot->generation != cache->generation || slot->address != address) {
        if (!slot->bytes)
            slot->bytes = alloc_bytes(PAGE_BYTES);
        slot->address = address;
        slot->generation = cache->generation;
        slot->readable = target_read(target, address, slot->bytes, PAGE_BYTES);
    }
    return slot->readable ? slot->bytes : NULL;
}

bool target_read_cached(struct target *target, uint64_t address, void *buffer, size_t size)
{
    if (size > PAGE_BYTES)
        return target_read(target, address, buffer, size);
    for (uint8_t *out = buffer; size > 0;) {
        size_t offset = address % PAGE_BYTES;
        size_t part = size < PAGE_BYTES - offset ? size : PAGE_BYTES - offset;
        const uint8_t *page = cached_page(target, address - offset);
        if (page)
            memcpy(out, page + offset, part);
        else if (!target_read(target, address, out, part)) /* a core can end inside a page */
            return false;
        out += part;
        address += part;
        size -= part;
    }
    return true;
}

bool target_read_string(struct target *target, uint64_t address, char *buffer, size_t size)
{
    for (size_t done = 0; done < size;) {
        size_t offset = (address + done) % PAGE_BYTES;
        const uint8_t *page = cached_page(target, address + done - offset);
        if (!page)
            return false;
        size_t part = size - done < PAGE_BYTES - offset ? size - done : PAGE_BYTES - offset;
        if (memccpy(buffer + done, page + offset, '\0', part))
            return true;
        done += part;
    }
    return false;
}

void target_forget_pages(struct target *target)
{
    if (target->pages && target->live)
        target->pages->generation++;
}

void target_read_many(struct target *target, struct read_request *requests, size_t count)
{
    if (target->operations->read_many) {
        target->operations->read_many(target, requests, count);
        return;
    }
    for (struct read_request *request = requests; count > 0; request++, count--)
        request->done = target_read(target, request->address, request->buffer, request->size);
}

const struct mapping *target_mapping_at(const struct target *target, uint64_t address)
{
    size_t low = 0;
    size_t high = target->mappings.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct mapping *mapping = &target->mappings.items[middle];
        if (address < mapping->start)
            high = middle;
        else if (address >= mapping->end)
            low = middle + 1;
        else
            return mapping;
    }
    return NULL;
}

void target_close(struct target *target)
{
    if (!target)
        return;
    for (size_t i = 0; target->pages && i < CACHED_PAGES; i++)
        free(target->pages->slots[i].bytes);
    free(target->pages);
    VEC_FREE(&target->mappings);
    target->operations->close(target);
}
