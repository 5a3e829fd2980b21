#include "vitals/jvm.h"

#include <stdio.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "hotspot/gc/counters.h"
#include "hotspot/gc/spaces.h"
#include "vmstructs/perf_data.h"

/* Larger limits are the JVM's way to say that there is none. */
#define NO_LIMIT (UINT64_C(1) << 60)

enum {
    CROWDED_PERCENT = 75, /* from here on, a reading looks closer */
};

void read_java_command(struct vm *vm, char *buffer, size_t size)
{
    struct peek peek = vm_peek(vm);
    uint64_t address = peek_static(&peek, vm->layout.java_command);
    size_t length =
        address ? vm->target->operations->read(vm->target, address, buffer, size - 1) : 0;
    buffer[length] = '\0';
}

static struct figure counted(int64_t counter)
{
    return figure_if(counter >= 0, (uint64_t)counter);
}

static struct figure size_flag(struct vm *vm, const char *name)
{
    const struct flag *flag = flags_find(&vm->flags, name);
    struct peek peek = vm_peek(vm);
    uint64_t size = flag ? peek_word(&peek, flag->address) : 0;
    return figure_if(size && size < NO_LIMIT, size);
}

/* The process can be much older than the JVM, as when a script waits and then runs exec. */
static void read_uptime(const struct vm *vm, const struct perf_data *counters,
                        struct vitals *vitals)
{
    uint64_t started_ns = (uint64_t)counters->started_unix_ms * NS_PER_MS;
    uint64_t now_ns = clock_ns(CLOCK_REALTIME);
    if (!vm->target->live)
        vitals->uptime_ns = counted(counters->last_tick);
    else if (counters->started_unix_ms > 0 && started_ns < now_ns &&
             now_ns - started_ns < vitals->uptime_ns.value)
        vitals->uptime_ns.value = now_ns - started_ns;
}

/* The counters gain a pause only when it ends. */
static void read_pauses(enum gc_kind kind, const struct perf_data *counters, struct vitals *vitals)
{
    struct gc_vitals *gc = &vitals->gc;
    const struct perf_collector *full = &counters->collectors[PERF_FULL_COLLECTOR];
    int64_t last_entry = 0;
    int64_t last_exit = 0;
    uint64_t finished_ns = 0;
    uint64_t current_ns = 0;
    for (size_t i = 0; i < PERF_COLLECTORS; i++) {
        const struct perf_collector *collector = &counters->collectors[i];
        finished_ns += counted(collector->time).value;
        last_exit = collector->last_exit > last_exit ? collector->last_exit : last_exit;
        if (collector->last_entry <= last_entry)
            continue;
        last_entry = collector->last_entry;
        bool goes_on = gc->in_pause && last_entry > collector->last_exit &&
                       vitals->uptime_ns.value > (uint64_t)last_entry;
        current_ns = goes_on ? vitals->uptime_ns.value - (uint64_t)last_entry : 0;
    }
    /* Shenandoah's counters include its concurrent phases. */
    if (kind == GC_SHENANDOAH) {
        finished_ns = counted(counters->safepoint_time).value;
        current_ns = 0;
    }
    bool has_counters = counters->safepoint_time >= 0;
    gc->pause_ns = figure_if(has_counters, finished_ns + current_ns);
    vitals->safepoints = counted(counters->safepoints);
    vitals->safepoint_ns = figure_if(has_counters, (uint64_t)counters->safepoint_time + current_ns);
    gc->last_was_full = !gc->is_concurrent && last_exit && last_exit == full->last_exit;
    gc->gap_ns =
        figure_if(gc->last_was_full && last_entry == full->last_entry && last_entry > last_exit,
                  (uint64_t)last_entry - (uint64_t)full->last_exit);
}

static void read_collections(struct vm *vm, enum gc_kind kind, const struct perf_data *counters,
                             struct vitals *vitals)
{
    const struct vm_layout *layout = &vm->layout;
    struct gc_vitals *gc = &vitals->gc;
    struct peek peek = vm_peek(vm);
    uint64_t heap = peek_static(&peek, layout->collected_heap);
    uint64_t count = peek_field(&peek, heap, layout->collection_count);
    uint64_t full_count = peek_field(&peek, heap, layout->full_collection_count);
    gc->in_pause = peek_field(&peek, heap, layout->collector_is_active);
    gc->collector = gc_kind_name(kind);
    gc->is_concurrent = kind == GC_Z || kind == GC_SHENANDOAH;
    gc->marks_only_when_full = kind == GC_SERIAL || kind == GC_PARALLEL;
    /* Shenandoah leaves the count at zero. */
    gc->count = figure_if(!peek.failed && (count || kind != GC_SHENANDOAH), count);
    gc->full_count = figure_if(!peek.failed && !gc->is_concurrent, full_count);
    snprintf(gc->last_cause, sizeof gc->last_cause, "%s",
             counters->cause[0] ? counters->cause : counters->last_cause);
    gc->was_requested = gc_cause_is_request(gc->last_cause);
    read_pauses(kind, counters, vitals);
}

