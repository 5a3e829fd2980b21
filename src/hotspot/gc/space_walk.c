#include "hotspot/gc/space_walk.h"

#include "base/bytes.h"
#include "base/clock.h"
#include "vmstructs/mark_word.h"
#include "vmstructs/object_size.h"

enum {
    WINDOW_SIZE = 128 * 1024, /* it stays in the processor's cache */
    SLICE_SIZE = 4 << 20,     /* between two looks at the clock */
    HOLE_LIMIT = 64 << 20,
    PROOF_LENGTH = 4, /* objects in a row that show that the track is found again */
};

void space_walk_prepare(struct space_walk *walk)
{
    const struct heap *heap = vm_heap(walk->vm);
    VEC_EACH(&walk->classes, tally) {
        uint64_t address = tally->klass->address;
        map_put(&walk->by_header,
                heap->narrow_klasses ? (address - heap->klass_base) >> heap->klass_shift : address,
                tally);
    }
    walk->window = alloc_zeroed(WINDOW_SIZE + HEAD_SIZE, 1);
}

void space_walk_free(struct space_walk *walk)
{
    VEC_FREE(&walk->classes);
    VEC_FREE(&walk->wanted);
    map_free(&walk->by_header);
    free(walk->window);
}

/* The start of an object; NULL if it is unreadable. What lies past `top` is of no meaning. */
static const uint8_t *head_at(struct space_walk *walk, uint64_t address, uint64_t top)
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
static inline uint64_t size_of(const struct space_walk *walk, const struct class_tally *tally,
                               const uint8_t *head)
{
    if (tally->fixed_size)
        return tally->fixed_size;
    const struct heap *heap = walk->vm->heap;
    if (tally->layout_helper < 0)
        return object_bytes(tally->layout_helper, load_u32(head + heap->array_length_offset),
                            walk->alignment);
    if (!tally->size_offset)
        return 0;
    uint64_t words = load_u32(head + tally->size_offset);
    return aligned_bytes(tally->is_stack_chunk
                             ? stack_chunk_bytes(tally->layout_helper, words, heap->reference_size)
                             : 8 * words,
                         walk->alignment);
}

static bool objects_start_at(struct space_walk *walk, uint64_t address, uint64_t top)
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

static inline void count_object(struct space_walk *walk, struct class_tally *tally,
                                const uint8_t *head, uint64_t address, uint64_t size)
{
    if (walk->may_forward && mark_state(load_u64(head)) == MARK_FORWARDED) {
        walk->unused_bytes += size;
        return;
    }
    tally->instances++;
    tally->bytes += size;
    if (tally->is_wanted && walk->wanted.count < walk->wanted_limit)
        VEC_PUSH(&walk->wanted, address);
}

/* Gives where it stopped: at `until` or beyond, or else at what is no object. */
static uint64_t count_objects(struct space_walk *walk, uint64_t address, uint64_t until,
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
            count_object(walk, tally, object, address, size);
            address += size;
        } while (address < stop);
    }
    return address;
}

static bool has_passed(struct deadline deadline)
{
    return deadline.cpu_ns && (clock_ns(CLOCK_THREAD_CPUTIME_ID) > deadline.cpu_ns ||
                               monotonic_ns() > deadline.wall_ns);
}

static void walk_stretch(struct space_walk *walk, uint64_t address, uint64_t top)
{
    bool is_lost = false;
    while (address < top && !has_passed(walk->deadline)) {
        uint64_t until = top - address < SLICE_SIZE ? top : address + SLICE_SIZE;
        uint64_t start = address;
        if (is_lost && !head_at(walk, address, top)) {
            /* A core that lacks this may have a later part, but a damaged top leads nowhere. */
            address = top - address < HOLE_LIMIT ? until : top;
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

void walk_space(struct space_walk *walk, struct space space)
{
    size_t first = 0;
    for (size_t past = walk->gaps->count; first < past;) {
        size_t middle = (first + past) / 2;
        if (walk->gaps->items[middle].bottom < space.bottom)
            first = middle + 1;
        else
            past = middle;
    }
    for (size_t i = first; i < walk->gaps->count && walk->gaps->items[i].bottom < space.top; i++) {
        struct space gap = walk->gaps->items[i];
        if (gap.bottom < space.bottom)
            continue;
        walk_stretch(walk, space.bottom, gap.bottom);
        space.bottom = gap.top < space.top ? gap.top : space.top;
        walk->unused_bytes += space.bottom - gap.bottom;
    }
    walk_stretch(walk, space.bottom, space.top);
}
