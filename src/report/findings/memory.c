#include "report/findings/lines.h"
#include "report/vitals.h"

static void add_collections(struct text *line, const struct vitals *vitals)
{
    const struct gc_vitals *gc = &vitals->gc;
    if (!gc->count.value)
        return;
    bool is_recent = vitals->recent.collections.value;
    struct figure full = is_recent ? vitals->recent.full_collections : gc->full_count;
    uint64_t count = is_recent ? vitals->recent.collections.value : gc->count.value;
    text_printf(line, "%s began %lu collection%s ", gc->collector, count, count == 1 ? "" : "s");
    if (is_recent) {
        text_add(line, "in ");
        text_add_last_span(line, vitals->recent.span_ns);
    } else {
        text_add(line, "in all");
    }
    /* CMS counts its concurrent cycles as full collections, but not as collections. */
    if (full.known && full.value <= count)
        text_printf(line, ", %lu of them full", full.value);
    text_add(line, gc->in_pause ? ", and one is under way." : ".");
    if (gc->last_cause[0])
        text_printf(line, " The last cause was \"%s\".", gc->last_cause);
    end_line(line);
}

static void add_errors(struct text *line, const struct vitals *vitals)
{
    if (vitals->threw_out_of_memory)
        add_line(line, "The JVM has thrown an OutOfMemoryError.");
}

static void add_time_taken(struct text *line, const struct vitals *vitals)
{
    text_add(line, "collections took ");
    text_add_time_in_gc(line, &vitals->recent);
}

static void add_largest_classes(struct text *line, const struct histogram *histogram)
{
    enum {
        CLASSES_SHOWN = 4
    };
    if (!histogram->classes.count) {
        if (histogram->approximate)
            add_line(line, "The largest classes are unknown: %s.", histogram->approximate);
        return;
    }
    text_add(line, "The largest classes");
    if (histogram->unread_bytes) {
        text_add(line, " in the ");
        text_add_share(line, histogram->bytes, (struct figure){0});
        text_add(line, " that there was time to read (`jpns heap` reads all)");
    }
    add_line(line, "%s:", histogram->approximate ? ", approximately" : "");
    for (size_t i = 0; i < histogram->classes.count && i < CLASSES_SHOWN; i++) {
        const struct class_count *row = &histogram->classes.items[i];
        double percent = 100.0 * (double)row->bytes / (double)histogram->bytes;
        if (i && percent < 1)
            break;
        text_printf(line, "  %3.0f%%  %s, %lu in ", percent, row->name, row->instances);
        text_add_share(line, row->bytes, (struct figure){0});
        end_line(line);
    }
}

static const char *describe_heap(struct text *line, const struct dump *dump)
{
    const struct vitals *vitals = &dump->vitals;
    struct figure left = vitals->gc.used_after;
    bool heap_has_room =
        vitals->old_generation.limit.known && left.known && !reaches(left, 75, vitals->heap.limit);
    text_printf(line, "Memory: the %s is full", heap_has_room ? "old generation" : "heap");
    if (vitals->recent.gc_pause_ns.value * 100 >= vitals->recent.span_ns &&
        vitals->recent.span_ns) {
        text_add(line, ", and ");
        add_time_taken(line, vitals);
    }
    end_line(line);
    text_add(line, left.known ? "The last collection of the whole heap left " : "It has ");
    text_add_share(line, left.known ? left.value : vitals->heap.used.value, vitals->heap.limit);
    text_add(line, " in use");
    if (vitals->old_generation.limit.known) {
        text_add(line, ", and the old generation has room for ");
        text_add_share(line, vitals->old_generation.limit.value, (struct figure){0});
    }
    add_line(line, ".");
    add_largest_classes(line, &dump->histogram);
    add_errors(line, vitals);
    add_collections(line, vitals);
    return "find what keeps the largest classes alive, or raise -Xmx if they are all needed.";
}

static const char *describe_time(struct text *line, const struct vitals *vitals)
{
    text_add(line, "Memory: ");
    add_time_taken(line, vitals);
    end_line(line);
    add_collections(line, vitals);
    return vitals->gc.was_requested
               ? "stop what asks for the collections, or run with -XX:+DisableExplicitGC."
               : "give the heap more room with -Xmx, or allocate less.";
}

static void add_full(struct text *line, const char *name, struct figure taken, struct figure limit)
{
    text_printf(line, "Memory: %s is full, with ", name);
    text_add_share(line, taken.value, limit);
    add_line(line, " taken");
}

static void add_metadata(struct text *line, const char *name, const struct usage *usage,
                         const struct vitals *vitals)
{
    add_full(line, name,
             usage->committed.value > usage->used.value ? usage->committed : usage->used,
             usage->limit);
    add_errors(line, vitals);
    add_collections(line, vitals);
}

const char *describe_memory(struct text *line, const struct dump *dump,
                            const struct finding *finding)
{
    const struct vitals *vitals = &dump->vitals;
    switch (finding->memory.shortage) {
    case SHORT_OF_HEAP:
        return describe_heap(line, dump);
    case SHORT_OF_TIME:
        return describe_time(line, vitals);
    case SHORT_OF_METASPACE:
        add_metadata(line, "metaspace", &vitals->metaspace, vitals);
        return "find the class loaders that leak, or raise -XX:MaxMetaspaceSize.";
    case SHORT_OF_CLASS_SPACE:
        add_metadata(line, "the class space", &vitals->class_space, vitals);
        return "find the class loaders that leak, or raise -XX:CompressedClassSpaceSize.";
    case SHORT_OF_CODE_CACHE:
        add_full(line, "the code cache", vitals->code_cache.used, vitals->code_cache.limit);
        if (vitals->compiling == COMPILING_OFF || vitals->compiling == COMPILING_PAUSED)
            add_line(line, "The compilers have stopped %s, so new code stays in the interpreter.",
                     vitals->compiling == COMPILING_OFF ? "for good" : "until there is room");
        return "raise -XX:ReservedCodeCacheSize.";
    case SHORT_OF_CGROUP_MEMORY:
        break;
    }
    add_full(line, "the cgroup", vitals->cgroup.memory.used, vitals->cgroup.memory.limit);
    text_add(line, "That leaves out the file cache. At the limit the kernel kills a process.");
    if (vitals->resident.known) {
        text_add(line, " The JVM has ");
        text_add_share(line, vitals->resident.value, (struct figure){0});
        text_add(line, " resident.");
    }
    end_line(line);
    return "raise the container's memory limit, or lower -Xmx; `jpns heap` shows where the memory "
           "is.";
}
