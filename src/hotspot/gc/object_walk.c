#include "hotspot/gc/object_walk.h"

#include "base/bytes.h"
#include "base/clock.h"
#include "hotspot/gc/all_classes.h"
#include "hotspot/gc/regions.h"
#include "hotspot/threads/java_threads.h"
#include "vmstructs/mark_word.h"
#include "vmstructs/object_size.h"

enum {
    WINDOW_SIZE = 128 * 1024, /* it stays in the processor's cache */
    HEAD_SIZE = 256,          /* what sizes an object lies within this much of its start */
    SLICE_SIZE = 4 << 20,     /* between two looks at the clock */
    PROOF_LENGTH = 4,         /* objects in a row that show that the track is found again */
    SPREAD = 16,
    WALL_PER_CPU = 10, /* bounds a walk that waits for the disk */
};

static void add_class(struct klass *klass, void *context)
{
    struct object_walk *walk = context;
    struct vm *vm = walk->vm;
    struct class_tally tally = {.klass = klass, .layout_helper = klass->layout_helper};
    struct peek peek = vm_peek(vm);
    if (klass->address == peek_static(&peek, vm->layout.class_klass)) {
        tally.size_offset = (uint32_t)peek_static(&peek, vm->layout.mirror_size_offset);
    } else if (strcmp(klass->name, "jdk.internal.vm.StackChunk") == 0) {
        const struct field *size = klass_find_field(vm, klass, "size");
        tally.size_offset = size ? size->offset : 0;
        tally.is_stack_chunk = true;
    } else if (klass->layout_helper > 0) {
        tally.fixed_size = instance_bytes(klass->layout_helper);
    }
    if (tally.size_offset <= HEAD_SIZE - sizeof(uint32_t))
        VEC_PUSH(&walk->classes, tally);
}

static int by_bottom(const void *left, const void *right)
{
    const struct space *a = left, *b = right;
    return (a->bottom > b->bottom) - (a->bottom < b->bottom);
}

/* A buffer goes on past its end, by room for a filler or for prefetching. */
static uint64_t buffer_reserve(const struct object_walk *walk)
{
    struct vm *vm = walk->vm;
    struct peek peek = vm_peek(vm);
    uint64_t prefetch = 8 * peek_static(&peek, vm->layout.tlab_prefetch_reserve);
    peek = vm_peek(vm);
    uint64_t filler = vm->layout.tlab_filler_reserve.present
                          ? 8 * peek_static(&peek, vm->layout.tlab_filler_reserve)
                          : vm_heap(vm)->array_length_offset + 4;
    return ((prefetch > filler ? prefetch : filler) + walk->alignment - 1) & -walk->alignment;
}

static void find_gaps(struct object_walk *walk)
{
    const struct vm_layout *layout = &walk->vm->layout;
    uint64_t reserve = buffer_reserve(walk);
    java_thread_list threads = {0};
    java_threads_list(walk->vm, &threads);
    VEC_EACH(&threads, thread) {
        struct peek peek = vm_peek(walk->vm);
        uint64_t buffer = thread->address + peek_layout(&peek, layout->thread_tlab);
        uint64_t top = peek_field(&peek, buffer, layout->tlab_top);
        uint64_t end = peek_field(&peek, buffer, layout->tlab_real_end);
        if (!peek.failed && top && top <= end && (top | end) % walk->alignment == 0)
            VEC_PUSH(&walk->gaps, {.bottom = top, .top = end + reserve});
    }
    VEC_FREE(&threads);
    if (walk->gaps.count)
        qsort(walk->gaps.items, walk->gaps.count, sizeof *walk->gaps.items, by_bottom);
}

