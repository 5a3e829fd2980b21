#include "hotspot/walk/step_continuation.h"

#include "hotspot/loom/continuation_layout.h"
#include "hotspot/loom/stack_chunk.h"
#include "hotspot/loom/virtual_thread.h"
#include "hotspot/threads/java_threads.h"
#include "hotspot/values/stack_oops.h"
#include "hotspot/walk/mount_check.h"
#include "hotspot/walk/steps.h"
#include "target/live/live.h"

enum {
    /* Between the oldest thawed frame and the entry lie that frame's arguments. */
    ARGUMENTS_LIMIT = 8 * 256,
    /* What the stubs push before they make room for frames. */
    STUB_SPILL_LIMIT = 64,
    /* Of frozen frames, for which a stopped carrier waits. */
    HELD_COPY_LIMIT = 8 << 20,
};

bool is_continuation_code(const struct code_point *point)
{
    const struct blob *blob = point->blob;
    if (blob->kind != BLOB_NATIVE_WRAPPER)
        return is_continuation_stubs(blob);
    return is_continuation_method(blob->method, "enterSpecial") ||
           is_continuation_method(blob->method, "doYield");
}

static const struct method *method_returned_to(const struct java_walk *walk, uint64_t pc,
                                               uint64_t sp, uint64_t fp)
{
    const struct code_point *point = code_point_at(walk->vm, pc);
    uint64_t word;
    if (!point)
        return NULL;
    if (point->codelet)
        return fp > sp && snapshot_word(walk->snapshot, slot_address(fp, SLOT_METHOD), &word)
                   ? method_at(walk->vm, word)
                   : NULL;
    const struct blob *blob = point->blob;
    if (pc == blob->parts[PART_DEOPT_HANDLER] &&
        !snapshot_word(walk->snapshot, sp + (uint64_t)blob->original_pc_offset, &pc))
        return NULL;
    struct pc_record record;
    struct inlined_scope scopes[INLINE_DEPTH_LIMIT];
    return blob->kind == BLOB_NMETHOD && nmethod_record_from(walk->vm, blob, pc, &record) &&
                   record.pc == pc && nmethod_scopes(walk->vm, blob, &record, scopes)
               ? scopes[0].method
               : NULL;
}

/* Only Continuation.run makes entries. */
static bool returns_to_run(const struct java_walk *walk, uint64_t pc, uint64_t sp, uint64_t fp)
{
    const struct method *method = method_returned_to(walk, pc & walk->cpu->address_mask, sp, fp);
    return method && is_continuation_method(method, "run");
}

static bool is_entry(const struct java_walk *walk, const struct continuation_layout *layout,
                     uint64_t entry)
{
    uint64_t caller_sp = entry + layout->entry_blob->frame_size;
    const uint8_t *link = snapshot_bytes(walk->snapshot, caller_sp - 16, 16);
    return link && entry >= walk_sp(walk) &&
           returns_to_run(walk, load_u64(link + 8), caller_sp, load_u64(link));
}

static uint64_t entry_near_sp(const struct java_walk *walk,
                              const struct continuation_layout *layout, uint64_t limit)
{
    for (uint64_t offset = 0; offset <= limit; offset += 8)
        if (is_entry(walk, layout, walk_sp(walk) + offset))
            return walk_sp(walk) + offset;
    return 0;
}

/* A stub's frame has no fixed size: it grows by the frames that are being thawed. */
static uint64_t entry_under_stub(const struct java_walk *walk,
                                 const struct continuation_layout *layout)
{
    const struct registers *registers = &walk->cursor.registers;
    uint64_t by_fp = registers->value[walk->cpu->fp] + 16 - layout->entry_blob->frame_size;
    uint64_t entry;
    if (java_thread_field(walk->vm, walk->java_thread, walk->snapshot, layout->thread_entry,
                          &entry) &&
        is_entry(walk, layout, entry))
        return entry;
    if (register_known(registers, walk->cpu->fp) && is_entry(walk, layout, by_fp))
        return by_fp;
    return entry_near_sp(walk, layout, STUB_SPILL_LIMIT);
}

