#include "hotspot/values/zgc_watermark.h"

#include "hotspot/code/blob.h"
#include "vmstructs/unexported.h"

enum {
    WATERMARK_SIZE_LIMIT = 512,
    HISTORY_LENGTH = 3, /* pairs of a colour and how far it came; 0 is all the way */
    COMPARED_LIMIT = 4096,
};

static bool belongs_at(struct vm *vm, uint64_t watermark, uint64_t offset)
{
    struct peek peek = vm_peek(vm);
    if (watermark % 8)
        return false;
    uint64_t thread = peek_word(&peek, watermark + WATERMARK_THREAD);
    return peek_word(&peek, thread + offset) == watermark && !peek.failed &&
           peek_field(&peek, thread, vm->layout.thread_stack_size) > 0 &&
           peek_unsigned(&peek, watermark + WATERMARK_STATE, 4) - 2 < 2 * (uint64_t)UINT16_MAX;
}

/* `record` is a copy of the JavaThread. The watermark is known by its pointer back. */
static uint64_t watermark_of(struct vm *vm, const uint8_t *record, size_t size)
{
    for (size_t offset = 8; !vm->watermark_offset && offset + 8 <= size; offset += 8)
        if (belongs_at(vm, load_u64(record + offset), offset))
            vm->watermark_offset = offset;
    return vm->watermark_offset && vm->watermark_offset + 8 <= size
               ? load_u64(record + vm->watermark_offset)
               : 0;
}

static uint16_t earlier_colour(struct vm *vm, uint64_t watermark, uint64_t sp)
{
    struct peek peek = vm_peek(vm);
    for (uint64_t history = watermark + WATERMARK_ITERATOR + 8;
         history < watermark + WATERMARK_SIZE_LIMIT && !peek.failed; history += 8) {
        uint64_t oldest = peek_word(&peek, history);
        uint64_t newest = peek_unsigned(&peek, history + 16 * (uint64_t)HISTORY_LENGTH, 4);
        if (oldest >> 12 == 0 || oldest > UINT16_MAX || peek_word(&peek, history + 8) ||
            newest >= HISTORY_LENGTH)
            continue;
        for (uint64_t entry = history + 16 * newest;; entry -= 16) {
            uint64_t reached = peek_word(&peek, entry + 8);
            if (!reached || sp <= reached || entry == history)
                return (uint16_t)peek_word(&peek, entry);
        }
    }
    return 0;
}

/* The watermark is read after the capture, so it speaks only for a frame that has not changed. */
static bool is_as_captured(const struct frame_view *view)
{
    const struct frame *frame = viewed_frame(view);
    uint64_t start = frame->sp - (view->index ? 16 : 0);
    uint64_t end = frame->sp + 32;
    if (frame->kind == FRAME_INTERPRETED)
        end = frame->fp + 32 + 8 * (uint64_t)frame->method->max_locals;
    else if (frame->blob)
        end += frame->blob->frame_size;
    uint8_t now[COMPARED_LIMIT];
    const uint8_t *then = snapshot_bytes(view->snapshot, start, end - start);
    return !view->vm->target->live || (then && end - start <= sizeof now &&
                                       target_read(view->vm->target, start, now, end - start) &&
                                       memcmp(then, now, end - start) == 0);
}

uint16_t zgc_frame_colour(const struct frame_view *view)
{
    const struct frame *frame = viewed_frame(view);
    if (!view->snapshot)
        return 0;
    struct peek peek = vm_peek(view->vm);
    uint64_t watermark =
        watermark_of(view->vm, view->snapshot->record, view->snapshot->record_size);
    uint64_t state = peek_unsigned(&peek, watermark + WATERMARK_STATE, 4);
    uint64_t colour = state >> 1;
    if (!(state & 1)) {
        /* The VM's own sp for a frame includes what an interpreted callee added to it. */
        bool is_extended = view->index && frame[-1].kind == FRAME_INTERPRETED;
        uint64_t sp = is_extended ? frame[-1].fp + 16 : frame->sp;
        uint64_t iterator = peek_word(&peek, watermark + WATERMARK_ITERATOR);
        if (sp > peek_word(&peek, iterator + ITERATOR_LAST_SP))
            colour = earlier_colour(view->vm, watermark, sp);
    }
    return !peek.failed && is_as_captured(view) ? (uint16_t)colour : 0;
}

uint16_t zgc_thread_colour(struct vm *vm, uint64_t java_thread)
{
    uint8_t record[COMPARED_LIMIT];
    size_t size = vm->layout.java_thread_size.at;
    struct peek peek = vm_peek(vm);
    if (size > sizeof record || !peek_bytes(&peek, java_thread, record, size))
        return 0;
    return (uint16_t)(peek_unsigned(&peek, watermark_of(vm, record, size) + WATERMARK_STATE, 4) >>
                      1);
}
