#include "dump/unmounted.h"

#include <sys/param.h>

#include "base/cleanup.h"
#include "dump/mounted.h"
#include "dump/outside/outside.h"
#include "dump/threads/frames.h"
#include "hotspot/heap/gc_counts.h"
#include "hotspot/heap/guard.h"
#include "hotspot/loom/continuation_layout.h"
#include "hotspot/loom/virtual_thread.h"
#include "hotspot/threads/java_threads.h"
#include "stack/virtual.h"
#include "target/live/live.h"

enum {
    BATCH_SIZE = 128,
    SMALLEST_BATCH_SIZE = 4,
    BATCHES_PER_EPOCH = 64,
    BATCH_BYTES = 4 << 20,
    READING_LIMIT = 8, /* in a row, of a thread that keeps changing */
    LISTING_LIMIT = 8, /* while collections keep moving the threads */
    REREADING_LIMIT = 3,
    CHURN_SHARE = 200, /* one thread in so many may start or end between two listings that agree */
};

/* Nothing stops a thread from running while it is read, so it is copied and then compared. */
struct batch {
    size_t count;
    struct reading {
        struct listed_thread listed;
        const char *known_name; /* from an earlier reading that the guard let stand */
        struct object object;   /* null if it is no longer where it was listed */
        struct unmounted_state state;
        enum walk_end end;
    } readings[BATCH_SIZE];
    struct memory_copy copies[BATCH_SIZE];
    bool unchanged[BATCH_SIZE];
    bool sees_old_copies; /* it can tell them from the threads themselves */
    struct stack stack;
};

static struct dump_thread *thread_of(struct dump_builder *builder,
                                     const struct listed_thread *listed)
{
    size_t index = dump_virtual_index(builder, listed->id);
    return thread_at(builder, index);
}

/* Most collections leave parked threads where they are, so an older address is worth a check. */
static bool find_object(const struct dump_builder *builder, const struct batch *batch,
                        const struct listed_thread *listed, struct object *object)
{
    struct vm *vm = builder->inspection->vm;
    int64_t id;
    return object_at(vm, listed->object.address, object) && virtual_thread_id(vm, *object, &id) &&
           id == listed->id &&
           (heap_last_epoch(vm) == builder->listing_epoch ||
            (batch->sees_old_copies && !virtual_thread_has_moved(vm, *object)));
}

static void copy_thread(struct dump_builder *builder, struct batch *batch, size_t index)
{
    struct reading *reading = &batch->readings[index];
    memory_copy_clear(&batch->copies[index]);
    batch->unchanged[index] = true;
    if (find_object(builder, batch, &reading->listed, &reading->object)) {
        reading->end = copy_unmounted(builder->inspection->vm, reading->object,
                                      &batch->copies[index], &reading->state);
    } else {
        reading->object = (struct object){0};
        reading->end = WALK_CONTINUATION;
    }
}

static void walk_copy(struct vm *vm, struct batch *batch, size_t index)
{
    const struct reading *reading = &batch->readings[index];
    struct stack *stack = &batch->stack;
    stack->frames.count = 0;
    stack->end = batch->unchanged[index] ? reading->end : WALK_CONTINUATION_CHANGED;
    if (stack->end == WALK_COMPLETE)
        stack->end = unmounted_frames(vm, &batch->copies[index], reading->state, &stack->frames);
}

static void set_unmounted(struct dump_builder *builder, const struct batch *batch, size_t index)
{
    const struct reading *reading = &batch->readings[index];
    struct dump_thread *thread = thread_of(builder, &reading->listed);
    *capture_of(builder, thread) = (struct thread_capture){0};
    *thread = (struct dump_thread){
        .thread = {.name = reading->known_name, .java_id = reading->listed.id, .is_virtual = true},
        .selected = thread->selected};
    thread->thread.heap_unknown = heap_closed(builder->inspection->vm);
    if (reading->object.klass)
        thread_describe_virtual(builder->inspection, reading->object, &thread->thread,
                                &builder->dump.arena);
    if (batch->stack.end == WALK_COMPLETE) {
        thread->thread.status = reading->state.status;
        thread->thread.state = java_state_of(reading->state.status);
    }
    dump_mark_captured(builder, thread);
    struct snapshot snapshot = {.failure = "mounted, but not seen on a carrier",
                                .more = batch->copies[index]};
    dump_set_stack(builder, thread, &batch->stack, &snapshot);
    read_outside_wait(builder, (size_t)(thread - builder->dump.threads.items), &snapshot);
    if (thread->thread.status & STATUS_TERMINATED)
        thread->captured = thread->selected = false;
}

