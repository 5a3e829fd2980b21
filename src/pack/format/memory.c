#include "pack/format/memory.h"

#include <sys/param.h>

#include "base/cleanup.h"
#include "pack/format/transfer.h"

enum {
    PAGE_WORDS = GRAIN_PAGE / GRAIN_WORD
};

enum word_state {
    WORD_ABSENT,
    WORD_LOADED, /* together with its page, but not asked for */
    WORD_KEPT,
    WORD_ESSENTIAL,
};

struct page {
    uint64_t address;
    bool in_heap;
    bool loaded;
    uint8_t states[PAGE_WORDS];
    uint8_t bytes[GRAIN_PAGE];
};

/* ZGC states no range, but maps its heap from a file of this name. */
static bool is_in_heap(const struct memory_recorder *recorder, uint64_t address)
{
    const struct mapping *mapping = target_mapping_at(recorder->source, address);
    return (address >= recorder->heap_start && address < recorder->heap_end) ||
           (mapping && strstr(mapping->path, "java_heap"));
}

static struct page *page_at(struct memory_recorder *recorder, uint64_t address)
{
    address -= address % GRAIN_PAGE;
    struct page *page = map_get(&recorder->pages, address);
    if (!page) {
        page = NEW(struct page);
        page->address = address;
        page->in_heap = is_in_heap(recorder, address);
        map_put(&recorder->pages, address, page);
    }
    return page;
}

/*
 * A page costs about as much to read as a word. The very last one that was read is no older than
 * any reference that has been taken, so it may serve the words that follow.
 */
static size_t read_source(struct memory_recorder *recorder, uint64_t address, void *buffer,
                          size_t size)
{
    struct target *source = recorder->source;
    __auto_type last = &recorder->last_page;
    size_t offset = address % GRAIN_PAGE;
    if (!last->is_whole || last->address != address - offset) {
        last->address = address - offset;
        last->is_whole = target_read(source, last->address, last->bytes, GRAIN_PAGE);
    }
    if (!last->is_whole)
        return source->operations->read(source, address, buffer, size);
    memcpy(buffer, last->bytes + offset, size);
    return size;
}

/* Fills the absent words from `first` up to `end`, as far as the source has them. */
static void load(struct memory_recorder *recorder, struct page *page, size_t first, size_t end)
{
    uint8_t bytes[GRAIN_PAGE];
    while (first < end) {
        uint64_t address = page->address + first * GRAIN_WORD;
        size_t count =
            read_source(recorder, address, bytes, (end - first) * GRAIN_WORD) / GRAIN_WORD;
        for (size_t i = 0; i < count; i++, first++) {
            if (page->states[first] != WORD_ABSENT)
                continue;
            memcpy(page->bytes + first * GRAIN_WORD, bytes + i * GRAIN_WORD, GRAIN_WORD);
            page->states[first] = WORD_LOADED;
            if (page->in_heap)
                VEC_PUSH(&recorder->unconfirmed, page->address + first * GRAIN_WORD);
        }
        /* Only a pack goes on after a hole. */
        first = recorder->source->packed ? first + 1 : end;
    }
}

static size_t read_in_page(struct memory_recorder *recorder, struct page *page, size_t offset,
                           uint8_t *buffer, size_t size)
{
    size_t grain = page->in_heap ? GRAIN_WORD : recorder->grain;
    size_t first = offset / GRAIN_WORD, end = howmany(offset + size, GRAIN_WORD);
    if (memchr(page->states + first, WORD_ABSENT, end - first)) {
        if (grain > GRAIN_WORD && !page->loaded)
            load(recorder, page, 0, PAGE_WORDS);
        else if (grain == GRAIN_WORD && !(page->in_heap && recorder->heap_sealed))
            load(recorder, page, first, end);
        page->loaded |= grain > GRAIN_WORD;
        const uint8_t *hole = memchr(page->states + first, WORD_ABSENT, end - first);
        if (hole)
            size = MAX(offset, (size_t)(hole - page->states) * GRAIN_WORD) - offset;
    }
    if (size && memchr(page->states + first, WORD_LOADED, end - first))
        for (size_t i = offset / grain * grain / GRAIN_WORD;
             i < roundup(offset + size, grain) / GRAIN_WORD; i++)
            page->states[i] = page->states[i] == WORD_LOADED ? WORD_KEPT : page->states[i];
    memcpy(buffer, page->bytes + offset, size);
    return size;
}

size_t recorder_read(struct memory_recorder *recorder, uint64_t address, void *buffer, size_t size)
{
    size_t done = 0;
    for (size_t part = 0, wanted = 0; part == wanted && done < size; done += part) {
        size_t offset = (address + done) % GRAIN_PAGE;
        wanted = MIN(size - done, GRAIN_PAGE - offset);
        part = read_in_page(recorder, page_at(recorder, address + done), offset,
                            (uint8_t *)buffer + done, wanted);
    }
    return done;
}

