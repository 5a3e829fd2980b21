#include "sampler/unmounted.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/notice.h"
#include "hotspot/heap/guard.h"
#include "hotspot/loom/thread_containers.h"
#include "hotspot/loom/virtual_thread.h"
#include "hotspot/threads/java_threads.h"
#include "stack/virtual.h"

enum {
    BATCH_SIZE = 128,
    LISTING_LIMIT = 4,   /* while collections keep moving the threads */
    READING_LIMIT = 4,   /* in a row, of a thread that keeps changing */
    PAUSE_PER_PASS = 19, /* which leaves the passes 5% of a core */
};

#define PATIENCE_NS (20 * NS_PER_MS)

struct pass {
    struct unmounted_sampler *sampler;
    struct inspection *inspection;
    struct virtual_listing listing;
    uint64_t epoch;  /* of the heap, when it was listed */
    struct map done; /* by id */
    struct intern_pool keys;
    struct stack stack;
    struct memory_copy copies[BATCH_SIZE];
};

static void list_threads(struct pass *pass)
{
    struct vm *vm = pass->inspection->vm;
    VEC(struct object) owners = {0};
    uint64_t patience_ns = PATIENCE_NS;
    struct heap_guard guard = heap_guard(vm, &patience_ns);
    target_forget_pages(vm->target);
    while (heap_guard_next(&guard)) {
        struct object object;
        owners.count = 0;
        VEC_EACH(&pass->sampler->jvm->threads.threads, thread)
            if ((*thread)->thread.java_thread && !(*thread)->exited &&
                java_thread_object(vm, (*thread)->thread.java_thread, NULL, &object))
                VEC_PUSH(&owners, object);
        list_virtual_threads(vm, owners.items, owners.count, &pass->listing);
    }
    pass->epoch = guard.epoch;
    VEC_FREE(&owners);
}

struct reading {
    struct unmounted_state state;
    enum walk_end end;
};

/* Leaves its frames in `stack`. */
static void walk_copy(struct pass *pass, struct object object, struct memory_copy *copy,
                      struct reading *reading, bool unchanged)
{
    struct vm *vm = pass->inspection->vm;
    struct stack *stack = &pass->stack;
    for (int left = READING_LIMIT;; left--) {
        stack->frames.count = 0;
        stack->end =
            reading->end == WALK_COMPLETE && !unchanged ? WALK_CONTINUATION_CHANGED : reading->end;
        if (stack->end == WALK_COMPLETE)
            stack->end = unmounted_frames(vm, copy, reading->state, &stack->frames);
        if (stack->end != WALK_CONTINUATION_CHANGED || !left)
            return;
        target_forget_pages(vm->target);
        reading->end = copy_unmounted(vm, object, copy, &reading->state);
        memory_copies_compare(vm->target, copy, 1, &unchanged);
    }
}

static void count_sample(struct pass *pass, struct event sample)
{
    const uint64_t key[] = {(uintptr_t)sample.thread, (uintptr_t)sample.stack, sample.state};
    uint32_t number = intern_number(intern_bytes(&pass->keys, key, sizeof key));
    if (number == pass->sampler->samples.count)
        VEC_PUSH(&pass->sampler->samples, sample);
    pass->sampler->samples.items[number].count++;
}

/* Nothing stops a thread from running while it is read, so it is copied and then compared. */
static bool read_batch(struct pass *pass, const struct listed_thread *batch, size_t count)
{
    struct sampled_jvm *jvm = pass->sampler->jvm;
    struct vm *vm = pass->inspection->vm;
    struct reading readings[BATCH_SIZE];
    bool unchanged[BATCH_SIZE];
    struct event samples[BATCH_SIZE] = {0};
    struct arena names = {0};
    jvm->walker.before_batch = code_moment_now(vm);
    target_forget_pages(vm->target);
    for (size_t i = 0; i < count; i++)
        readings[i].end = copy_unmounted(vm, batch[i].object, &pass->copies[i], &readings[i].state);
    memory_copies_compare(vm->target, pass->copies, count, unchanged);
    for (size_t i = 0; i < count; i++) {
        struct thread thread = {0};
        walk_copy(pass, batch[i].object, &pass->copies[i], &readings[i], unchanged[i]);
        if (thread_describe_virtual(pass->inspection, batch[i].object, &thread, &names) &&
            pass->stack.end == WALK_COMPLETE) {
            thread.status = readings[i].state.status;
            thread.state = java_state_of(thread.status);
        }
        /* One that is mounted is sampled through its carrier. */
        if (pass->stack.end == WALK_NOT_CAPTURED || !(thread.status & STATUS_ALIVE) ||
            !thread_table_matches(&jvm->threads, &thread))
            continue;
        samples[i] = sample_walker_intern(&jvm->walker, &thread, pass->stack);
        samples[i].state = thread.state;
        samples[i].resting = true;
    }
    arena_free(&names);
    if (heap_epoch(vm) != pass->epoch)
        return false;
    for (size_t i = 0; i < count; i++) {
        map_put(&pass->done, (uint64_t)batch[i].id, pass);
        if (samples[i].thread)
            count_sample(pass, samples[i]);
    }
    return true;
}

