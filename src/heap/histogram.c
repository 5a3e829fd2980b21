#include "heap/histogram.h"

#include "base/clock.h"
#include "hotspot/gc/object_walk.h"
#include "hotspot/heap/guard.h"
#include "target/live/live.h"

enum {
    ATTEMPTS = 4,
    PATIENCE_MS = 500,      /* for pauses to end */
    RETRY_WITHIN_MS = 1000, /* a walk that takes longer will meet the next collection too */
    UNPARSED_SHARE = 1000,  /* one part in so many is too little to matter */
};

static int by_bytes(const void *left, const void *right)
{
    const struct class_count *a = left, *b = right;
    return a->bytes != b->bytes ? (a->bytes < b->bytes) - (a->bytes > b->bytes)
                                : strcmp(a->name, b->name);
}

static const char *why_approximate(const struct object_walk *walk,
                                   const struct histogram *histogram)
{
    enum gc_kind kind = gc_kind_of(walk->sum.vm);
    if (kind == GC_Z)
        return "ZGC's pages cannot be walked from outside, so no class is counted";
    if (kind == GC_CMS)
        return "CMS's old generation cannot be walked, so only the young one is counted";
    if (!walk->has_all_spaces)
        return "some or all of the heap's spaces could not be found";
    if (histogram->unread_bytes)
        return "there was no time to read all of the heap";
    if (kind == GC_SHENANDOAH)
        return "Shenandoah moves objects while the program runs";
    return histogram->unparsed_bytes > histogram->bytes / UNPARSED_SHARE
               ? "parts of the heap could not be parsed"
               : NULL;
}

static void sum_up(const struct object_walk *walk, struct histogram *histogram)
{
    *histogram = (struct histogram){.unused_bytes = walk->sum.unused_bytes,
                                    .unparsed_bytes = walk->sum.unparsed_bytes,
                                    .unread_bytes = walk->sum.unread_bytes};
    VEC_EACH(&walk->spaces, space) {
        struct figure *used = &histogram->spaces[space->role];
        *used = figure_if(true, used->value + space->top - space->bottom);
    }
    VEC_EACH(&walk->sum.classes, tally) {
        if (tally->instances)
            VEC_PUSH(&histogram->classes, {tally->klass->name, tally->instances, tally->bytes});
        histogram->instances += tally->instances;
        histogram->bytes += tally->bytes;
    }
    if (histogram->classes.count)
        qsort(histogram->classes.items, histogram->classes.count, sizeof(struct class_count),
              by_bytes);
    histogram->approximate = why_approximate(walk, histogram);
}

/* A pause is no reason to give up: most objects stay where they are, with their classes. */
bool histogram_take_once(struct vm *vm, uint64_t budget_ns, struct histogram *histogram)
{
    uint64_t epoch = heap_epoch(vm);
    struct object_walk walk;
    object_walk_begin(&walk, vm);
    object_walk_run(&walk, budget_ns);
    sum_up(&walk, histogram);
    object_walk_free(&walk);
    bool undisturbed = !histogram->instances ||
                       (vm->target->live ? epoch && heap_epoch(vm) == epoch : !heap_closed(vm));
    if (!undisturbed && walk.has_all_spaces)
        histogram->approximate = "a collection was under way while the heap was read";
    return undisturbed;
}

void histogram_take(struct vm *vm, uint64_t budget_ns, struct histogram *histogram)
{
    bool can_move = vm->target->live && !live_is_frozen(vm->target);
    uint64_t patience_ns = can_move && !budget_ns ? PATIENCE_MS * NS_PER_MS : 0;
    uint64_t last_start_ns =
        monotonic_ns() + (budget_ns ? budget_ns / 2 : RETRY_WITHIN_MS * NS_PER_MS);
    *histogram = (struct histogram){0};
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        struct histogram next;
        heap_await_rest(vm, &patience_ns);
        bool undisturbed = histogram_take_once(vm, budget_ns, &next);
        bool is_better = !attempt || undisturbed || next.unparsed_bytes < histogram->unparsed_bytes;
        VEC_FREE(is_better ? &histogram->classes : &next.classes);
        if (is_better)
            *histogram = next;
        if (undisturbed || !can_move || monotonic_ns() > last_start_ns)
            break;
    }
}
