#include "hotspot/gc/spaces.h"

enum {
    NUMA_NODE_LIMIT = 1024,
    SMALLEST_PAGE = 4096,
};

static const struct {
    const char *name, *flag;
} collectors[] = {
    [GC_SERIAL] = {"Serial", "UseSerialGC"},
    [GC_PARALLEL] = {"Parallel", "UseParallelGC"},
    [GC_CMS] = {"CMS", "UseConcMarkSweepGC"},
    [GC_G1] = {"G1", "UseG1GC"},
    [GC_SHENANDOAH] = {"Shenandoah", "UseShenandoahGC"},
    [GC_Z] = {"ZGC", "UseZGC"},
    [GC_EPSILON] = {"Epsilon", "UseEpsilonGC"},
};

enum gc_kind gc_kind_of(struct vm *vm)
{
    for (size_t i = 0; i < COUNT_OF(collectors); i++)
        if (vm_flag(vm, collectors[i].flag))
            return (enum gc_kind)i;
    return GC_SERIAL; /* old JVMs on small machines set no flag */
}

const char *gc_kind_name(enum gc_kind kind)
{
    return collectors[kind].name;
}

/* Some JVMs keep it in the heap's object, and others in a static variable. */
static uint64_t generation_at(struct peek *peek, const struct vm_layout *layout,
                              struct vm_field field)
{
    return peek_field(peek, field.is_static ? 0 : peek_static(peek, layout->collected_heap), field);
}

static void add_space(struct peek *peek, const struct vm_layout *layout, enum gc_kind kind,
                      uint64_t address, enum space_role role, space_list *spaces)
{
    bool is_mutable = kind == GC_PARALLEL;
    struct space space = {
        peek_field(peek, address, is_mutable ? layout->mutable_bottom : layout->contiguous_bottom),
        peek_field(peek, address, is_mutable ? layout->mutable_top : layout->contiguous_top), role};
    peek->failed |= space.top < space.bottom;
    if (!peek->failed)
        VEC_PUSH(spaces, space);
}

bool generation_spaces(struct vm *vm, enum gc_kind kind, space_list *spaces)
{
    static const enum space_role roles[] = {SPACE_EDEN, SPACE_SURVIVOR, SPACE_SURVIVOR, SPACE_OLD};
    const struct vm_layout *layout = &vm->layout;
    struct peek peek = vm_peek(vm);
    if (kind == GC_EPSILON) {
        add_space(&peek, layout, kind, generation_at(&peek, layout, layout->epsilon_space),
                  SPACE_ANY, spaces);
        return !peek.failed;
    }
    if (kind != GC_SERIAL && kind != GC_PARALLEL && kind != GC_CMS)
        return false;
    const struct vm_field serial[] = {layout->serial_eden, layout->serial_from, layout->serial_to,
                                      layout->serial_old_space};
    const struct vm_field parallel[] = {layout->parallel_eden, layout->parallel_from,
                                        layout->parallel_to, layout->parallel_old_space};
    bool is_parallel = kind == GC_PARALLEL;
    uint64_t young =
        generation_at(&peek, layout, is_parallel ? layout->parallel_young : layout->serial_young);
    uint64_t old =
        generation_at(&peek, layout, is_parallel ? layout->parallel_old : layout->serial_old);
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        if (roles[i] == SPACE_OLD && kind == GC_CMS)
            return false;
        uint64_t space = peek_field(&peek, roles[i] == SPACE_OLD ? old : young,
                                    is_parallel ? parallel[i] : serial[i]);
        add_space(&peek, layout, kind, space, roles[i], spaces);
    }
    return !peek.failed;
}

static uint64_t z_used(struct vm *vm, struct peek *peek, uint64_t heap)
{
    const struct vm_layout *layout = &vm->layout;
    bool is_older = layout->older_zgc.heap.present && !vm_flag(vm, "ZGenerational");
    const struct zgc_layout *zgc = is_older ? &layout->older_zgc : &layout->zgc;
    uint64_t allocator =
        heap + peek_layout(peek, zgc->heap) + peek_layout(peek, zgc->page_allocator);
    if (zgc->used.present)
        return peek_field(peek, allocator, zgc->used);
    uint64_t first =
        peek_field(peek, allocator, nested_field(layout->z_partitions, layout->z_partition_first));
    uint64_t count = peek_static(peek, layout->z_partition_count);
    uint64_t used = 0;
    for (uint64_t i = 0; i < count && i < NUMA_NODE_LIMIT; i++)
        used += peek_field(peek, first + i * Z_PARTITION_STRIDE, layout->z_partition_used);
    return used;
}

/* The count is in the heap's object itself, or in one that it points to. */
static uint64_t count_in(struct peek *peek, uint64_t heap, struct vm_field holder,
                         struct vm_field count)
{
    return peek_field(peek, holder.present ? peek_field(peek, heap, holder) : heap, count);
}

struct figure heap_used(struct vm *vm, enum gc_kind kind)
{
    const struct vm_layout *layout = &vm->layout;
    struct peek peek = vm_peek(vm);
    uint64_t heap = peek_static(&peek, layout->collected_heap);
    uint64_t used = 0;
    if (kind == GC_G1) {
        used = count_in(&peek, heap, layout->g1_allocator, layout->g1_used);
    } else if (kind == GC_SHENANDOAH) {
        used = count_in(&peek, heap, layout->shenandoah_used_holder, layout->shenandoah_used);
        /* A count in the free set is cleared each time that set is rebuilt. */
        peek.failed |= !used;
    } else if (kind == GC_Z) {
        used = z_used(vm, &peek, heap);
    } else {
        space_list spaces = {0};
        peek.failed |= !generation_spaces(vm, kind, &spaces);
        VEC_EACH(&spaces, space)
            used += space->top - space->bottom;
        VEC_FREE(&spaces);
    }
    return figure_if(!peek.failed, used);
}

struct figure heap_used_after_marking(struct vm *vm, uint64_t heap_limit)
{
    const struct vm_layout *layout = &vm->layout;
    struct peek peek = vm_peek(vm);
    if (!layout->heap_used_at_last_gc.present) {
        uint64_t used = peek_word(&peek, vm_symbol(vm, SYMBOL_HEAP_USED_AT_LAST_GC));
        return figure_if(!peek.failed && used && used <= heap_limit, used);
    }
    uint64_t heap = peek_static(&peek, layout->collected_heap);
    uint64_t used = peek_field(&peek, heap, layout->heap_used_at_last_gc);
    uint64_t capacity = peek_field(&peek, heap, layout->heap_capacity_at_last_gc);
    return figure_if(!peek.failed && used && used <= capacity && capacity <= heap_limit &&
                         capacity % SMALLEST_PAGE == 0,
                     used);
}

struct figure old_generation_limit(struct vm *vm, enum gc_kind kind)
{
    const struct vm_layout *layout = &vm->layout;
    struct peek peek = vm_peek(vm);
    uint64_t limit = 0;
    if (kind == GC_PARALLEL)
        limit = peek_field(&peek, generation_at(&peek, layout, layout->parallel_old),
                           layout->parallel_old_limit);
    else if (kind == GC_SERIAL || kind == GC_CMS)
        limit = 8 * peek_field(&peek, generation_at(&peek, layout, layout->serial_old),
                               nested_field(layout->generation_reserved, layout->region_words));
    return figure_if(!peek.failed && limit, limit);
}