/* Gives the number of listed threads that are left, because the heap moved or time ran out. */
static size_t read_listed(struct pass *pass)
{
    size_t count = 0;
    VEC_EACH(&pass->listing.threads, listed)
        if (!map_get(&pass->done, (uint64_t)listed->id))
            pass->listing.threads.items[count++] = *listed;
    size_t done = 0;
    while (done < count && monotonic_ns() < pass->sampler->jvm->end_ns &&
           read_batch(pass, pass->listing.threads.items + done, MIN(count - done, BATCH_SIZE)))
        done += MIN(count - done, BATCH_SIZE);
    return count - done;
}

void unmounted_settle(struct unmounted_sampler *sampler, enum settling settling)
{
    struct sampled_jvm *jvm = sampler->jvm;
    uint64_t ticks = (monotonic_ns() - sampler->reported_ns) / jvm->period_ns;
    VEC_EACH(&sampler->samples, held) {
        struct event sample = *held;
        sample.duration_ns = ticks * jvm->period_ns;
        sample.may_go_on = true;
        if (settling != SETTLE_FORGET)
            emit_samples(jvm, sample, sampler->reported_ns, ticks * held->count);
    }
    if (settling == SETTLE_FORGET) {
        sampler->samples.count = sampler->unread = sampler->due_ns = 0;
    } else if (sampler->reported_ns) {
        jvm->lost += ticks * sampler->unread;
        sampler->reported_ns += ticks * jvm->period_ns;
    }
}

void unmounted_sample(struct unmounted_sampler *sampler)
{
    struct sampled_jvm *jvm = sampler->jvm;
    struct pass pass = {sampler, jvm->walker.inspection, .epoch = 0};
    uint64_t cpu_before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (!sampler->reported_ns)
        sampler->reported_ns = monotonic_ns();
    if (sampler->due_ns)
        unmounted_settle(sampler, SETTLE_ALL);
    uint64_t known = sampler->unread;
    VEC_EACH(&sampler->samples, sample)
        known += sample->count;
    sampler->samples.count = sampler->unread = 0;
    for (int round = 0; pass.inspection->vm && round < LISTING_LIMIT; round++) {
        sample_walker_advance(&jvm->walker);
        list_threads(&pass);
        /* If the heap never rests, there are probably as many as last time. */
        sampler->unread = pass.epoch ? read_listed(&pass) : known - MIN(known, pass.done.count);
        if ((pass.epoch && !sampler->unread) || monotonic_ns() >= jvm->end_ns)
            break;
    }
    if (pass.epoch && !sampler->warned && (!pass.listing.tracks_all || pass.listing.damaged)) {
        notice("some unmounted virtual threads may be missing: %s",
               pass.listing.tracks_all ? "their list was changing"
                                       : "the JVM runs with jdk.trackAllThreads=false");
        sampler->warned = true;
    }
    jvm->virtual_passes++;
    uint64_t cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
    sampler->due_ns = monotonic_ns() + MAX(jvm->period_ns, PAUSE_PER_PASS * cost_ns);
    VEC_FREE(&pass.listing.threads);
    map_free(&pass.done);
    intern_free(&pass.keys);
    stack_free(&pass.stack);
    for (size_t i = 0; i < BATCH_SIZE; i++)
        memory_copy_free(&pass.copies[i]);
}

void unmounted_free(struct unmounted_sampler *sampler)
{
    VEC_FREE(&sampler->samples);
}
