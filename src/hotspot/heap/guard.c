#include "hotspot/heap/guard.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/hash.h"
#include "hotspot/heap/gc_counts.h"
#include "hotspot/heap/zgc.h"

enum {
    OPEN_RUNS = 3,
    HEADER_WORDS = 32,
    /* A JVM that does little but collect may run for a millisecond between two pauses. */
    POLL_US = 100,
};

/* Each cycle leaves its cause, its time and the heap's use in the CollectedHeap. */
static bool digest_cycle_records(struct vm *vm, uint32_t *digest)
{
    struct peek peek = vm_peek(vm);
    uint64_t words[HEADER_WORDS];
    uint64_t address = peek_static(&peek, vm->layout.collected_heap);
    size_t count = peek_layout(&peek, vm->layout.collected_heap_header_size) / sizeof *words;
    count = count < HEADER_WORDS ? count : HEADER_WORDS;
    if (peek.failed || !target_read(vm->target, address, words, count * sizeof *words))
        return false;
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash = hash_mix(hash, words[i]);
    *digest = (uint32_t)(hash ^ hash >> 32);
    return true;
}

/*
 * The concurrent collectors count few of their pauses as collections, or none. But they start to
 * move objects, and forget where they moved them to, only at a safepoint. A stripped libjvm hides
 * the count of those, and shows only that a cycle has begun or ended.
 */
static bool read_concurrent_signs(struct vm *vm, struct heap_signs *signs)
{
    const struct heap *heap = vm->heap;
    uint64_t counter = vm_symbol(vm, SYMBOL_SAFEPOINT_COUNTER);
    return (counter ? target_read(vm->target, counter, &signs->safepoints, sizeof signs->safepoints)
                    : digest_cycle_records(vm, &signs->safepoints)) &&
           (!heap->zgc || zgc_good_colour(vm, heap->zgc, &signs->colour));
}

static bool unmoved_objects_stayed(struct vm *vm)
{
    const struct map *unmoved = &vm->unmoved_objects;
    if (!unmoved->count)
        return true;
    AUTO_FREE struct read_request *requests = alloc_zeroed(unmoved->count, sizeof *requests);
    AUTO_FREE uint64_t *words = alloc_zeroed(unmoved->count, sizeof *words);
    size_t count = 0;
    MAP_EACH(unmoved, entry) {
        requests[count] = (struct read_request){entry->key, &words[count], sizeof *words, false};
        count++;
    }
    target_read_many(vm->target, requests, count);
    for (size_t i = 0; i < count; i++)
        if (!requests[i].done || heap_word_forwards(vm->heap, words[i]))
            return false;
    return true;
}

/* Gives why the heap cannot be read now, or NULL. */
static const char *observe(struct vm *vm)
{
    if (!vm->target->live)
        return vm_heap(vm)->closed;
    bool is_concurrent = vm_heap(vm)->collector != COLLECTOR_PLAIN;
    struct heap *heap = vm->heap;
    /* First, because the counters vouch for the places where it looks. */
    bool stayed = unmoved_objects_stayed(vm);
    struct gc_counts counts = gc_counts_now(vm);
    struct heap_signs signs = {.count = counts.count, .full_count = counts.full_count};
    if (is_concurrent && !read_concurrent_signs(vm, &signs))
        counts.unreadable = true;
    const char *reason = gc_counts_obstacle(counts);
    if (reason || !stayed || signs.count != heap->signs.count ||
        signs.full_count != heap->signs.full_count || signs.colour != heap->signs.colour ||
        signs.safepoints != heap->signs.safepoints || !heap->epoch) {
        heap->signs = signs;
        heap->epoch = reason ? 0 : ++heap->epochs;
        map_free(&vm->unmoved_objects);
        target_forget_pages(vm->target);
        /* The collection may have unloaded classes, and freed their code. */
        if (heap->epoch > 1) {
            vm->metadata_epoch++;
            vm->code_epoch++;
        }
    }
    return reason;
}

uint64_t heap_epoch(struct vm *vm)
{
    return observe(vm) ? 0 : vm->heap->epoch;
}

static const char *await_rest(struct vm *vm, uint64_t *patience_ns)
{
    const char *reason = observe(vm);
    while (reason && vm->target->live && patience_ns && *patience_ns &&
           !gc_counts_now(vm).unreadable) {
        uint64_t start = monotonic_ns();
        nanosleep(&(struct timespec){.tv_nsec = POLL_US * NS_PER_US}, NULL);
        reason = observe(vm);
        uint64_t waited = monotonic_ns() - start;
        *patience_ns -= waited < *patience_ns ? waited : *patience_ns;
    }
    return reason;
}

bool heap_await_rest(struct vm *vm, uint64_t *patience_ns)
{
    return !await_rest(vm, patience_ns);
}

bool heap_guard_next(struct heap_guard *guard)
{
    struct vm *vm = guard->vm;
    bool is_first = guard->runs++ == 0;
    if (!vm)
        return is_first;
    if (is_first)
        guard->nested = vm_heap(vm)->guarded || !vm->target->live;
    struct heap *heap = vm->heap;
    if (guard->nested) {
        guard->unknown = heap->closed;
        guard->epoch = heap_last_epoch(vm);
        return is_first;
    }
    if (!is_first && (guard->unknown || heap_epoch(vm) == guard->epoch)) {
        heap->guarded = false;
        heap->closed = NULL;
        return false;
    }
    guard->unknown = guard->runs > OPEN_RUNS ? "the collector kept moving objects"
                                             : await_rest(vm, guard->patience_ns);
    guard->epoch = guard->unknown ? 0 : heap->epoch;
    heap->guarded = true;
    heap->closed = guard->unknown;
    return true;
}
