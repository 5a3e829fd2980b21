#include "hotspot/stack_oops.h"

#include "hotspot/vm_cpu.h"
#include "hotspot/zgc.h"

enum {
    REMAP_SHIFT = 12,
    REMAP_STATES = 4,
    COLOUR_BITS = 16,
};

static struct java_value reference_to(bool found, struct object object)
{
    return (struct java_value){
        .state = found ? VALUE_KNOWN : VALUE_UNREADABLE, .type = TYPE_REFERENCE, .object = object};
}

static struct java_value wide_reference(struct vm *vm, uint64_t word)
{
    struct object object;
    bool found = object_from_wide(vm, word, &object);
    return reference_to(found, object);
}

struct java_value narrow_reference(struct vm *vm, uint32_t reference)
{
    struct object object;
    bool found = object_from_narrow(vm, reference, &object);
    return reference_to(found, object);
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
    struct java_value agreed = value_missing(TYPE_REFERENCE, VALUE_UNREADABLE);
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

struct java_value code_reference(struct vm *vm, uint64_t word)
{
    return word && roots_lack_colour(vm) ? in_any_colour(vm, word) : wide_reference(vm, word);
}

struct java_value stack_reference(const struct frame_view *view, uint64_t word)
{
    if (viewed_frame(view)->chunk_oops == CHUNK_OOPS_COMPRESSED)
        return narrow_reference(view->vm, (uint32_t)word);
    return code_reference(view->vm, word);
}
