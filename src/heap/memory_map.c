#include "heap/memory_map.h"

#include "base/clock.h"
#include "heap/areas.h"
#include "hotspot/heap/guard.h"
#include "hotspot/threads/java_threads.h"
#include "target/live/live.h"

enum {
    PAGE = 4096,
    GUARD_LIMIT = 64 * 1024,       /* below a thread's stack */
    ARENA_SIZE = 64 * 1024 * 1024, /* glibc aligns each to this */
    SMALL_STACK = 256 * 1024,
    CHUNK_IS_MAPPED = 2,
    CHUNK_HEADER = 16,
    PATIENCE_MS = 100,
};

/* What is known to be used for one thing. An empty one is a clue for the area around it. */
struct claim {
    uint64_t start, end;
    enum memory_use use;
};

struct claims {
    struct vm *vm;
    VEC(struct claim) list;
};

/* No table leads to metaspace, so it is recognised by the classes and constant pools in it. */
static bool claim_metadata(struct klass *klass, void *context)
{
    struct claims *claims = context;
    struct peek peek = vm_peek(claims->vm);
    uint64_t pool = klass->layout_helper < 0
                        ? 0
                        : peek_field(&peek, klass->address, claims->vm->layout.klass_pool);
    VEC_PUSH(&claims->list, {klass->address, klass->address, USE_METASPACE});
    if (pool)
        VEC_PUSH(&claims->list, {pool, pool, USE_METASPACE});
    return true;
}

/* glibc's arenas and its large blocks each begin with a header that has their size. */
static void claim_malloc(struct claims *claims, const struct area *area)
{
    struct target *target = claims->vm->target;
    uint64_t words[3];
    for (uint64_t at = area->start, size; at < area->end; at += size) {
        if (!target_read(target, at, words, sizeof words))
            return;
        bool is_arena = at % ARENA_SIZE == 0 && words[0] > ARENA_SIZE &&
                        words[0] % ARENA_SIZE < PAGE && words[2] <= ARENA_SIZE;
        size = is_arena ? words[2] : words[0] ? 0 : words[1] ^ CHUNK_IS_MAPPED;
        /* Recent releases leave the header out of a block's size. */
        size += size % PAGE == PAGE - CHUNK_HEADER ? CHUNK_HEADER : 0;
        if (!size || size % PAGE || size > area->end - at)
            return;
        VEC_PUSH(&claims->list, {at, at + size, USE_MALLOC});
    }
}

