#include "hotspot/heap/heap.h"

#include "base/cleanup.h"
#include "base/unicode.h"
#include "hotspot/heap/gc_counts.h"
#include "hotspot/heap/zgc.h"
#include "vmstructs/mark_word.h"
#include "vmstructs/unexported.h"

enum {
    CODER_UTF16 = 1,
    /* How much of an array is made as fresh as the reference to it. Longer reads skip the cache. */
    FRESH_ARRAY_BYTES = 8192,
};

static struct heap *read_heap(struct vm *vm)
{
    const struct vm_layout *layout = &vm->layout;
    struct heap *heap = ARENA_NEW(&vm->arena, struct heap);
    struct peek peek = vm_peek(vm);
    heap->narrow_oops = vm_flag(vm, "UseCompressedOops");
    heap->narrow_klasses =
        !layout->object_wide_klass.present || vm_flag(vm, "UseCompressedClassPointers");
    heap->compact_headers = vm_flag(vm, "UseCompactObjectHeaders");
    heap->oop_base = peek_static(&peek, layout->narrow_oop_base);
    heap->oop_shift = peek_static(&peek, layout->narrow_oop_shift) % 32;
    heap->klass_base = peek_static(&peek, layout->narrow_klass_base);
    heap->klass_shift = peek_static(&peek, layout->narrow_klass_shift) % 32;
    heap->reference_size = heap->narrow_oops ? 4 : 8;
    heap->array_length_offset = 8;
    if (!heap->compact_headers)
        heap->array_length_offset += heap->narrow_klasses ? 4 : 8;
    heap->readable = !peek.failed && flags_find(&vm->flags, "UseCompressedOops");
    if (vm_flag(vm, "UseShenandoahGC"))
        heap->collector = COLLECTOR_SHENANDOAH;
    if (vm_flag(vm, "UseZGC")) {
        heap->collector = COLLECTOR_Z;
        heap->zgc = zgc_open(vm);
        heap->readable &= heap->zgc != NULL;
    }
    if (!vm->target->live) {
        heap->closed = gc_counts_obstacle(gc_counts_now(vm));
        heap->epoch = !heap->closed;
    }
    return heap;
}

const struct heap *vm_heap(struct vm *vm)
{
    if (!vm->heap)
        vm->heap = read_heap(vm);
    return vm->heap;
}

bool heap_extent(struct vm *vm, uint64_t *start, uint64_t *end)
{
    struct peek peek = vm_peek(vm);
    uint64_t region = peek_static(&peek, vm->layout.collected_heap) +
                      peek_layout(&peek, vm->layout.heap_reserved);
    *start = peek_field(&peek, region, vm->layout.region_start);
    *end = *start + 8 * peek_field(&peek, region, vm->layout.region_words);
    return !peek.failed && *end > *start;
}

bool heap_word_forwards(const struct heap *heap, uint64_t word)
{
    return heap->zgc ? zgc_entry_is_used(heap->zgc, word) : mark_state(word) == MARK_FORWARDED;
}

/* A pack reads a running JVM while it is made. */
static bool may_still_move(const struct vm *vm)
{
    return vm->target->live || vm->target->packed;
}

/* Whether Shenandoah is evacuating the address's region. If the tables do not tell, it may be. */
static bool in_collection_set(struct vm *vm, uint64_t address)
{
    const struct vm_layout *layout = &vm->layout;
    struct peek peek = vm_peek(vm);
    uint64_t start, end;
    if (!heap_extent(vm, &start, &end))
        return true;
    uint64_t regions =
        peek_field(&peek, peek_static(&peek, layout->collected_heap), layout->shenandoah_regions);
    uint64_t index = (address - start) >> peek_static(&peek, layout->shenandoah_region_shift) % 64;
    uint64_t state =
        peek_field(&peek, peek_word(&peek, regions + 8 * index), layout->shenandoah_region_state);
    return state == peek_layout(&peek, layout->shenandoah_cset) ||
           state == peek_layout(&peek, layout->shenandoah_pinned_cset) || peek.failed;
}

