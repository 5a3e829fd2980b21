/* The memory in a pack: taken from a source as it is asked for, and read back from the parts. */
#pragma once

#include "base/map.h"
#include "pack/format/container.h"
#include "target/target.h"

/* How much is kept around each byte that is read. */
enum grain {
    GRAIN_WORD = 8,
    GRAIN_LINE = 64,
    GRAIN_PAGE = 4096,
};

/*
 * A word is taken once and never changes. The Java heap is taken word by word, each when it is
 * first asked for, so that no object is older than the reference that led to it.
 */
struct memory_recorder {
    struct target *source;
    enum grain grain; /* outside the Java heap */
    uint64_t heap_start, heap_end;
    bool heap_sealed; /* no more of it is taken */
    uint64_t heap_bytes;
    struct map pages;
    struct {
        uint64_t address;
        bool is_whole;
        uint8_t bytes[GRAIN_PAGE];
    } last_page;               /* that was read from the source */
    VEC(uint64_t) unconfirmed; /* the words of the heap since the last verdict */
};

/* Gives the length of the readable prefix. */
size_t recorder_read(struct memory_recorder *recorder, uint64_t address, void *buffer, size_t size);
/* Keeps the heap's latest words; or, if objects may have moved, drops them and seals the heap. */
void recorder_give_verdict(struct memory_recorder *recorder, bool heap_stood_still);
/* What has been taken so far is written first, where a cut spares it. */
void recorder_mark_essential(struct memory_recorder *recorder);
void recorder_write(const struct memory_recorder *recorder, part_list *parts);
void recorder_free(struct memory_recorder *recorder);

struct memory_run {
    uint64_t address;
    struct span bytes;
};

/* By address. The bytes belong to the parts. */
typedef VEC(struct memory_run) memory_runs;

/* False if the part makes no sense. */
bool memory_runs_add(memory_runs *runs, struct span part);
/* Call it after the last part. If runs overlap, it drops all and gives false. */
bool memory_runs_sort(memory_runs *runs);
size_t memory_runs_read(const memory_runs *runs, uint64_t address, void *buffer, size_t size);
