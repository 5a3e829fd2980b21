#include "hotspot/values/stack_oops.h"

#include "hotspot/heap/zgc.h"
#include "hotspot/values/zgc_watermark.h"

enum {
    REMAP_SHIFT = 12,
    REMAP_STATES = 4,
    COLOUR_BITS = 16,
    ADDRESS_BITS = 48,
    PROLOGUE_LIMIT = 256,
};

static struct java_value reference_to(struct vm *vm, bool found, struct object object)
{
    return found ? (struct java_value){.type = TYPE_REFERENCE, .object = object}
                 : reference_missing(vm);
}

static struct java_value wide_reference(struct vm *vm, uint64_t word)
{
    struct object object;
    bool found = object_from_wide(vm, word, &object);
    return reference_to(vm, found, object);
}

struct java_value narrow_reference(struct vm *vm, uint32_t reference)
{
    struct object object;
    bool found = object_from_narrow(vm, reference, &object);
    return reference_to(vm, found, object);
}

bool roots_lack_colour(struct vm *vm)
{
    const struct heap *heap = vm_heap(vm);
    return heap->zgc && zgc_is_generational(heap->zgc);
}

static struct java_value in_remap_state(struct vm *vm, uint64_t address, unsigned state)
{
    uint64_t bit = UINT64_C(1) << state;
    return wide_reference(vm, vm->cpu->zgc_inverts_remap_bits
                                  ? address << COLOUR_BITS | (~bit & 15) << REMAP_SHIFT
                                  : address << (REMAP_SHIFT + 1 + state) | bit << REMAP_SHIFT);
}

/* Safe only if every colour that leads to an object leads to the same one. */
static struct java_value in_any_colour(struct vm *vm, uint64_t address)
{
    struct java_value agreed = reference_missing(vm);
    for (unsigned state = 0; state < REMAP_STATES; state++) {
        struct java_value value = in_remap_state(vm, address, state);
        if (value.state != VALUE_KNOWN)
            continue;
        if (agreed.state == VALUE_KNOWN && agreed.object.address != value.object.address)
            return value_missing(TYPE_REFERENCE, VALUE_MAY_HAVE_MOVED);
        agreed = value;
    }
    return agreed;
}

/* Where the colours disagree, the one that the holder records decides. */
static struct java_value in_colour(struct vm *vm, uint64_t address, uint64_t colour)
{
    unsigned bits = (vm->cpu->zgc_inverts_remap_bits ? ~colour : colour) >> REMAP_SHIFT & 15;
    if (__builtin_popcount(bits) != 1 || colour >> COLOUR_BITS)
        return value_missing(TYPE_REFERENCE, VALUE_MAY_HAVE_MOVED);
    return in_remap_state(vm, address, (unsigned)__builtin_ctz(bits));
}

static struct java_value plain_reference(struct vm *vm, uint64_t word)
{
    return word && roots_lack_colour(vm) ? in_any_colour(vm, word) : wide_reference(vm, word);
}

/* With the heap closed, no colour would help. */
static bool needs_colour(struct vm *vm, const struct java_value *value)
{
    return value->state == VALUE_MAY_HAVE_MOVED && !vm_heap(vm)->closed;
}

struct java_value code_reference(struct vm *vm, const struct blob *nmethod, uint64_t word)
{
    struct java_value value = plain_reference(vm, word);
    uint8_t code[PROLOGUE_LIMIT];
    size_t size = nmethod->code_end - nmethod->code_begin;
    size = size < sizeof code ? size : sizeof code;
    if (!needs_colour(vm, &value) || !vm->cpu->entry_barrier_guard || size < 8 ||
        !target_read_cached(vm->target, nmethod->code_begin, code, size))
        return value;
    return in_colour(vm, word, vm->cpu->entry_barrier_guard(code, size));
}

struct java_value thread_reference(struct vm *vm, uint64_t java_thread, uint64_t word)
{
    struct java_value value = plain_reference(vm, word);
    return needs_colour(vm, &value) ? in_colour(vm, word, zgc_thread_colour(vm, java_thread))
                                    : value;
}

static struct java_value chunk_reference(struct vm *vm, uint16_t oops, uint64_t word)
{
    if (oops == CHUNK_OOPS_COMPRESSED)
        return narrow_reference(vm, (uint32_t)word);
    /* ZGC colours a chunk's references when it first meets the chunk. */
    bool is_coloured = word >> ADDRESS_BITS || !(word >> COLOUR_BITS);
    return !roots_lack_colour(vm) || is_coloured ? wide_reference(vm, word)
                                                 : in_colour(vm, word, oops);
}

struct java_value stack_reference(const struct frame_view *view, uint64_t word)
{
    const struct frame *frame = viewed_frame(view);
    if (frame->flags & FRAME_IN_HEAP)
        return chunk_reference(view->vm, frame->chunk_oops, word);
    struct java_value value = plain_reference(view->vm, word);
    return needs_colour(view->vm, &value) ? in_colour(view->vm, word, zgc_frame_colour(view))
                                          : value;
}