static void read_heap(struct vm *vm, enum gc_kind kind, const struct perf_data *counters,
                      bool thorough, struct vitals *vitals)
{
    space_list spaces = {0};
    uint64_t young = 0;
    struct figure old = counted(counters->old_used);
    generation_spaces(vm, kind, &spaces);
    VEC_EACH(&spaces, space)
        if (space->role == SPACE_OLD)
            old = figure_if(true, space->top - space->bottom);
        else
            young += space->top - space->bottom;
    VEC_FREE(&spaces);
    vitals->heap.limit = size_flag(vm, "MaxHeapSize");
    vitals->heap.used = heap_used(vm, kind);
    /* The tables do not cover CMS's old generation, nor the first releases of Shenandoah. */
    if (kind == GC_CMS || (kind == GC_SHENANDOAH && !vm->layout.shenandoah_used.present))
        vitals->heap.used = figure_if(old.known, young + old.value);
    struct figure old_limit = old_generation_limit(vm, kind);
    if (old_limit.known)
        vitals->old_generation = (struct usage){.used = old, .limit = old_limit};
    if (thorough || reaches(vitals->heap.used, CROWDED_PERCENT, lasting_room(vitals)))
        vitals->gc.used_after = heap_used_after_marking(vm, vitals->heap.limit.value);
}

static struct figure words_at(struct vm *vm, const char *symbol, uint64_t index)
{
    struct peek peek = vm_peek(vm);
    uint64_t address = vm_symbol(vm, symbol);
    uint64_t words = address ? peek_word(&peek, address + 8 * index) : 0;
    return figure_if(address && !peek.failed, 8 * words);
}

/* The counters are brought up to date only by a collection. */
static void read_metaspace_now(struct vm *vm, struct vitals *vitals)
{
    static const struct {
        const char *classes, *others;
        uint64_t others_index;
    } sources[] = {SYMBOLS_METASPACE_USED};
    struct figure committed = words_at(vm, SYMBOL_METASPACE_COMMITTED, 0);
    if (committed.known)
        vitals->metaspace.committed = committed;
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        struct figure classes = words_at(vm, sources[i].classes, 0);
        if (!classes.known)
            continue;
        struct figure others = words_at(vm, sources[i].others, sources[i].others_index);
        vitals->class_space.used = classes;
        vitals->metaspace.used = figure_if(others.known, classes.value + others.value);
        vitals->metaspace_is_stale = false;
        return;
    }
}

static void read_metaspace(struct vm *vm, const struct perf_data *counters, bool thorough,
                           struct vitals *vitals)
{
    struct usage *metaspace = &vitals->metaspace;
    if (vitals->gc.last_cause[0] && counters->metaspace_used > 0) {
        metaspace->used = counted(counters->metaspace_used);
        metaspace->committed = counted(counters->metaspace_committed);
        vitals->metaspace_is_stale = true;
        if (counters->class_space_limit > 0)
            vitals->class_space =
                (struct usage){.used = counted(counters->class_space_used),
                               .committed = counted(counters->class_space_committed),
                               .limit = counted(counters->class_space_limit)};
    }
    metaspace->limit = size_flag(vm, "MaxMetaspaceSize");
    if (thorough || metaspace->limit.known)
        read_metaspace_now(vm, vitals);
}

static void read_code_cache(struct vm *vm, bool thorough, struct vitals *vitals)
{
    const struct vm_layout *layout = &vm->layout;
    struct peek peek = vm_peek(vm);
    uint64_t used = 0;
    uint64_t limit = 0;
    bool is_crowded = false;
    for (size_t i = 0; i < vm->code_heap_count; i++) {
        const struct code_heap *heap = &vm->code_heaps[i];
        uint64_t taken = peek_field(&peek, heap->address, layout->code_heap_next_segment);
        uint64_t freed = peek_field(&peek, heap->address, layout->code_heap_free_segments);
        peek.failed |= freed > taken || taken > (heap->limit - heap->low) >> heap->segment_shift;
        struct figure part = figure_if(!peek.failed, (taken - freed) << heap->segment_shift);
        is_crowded |= reaches(part, CROWDED_PERCENT, figure_if(true, heap->limit - heap->low));
        used += part.value;
        limit += heap->limit - heap->low;
    }
    vitals->code_cache.used = figure_if(limit && !peek.failed, used);
    vitals->code_cache.limit = figure_if(limit, limit);
    if (!thorough && !is_crowded)
        return;
    uint64_t activity = peek_unsigned(&peek, vm_symbol(vm, SYMBOL_COMPILER_ACTIVITY), 4);
    if (!peek.failed && activity <= COMPILERS_SHUT_DOWN)
        vitals->compiling = activity == COMPILERS_RUN       ? COMPILING_ON
                            : activity == COMPILERS_STOPPED ? COMPILING_PAUSED
                                                            : COMPILING_OFF;
}

static bool has_run_out_of_memory(struct vm *vm)
{
    static const char *const counts[] = {SYMBOLS_OUT_OF_MEMORY_COUNTS};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        struct peek peek = vm_peek(vm);
        if (peek_unsigned(&peek, vm_symbol(vm, counts[i]), 4))
            return true;
    }
    return false;
}

void read_jvm_vitals(struct vm *vm, bool thorough, struct vitals *vitals)
{
    struct perf_data counters;
    enum gc_kind kind = gc_kind_of(vm);
    read_counters(vm, &counters);
    read_uptime(vm, &counters, vitals);
    read_collections(vm, kind, &counters, vitals);
    read_heap(vm, kind, &counters, thorough, vitals);
    read_metaspace(vm, &counters, thorough, vitals);
    read_code_cache(vm, thorough, vitals);
    if (thorough || usage_reaches(&vitals->heap, CROWDED_PERCENT) ||
        usage_reaches(&vitals->metaspace, CROWDED_PERCENT) ||
        usage_reaches(&vitals->class_space, CROWDED_PERCENT))
        vitals->threw_out_of_memory = has_run_out_of_memory(vm);
}
