#include "hotspot/loom/stack_chunk.h"

#include "hotspot/loom/continuation_layout.h"
#include "hotspot/values/stack_oops.h"

enum {
    LINK_SIZE = 16, /* the fp and the return address that lie below a frame's sp */
    CHUNK_WORDS_LIMIT = 32 * 1024 * 1024,
    FROZEN_FRAME_LIMIT = 4 * 1000 * 1000,
    FLAG_HAS_BITMAP = 0x10,
};

struct chunk_walk {
    struct vm *vm;
    const uint8_t *bytes;
    uint64_t address;
    size_t size;
    uint64_t sp, unextended_sp;
    uint64_t bottom;
    uint16_t oops;
    bool failed;
};

static uint64_t word_at(struct chunk_walk *walk, uint64_t address)
{
    uint64_t offset = address - walk->address;
    bool inside = offset <= walk->size - sizeof(uint64_t);
    walk->failed |= !inside;
    return inside ? load_u64(walk->bytes + offset) : 0;
}

/* A chunk can move, so its pointers into itself count words from some base. */
static uint64_t relative_slot(struct chunk_walk *walk, uint64_t base, int slot)
{
    return base + 8 * word_at(walk, slot_address(base, slot));
}

static bool leave_interpreted(struct chunk_walk *walk, struct frame *frame)
{
    uint64_t fp = relative_slot(walk, walk->sp - LINK_SIZE, SLOT_LINK);
    const struct method *method = method_at(walk->vm, word_at(walk, slot_address(fp, SLOT_METHOD)));
    uint64_t bcp = word_at(walk, slot_address(fp, interpreter_bcp_slot(walk->vm)));
    if (!method || fp < walk->sp)
        return false;
    bool is_native = method->access & ACCESS_NATIVE;
    frame->kind = FRAME_INTERPRETED;
    frame->fp = fp;
    frame->method = method;
    frame->bci = is_native ? 0 : (int32_t)(bcp - method->bytecodes);
    if (relative_slot(walk, fp, interpreter_locals_slot(walk->vm)) + 8 >= walk->bottom) {
        walk->sp = walk->bottom;
    } else {
        walk->sp = fp + LINK_SIZE;
        walk->unextended_sp = relative_slot(walk, fp, SLOT_SENDER_SP);
    }
    return is_native || bcp - method->bytecodes < method->code_size;
}

static bool leave_generated(struct chunk_walk *walk, const struct code_point *point,
                            struct frame *frame)
{
    const struct blob *blob = point->blob;
    frame->kind = blob->method ? FRAME_COMPILED : FRAME_STUB;
    frame->blob = blob;
    frame->fp = word_at(walk, walk->sp - LINK_SIZE);
    if (frame->pc == blob->parts[PART_DEOPT_HANDLER] ||
        frame->pc == blob->parts[PART_DEOPT_MH_HANDLER]) {
        frame->pc = word_at(walk, frame->sp + (uint64_t)blob->original_pc_offset);
        frame->flags |= FRAME_DEOPTIMISED;
        point = code_point_at(walk->vm, frame->pc);
    }
    if (!point || point->blob != blob || !blob->frame_size || frame->sp < walk->sp)
        return false;
    walk->sp = walk->unextended_sp = frame->sp + blob->frame_size;
    if (walk->sp + LINK_SIZE >= walk->bottom)
        walk->sp = walk->bottom;
    return point->has_scope || blob->kind != BLOB_NMETHOD;
}

static bool walk_frames(struct chunk_walk *walk, frame_list *frames)
{
    while (walk->sp < walk->bottom) {
        struct frame frame = {
            .pc = word_at(walk, walk->sp - 8) & walk->vm->target->cpu->address_mask,
            .sp = walk->unextended_sp,
            .flags = FRAME_IN_HEAP,
            .chunk_oops = walk->oops,
        };
        const struct code_point *point = code_point_at(walk->vm, frame.pc);
        bool left = point && (point->codelet ? leave_interpreted(walk, &frame)
                                             : leave_generated(walk, point, &frame));
        if (!left || walk->failed || frames->count >= FROZEN_FRAME_LIMIT)
            return false;
        VEC_PUSH(frames, frame);
    }
    return true;
}

/* In words from the start of the chunk's stack, which follows its header. */
struct chunk_extent {
    uint64_t size, sp, bottom;
};

static size_t header_size(const struct continuation_layout *layout)
{
    return (size_t)(layout->chunk_class->layout_helper & ~7);
}

static bool header_field(const struct continuation_layout *layout, const uint8_t *header,
                         const struct field *field, uint8_t width, uint64_t *value)
{
    return field &&
           copied_field(header, header_size(layout), field_at(field->offset, width), value);
}

static bool header_object(struct vm *vm, const struct continuation_layout *layout,
                          const uint8_t *header, const struct field *field, struct object *object)
{
    const struct heap *heap = vm_heap(vm);
    uint64_t reference;
    return header_field(layout, header, field, (uint8_t)heap->reference_size, &reference) &&
           (heap->narrow_oops ? object_from_narrow(vm, (uint32_t)reference, object)
                              : object_from_wide(vm, reference, object));
}