static void use_copies(struct dump_builder *builder, struct batch *batch, size_t first, size_t end)
{
    struct vm *vm = builder->inspection->vm;
    bool runs = !target_stands_still(vm->target);
    if (runs)
        memory_copies_compare(vm->target, batch->copies + first, end - first,
                              batch->unchanged + first);
    for (size_t i = first; i < end; i++) {
        walk_copy(vm, batch, i);
        /* On its own, a thread is copied and compared within microseconds. */
        for (int left = READING_LIMIT; runs && left > 0 && batch->stack.end != WALK_COMPLETE;
             left--) {
            target_forget_pages(vm->target);
            copy_thread(builder, batch, i);
            memory_copies_compare(vm->target, &batch->copies[i], 1, &batch->unchanged[i]);
            walk_copy(vm, batch, i);
            if (batch->stack.end == WALK_CONTINUATION)
                break;
        }
        set_unmounted(builder, batch, i);
        if (batch->copies[i].bytes.capacity > BATCH_BYTES / BATCH_SIZE)
            memory_copy_free(&batch->copies[i]);
    }
}

static void read_batch(struct dump_builder *builder, struct batch *batch)
{
    struct vm *vm = builder->inspection->vm;
    /* ZGC leaves no mark on an old copy, whose references look good again after two cycles. */
    batch->sees_old_copies = vm_heap(vm)->collector != COLLECTOR_Z ||
                             gc_counts_now(vm).count - builder->collections_at_listing < 2;
    for (size_t first = 0, end = 0; first < batch->count; first = end) {
        target_forget_pages(vm->target);
        for (size_t bytes = 0; end < batch->count && bytes < BATCH_BYTES; end++) {
            copy_thread(builder, batch, end);
            bytes += batch->copies[end].bytes.length;
        }
        use_copies(builder, batch, first, end);
    }
}

/* What cannot be read has probably moved, and is tried again. */
static bool needs_reading(const struct dump_builder *builder, const struct dump_thread *thread)
{
    return !thread->captured ||
           (!thread->partner &&
            (capture_of(builder, thread)->end == WALK_CONTINUATION || !thread->thread.name));
}

/* Gives whether any of them still needs reading. */
static bool read_threads(struct dump_builder *builder, const struct listed_thread *threads,
                         size_t total)
{
    AUTO_FREE struct batch *batch = NEW(struct batch);
    bool some_left = false;
    for (size_t next = 0, batches = 0, size = BATCH_SIZE; next < total;) {
        size_t first = next;
        for (batch->count = 0; next < total && batch->count < size; next++) {
            const struct dump_thread *thread = thread_of(builder, &threads[next]);
            if (needs_reading(builder, thread))
                batch->readings[batch->count++] =
                    (struct reading){.listed = threads[next], .known_name = thread->thread.name};
        }
        if (batches++ % BATCHES_PER_EPOCH == 0)
            inspection_advance(builder->inspection);
        struct heap_guard guard = heap_guard(builder->inspection->vm, &builder->heap_patience_ns);
        unsigned runs = 0;
        for (; heap_guard_next(&guard); runs++)
            read_batch(builder, batch);
        /* A batch has to fit between two collections, however closely those follow each other. */
        bool was_too_large = runs > 1 && size > SMALLEST_BATCH_SIZE;
        size = was_too_large ? size / 2 : MIN(runs > 1 ? size : size * 2, BATCH_SIZE);
        if (was_too_large && guard.unknown) {
            next = first;
            continue;
        }
        for (size_t i = 0; i < batch->count; i++) {
            struct dump_thread *thread = thread_of(builder, &batch->readings[i].listed);
            some_left |= thread->captured && needs_reading(builder, thread);
        }
    }
    for (size_t i = 0; i < BATCH_SIZE; i++)
        memory_copy_free(&batch->copies[i]);
    stack_free(&batch->stack);
    return some_left;
}

static int by_id(const void *left, const void *right)
{
    int64_t a = ((const struct listed_thread *)left)->id;
    int64_t b = ((const struct listed_thread *)right)->id;
    return (a > b) - (a < b);
}

