#include "target/target.h"

#include <sys/param.h>

#include "base/cleanup.h"
#include "base/span.h"

enum {
    PAGE_BYTES = 4096,
    CACHED_PAGES = 512
};

struct page {
    uint64_t address;
    uint64_t generation;
    /* The first and the last load that found these bytes, by the cache's count of loads. */
    uint64_t first_load, last_load;
    bool readable;
    uint8_t *bytes;
};

/* Reading a page costs about as much as reading a word, and VM structures cluster. */
struct page_cache {
    uint64_t generation;
    uint64_t loads;
    struct page slots[CACHED_PAGES];
};

static struct page *slot_for(struct target *target, uint64_t address)
{
    if (!target->pages) {
        target->pages = NEW(struct page_cache);
        target->pages->generation = 1;
    }
    return &target->pages->slots[(address * 0x9e3779b97f4a7c15 >> 40) % CACHED_PAGES];
}

static bool holds(const struct target *target, const struct page *slot, uint64_t address)
{
    return slot->generation == target->pages->generation && slot->address == address;
}

static const uint8_t *cached_page(struct target *target, uint64_t address)
{
    struct page *slot = slot_for(target, address);
    if (!holds(target, slot, address)) {
        if (!slot->bytes)
            slot->bytes = alloc_bytes(PAGE_BYTES);
        slot->address = address;
        slot->generation = target->pages->generation;
        slot->first_load = slot->last_load = ++target->pages->loads;
        slot->readable = target_read(target, address, slot->bytes, PAGE_BYTES);
    }
    return slot->readable ? slot->bytes : NULL;
}

static void reload(struct target *target, struct page *slot)
{
    uint8_t bytes[PAGE_BYTES];
    bool readable = target_read(target, slot->address, bytes, PAGE_BYTES);
    slot->last_load = ++target->pages->loads;
    /* Two pages that point to each other would otherwise take turns for ever. */
    if (readable && slot->readable && memcmp(bytes, slot->bytes, PAGE_BYTES) == 0)
        return;
    if (readable)
        memcpy(slot->bytes, bytes, PAGE_BYTES);
    slot->readable = readable;
    slot->first_load = slot->last_load;
}

void target_refresh_older(struct target *target, uint64_t address, size_t size, uint64_t than)
{
    if (!target->live || !than)
        return;
    than -= than % PAGE_BYTES;
    const struct page *source = slot_for(target, than);
    uint64_t since = holds(target, source, than) ? source->first_load : target->pages->loads;
    for (uint64_t page = address - address % PAGE_BYTES; page < address + size;
         page += PAGE_BYTES) {
        struct page *slot = slot_for(target, page);
        if (holds(target, slot, page) && slot->last_load < since)
            reload(target, slot);
    }
}

bool target_read_cached(struct target *target, uint64_t address, void *buffer, size_t size)
{
    if (size > PAGE_BYTES || target->packed)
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

static bool read_string_by_words(struct target *target, uint64_t address, char *buffer, size_t size)
{
    for (size_t done = 0, part; done < size; done += part) {
        part = MIN(size - done, sizeof address - (address + done) % sizeof address);
        if (!target_read(target, address + done, buffer + done, part))
            return false;
        if (memchr(buffer + done, '\0', part))
            return true;
    }
    return false;
}

bool target_read_string(struct target *target, uint64_t address, char *buffer, size_t size)
{
    if (target->packed)
        return read_string_by_words(target, address, buffer, size);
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

bool target_blocked_call(struct target *target, const struct snapshot *snapshot,
                         struct system_call *call)
{
    *call = snapshot->call;
    if (snapshot->method != CAPTURE_STOPPED && snapshot->method != CAPTURE_CORE)
        return snapshot->method == CAPTURE_RESTING && call->number >= 0;
    uint8_t code[4];
    bool has_code = target_read_cached(target, snapshot->registers.pc, code, sizeof code);
    return target->cpu->interrupted_call(&snapshot->registers,
                                         (struct span){code, has_code ? sizeof code : 0}, call);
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

const uint8_t *memory_copy_add(struct memory_copy *copy, struct target *target, uint64_t address,
                               size_t size, unsigned label)
{
    uint8_t *bytes = (uint8_t *)text_reserve(&copy->bytes, size);
    if (!target_read_cached(target, address, bytes, size))
        return NULL;
    VEC_PUSH(&copy->blocks, {address, size, copy->bytes.length, label});
    copy->bytes.length += size;
    return bytes;
}

void memory_copies_compare(struct target *target, const struct memory_copy *copies, size_t count,
                           bool *unchanged)
{
    size_t blocks = 0;
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        blocks += copies[i].blocks.count;
        size += copies[i].bytes.length;
    }
    AUTO_FREE struct read_request *reads = alloc_zeroed(blocks, sizeof *reads);
    AUTO_FREE uint8_t *again = alloc_bytes(size);
    struct read_request *read = reads;
    for (size_t i = 0, start = 0; i < count; start += copies[i++].bytes.length)
        VEC_EACH(&copies[i].blocks, block)
            *read++ = (struct read_request){block->address, again + start + block->offset,
                                            block->size, false};
    target_read_many(target, reads, blocks);
    read = reads;
    for (size_t i = 0; i < count; i++) {
        unchanged[i] = true;
        VEC_EACH(&copies[i].blocks, block) {
            unchanged[i] &=
                read->done && !memcmp(read->buffer, block_bytes(&copies[i], block), block->size);
            read++;
        }
    }
}