/* Goes on with the carrier. After a fault the walker does that, since it marks the gap. */
static enum walk_end resume_at_entry(struct java_walk *walk,
                                     const struct continuation_layout *layout, uint64_t entry,
                                     enum walk_end end)
{
    uint64_t fp = entry + layout->entry_blob->frame_size - 16;
    if (end == WALK_COMPLETE)
        walk_return_to(walk, layout->entry_return_pc, entry, fp);
    else
        walk->anchor = (struct anchor){entry, fp, layout->entry_return_pc};
    return end;
}

static bool entry_is_virtual_thread(const struct snapshot *snapshot, uint64_t entry)
{
    const uint8_t *flag = snapshot_bytes(snapshot, entry + ENTRY_IS_VIRTUAL_THREAD, 4);
    return flag && load_u32(flag);
}

bool entry_continuation(struct vm *vm, uint64_t java_thread, const struct snapshot *snapshot,
                        uint64_t entry, struct object *continuation)
{
    const struct continuation_layout *layout = continuation_layout(vm);
    struct frame frame = {.sp = entry, .kind = FRAME_STUB};
    uint64_t word;
    if (!layout || !snapshot_word(snapshot, entry + ENTRY_CONTINUATION, &word))
        return false;
    struct java_value value = stack_reference(&(struct frame_view){vm, snapshot, &frame, 0}, word);
    *continuation = value.object;
    if (value.state != VALUE_MAY_HAVE_MOVED)
        return klass_extends(vm, continuation->klass, layout->continuation_class->name);
    struct object thread;
    return entry_is_virtual_thread(snapshot, entry) &&
           mounted_virtual_thread(vm, java_thread, &thread) &&
           field_object(vm, thread, layout->cont, continuation) && continuation->klass;
}

static void copy_frozen_frames(struct vm *vm, uint64_t java_thread, const struct snapshot *snapshot,
                               uint64_t entry, size_t limit, struct memory_copy *copy)
{
    struct object continuation;
    copy->subject = entry;
    copy->partial = !entry_continuation(vm, java_thread, snapshot, entry, &continuation);
    if (!copy->partial && !copy_chunks(vm, continuation, limit, copy))
        memory_copy_clear(copy);
}

static void copy_while_held(const struct capture_request *request, struct snapshot *snapshot)
{
    struct vm *vm = request->context;
    uint64_t entry;
    target_forget_pages(vm->target);
    if (java_thread_field(vm, request->record_address, snapshot,
                          continuation_code(vm)->thread_entry, &entry) &&
        entry)
        copy_frozen_frames(vm, request->record_address, snapshot, entry, HELD_COPY_LIMIT,
                           &snapshot->more);
}

void request_frozen_frames(struct vm *vm, struct capture_request *request)
{
    /* This also reads the layouts, so that no stopped thread waits for that. */
    if (vm->target->live && continuation_code(vm) && continuation_code(vm)->thread_entry.present &&
        vm_heap(vm)->readable) {
        request->more_offset = continuation_code(vm)->thread_entry.at;
        request->copy_more = copy_while_held;
        request->context = vm;
    }
}

static enum walk_end add_frames_of_same_instant(struct java_walk *walk, uint64_t entry,
                                                const struct memory_copy *copy)
{
    size_t thawed = walk->frames->count;
    bool whole = chunk_frames(walk->vm, copy, walk->frames);
    if (mount_joins(walk, entry, thawed))
        return whole ? WALK_COMPLETE : WALK_CONTINUATION;
    walk->frames->count = thawed;
    return copy->partial ? WALK_CONTINUATION : WALK_THAWING;
}

static enum walk_end add_frames_read_later(struct java_walk *walk,
                                           const struct continuation_layout *layout, uint64_t entry,
                                           const struct memory_copy *copy)
{
    size_t thawed = walk->frames->count;
    if (!chunk_frames(walk->vm, copy, walk->frames) ||
        !mount_seems_unchanged(walk, layout, entry, thawed)) {
        walk->frames->count = thawed;
        return WALK_CONTINUATION_CHANGED;
    }
    walk->frames->items[thawed].flags |= FRAME_APPROXIMATE;
    return WALK_COMPLETE;
}

