#include "hotspot/values/frame_values.h"

#include "hotspot/code/interpreter.h"
#include "hotspot/code/oop_maps.h"
#include "hotspot/code/scope_cache.h"
#include "hotspot/values/stack_oops.h"
#include "target/live/live.h"

enum {
    MONITOR_SIZE = 16,
    MONITOR_OBJECT = 8,
    MONITOR_LIMIT = UINT16_MAX,
    /* A slot this small is no address: it counts words from fp. */
    RELATIVE_LIMIT = 1 << 20,
    NOT_REPLACED = -1, /* a merge's selector, on the path that allocated the object */
};

static bool read_frame(const struct frame_view *view, uint64_t address, size_t size, uint64_t *bits)
{
    *bits = 0;
    const uint8_t *bytes = NULL;
    if (viewed_frame(view)->flags & FRAME_IN_HEAP) {
        bytes = view->snapshot ? memory_copy_bytes(&view->snapshot->more, address, size) : NULL;
        /* In a running JVM, the chunk may hold the frames of another call by now. */
        if (!bytes && target_stands_still(view->vm->target))
            return target_read_cached(view->vm->target, address, bits, size);
    } else if (view->snapshot) {
        bytes = snapshot_bytes(view->snapshot, address, size);
    }
    if (bytes)
        memcpy(bits, bytes, size);
    return bytes != NULL;
}

static bool read_pointer_slot(const struct frame_view *view, int slot, uint64_t *pointer)
{
    uint64_t fp = viewed_frame(view)->fp;
    if (!read_frame(view, slot_address(fp, slot), 8, pointer))
        return false;
    if (*pointer + RELATIVE_LIMIT < 2 * (uint64_t)RELATIVE_LIMIT)
        *pointer = slot_address(fp, (int64_t)*pointer);
    return true;
}

static bool interpreted_monitors(const struct frame_view *view, frame_monitor_list *monitors)
{
    int slot = interpreter_monitor_top_slot(view->vm);
    uint64_t end = slot_address(viewed_frame(view)->fp, slot);
    uint64_t entry;
    if (!read_pointer_slot(view, slot, &entry) || (end - entry) % MONITOR_SIZE ||
        (end - entry) / MONITOR_SIZE > MONITOR_LIMIT)
        return false;
    for (; entry < end; entry += MONITOR_SIZE) {
        uint64_t word;
        if (!read_frame(view, entry + MONITOR_OBJECT, 8, &word))
            return false;
        struct java_value owner = stack_reference(view, word);
        if (owner.state != VALUE_KNOWN || owner.object.klass)
            VEC_PUSH(monitors, {.owner = owner, .lock_address = entry});
    }
    return true;
}

static struct java_value interpreted_local(const struct frame_view *view, uint32_t slot, char type)
{
    uint64_t locals;
    uint64_t word;
    if (slot >= viewed_frame(view)->method->max_locals &&
        slot >= viewed_frame(view)->method->parameter_words)
        return value_missing(type, VALUE_UNREADABLE);
    if (!read_pointer_slot(view, interpreter_locals_slot(view->vm), &locals) ||
        !read_frame(view, locals - 8 * (uint64_t)slot, 8, &word))
        return value_missing(type, VALUE_UNREADABLE);
    return type == TYPE_REFERENCE ? stack_reference(view, word)
                                  : (struct java_value){.type = type, .bits = word};
}

/* Every callee of Java code saves fp. The stubs of polls and slow paths save the others too. */
static bool read_register(const struct frame_view *view, uint64_t number, uint64_t *bits)
{
    const struct frame *frame = viewed_frame(view);
    const struct frame *callee =
        view->index && !(frame->flags & FRAME_AFTER_GAP) ? frame - 1 : NULL;
    uint64_t offset;
    if (number == view->vm->cpu->fp_vm_register) {
        /* The walker gives 0 where it could not follow fp through native code. */
        *bits = frame->fp;
        return frame->fp || frame->flags & FRAME_IN_HEAP ||
               (callee && callee->kind != FRAME_NATIVE);
    }
    return callee && callee->kind == FRAME_STUB && !(callee->flags & FRAME_INTERRUPTED) &&
           stub_saved_register(view->vm, callee->blob, number, &offset) &&
           read_frame(view, frame->sp - callee->blob->frame_size + offset, 8, bits);
}

