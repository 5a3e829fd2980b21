#include "hotspot/walk/mount_check.h"

#include "base/cleanup.h"
#include "hotspot/loom/stack_chunk.h"
#include "hotspot/threads/java_threads.h"
#include "hotspot/values/constant_pool.h"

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

static const struct method *outermost_method(const struct frame *frame)
{
    if (frame->kind == FRAME_NATIVE)
        return NULL;
    return frame->kind == FRAME_INTERPRETED ? frame->method : frame->blob->method;
}

/* `text` receives the method that is called. */
static bool is_call_of(struct vm *vm, const struct method *method, const struct bytecode *call,
                       const struct method *callee, struct text *text)
{
    text->length = 0;
    if (!text_add_constant(text, vm, method, call))
        return true;
    AUTO_FREE char *wanted = alloc_printf(".%s%s", callee->name, callee->signature);
    return strstr(text_string(text), wanted);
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
    return call.table == POOL_METHODS &&
           (is_call_of(vm, method, &call, callee, &text) ||
            strstr(text_string(&text), "java.lang.invoke.") == text.data);
}

static bool calls_itself(struct vm *vm, const struct method *method)
{
    struct known_recursion *known =
        &continuation_layout(vm)->recursions[method->number % KNOWN_RECURSIONS];
    if (known->method == method)
        return known->calls_itself;
    AUTO_FREE uint8_t *code = alloc_bytes(method->code_size);
    AUTO_TEXT struct text text = {0};
    struct bytecode call = {0};
    bool found = !method_copy_bytecodes(vm, method, code);
    for (size_t bci = 0; !found && bci < method->code_size; bci += call.length)
        found = !bytecode_decode(code, method->code_size, bci, &call, &text) ||
                (call.table == POOL_METHODS && is_call_of(vm, method, &call, method, &text) &&
                 (!text.length || strstr(text_string(&text), method->holder->name)));
    *known = (struct known_recursion){method, found};
    return found;
}

/* A return from one level of a recursion to the next thaws a frame that looks like no change. */
static bool joins_in_a_recursion(const struct java_walk *walk, size_t thawed)
{
    const struct frame *oldest = thawed ? &walk->frames->items[thawed - 1] : NULL;
    const struct method *method = oldest ? outermost_method(oldest) : NULL;
    if (!method)
        return false;
    VEC_EACH(walk->frames, frame)
        if (frame != oldest && outermost_method(frame) == method)
            return true;
    return calls_itself(walk->vm, method);
}

static bool calls_oldest_thawed(const struct java_walk *walk, size_t thawed)
{
    const struct frame *frames = walk->frames->items;
    return walk->frames->count > thawed &&
           may_call(walk->vm, &frames[thawed],
                    thawed ? outermost_method(&frames[thawed - 1]) : NULL);
}

static bool was_freezing(const struct java_walk *walk, uint64_t entry)
{
    const struct vm_layout *known = &walk->vm->layout;
    uint64_t anchor;
    return java_thread_field(walk->vm, walk->java_thread, walk->snapshot,
                             nested_field(known->thread_anchor, known->anchor_sp), &anchor) &&
           anchor == entry;
}

static bool is_frozen_by_a_yield(const struct frame *frame)
{
    const struct method *method = outermost_method(frame);
    return frame->kind != FRAME_NATIVE && !(method && is_continuation_method(method, "doYield"));
}

/* A freeze moves the chunk's sp last. From then on, the frames on the stack are leftovers. */
static bool drop_leftovers(frame_list *list, size_t thawed)
{
    struct frame *frames = list->items;
    size_t first = thawed;
    while (first > 0 && is_frozen_by_a_yield(&frames[first - 1]))
        first--;
    size_t count = thawed - first;
    if (!count || list->count <= thawed + count)
        return false;
    for (const struct frame *left = frames + first; left < frames + thawed; left++)
        if (left->kind != left[count].kind ||
            outermost_method(left) != outermost_method(left + count))
            return false;
    memmove(frames + first, frames + thawed, (list->count - thawed) * sizeof *frames);
    list->count -= count;
    return true;
}

bool mount_joins(struct java_walk *walk, uint64_t entry, size_t thawed)
{
    return (was_freezing(walk, entry) && drop_leftovers(walk->frames, thawed)) ||
           calls_oldest_thawed(walk, thawed);
}

bool mount_seems_unchanged(const struct java_walk *walk, const struct continuation_layout *layout,
                           uint64_t entry, size_t thawed)
{
    return !has_begun_to_freeze(walk, layout, entry) && is_same_mount(walk, layout, entry) &&
           (!thawed || is_still_thawed(walk, &walk->frames->items[thawed - 1])) &&
           calls_oldest_thawed(walk, thawed) && !joins_in_a_recursion(walk, thawed);
}
