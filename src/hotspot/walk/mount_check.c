#include "hotspot/walk/mount_check.h"

#include "base/cleanup.h"
#include "hotspot/values/constant_pool.h"
#include "target/live/live.h"

enum {
    CARRIER_BYTES = 1024,
    INVOKE_SIZE_LIMIT = 5,
};

/* Never through the page cache: these reads must come after those of the frames. */
static bool word_now(const struct java_walk *walk, uint64_t address, uint64_t *word)
{
    return target_read(walk->vm->target, address, word, sizeof *word);
}

static bool unchanged(const struct java_walk *walk, uint64_t address, size_t size)
{
    uint8_t now[CARRIER_BYTES];
    const uint8_t *then = snapshot_bytes(walk->snapshot, address, size);
    return then && target_read(walk->vm->target, address, now, size) && !memcmp(then, now, size);
}

/* The scheduler allocates a task for each mount, and the carrier's frames refer to it. */
static bool is_same_mount(const struct java_walk *walk, const struct continuation_layout *layout,
                          uint64_t entry)
{
    uint64_t carrier = entry + layout->entry_blob->frame_size;
    size_t size = CARRIER_BYTES;
    while (size > 8 && !snapshot_bytes(walk->snapshot, carrier - 16, size))
        size /= 2;
    return unchanged(walk, entry + ENTRY_CONTINUATION, 8) && unchanged(walk, carrier - 16, size);
}

/* A freeze moves the anchor to the entry before it writes to the heap, and then ends the entry. */
static bool has_begun_to_freeze(const struct java_walk *walk,
                                const struct continuation_layout *layout, uint64_t entry)
{
    const struct vm_layout *known = &walk->vm->layout;
    uint64_t anchor;
    uint64_t innermost;
    if (!walk->java_thread)
        return false;
    return !word_now(walk, walk->java_thread + known->thread_anchor.at + known->anchor_sp.at,
                     &anchor) ||
           anchor == entry ||
           (layout->thread_entry.present &&
            (!word_now(walk, walk->java_thread + layout->thread_entry.at, &innermost) ||
             !innermost || innermost > entry));
}

/* Whether the oldest thawed frame still seems to be there, not returned through the barrier. */
static bool is_still_thawed(const struct java_walk *walk, const struct frame *frame)
{
    if (frame->kind == FRAME_INTERPRETED)
        return frame->flags & FRAME_UNFINISHED ||
               (unchanged(walk, slot_address(frame->fp, SLOT_METHOD), 8) &&
                unchanged(walk, slot_address(frame->fp, SLOT_RETURN_ADDRESS), 8));
    if (frame->kind != FRAME_COMPILED || frame->flags & (FRAME_INTERRUPTED | FRAME_UNFINISHED))
        return true;
    /* Its callees return to it. An interpreted one has moved that address, and leaves no sign. */
    uint64_t then;
    uint64_t now;
    const struct blob *blob = frame->blob;
    return !snapshot_word(walk->snapshot, frame->sp - 8, &then) ||
           !word_now(walk, frame->sp - 8, &now) || then - blob->address >= blob->size ||
           now - blob->address < blob->size;
}

static const struct method *innermost_method(struct vm *vm, const struct frame *frame, int *bci)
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

static const struct method *outermost_method(const struct frame *frame)
{
    if (frame->kind == FRAME_NATIVE)
        return NULL;
    return frame->kind == FRAME_INTERPRETED ? frame->method : frame->blob->method;
}

/* By name and signature. Calls that the VM links, as those of method handles, may go anywhere. */
static bool may_call(struct vm *vm, const struct frame *caller, const struct method *callee)
{
    int bci;
    const struct method *method = innermost_method(vm, caller, &bci);
    if (!method || is_continuation_method(method, "yield0") || bci < 0 || bci >= method->code_size)
        return false;
    uint8_t code[INVOKE_SIZE_LIMIT];
    struct bytecode call;
    AUTO_TEXT struct text text = {0};
    if (!callee ||
        !target_read_cached(vm->target, method->bytecodes + (uint64_t)bci, code, sizeof code) ||
        !bytecode_decode(code, sizeof code, 0, &call, &text) || call.table == POOL_CALL_SITES)
        return true;
    text.length = 0;
    if (call.table != POOL_METHODS)
        return false;
    if (!text_add_constant(&text, vm, method, &call))
        return true;
    AUTO_FREE char *wanted = alloc_printf(".%s%s", callee->name, callee->signature);
    const char *called = text_string(&text);
    return strstr(called, wanted) || strstr(called, "java.lang.invoke.") == called;
}

enum walk_end mount_check(const struct java_walk *walk, const struct continuation_layout *layout,
                          uint64_t entry, size_t thawed)
{
    const struct frame *frames = walk->frames->items;
    const struct frame *oldest = frames && thawed ? &frames[thawed - 1] : NULL;
    bool live = walk->vm->target->live;
    enum walk_end changed = live ? WALK_CONTINUATION_CHANGED : WALK_THAWING;
    if (has_begun_to_freeze(walk, layout, entry))
        return changed;
    if (live && (!is_same_mount(walk, layout, entry) || (oldest && !is_still_thawed(walk, oldest))))
        return changed;
    if (frames && walk->frames->count > thawed &&
        !may_call(walk->vm, &frames[thawed], oldest ? outermost_method(oldest) : NULL))
        return changed;
    return WALK_COMPLETE;
}

bool mount_may_have_thawed(const struct java_walk *walk)
{
    struct target *target = walk->vm->target;
    return target->live && walk->snapshot->method != CAPTURE_RESTING && !live_is_frozen(target);
}