void object_walk_begin(struct object_walk *walk, struct vm *vm)
{
    const struct heap *heap = vm_heap(vm);
    enum gc_kind kind = gc_kind_of(vm);
    *walk = (struct object_walk){.vm = vm, .may_forward = kind == GC_SHENANDOAH};
    target_forget_pages(vm->target);
    const struct flag *flag = flags_find(&vm->flags, "ObjectAlignmentInBytes");
    struct peek peek = vm_peek(vm);
    walk->alignment = flag ? peek_unsigned(&peek, flag->address, 4) : 0;
    if (!heap->readable || walk->alignment < 8 || walk->alignment > HEAD_SIZE ||
        walk->alignment & (walk->alignment - 1))
        return;
    /* In this order, each buffer below a top is either a gap or has been filled up. */
    walk->has_all_spaces = kind == GC_G1 || kind == GC_SHENANDOAH
                               ? region_spaces(vm, kind, &walk->spaces)
                               : generation_spaces(vm, kind, &walk->spaces);
    target_forget_pages(vm->target);
    find_gaps(walk);
    /* A dead object's class may have been unloaded, so only listed classes are believed. */
    each_class_and_array(vm, add_class, walk);
    VEC_EACH(&walk->classes, tally) {
        uint64_t address = tally->klass->address;
        map_put(&walk->by_header,
                heap->narrow_klasses ? (address - heap->klass_base) >> heap->klass_shift : address,
                tally);
    }
    walk->window = alloc_zeroed(WINDOW_SIZE + HEAD_SIZE, 1);
}

/* The start of an object; NULL if it is unreadable. What lies past `top` is of no meaning. */
static const uint8_t *head_at(struct object_walk *walk, uint64_t address, uint64_t top)
{
    if (address < walk->window_start ||
        (top - address < HEAD_SIZE ? top : address + HEAD_SIZE) > walk->window_end) {
        struct target *target = walk->vm->target;
        size_t size = top - address < WINDOW_SIZE ? top - address : WINDOW_SIZE;
        walk->window_start = address;
        walk->window_end = address + target->operations->read(target, address, walk->window, size);
    }
    return address < walk->window_end ? walk->window + (address - walk->window_start) : NULL;
}

static inline uint64_t class_word(const struct vm *vm, const uint8_t *head)
{
    if (vm->heap->compact_headers)
        return mark_klass(&vm->layout, load_u64(head));
    return vm->heap->narrow_klasses ? load_u32(head + 8) : load_u64(head + 8);
}

/* 0 if it makes no sense. */
static inline uint64_t size_of(const struct object_walk *walk, const struct class_tally *tally,
                               const uint8_t *head)
{
    if (tally->fixed_size)
        return tally->fixed_size;
    const struct heap *heap = walk->vm->heap;
    uint64_t size = 0;
    if (tally->layout_helper < 0) {
        size = array_bytes(tally->layout_helper, load_u32(head + heap->array_length_offset));
    } else if (tally->size_offset) {
        uint64_t words = load_u32(head + tally->size_offset);
        size = tally->is_stack_chunk
                   ? stack_chunk_bytes(tally->layout_helper, words, heap->reference_size)
                   : 8 * words;
    }
    return (size + walk->alignment - 1) & -walk->alignment;
}

static bool objects_start_at(struct object_walk *walk, uint64_t address, uint64_t top)
{
    for (int i = 0; i < PROOF_LENGTH && address < top; i++) {
        const uint8_t *head = head_at(walk, address, top);
        const struct class_tally *tally =
            head ? map_get(&walk->by_header, class_word(walk->vm, head)) : NULL;
        uint64_t size = tally ? size_of(walk, tally, head) : 0;
        if (!size || size > top - address)
            return false;
        address += size;
    }
    return true;
}

