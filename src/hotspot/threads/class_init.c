#include "hotspot/threads/class_init.h"

enum {
    /* From the kernel up to InstanceKlass::initialize_impl and its callers. */
    STACK_SEARCH_BYTES = 8192,
    LOWEST_ADDRESS = 0x10000,
};

uint64_t klass_initialiser(struct vm *vm, const struct klass *klass)
{
    const struct vm_layout *layout = &vm->layout;
    struct peek peek = vm_peek(vm);
    /* The state is one byte, though some tables give it an enum's width. */
    uint64_t state =
        peek_unsigned(&peek, klass->address + peek_layout(&peek, layout->klass_init_state), 1);
    if (klass->layout_helper < 0 || state != peek_layout(&peek, layout->klass_being_initialised))
        return 0;
    return peek_field(&peek, klass->address, layout->klass_init_thread);
}

static struct klass *initialising_class_at(struct vm *vm, uint64_t word)
{
    struct klass *klass = word >= LOWEST_ADDRESS && !(word >> 48) ? klass_at(vm, word) : NULL;
    return klass && klass_initialiser(vm, klass) ? klass : NULL;
}

/* The mirror's field for the lock has had three names, so all are tried. */
static bool has_init_lock(struct vm *vm, const struct klass *klass, struct object lock)
{
    struct object mirror;
    size_t count;
    if (!klass_mirror(vm, klass, &mirror))
        return false;
    for (const struct field *field = klass_fields(vm, mirror.klass, &count); count > 0;
         field++, count--) {
        struct object value;
        if (!(field->access & ACCESS_STATIC) && field_object(vm, mirror, field, &value) &&
            value.address == lock.address)
            return true;
    }
    return false;
}

struct klass *class_behind_lock(struct vm *vm, const struct snapshot *snapshot, uint64_t java_sp,
                                struct object lock)
{
    uint64_t start = (snapshot->stack_address + 7) & ~UINT64_C(7);
    uint64_t word;
    for (uint64_t at = start;
         at < java_sp && at - start < STACK_SEARCH_BYTES && snapshot_word(snapshot, at, &word);
         at += 8) {
        if (word - snapshot->stack_address < snapshot->stack_size)
            continue;
        struct klass *klass = initialising_class_at(vm, word);
        if (klass && has_init_lock(vm, klass, lock))
            return klass;
    }
    return NULL;
}

struct klass *class_awaited_without_lock(struct vm *vm, const struct snapshot *snapshot,
                                         uint64_t java_thread)
{
    const struct vm_layout *layout = &vm->layout;
    if (!layout->klass_being_linked.present)
        return NULL;
    /* JavaThread::_class_to_be_initialized is set only during the wait. */
    for (size_t at = layout->thread_state.at & ~UINT64_C(7); at + 8 <= snapshot->record_size;
         at += 8) {
        struct klass *klass = initialising_class_at(vm, load_u64(snapshot->record + at));
        if (klass && at != layout->thread_metadata_result.at &&
            klass_initialiser(vm, klass) != java_thread)
            return klass;
    }
    return NULL;
}
