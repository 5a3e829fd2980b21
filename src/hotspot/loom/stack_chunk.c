#include "hotspot/loom/stack_chunk.h"

#include "base/cleanup.h"
#include "hotspot/loom/continuation_layout.h"
#include "hotspot/values/stack_oops.h"

enum {
    LINK_SIZE = 16, /* the fp and the return address that lie below a frame's sp */
    CHUNK_WORDS_LIMIT = 32 * 1024 * 1024,
    CHUNK_LIMIT = 1 << 20,
    FROZEN_FRAME_LIMIT = 4 * 1000 * 1000,
    FLAG_HAS_BITMAP = 0x10,
};

struct chunk_walk {
    struct vm *vm;
    struct snapshot copy; /* only its stack is set */
    uint64_t sp, unextended_sp;
    uint64_t bottom;
    uint16_t oops;
    bool failed;
};

static uint64_t word_at(struct chunk_walk *walk, uint64_t address)
{
    uint64_t word = 0;
    walk->failed |= !snapshot_word(&walk->copy, address, &word);
    return word;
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

static uint16_t oops_of(struct vm *vm, const struct continuation_layout *layout,
                        struct object chunk, uint64_t stack_end)
{
    /* ZGC notes after the stack which colour was good when the chunk was filled. */
    struct peek peek = vm_peek(vm);
    if (roots_lack_colour(vm))
        return (uint16_t)peek_word(&peek, stack_end);
    int64_t flags;
    return vm_heap(vm)->narrow_oops && field_integer(vm, chunk, layout->flags, &flags) &&
                   flags & FLAG_HAS_BITMAP
               ? CHUNK_OOPS_COMPRESSED
               : CHUNK_OOPS_PLAIN;
}

static bool chunk_frames(struct vm *vm, const struct continuation_layout *layout,
                         struct object chunk, frame_list *frames)
{
    int64_t size;
    int64_t sp;
    int64_t bottom;
    if (chunk.klass->address != layout->chunk_class->address ||
        !field_integer(vm, chunk, layout->size, &size) ||
        !field_integer(vm, chunk, layout->sp, &sp) ||
        !field_integer(vm, chunk, layout->bottom ? layout->bottom : layout->argsize, &bottom))
        return false;
    if (!layout->bottom)
        bottom = size - bottom;
    if (size > CHUNK_WORDS_LIMIT || sp < 0 || sp > size || bottom < 0 || bottom > size)
        return false;
    if (sp >= bottom)
        return true;

    uint64_t start = chunk.address + (uint64_t)(chunk.klass->layout_helper & ~7);
    uint64_t top = start + 8 * (uint64_t)sp;
    size_t copied = 8 * (size_t)(size - sp) + LINK_SIZE;
    AUTO_FREE uint8_t *bytes = alloc_bytes(copied);
    struct chunk_walk walk = {
        .vm = vm,
        .copy = {.stack_address = top - LINK_SIZE, .stack = bytes, .stack_size = copied},
        .sp = top,
        .unextended_sp = top,
        .bottom = start + 8 * (uint64_t)bottom,
        .oops = oops_of(vm, layout, chunk, start + 8 * (uint64_t)size),
    };
    return target_read_cached(vm->target, top - LINK_SIZE, bytes, copied) &&
           walk_frames(&walk, frames);
}

bool continuation_frames(struct vm *vm, struct object continuation, frame_list *frames)
{
    const struct continuation_layout *layout = continuation_layout(vm);
    struct object chunk;
    if (!layout || !vm->cpu || !field_object(vm, continuation, layout->tail, &chunk))
        return false;
    for (int count = 0; chunk.klass; count++)
        if (count == CHUNK_LIMIT || !chunk_frames(vm, layout, chunk, frames) ||
            !field_object(vm, chunk, layout->parent, &chunk))
            return false;
    return true;
}
