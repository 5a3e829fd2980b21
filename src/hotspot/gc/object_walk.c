#include "hotspot/gc/object_walk.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "hotspot/gc/all_classes.h"
#include "hotspot/gc/regions.h"
#include "hotspot/threads/java_threads.h"
#include "vmstructs/object_size.h"

enum {
    SPREAD = 16,
    WALL_PER_CPU = 10, /* bounds a walk that waits for the disk */
    WORKER_LIMIT = 3,
    BYTES_PER_WORKER = 4 << 20,
    RESERVE_LIMIT = 1 << 20,
};

static void add_class(struct klass *klass, void *context)
{
    struct object_walk *walk = context;
    struct vm *vm = walk->sum.vm;
    struct class_tally tally = {.klass = klass, .layout_helper = klass->layout_helper};
    struct peek peek = vm_peek(vm);
    if (klass->address == peek_static(&peek, vm->layout.class_klass)) {
        tally.size_offset = (uint32_t)peek_static(&peek, vm->layout.mirror_size_offset);
    } else if (strcmp(klass->name, "jdk.internal.vm.StackChunk") == 0) {
        const struct field *size = klass_find_field(vm, klass, "size");
        tally.size_offset = size ? size->offset : 0;
        tally.is_stack_chunk = true;
    } else if (klass->layout_helper > 0) {
        tally.fixed_size = instance_bytes(klass->layout_helper);
    }
    if (tally.size_offset <= HEAD_SIZE - sizeof(uint32_t))
        VEC_PUSH(&walk->sum.classes, tally);
}

static int by_bottom(const void *left, const void *right)
{
    const struct space *a = left, *b = right;
    return (a->bottom > b->bottom) - (a->bottom < b->bottom);
}

/* A buffer goes on past its end, by room for a filler or for prefetching. */
static uint64_t buffer_reserve(const struct object_walk *walk)
{
    struct vm *vm = walk->sum.vm;
    struct peek peek = vm_peek(vm);
    uint64_t prefetch = 8 * peek_static(&peek, vm->layout.tlab_prefetch_reserve);
    peek = vm_peek(vm);
    uint64_t filler = vm->layout.tlab_filler_reserve.present
                          ? 8 * peek_static(&peek, vm->layout.tlab_filler_reserve)
                          : vm_heap(vm)->array_length_offset + 4;
    return aligned_bytes(prefetch > filler ? prefetch : filler, walk->sum.alignment);
}

static void find_gaps(struct object_walk *walk)
{
    const struct vm_layout *layout = &walk->sum.vm->layout;
    uint64_t reserve = buffer_reserve(walk);
    java_thread_list threads = {0};
    java_threads_list(walk->sum.vm, &threads);
    VEC_EACH(&threads, thread) {
        struct peek peek = vm_peek(walk->sum.vm);
        uint64_t buffer = thread->address + peek_layout(&peek, layout->thread_tlab);
        uint64_t top = peek_field(&peek, buffer, layout->tlab_top);
        uint64_t end = peek_field(&peek, buffer, layout->tlab_real_end);
        if (!peek.failed && reserve < RESERVE_LIMIT && top && top <= end &&
            (top | end) % walk->sum.alignment == 0)
            VEC_PUSH(&walk->gaps, {.bottom = top, .top = end + reserve});
    }
    VEC_FREE(&threads);
    if (walk->gaps.count)
        qsort(walk->gaps.items, walk->gaps.count, sizeof *walk->gaps.items, by_bottom);
}

uint64_t object_alignment(struct vm *vm)
{
    const struct flag *flag = flags_find(&vm->flags, "ObjectAlignmentInBytes");
    struct peek peek = vm_peek(vm);
    uint64_t bytes = flag ? peek_unsigned(&peek, flag->address, 4) : 0;
    return bytes < 8 || bytes > HEAD_SIZE || bytes & (bytes - 1) ? 0 : bytes;
}