static enum value_state read_bits(const struct frame_view *view, const struct scope_value *source,
                                  uint64_t *bits)
{
    const struct frame *frame = viewed_frame(view);
    bool wide = source->content == CONTENT_64_BITS || source->content == CONTENT_OOP;
    struct peek peek = vm_peek(view->vm);
    switch (source->kind) {
    case SCOPE_ON_STACK:
        return read_frame(view, frame->sp + source->number, wide ? 8 : 4, bits) ? VALUE_KNOWN
                                                                                : VALUE_UNREADABLE;
    case SCOPE_IN_REGISTER:
        if (!read_register(view, source->number, bits))
            return VALUE_IN_LOST_REGISTER;
        *bits &= wide ? UINT64_MAX : UINT32_MAX;
        return VALUE_KNOWN;
    case SCOPE_CONSTANT:
        *bits = source->number;
        return VALUE_KNOWN;
    case SCOPE_CONSTANT_OOP:
        *bits = source->number
                    ? peek_word(&peek, frame->blob->parts[PART_OOPS] + 8 * (source->number - 1))
                    : 0;
        return peek.failed ? VALUE_UNREADABLE : VALUE_KNOWN;
    default:
        return VALUE_OPTIMISED_OUT;
    }
}

static bool is_reference(const struct scope_value *source)
{
    return source->content == CONTENT_OOP || source->content == CONTENT_NARROW_OOP;
}

/* Any value but an object that was replaced by scalars. */
static struct java_value plain_value(const struct frame_view *view,
                                     const struct scope_value *source, char type)
{
    uint64_t bits;
    if (type == TYPE_RAW && is_reference(source))
        type = TYPE_REFERENCE;
    enum value_state state = read_bits(view, source, &bits);
    if (state != VALUE_KNOWN)
        return value_missing(type, state);
    if (source->content == CONTENT_OTHER || is_reference(source) != (type == TYPE_REFERENCE) ||
        (type_takes_two_slots(type) && source->content != CONTENT_64_BITS))
        return value_missing(type, VALUE_OPTIMISED_OUT);
    if (source->kind == SCOPE_CONSTANT_OOP)
        return code_reference(view->vm, viewed_frame(view)->blob, bits);
    if (source->content == CONTENT_NARROW_OOP)
        return narrow_reference(view->vm, (uint32_t)bits);
    return type == TYPE_REFERENCE ? stack_reference(view, bits)
                                  : (struct java_value){.type = type, .bits = bits};
}

static bool look_up(struct vm *vm, const struct scope_point *point, struct scope_value *source)
{
    return source->kind != SCOPE_OBJECT_ID ||
           scope_pool_find(scope_data(vm, point->blob), vm->scope_dialect, point->pool,
                           source->number, source);
}

/* Replaces a merge by the pointer or the candidate that its selector names. */
static enum value_state choose(const struct frame_view *view, const struct scope_point *point,
                               struct scope_value *source)
{
    struct unsigned5 stream = scope_data(view->vm, point->blob);
    struct scope_dialect dialect = view->vm->scope_dialect;
    struct scope_value selector;
    uint64_t bits;
    stream.position = source->parts;
    if (!scope_value_decode(&stream, dialect, &selector) ||
        !scope_value_decode(&stream, dialect, source))
        return VALUE_UNREADABLE;
    enum value_state state = read_bits(view, &selector, &bits);
    if (state != VALUE_KNOWN || (int32_t)bits == NOT_REPLACED)
        return state;
    if ((uint32_t)bits >= unsigned5_next(&stream))
        return VALUE_UNREADABLE;
    for (uint32_t i = 0; i <= (uint32_t)bits && !stream.failed; i++)
        scope_value_decode(&stream, dialect, source);
    return !stream.failed && look_up(view->vm, point, source) ? VALUE_KNOWN : VALUE_UNREADABLE;
}

static struct java_value replaced_object(const struct frame_view *view,
                                         const struct scope_point *point,
                                         const struct scope_value *source)
{
    struct java_value value = value_missing(TYPE_REFERENCE, VALUE_SCALAR_REPLACED);
    struct unsigned5 stream = scope_data(view->vm, point->blob);
    struct scope_value part;
    stream.position = source->parts;
    if (scope_value_decode(&stream, view->vm->scope_dialect, &part))
        value.object.klass =
            mirrored_klass(view->vm, plain_value(view, &part, TYPE_REFERENCE).object);
    const struct field *field = box_field(view->vm, value.object.klass);
    if (!field)
        return value;
    /* A long or a double comes after a filler. */
    stream.position = source->list;
    for (uint32_t count = unsigned5_next(&stream); count > 0 && !stream.failed; count--)
        scope_value_decode(&stream, view->vm->scope_dialect, &part);
    struct java_value content = plain_value(view, &part, *field->signature);
    if (!stream.failed && content.state == VALUE_KNOWN) {
        value.type = content.type;
        value.bits = content.bits;
    }
    return value;
}