/* They are read in order of address, but shown in order of id. */
static void make_places(struct dump_builder *builder, const struct virtual_listing *listing)
{
    size_t count = listing->threads.count;
    if (!count)
        return;
    AUTO_FREE struct listed_thread *sorted = alloc_zeroed(count, sizeof *sorted);
    memcpy(sorted, listing->threads.items, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, by_id);
    for (size_t i = 0; i < count; i++)
        dump_virtual_index(builder, sorted[i].id);
}

/*
 * A long listing may never fit between two collections, so it is made outside the guard. It only
 * says where to look: each thread is then checked, and read, inside one.
 */
bool dump_list_virtual(struct dump_builder *builder, struct virtual_listing *listing)
{
    struct vm *vm = builder->inspection->vm;
    VEC(struct object) platform_threads = {0};
    heap_await_rest(vm, &builder->heap_patience_ns);
    uint64_t epoch = heap_epoch(vm);
    builder->collections_at_listing = gc_counts_now(vm).count;
    target_forget_pages(vm->target);
    VEC_EACH(&builder->dump.threads, thread) {
        struct object object;
        if (!thread->thread.is_virtual && thread->thread.java_thread &&
            java_thread_object(vm, thread->thread.java_thread, NULL, &object))
            VEC_PUSH(&platform_threads, object);
    }
    list_virtual_threads(vm, platform_threads.items, platform_threads.count, listing);
    VEC_FREE(&platform_threads);
    VEC_EACH(&listing->threads, listed)
        if (map_get(&builder->virtual_threads, (uint64_t)listed->id))
            thread_of(builder, listed)->thread.object = listed->object.address;
    listing->damaged |= !epoch;
    bool is_exact = epoch && heap_epoch(vm) == epoch && !listing->damaged;
    builder->listing_epoch = is_exact ? epoch : UINT64_MAX;
    return is_exact;
}

void dump_add_unmounted(struct dump_builder *builder)
{
    struct vm *vm = builder->inspection->vm;
    struct virtual_listing listing = {0};
    if (!vm)
        return;
    builder->lists_unmounted = true;
    bool has_all = false;
    bool some_left = false;
    size_t most = 0;
    for (int round = 0, limit = target_stands_still(vm->target) ? 1 : LISTING_LIMIT;
         round < limit && (!has_all || some_left); round++) {
        has_all |= dump_list_virtual(builder, &listing) || !continuation_code(vm);
        make_places(builder, &listing);
        /* Moves can hide threads without a sign, but hardly the same number twice. */
        size_t count = listing.damaged ? 0 : listing.threads.count;
        size_t churn = count / CHURN_SHARE;
        has_all |= count && count + churn >= most && count <= most + churn;
        most = count > most ? count : most;
        some_left = read_threads(builder, listing.threads.items, listing.threads.count);
    }
    if (!listing.tracks_all)
        builder->virtual_gap =
            "the JVM runs with jdk.trackAllThreads=false: virtual threads that no "
            "executor started are missing, unless they are mounted";
    else if (!has_all)
        builder->virtual_gap =
            "the heap was being collected, or is damaged: some unmounted virtual "
            "threads may be missing";
    VEC_FREE(&listing.threads);
}

static void follow_moves(struct dump_builder *builder)
{
    if (heap_epoch(builder->inspection->vm) == builder->listing_epoch)
        return;
    struct virtual_listing listing = {0};
    dump_list_virtual(builder, &listing);
    VEC_FREE(&listing.threads);
}

void dump_reread_unmounted(struct dump_builder *builder, const size_t *indexes, size_t count)
{
    VEC(size_t) wanted = {0};
    for (size_t i = 0; i < count + builder->displaced.count; i++) {
        size_t index = i < count ? indexes[i] : builder->displaced.items[i - count];
        struct dump_thread *thread = thread_at(builder, index);
        if (!thread->thread.is_virtual || thread->partner || !thread->thread.java_id)
            continue;
        thread->captured = false;
        VEC_PUSH(&wanted, index);
    }
    builder->displaced.count = 0;
    AUTO_FREE struct listed_thread *threads = alloc_zeroed(wanted.count, sizeof *threads);
    bool some_left = wanted.count > 0;
    for (int round = 0; some_left && round < REREADING_LIMIT; round++) {
        follow_moves(builder);
        for (size_t i = 0; i < wanted.count; i++) {
            const struct thread *thread = &thread_at(builder, wanted.items[i])->thread;
            threads[i] = (struct listed_thread){{.address = thread->object}, thread->java_id};
        }
        some_left = read_threads(builder, threads, wanted.count);
    }
    VEC_FREE(&wanted);
}