static bool read_extent(const struct continuation_layout *layout, const uint8_t *header,
                        struct chunk_extent *extent)
{
    if (!header_field(layout, header, layout->size, 4, &extent->size) ||
        !header_field(layout, header, layout->sp, 4, &extent->sp) ||
        !header_field(layout, header, layout->bottom ? layout->bottom : layout->argsize, 4,
                      &extent->bottom))
        return false;
    if (!layout->bottom)
        extent->bottom = extent->size - extent->bottom;
    return extent->size <= CHUNK_WORDS_LIMIT && extent->sp <= extent->size &&
           extent->bottom <= extent->size;
}

/* A chunk that has moved or died may have left its place to one of another continuation. */
static bool copy_header(struct vm *vm, struct object continuation, struct object chunk,
                        struct memory_copy *copy, struct chunk_extent *extent,
                        struct object *parent)
{
    const struct continuation_layout *layout = continuation_layout(vm);
    if (chunk.klass->address != layout->chunk_class->address)
        return false;
    const uint8_t *header =
        memory_copy_add(copy, vm->target, chunk.address, header_size(layout), BLOCK_CHUNK_HEADER);
    struct object owner;
    return header && read_extent(layout, header, extent) &&
           header_object(vm, layout, header, layout->owner, &owner) &&
           owner.address == continuation.address &&
           header_object(vm, layout, header, layout->parent, parent);
}

bool copy_chunks(struct vm *vm, struct object continuation, size_t limit, struct memory_copy *copy)
{
    const struct continuation_layout *layout = continuation_layout(vm);
    struct object chunk;
    struct object parent;
    bool read = layout && vm->cpu && field_object(vm, continuation, layout->tail, &chunk);
    uint64_t milestone = 0; /* a chain that loops comes back to it */
    for (size_t count = 1; read && chunk.klass; chunk = parent, count++) {
        struct chunk_extent extent;
        read = chunk.address != milestone &&
               copy_header(vm, continuation, chunk, copy, &extent, &parent);
        if (!read)
            break;
        if (!(count & (count - 1)))
            milestone = chunk.address;
        /* ZGC notes after the stack which colour was good when the chunk was filled. */
        size_t size = LINK_SIZE + 8 * (extent.size - extent.sp + roots_lack_colour(vm));
        if (copy->bytes.length + size > limit)
            return false;
        uint64_t top = chunk.address + header_size(layout) + 8 * extent.sp;
        read = extent.sp >= extent.bottom ||
               memory_copy_add(copy, vm->target, top - LINK_SIZE, size, BLOCK_CHUNK_FRAMES);
    }
    copy->partial |= !read;
    return true;
}

static uint16_t oops_of(struct chunk_walk *walk, const struct continuation_layout *layout,
                        const uint8_t *header)
{
    if (roots_lack_colour(walk->vm))
        return (uint16_t)word_at(walk, walk->address + walk->size - 8);
    uint64_t flags;
    return vm_heap(walk->vm)->narrow_oops &&
                   header_field(layout, header, layout->flags, 1, &flags) && flags & FLAG_HAS_BITMAP
               ? CHUNK_OOPS_COMPRESSED
               : CHUNK_OOPS_PLAIN;
}

bool chunk_frames(struct vm *vm, const struct memory_copy *copy, frame_list *frames)
{
    const struct continuation_layout *layout = continuation_layout(vm);
    VEC_EACH(&copy->blocks, block) {
        if (block->label != BLOCK_CHUNK_FRAMES)
            continue;
        /* A copy may come from a pack. */
        if (!layout || block == copy->blocks.items || block[-1].size < header_size(layout) ||
            block->size < LINK_SIZE)
            return false;
        const uint8_t *header = block_bytes(copy, block - 1);
        struct chunk_extent extent;
        if (!read_extent(layout, header, &extent))
            return false;
        uint64_t top = block->address + LINK_SIZE;
        struct chunk_walk walk = {
            .vm = vm,
            .bytes = block_bytes(copy, block),
            .address = block->address,
            .size = block->size,
            .sp = top,
            .unextended_sp = top,
            .bottom = top + 8 * (extent.bottom - extent.sp),
        };
        walk.oops = oops_of(&walk, layout, header);
        if (!walk_frames(&walk, frames))
            return false;
    }
    return !copy->partial;
}

const struct method *innermost_method(struct vm *vm, const struct frame *frame, int *bci)
{
    struct pc_record record;
    struct inlined_scope scopes[INLINE_DEPTH_LIMIT];
    *bci = frame->bci;
    if (frame->kind == FRAME_INTERPRETED)
        return frame->method;
    if (frame->blob->kind != BLOB_NMETHOD ||
        !nmethod_record_from(vm, frame->blob, frame->pc, &record) ||
        !nmethod_scopes(vm, frame->blob, &record, scopes))
        return NULL;
    *bci = scopes[0].scope.bci;
    return scopes[0].method;
}
