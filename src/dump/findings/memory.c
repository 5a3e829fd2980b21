#include "base/clock.h"
#include "dump/findings/finder.h"

/*
 * A heap that is nearly full says nothing, since most of it may be garbage. What counts is what a
 * collection of the whole heap has left.
 */
enum {
    HEAP_FULL_PERCENT = 85,
    OLD_GENERATION_FULL_PERCENT = 95,
    OFTEN_FULL_PERCENT = 33, /* of all collections, where no counter tells of the last one */
    FULL_PERCENT = 95,       /* of any other limit */
    EXHAUSTED_PERCENT = 98,
    MOST_OF_THE_TIME_PERCENT = 50,
    THRASHING_PERCENT = 80,
    REPEATS = 2,          /* full collections that show a habit */
    BACK_TO_BACK_MS = 50, /* between two of them */
    SHORTEST_WATCH_MS = 90,
};

static bool fills_the_heap(const struct vitals *vitals, struct figure bytes)
{
    return reaches(
        bytes, vitals->old_generation.limit.known ? OLD_GENERATION_FULL_PERCENT : HEAP_FULL_PERCENT,
        lasting_room(vitals));
}

static bool pauses_take(const struct vitals *vitals, unsigned percent)
{
    return vitals->recent.span_ns >= SHORTEST_WATCH_MS * NS_PER_MS &&
           reaches(vitals->recent.gc_pause_ns, percent, figure_if(true, vitals->recent.span_ns));
}

static bool full_collections_repeat(const struct vitals *vitals)
{
    const struct gc_vitals *gc = &vitals->gc;
    return !gc->was_requested &&
           (vitals->recent.full_collections.value >= REPEATS ||
            (gc->gap_ns.known && gc->gap_ns.value < BACK_TO_BACK_MS * NS_PER_MS));
}

static bool heap_is_full(const struct vitals *vitals)
{
    const struct gc_vitals *gc = &vitals->gc;
    if (!fills_the_heap(vitals, vitals->heap.used))
        return false;
    if (!gc->used_after.known)
        return full_collections_repeat(vitals) && pauses_take(vitals, THRASHING_PERCENT);
    if (!fills_the_heap(vitals, gc->used_after))
        return false;
    if (gc->marks_only_when_full || gc->last_was_full)
        return true;
    /* Other collections leave garbage behind, so the heap must have stayed full through several. */
    const struct vitals_change *recent = &vitals->recent;
    if (recent->least_used_after.known && !fills_the_heap(vitals, recent->least_used_after))
        return false;
    if (gc->is_concurrent)
        return pauses_take(vitals, MOST_OF_THE_TIME_PERCENT) ||
               (recent->collections.value >= REPEATS &&
                reaches(recent->least_used_after, FULL_PERCENT, vitals->heap.limit));
    return recent->full_collections.value >= REPEATS ||
           (!gc->pause_ns.known && gc->full_count.value >= REPEATS &&
            reaches(gc->full_count, OFTEN_FULL_PERCENT, gc->count));
}

static void add_shortage(struct dump *dump, enum shortage shortage, bool is_problem)
{
    struct finding *finding = add_finding(dump, FINDING_MEMORY, NULL, 0);
    finding->memory.shortage = shortage;
    finding->is_problem = is_problem;
}

static bool add_if_short_of_metadata(struct dump *dump, enum shortage shortage,
                                     const struct usage *usage)
{
    bool is_full = usage_reaches(usage, FULL_PERCENT);
    if (is_full)
        add_shortage(dump, shortage,
                     dump->vitals.threw_out_of_memory && usage_reaches(usage, EXHAUSTED_PERCENT));
    return is_full;
}

void find_memory(struct search *search)
{
    struct dump *dump = search->dump;
    const struct vitals *vitals = &dump->vitals;
    if (!add_if_short_of_metadata(dump, SHORT_OF_METASPACE, &vitals->metaspace))
        add_if_short_of_metadata(dump, SHORT_OF_CLASS_SPACE, &vitals->class_space);
    if (heap_is_full(vitals))
        add_shortage(dump, SHORT_OF_HEAP,
                     pauses_take(vitals, THRASHING_PERCENT) && full_collections_repeat(vitals));
    else if (pauses_take(vitals, MOST_OF_THE_TIME_PERCENT))
        add_shortage(dump, SHORT_OF_TIME, false);
    if (reaches(vitals->cgroup.memory.used, FULL_PERCENT, vitals->cgroup.memory.limit))
        add_shortage(dump, SHORT_OF_CGROUP_MEMORY, false);
    if (vitals->compiling == COMPILING_OFF || vitals->compiling == COMPILING_PAUSED ||
        usage_reaches(&vitals->code_cache, FULL_PERCENT))
        add_shortage(dump, SHORT_OF_CODE_CACHE, vitals->compiling == COMPILING_OFF);
}