/* Gives where it stopped: at `until` or beyond, or else at what is no object. */
static uint64_t count_objects(struct object_walk *walk, uint64_t address, uint64_t until,
                              uint64_t top)
{
    uint64_t last_word = 0;
    struct class_tally *tally = NULL;
    for (const uint8_t *head; address < until && (head = head_at(walk, address, top));) {
        uint64_t start = address;
        uint64_t stop = walk->window_end >= top ? top : walk->window_end - HEAD_SIZE + 1;
        stop = stop < until ? stop : until;
        do {
            const uint8_t *object = head + (address - start);
            uint64_t word = class_word(walk->vm, object);
            if (word != last_word)
                tally = map_get(&walk->by_header, last_word = word);
            uint64_t size = tally ? size_of(walk, tally, object) : 0;
            if (!size || size > top - address)
                return address;
            if (walk->may_forward && mark_state(load_u64(object)) == MARK_FORWARDED) {
                walk->unused_bytes += size;
            } else {
                tally->instances++;
                tally->bytes += size;
                if (tally->is_wanted && walk->wanted.count < walk->wanted_limit)
                    VEC_PUSH(&walk->wanted, address);
            }
            address += size;
        } while (address < stop);
    }
    return address;
}

struct deadline {
    uint64_t cpu_ns, wall_ns; /* 0 for none */
};

static bool has_passed(struct deadline deadline)
{
    return deadline.cpu_ns && (clock_ns(CLOCK_THREAD_CPUTIME_ID) > deadline.cpu_ns ||
                               monotonic_ns() > deadline.wall_ns);
}

static void walk_stretch(struct object_walk *walk, uint64_t address, uint64_t top,
                         struct deadline deadline)
{
    bool is_lost = false;
    while (address < top && !has_passed(deadline)) {
        uint64_t until = top - address < SLICE_SIZE ? top : address + SLICE_SIZE;
        uint64_t start = address;
        if (is_lost && !head_at(walk, address, top)) {
            /* A core that lacks this may have a later part, but a damaged top leads nowhere. */
            address = top - address < SPREAD * (uint64_t)SLICE_SIZE ? until : top;
        } else if (is_lost) {
            while (address < until && head_at(walk, address, top) &&
                   (is_lost = !objects_start_at(walk, address, top)))
                address += walk->alignment;
        } else {
            address = count_objects(walk, address, until, top);
            is_lost = address < until;
            if (!is_lost)
                continue;
            start = address;
            address += walk->alignment;
        }
        walk->unparsed_bytes += address - start;
    }
    walk->unread_bytes += address < top ? top - address : 0;
}

static void walk_space(struct object_walk *walk, struct space space, struct deadline deadline)
{
    size_t first = 0;
    for (size_t past = walk->gaps.count; first < past;) {
        size_t middle = (first + past) / 2;
        if (walk->gaps.items[middle].bottom < space.bottom)
            first = middle + 1;
        else
            past = middle;
    }
    for (size_t i = first; i < walk->gaps.count && walk->gaps.items[i].bottom < space.top; i++) {
        struct space gap = walk->gaps.items[i];
        if (gap.bottom < space.bottom)
            continue;
        walk_stretch(walk, space.bottom, gap.bottom, deadline);
        space.bottom = gap.top < space.top ? gap.top : space.top;
        walk->unused_bytes += space.bottom - gap.bottom;
    }
    walk_stretch(walk, space.bottom, space.top, deadline);
}

/*
 * A whole walk begins with the young objects, which are the first to move. One that may be cut
 * short begins with the old ones, and spreads over their regions.
 */
void object_walk_run(struct object_walk *walk, uint64_t budget_ns)
{
    struct deadline deadline = {0};
    if (budget_ns)
        deadline = (struct deadline){clock_ns(CLOCK_THREAD_CPUTIME_ID) + budget_ns,
                                     monotonic_ns() + WALL_PER_CPU * budget_ns};
    for (int pass = 0; pass < 2; pass++)
        for (size_t first = 0; first < SPREAD; first++)
            for (size_t i = first; i < walk->spaces.count; i += SPREAD) {
                bool is_young = walk->spaces.items[i].role <= SPACE_SURVIVOR;
                if (is_young == (pass == (budget_ns ? 1 : 0)))
                    walk_space(walk, walk->spaces.items[i], deadline);
            }
}

void object_walk_free(struct object_walk *walk)
{
    VEC_FREE(&walk->spaces);
    VEC_FREE(&walk->classes);
    VEC_FREE(&walk->wanted);
    VEC_FREE(&walk->gaps);
    map_free(&walk->by_header);
    free(walk->window);
}