/*
 * `holder` is where the reference was read, or 0 for a thread's snapshot, which is older than the
 * page cache. A page that was cached before the holder's may be from before the object was there.
 */
static bool object_held_in(struct vm *vm, uint64_t holder, uint64_t address, struct object *object)
{
    const struct heap *heap = vm_heap(vm);
    *object = (struct object){0};
    if (!heap->readable || address % 8)
        return false;
    if (!address)
        return true;
    if (heap->closed)
        return false;
    struct peek peek = vm_peek(vm);
    target_refresh_older(vm->target, address, 16, holder);
    uint64_t mark = peek_word(&peek, address);
    if (heap->collector == COLLECTOR_SHENANDOAH && mark_state(mark) == MARK_FORWARDED &&
        mark_pointer(mark)) {
        holder = address;
        address = mark_pointer(mark);
        target_refresh_older(vm->target, address, 16, holder);
        mark = peek_word(&peek, address);
    } else if (heap->collector == COLLECTOR_SHENANDOAH && may_still_move(vm) && !peek.failed &&
               in_collection_set(vm, address)) {
        map_put(&vm->unmoved_objects, address, vm);
    }
    uint64_t klass;
    if (heap->compact_headers)
        klass = mark_klass(&vm->layout, mark);
    else if (heap->narrow_klasses)
        klass = peek_unsigned(&peek, address + peek_layout(&peek, vm->layout.object_klass_word), 4);
    else
        klass = peek_field(&peek, address, vm->layout.object_wide_klass);
    if (peek.failed || !klass)
        return false;
    if (heap->narrow_klasses)
        klass = heap->klass_base + (klass << heap->klass_shift);
    object->klass = klass_at(vm, klass);
    if (!object->klass)
        return false;
    object->address = address;
    int32_t size = object->klass->layout_helper;
    target_refresh_older(vm->target, address,
                         size > 0 && size < FRESH_ARRAY_BYTES ? (size_t)size : FRESH_ARRAY_BYTES,
                         holder);
    return true;
}

bool object_at(struct vm *vm, uint64_t address, struct object *object)
{
    return object_held_in(vm, 0, address, object);
}

static bool wide_held_in(struct vm *vm, uint64_t holder, uint64_t reference, struct object *object)
{
    const struct heap *heap = vm_heap(vm);
    struct zgc_lookup found = {.address = reference};
    *object = (struct object){0};
    if (heap->zgc && !zgc_resolve(vm, heap->zgc, reference, &found))
        return false;
    if (found.entry && !found.moved && may_still_move(vm))
        map_put(&vm->unmoved_objects, found.entry, vm);
    return object_held_in(vm, found.moved ? found.entry : holder, found.address, object);
}

static bool narrow_held_in(struct vm *vm, uint64_t holder, uint64_t reference,
                           struct object *object)
{
    const struct heap *heap = vm_heap(vm);
    return object_held_in(vm, holder,
                          reference ? heap->oop_base + (reference << heap->oop_shift) : 0, object);
}

bool object_from_wide(struct vm *vm, uint64_t reference, struct object *object)
{
    return wide_held_in(vm, 0, reference, object);
}

bool object_from_narrow(struct vm *vm, uint32_t reference, struct object *object)
{
    return narrow_held_in(vm, 0, reference, object);
}

bool object_in_slot(struct vm *vm, uint64_t slot, struct object *object)
{
    const struct heap *heap = vm_heap(vm);
    struct peek peek = vm_peek(vm);
    uint64_t reference = peek_unsigned(&peek, slot, heap->reference_size);
    bool found = heap->narrow_oops ? narrow_held_in(vm, slot, reference, object)
                                   : wide_held_in(vm, slot, reference, object);
    return found && !peek.failed;
}

bool object_from_vm_field(struct vm *vm, struct vm_field field, uint64_t value,
                          struct object *object)
{
    struct peek peek = vm_peek(vm);
    uint64_t handle = field.is_handle ? value : 0;
    return wide_held_in(vm, handle, handle ? peek_word(&peek, handle) : value, object) &&
           !peek.failed;
}

uint32_t object_identity_hash(struct vm *vm, struct object object)
{
    struct peek peek = vm_peek(vm);
    return mark_hash(&vm->layout, peek_word(&peek, object.address));
}

