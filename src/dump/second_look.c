#include "dump/second_look.h"

#include "base/cleanup.h"
#include "dump/capture.h"
#include "dump/unmounted.h"

struct sighting {
    struct dump_thread thread;
    struct thread_capture capture;
    struct wait wait; /* a copy, since its owner is found anew */
    bool stands;      /* the new look showed nothing */
};

/* A waiter that was caught awake, or not at all, has shown nothing against its earlier sighting. */
static bool shows_nothing(const struct dump_builder *builder, const struct dump_thread *thread,
                          const struct sighting *before)
{
    const struct thread_capture *capture = capture_of(builder, thread);
    return before->thread.locks.wait && before->thread.thread.tid && !before->thread.partner &&
           !thread->partner && !thread->exited &&
           (thread->evidence.elusive ||
            (capture->end == WALK_NOT_CAPTURED && !thread->frame_count));
}

static void weigh(const struct dump_builder *builder, struct dump_thread *thread,
                  const struct sighting *before)
{
    const struct thread_capture *now = capture_of(builder, thread), *then = &before->capture;
    const struct wait *wait = thread->locks.wait;
    struct wait_evidence evidence = before->thread.evidence;
    bool comparable =
        now->heap_epoch == then->heap_epoch && now->clue.queue_node && then->clue.queue_node;
    bool same_node = comparable && now->clue.queue_node == then->clue.queue_node;
    bool agrees = wait && before->thread.locks.wait && wait->kind == before->wait.kind &&
                  wait->monitor == before->wait.monitor && wait->owner == before->wait.owner &&
                  wait->blocker_count == before->wait.blocker_count &&
                  thread->thread.tid == before->thread.thread.tid && same_node == comparable;
    bool has_slept = now->run_count == then->run_count && thread->cpu_ns == before->thread.cpu_ns;
    evidence.elusive = thread->evidence.elusive;
    evidence.last_look = builder->look;
    evidence.agreeing = agrees ? evidence.agreeing + 1 : 0;
    if (!agrees || (!has_slept && !same_node))
        evidence.unbroken_since = builder->look;
    thread->evidence = evidence;
}

void dump_look_again(struct dump_builder *builder, const size_t *indexes, size_t count)
{
    VEC(size_t) threads = {0};
    struct map seen = {0};
    AUTO_FREE struct sighting *before = alloc_zeroed(count, sizeof *before);
    builder->look++;
    for (size_t i = 0; i < count; i++) {
        struct dump_thread *thread = thread_at(builder, indexes[i]);
        if (map_get(&seen, indexes[i]))
            continue;
        map_put(&seen, indexes[i], thread);
        before[threads.count] =
            (struct sighting){*thread, *capture_of(builder, thread),
                              .wait = thread->locks.wait ? *thread->locks.wait : (struct wait){0}};
        VEC_PUSH(&threads, indexes[i]);
        if (!thread->thread.tid) {
            thread->captured = false;
            thread->locks = (struct thread_locks){0};
        } else if (!thread->partner) {
            capture_of(builder, thread)->snapshot = NULL; /* the sighting keeps it */
        }
    }
    map_free(&seen);
    dump_capture(builder, threads.items, threads.count);
    bool lost = false;
    for (size_t i = 0; i < threads.count; i++) {
        struct dump_thread *thread = thread_at(builder, threads.items[i]);
        lost |= !thread->captured;
        if (shows_nothing(builder, thread, &before[i])) {
            drop_snapshot(builder, thread);
            *thread = before[i].thread;
            *capture_of(builder, thread) = before[i].capture;
            before[i].stands = true;
        } else if (before[i].capture.snapshot && before[i].thread.thread.tid &&
                   !before[i].thread.partner) {
            snapshot_free(before[i].capture.snapshot);
        }
    }
    /* An unmounted thread that a collection has moved must be looked for again. */
    if (lost && builder->options.unmounted_virtual)
        dump_add_unmounted(builder);
    link_waits(builder);
    for (size_t i = 0; i < threads.count; i++) {
        struct dump_thread *thread = thread_at(builder, threads.items[i]);
        thread->history = before[i].thread.history;
        if (!before[i].stands)
            weigh(builder, thread, &before[i]);
    }
    VEC_FREE(&threads);
}