void object_walk_begin(struct object_walk *walk, struct vm *vm)
{
    const struct heap *heap = vm_heap(vm);
    enum gc_kind kind = gc_kind_of(vm);
    *walk = (struct object_walk){
        .sum = {.vm = vm, .gaps = &walk->gaps, .may_forward = kind == GC_SHENANDOAH}};
    target_forget_pages(vm->target);
    walk->sum.alignment = object_alignment(vm);
    if (!heap->readable || !walk->sum.alignment)
        return;
    /* In this order, each buffer below a top is either a gap or has been filled up. */
    walk->has_all_spaces = kind == GC_G1 || kind == GC_SHENANDOAH
                               ? region_spaces(vm, kind, &walk->spaces)
                               : generation_spaces(vm, kind, &walk->spaces);
    target_forget_pages(vm->target);
    find_gaps(walk);
    /* A dead object's class may have been unloaded, so only listed classes are believed. */
    each_class_and_array(vm, add_class, walk);
    space_walk_prepare(&walk->sum);
}

struct queue {
    space_list spaces;
    atomic_size_t next;
};

struct worker {
    struct queue *queue;
    struct space_walk walk;
    pthread_t thread;
};

static void take_spaces(struct queue *queue, struct space_walk *walk)
{
    for (size_t i; (i = queue->next++) < queue->spaces.count;)
        walk_space(walk, queue->spaces.items[i]);
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    take_spaces(worker->queue, &worker->walk);
    return NULL;
}

static bool start_worker(struct worker *worker, struct queue *queue, const struct space_walk *model)
{
    *worker = (struct worker){
        queue, {model->vm, model->gaps, model->alignment, .may_forward = model->may_forward}, 0};
    VEC_EACH(&model->classes, tally)
        VEC_PUSH(&worker->walk.classes, *tally);
    space_walk_prepare(&worker->walk);
    bool started = pthread_create(&worker->thread, NULL, work, worker) == 0;
    if (!started)
        space_walk_free(&worker->walk);
    return started;
}

static void finish_worker(struct worker *worker, struct space_walk *sum)
{
    pthread_join(worker->thread, NULL);
    for (size_t i = 0; i < sum->classes.count; i++) {
        sum->classes.items[i].instances += worker->walk.classes.items[i].instances;
        sum->classes.items[i].bytes += worker->walk.classes.items[i].bytes;
    }
    sum->unused_bytes += worker->walk.unused_bytes;
    sum->unparsed_bytes += worker->walk.unparsed_bytes;
    space_walk_free(&worker->walk);
}

/* Besides the calling thread. A core's reader is for one thread. */
static size_t count_workers(const struct object_walk *walk)
{
    cpu_set_t cpus;
    if (!walk->sum.vm->target->live || walk->sum.deadline.cpu_ns || walk->sum.wanted_limit ||
        sched_getaffinity(0, sizeof cpus, &cpus) < 0)
        return 0;
    uint64_t bytes = 0;
    VEC_EACH(&walk->spaces, space)
        bytes += space->top - space->bottom;
    size_t count = 0;
    while (count < WORKER_LIMIT && count < bytes / BYTES_PER_WORKER &&
           count + 1 < walk->spaces.count && count + 1 < (size_t)CPU_COUNT(&cpus))
        count++;
    return count;
}

/*
 * A whole walk begins with the young objects, which are the first to move. One that may be cut
 * short begins with the old ones, and spreads over their regions.
 */
static void put_in_order(const space_list *spaces, bool young_first, space_list *order)
{
    for (int pass = 0; pass < 2; pass++)
        for (size_t first = 0; first < SPREAD; first++)
            for (size_t i = first; i < spaces->count; i += SPREAD)
                if ((spaces->items[i].role <= SPACE_SURVIVOR) == (young_first == (pass == 0)))
                    VEC_PUSH(order, spaces->items[i]);
}

void object_walk_run(struct object_walk *walk, uint64_t budget_ns)
{
    if (budget_ns)
        walk->sum.deadline = (struct deadline){clock_ns(CLOCK_THREAD_CPUTIME_ID) + budget_ns,
                                               monotonic_ns() + WALL_PER_CPU * budget_ns};
    struct queue queue = {0};
    put_in_order(&walk->spaces, !budget_ns, &queue.spaces);
    struct worker workers[WORKER_LIMIT];
    size_t started = 0;
    for (size_t left = count_workers(walk); left > 0; left--)
        started += start_worker(&workers[started], &queue, &walk->sum);
    take_spaces(&queue, &walk->sum);
    for (size_t i = 0; i < started; i++)
        finish_worker(&workers[i], &walk->sum);
    VEC_FREE(&queue.spaces);
}

void object_walk_free(struct object_walk *walk)
{
    VEC_FREE(&walk->spaces);
    VEC_FREE(&walk->gaps);
    space_walk_free(&walk->sum);
}