bool klass_mirror(struct vm *vm, const struct klass *klass, struct object *mirror)
{
    struct peek peek = vm_peek(vm);
    uint64_t value = peek_field(&peek, klass->address, vm->layout.klass_mirror);
    return object_from_vm_field(vm, vm->layout.klass_mirror, value, mirror) && mirror->klass &&
           mirror->klass == klass_known(vm, vm->layout.class_klass);
}

bool field_object(struct vm *vm, struct object holder, const struct field *field,
                  struct object *value)
{
    *value = (struct object){0};
    return holder.klass && field && (field->signature[0] == 'L' || field->signature[0] == '[') &&
           object_in_slot(vm, holder.address + field->offset, value);
}

bool field_integer(struct vm *vm, struct object holder, const struct field *field, int64_t *value)
{
    static const char types[] = "ZBCSIJ";
    static const uint8_t widths[] = {1, 1, 2, 2, 4, 8};
    const char *type = field && *field->signature ? strchr(types, *field->signature) : NULL;
    if (!holder.klass || !type)
        return false;
    struct vm_field slot = {.at = field->offset,
                            .width = widths[type - types],
                            .is_signed = *type != 'C',
                            .present = true};
    struct peek peek = vm_peek(vm);
    *value = (int64_t)peek_field(&peek, holder.address, slot);
    return !peek.failed;
}

static const struct field *instance_field(struct vm *vm, struct object holder, const char *name)
{
    const struct field *field = klass_find_field(vm, holder.klass, name);
    return field && !(field->access & ACCESS_STATIC) ? field : NULL;
}

bool object_member(struct vm *vm, struct object holder, const char *name, struct object *value)
{
    return field_object(vm, holder, instance_field(vm, holder, name), value);
}

bool object_integer(struct vm *vm, struct object holder, const char *name, int64_t *value)
{
    return field_integer(vm, holder, instance_field(vm, holder, name), value);
}

bool object_array(struct vm *vm, struct object object, struct array *array)
{
    if (!object.klass || object.klass->layout_helper >= 0 ||
        object.klass->layout_helper & LAYOUT_HELPER_FLAT)
        return false;
    uint32_t helper = (uint32_t)object.klass->layout_helper;
    struct peek peek = vm_peek(vm);
    *array = (struct array){
        .elements = object.address + (helper >> 16 & 0xff),
        .length =
            (uint32_t)peek_unsigned(&peek, object.address + vm_heap(vm)->array_length_offset, 4),
        .element_size = 1U << (helper & 3),
    };
    return !peek.failed && array->length <= INT32_MAX;
}

bool object_text(struct vm *vm, struct object string, size_t limit, struct text *text,
                 size_t *length)
{
    struct object characters = string;
    int64_t coder = CODER_UTF16, used = INT64_MAX;
    struct array array;
    if (string.klass && string.klass == klass_known(vm, vm->layout.string_klass)) {
        if (!object_member(vm, string, "value", &characters))
            return false;
    } else if (klass_extends(vm, string.klass, "java.lang.AbstractStringBuilder")) {
        if (!object_member(vm, string, "value", &characters) ||
            !object_integer(vm, string, "count", &used) || used < 0)
            return false;
    } else if (!string.klass || strcmp(string.klass->name, "[C") != 0) {
        return false;
    }
    if (!object_array(vm, characters, &array) || array.element_size > 2 ||
        (array.element_size == 1 && !object_integer(vm, string, "coder", &coder)))
        return false;

    size_t unit = coder == CODER_UTF16 ? 2 : 1;
    size_t count = (size_t)array.length * array.element_size / unit;
    count = count < (uint64_t)used ? count : (size_t)used;
    if (length)
        *length = count;
    if (count > limit)
        count = limit;
    AUTO_FREE uint8_t *bytes = alloc_bytes(count * unit);
    if (!target_read_cached(vm->target, array.elements, bytes, count * unit))
        return false;
    if (unit == 2)
        text_add_utf16(text, bytes, count);
    else
        text_add_latin1(text, bytes, count);
    return true;
}