void recorder_give_verdict(struct memory_recorder *recorder, bool heap_stood_still)
{
    if (heap_stood_still)
        recorder->heap_bytes += recorder->unconfirmed.count * GRAIN_WORD;
    else
        VEC_EACH(&recorder->unconfirmed, word)
            page_at(recorder, *word)->states[*word % GRAIN_PAGE / GRAIN_WORD] = WORD_ABSENT;
    recorder->heap_sealed |= !heap_stood_still;
    recorder->unconfirmed.count = 0;
}

void recorder_mark_essential(struct memory_recorder *recorder)
{
    MAP_EACH(&recorder->pages, entry) {
        struct page *page = entry->value;
        for (size_t i = 0; i < PAGE_WORDS; i++)
            page->states[i] = page->states[i] == WORD_KEPT ? WORD_ESSENTIAL : page->states[i];
    }
}

/* A run's address counts from the end of the one before it in its part. */
static void transfer_run(struct transfer *io, struct memory_run *run, uint64_t *previous_end)
{
    run->address = *previous_end + transfer_number(io, run->address - *previous_end);
    run->bytes = transfer_bytes(io, run->bytes);
    *previous_end = run->address + run->bytes.size;
}

static int by_key(const void *left, const void *right)
{
    const struct map_entry *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

static void write_words(const struct map_entry *pages, size_t count, enum word_state state,
                        part_list *parts)
{
    struct text *part = NULL;
    uint64_t previous_end = 0;
    for (size_t i = 0; i < count; i++) {
        const struct page *page = pages[i].value;
        const uint8_t *last = page->states + PAGE_WORDS;
        for (const uint8_t *first, *end = page->states;
             (first = memchr(end, (int)state, (size_t)(last - end)));) {
            for (end = first; end < last && *end == state; end++) {
            }
            size_t offset = (size_t)(first - page->states) * GRAIN_WORD;
            struct memory_run run = {page->address + offset,
                                     {page->bytes + offset, (size_t)(end - first) * GRAIN_WORD}};
            part = part ? parts_go_on(parts, PART_MEMORY) : parts_add(parts, PART_MEMORY);
            previous_end = part->length ? previous_end : 0;
            transfer_run(&(struct transfer){.output = part}, &run, &previous_end);
        }
    }
}

void recorder_write(const struct memory_recorder *recorder, part_list *parts)
{
    AUTO_FREE struct map_entry *pages = alloc_zeroed(recorder->pages.count, sizeof *pages);
    size_t count = 0;
    MAP_EACH(&recorder->pages, entry)
        pages[count++] = *entry;
    qsort(pages, count, sizeof *pages, by_key);
    write_words(pages, count, WORD_ESSENTIAL, parts);
    write_words(pages, count, WORD_KEPT, parts);
}

void recorder_free(struct memory_recorder *recorder)
{
    MAP_EACH(&recorder->pages, entry)
        free(entry->value);
    map_free(&recorder->pages);
    VEC_FREE(&recorder->unconfirmed);
}

static uint64_t end_of(const struct memory_run *run)
{
    return run->address + run->bytes.size;
}

bool memory_runs_add(memory_runs *runs, struct span part)
{
    struct transfer io = {.input = part};
    for (uint64_t previous_end = 0; io.input.size && !io.failed;) {
        struct memory_run run = {0};
        transfer_run(&io, &run, &previous_end);
        if (require(&io, end_of(&run) > run.address))
            VEC_PUSH(runs, run);
    }
    return !io.failed;
}

static int by_address(const void *left, const void *right)
{
    const struct memory_run *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

bool memory_runs_sort(memory_runs *runs)
{
    if (runs->count)
        qsort(runs->items, runs->count, sizeof *runs->items, by_address);
    for (size_t i = 1; i < runs->count; i++) {
        if (runs->items[i].address < end_of(&runs->items[i - 1])) {
            runs->count = 0;
            return false;
        }
    }
    return true;
}

static int compare_with_run(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct memory_run *run = item;
    return (address >= end_of(run)) - (address < run->address);
}

size_t memory_runs_read(const memory_runs *runs, uint64_t address, void *buffer, size_t size)
{
    const struct memory_run *run =
        runs->count ? bsearch(&address, runs->items, runs->count, sizeof *run, compare_with_run)
                    : NULL;
    size_t done = 0;
    for (; run && run < runs->items + runs->count && done < size && run->address <= address + done;
         run++) {
        size_t part = MIN(size - done, end_of(run) - (address + done));
        memcpy((uint8_t *)buffer + done, run->bytes.bytes + (address + done - run->address), part);
        done += part;
    }
    return done;
}