static struct java_value compiled_value(const struct frame_view *view,
                                        const struct scope_point *point, struct scope_value source,
                                        char type)
{
    if (!look_up(view->vm, point, &source))
        return value_missing(type, VALUE_UNREADABLE);
    enum value_state state =
        source.kind == SCOPE_MERGE ? choose(view, point, &source) : VALUE_KNOWN;
    if (state != VALUE_KNOWN)
        return value_missing(type, state);
    return source.kind == SCOPE_OBJECT ? replaced_object(view, point, &source)
                                       : plain_value(view, &source, type);
}

/* Records between calls, which DebugNonSafepoints adds, say nothing of values. */
static struct scope_point *point_of(const struct frame_view *view)
{
    const struct frame *frame = viewed_frame(view);
    if (frame->blob->kind != BLOB_NMETHOD || frame->flags & (FRAME_INTERRUPTED | FRAME_UNFINISHED))
        return NULL;
    return scope_point_at(view->vm, frame->blob, frame->pc);
}

/* The receiver of a native method, or for a static one its class. */
static struct java_value wrapper_subject(const struct frame_view *view)
{
    const struct frame *frame = viewed_frame(view);
    const struct method *method = frame->blob->method;
    struct java_value value = {.type = TYPE_REFERENCE};
    uint64_t offset;
    uint64_t word;
    if (method->access & ACCESS_STATIC)
        return klass_mirror(view->vm, method->holder, &value.object) ? value
                                                                     : reference_missing(view->vm);
    if (frame->flags & FRAME_INTERRUPTED)
        return value_missing(TYPE_REFERENCE, VALUE_BETWEEN_CALLS);
    if (!wrapper_receiver(view->vm, frame->blob, &offset) ||
        !read_frame(view, frame->sp + offset, 8, &word))
        return value_missing(TYPE_REFERENCE, VALUE_UNREADABLE);
    return stack_reference(view, word);
}

static bool compiled_monitors(const struct frame_view *view, frame_monitor_list *monitors)
{
    const struct frame *frame = viewed_frame(view);
    if (frame->blob->kind == BLOB_NATIVE_WRAPPER) {
        if (frame->blob->method->access & ACCESS_SYNCHRONIZED)
            VEC_PUSH(monitors, {.owner = wrapper_subject(view)});
        return true;
    }
    const struct scope_point *point = point_of(view);
    for (size_t i = 0; point && i < point->monitor_count; i++) {
        const struct scope_monitor *monitor = &point->monitors[i].monitor;
        bool on_stack = monitor->lock.kind == SCOPE_ON_STACK;
        VEC_PUSH(monitors, {.depth = point->monitors[i].depth,
                            .owner = compiled_value(view, point, monitor->owner, TYPE_REFERENCE),
                            .lock_address = on_stack ? frame->sp + monitor->lock.number : 0,
                            .eliminated = monitor->eliminated});
    }
    return point != NULL;
}

bool frame_monitors(const struct frame_view *view, frame_monitor_list *monitors)
{
    const struct frame *frame = viewed_frame(view);
    if (frame->flags & FRAME_UNFINISHED)
        return true;
    if (frame->kind == FRAME_INTERPRETED)
        return interpreted_monitors(view, monitors);
    return frame->kind != FRAME_COMPILED || compiled_monitors(view, monitors);
}

struct java_value frame_local(const struct frame_view *view, uint32_t depth, uint32_t slot,
                              char type)
{
    const struct frame *frame = viewed_frame(view);
    slot += type_takes_two_slots(type);
    if (frame->flags & FRAME_UNFINISHED)
        return value_missing(type, VALUE_BETWEEN_CALLS);
    if (frame->kind == FRAME_INTERPRETED)
        return interpreted_local(view, slot, type);
    if (frame->kind != FRAME_COMPILED)
        return value_missing(type, VALUE_UNREADABLE);
    if (frame->blob->kind == BLOB_NATIVE_WRAPPER)
        return slot == 0 && !(frame->blob->method->access & ACCESS_STATIC)
                   ? wrapper_subject(view)
                   : value_missing(type, VALUE_PASSED_TO_NATIVE);
    struct scope_point *point = point_of(view);
    if (!point)
        return value_missing(type, VALUE_BETWEEN_CALLS);
    const struct scope_value *source = scope_point_local(view->vm, point, depth, slot);
    return source ? compiled_value(view, point, *source, type)
                  : value_missing(type, VALUE_OPTIMISED_OUT);
}