static enum walk_end add_frozen_frames(struct java_walk *walk,
                                       const struct continuation_layout *layout, uint64_t entry)
{
    struct target *target = walk->vm->target;
    if (walk->snapshot->more.subject == entry)
        return add_frames_of_same_instant(walk, entry, &walk->snapshot->more);
    struct memory_copy copy = {0};
    copy_frozen_frames(walk->vm, walk->java_thread, walk->snapshot, entry, FROZEN_BYTES_LIMIT,
                       &copy);
    enum walk_end end = target_stands_still(target)
                            ? add_frames_of_same_instant(walk, entry, &copy)
                            : add_frames_read_later(walk, layout, entry, &copy);
    memory_copy_free(&copy);
    return end;
}

static enum walk_end step_stubs(struct java_walk *walk, const struct blob *stubs)
{
    const struct continuation_layout *layout = continuation_code(walk->vm);
    uint64_t pc = walk->cursor.registers.pc;
    uint64_t barrier = return_barrier_in(walk->vm, stubs);
    bool is_return = pc == barrier && !walk->cursor.interrupted;
    uint64_t entry = 0;
    if (layout && is_return)
        entry = entry_near_sp(walk, layout, ARGUMENTS_LIMIT);
    if (entry)
        return resume_at_entry(walk, layout, entry, add_frozen_frames(walk, layout, entry));

    walk_add_frame(walk, FRAME_STUB)->blob = stubs;
    if (layout && !is_return)
        entry = entry_under_stub(walk, layout);
    if (!entry)
        return is_return ? WALK_CONTINUATION : WALK_THAWING;
    /* The first stub is simply called by enterSpecial. Until it returns, the work is the carrier's.
     */
    return resume_at_entry(walk, layout, entry, pc < barrier ? WALK_COMPLETE : WALK_THAWING);
}

/* Once its caller is frozen, doYield returns in place of enterSpecial. */
static enum walk_end step_yield(struct java_walk *walk, const struct code_point *point)
{
    enum walk_end end = step_compiled(walk, point);
    const struct continuation_layout *layout = continuation_code(walk->vm);
    const struct registers *caller = &walk->cursor.registers;
    if (end != WALK_COMPLETE || !layout ||
        !returns_to_run(walk, caller->pc, walk_sp(walk), caller->value[walk->cpu->fp]))
        return end;
    struct frame *entry = walk_add_frame(walk, FRAME_COMPILED);
    entry->blob = layout->entry_blob;
    entry->pc = layout->entry_return_pc;
    entry->flags |= FRAME_UNFINISHED;
    return WALK_COMPLETE;
}

static bool has_java_frame(const frame_list *frames)
{
    VEC_EACH(frames, frame)
        if (frame->kind == FRAME_INTERPRETED || frame->kind == FRAME_COMPILED)
            return true;
    return false;
}

enum walk_end step_continuation(struct java_walk *walk, const struct code_point *point)
{
    const struct blob *blob = point->blob;
    if (!blob->method)
        return step_stubs(walk, blob);
    if (is_continuation_method(blob->method, "doYield"))
        return step_yield(walk, point);
    uint64_t entry = walk_sp(walk);
    if (walk->cursor.interrupted || !continuation_code(walk->vm) ||
        !is_entry(walk, continuation_code(walk->vm), entry))
        return step_compiled(walk, point);
    if (entry_is_virtual_thread(walk->snapshot, entry) &&
        (walk->next_flags & FRAME_AFTER_GAP || has_java_frame(walk->frames)))
        walk->next_flags |= FRAME_CARRIER;
    walk_add_frame(walk, FRAME_COMPILED)->blob = blob;
    return leave_frame(walk, entry + blob->frame_size);
}