static int by_start(const void *left, const void *right)
{
    const struct claim *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static void gather_claims(struct claims *claims, const struct areas *areas)
{
    struct vm *vm = claims->vm;
    struct claim heap = {.use = USE_JAVA_HEAP};
    if (vm_heap(vm)->collector != COLLECTOR_Z && heap_extent(vm, &heap.start, &heap.end))
        VEC_PUSH(&claims->list, heap);
    for (size_t i = 0; i < vm->code_heap_count; i++)
        VEC_PUSH(&claims->list, {vm->code_heaps[i].low, vm->code_heaps[i].limit, USE_CODE_CACHE});
    java_thread_list threads = {0};
    java_threads_list(vm, &threads);
    VEC_EACH(&threads, thread)
        VEC_PUSH(&claims->list, {thread->stack_low, thread->stack_high, USE_THREAD_STACKS});
    VEC_FREE(&threads);
    klass_each(vm, claim_metadata, claims);
    VEC_EACH(&areas->list, area)
        if (area->kind == AREA_ANONYMOUS && area->bytes &&
            (area->start < heap.start || area->start >= heap.end))
            claim_malloc(claims, area);
    if (claims->list.count)
        qsort(claims->list.items, claims->list.count, sizeof(struct claim), by_start);
}

/* For the part of an area that nothing claims. */
static enum memory_use use_of(const struct areas *areas, const struct area *area)
{
    static const enum memory_use uses[] = {
        [AREA_ANONYMOUS] = USE_OTHER,   [AREA_INACCESSIBLE] = USE_OTHER,
        [AREA_FILE] = USE_MAPPED_FILES, [AREA_Z_HEAP] = USE_JAVA_HEAP,
        [AREA_BREAK] = USE_MALLOC,      [AREA_FIRST_STACK] = USE_THREAD_STACKS};
    const struct area *below = area > areas->list.items ? area - 1 : NULL;
    bool is_guarded = below && below->kind == AREA_INACCESSIBLE && below->end == area->start &&
                      below->end - below->start <= GUARD_LIMIT;
    /* The VM's own threads are in no list, but have a guard below and use little of a stack. */
    return area->kind == AREA_ANONYMOUS && is_guarded && area->bytes <= SMALL_STACK
               ? USE_THREAD_STACKS
               : uses[area->kind];
}

static void share_out(const struct areas *areas, const struct claims *claims,
                      struct memory_map *map)
{
    const struct claim *list = claims->list.items;
    size_t first = 0;
    VEC_EACH(&areas->list, area) {
        while (first < claims->list.count && list[first].end < area->start)
            first++;
        uint64_t rest = area->bytes;
        enum memory_use use = use_of(areas, area);
        for (size_t i = first; i < claims->list.count && list[i].start < area->end; i++) {
            uint64_t start = list[i].start > area->start ? list[i].start : area->start;
            uint64_t end = list[i].end < area->end ? list[i].end : area->end;
            if (list[i].start == list[i].end && start == end && area->kind == AREA_ANONYMOUS)
                use = list[i].use;
            uint64_t bytes = start < end && rest ? area_bytes_in(areas, area, start, end) : 0;
            bytes = bytes < rest ? bytes : rest;
            map->uses[list[i].use].value += bytes;
            rest -= bytes;
        }
        map->uses[use].value += rest;
        map->total.value += area->bytes;
    }
}

/* The JDK counts what it has allocated for them, and clears it, so that all of it is resident. */
static struct figure direct_buffer_bytes(struct vm *vm)
{
    struct klass *bits = klass_named(vm, "java.nio.Bits");
    if (!bits)
        return figure_if(true, 0);
    const struct field *field = klass_find_field(vm, bits, "RESERVED_MEMORY");
    field = field ? field : klass_find_field(vm, bits, "reservedMemory");
    uint64_t patience_ns =
        vm->target->live && !live_is_frozen(vm->target) ? PATIENCE_MS * NS_PER_MS : 0;
    struct heap_guard guard = heap_guard(vm, &patience_ns);
    struct object mirror, counter;
    int64_t bytes = 0;
    bool found = false;
    while (heap_guard_next(&guard))
        found = klass_mirror(vm, bits, &mirror) && field_object(vm, mirror, field, &counter) &&
                (!counter.klass || object_integer(vm, counter, "value", &bytes));
    return figure_if(found && bytes >= 0, (uint64_t)bytes);
}

static void set_direct_buffers_apart(struct vm *vm, struct memory_map *map)
{
    static const enum memory_use sources[] = {USE_MALLOC, USE_OTHER};
    struct figure direct = direct_buffer_bytes(vm);
    map->uses[USE_DIRECT_BUFFERS].known = direct.known;
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        uint64_t *source = &map->uses[sources[i]].value;
        uint64_t part = direct.value < *source ? direct.value : *source;
        *source -= part;
        direct.value -= part;
        map->uses[USE_DIRECT_BUFFERS].value += part;
    }
}

void memory_map_read(struct vm *vm, struct memory_map *map)
{
    *map = (struct memory_map){0};
    struct areas areas;
    struct claims claims = {.vm = vm};
    if (areas_read(vm->target, &areas)) {
        map->total.known = true;
        map->swapped = areas.swapped;
        for (int use = 0; use < USE_COUNT; use++)
            map->uses[use].known = true;
        gather_claims(&claims, &areas);
        share_out(&areas, &claims, map);
        set_direct_buffers_apart(vm, map);
    }
    VEC_FREE(&claims.list);
    areas_free(&areas);
}
