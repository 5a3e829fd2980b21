/*
 * Rss mode: the stacks of some page faults. Each sampled page is followed until it is gone, or
 * faults again, which shows that it was gone in between.
 */
#include <fcntl.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "hotspot/heap/heap.h"
#include "sampler/perf_source.h"
#include "target/proc/procfs.h"

enum {
    FAULTS_PER_SAMPLE = 61, /* a prime keeps no step with the sizes of buffers */
    WITH_STACK = 0,         /* the first probe */
    CHECK_SHARE = 200,      /* of the time, at most */
};

#define SAMPLE_SPACING_NS (50 * NS_PER_US)
#define CHECK_INTERVAL_NS NS_PER_SECOND
/* Both probes tell of a sampled fault, at most so far apart. */
#define SAME_FAULT_NS NS_PER_MS
#define PAGEMAP_PRESENT (UINT64_C(1) << 63)

struct touch {
    uint64_t time_ns, bytes;
    const struct event_thread *thread;
    const struct stack_trace *stack;
    const char *region;
};

struct rss_engine {
    struct engine engine;
    struct perf_source source;
    uint64_t page_size;
    struct map touches; /* by page */
    uint64_t next_check_ns;
    bool mappings_are_fresh;
    frame_indexes frames;
};

static bool is_in_heap(struct rss_engine *self, uint64_t address)
{
    struct inspection *inspection = self->engine.jvm->walker.inspection;
    uint64_t start, end;
    if (!inspection->vm)
        return false;
    if (vm_heap(inspection->vm)->collector != COLLECTOR_Z)
        return heap_extent(inspection->vm, &start, &end) && address >= start && address < end;
    /* ZGC maps its heap from a file, piece by piece. */
    if (!self->mappings_are_fresh && !target_mapping_at(inspection->target, address)) {
        inspection_refresh_modules(inspection);
        self->mappings_are_fresh = true;
    }
    const struct mapping *mapping = target_mapping_at(inspection->target, address);
    return mapping && strstr(mapping->path, "java_heap");
}

static const struct stack_trace *under_root(struct rss_engine *self,
                                            const struct stack_trace *stack, const char *name)
{
    struct stack_table *table = self->engine.jvm->options.table;
    struct location root = {
        .kind = LOCATION_STUB, .bci = UNKNOWN_BCI, .symbol = name, .short_symbol = name};
    const struct call *top = stack_table_call(table, NULL, stack_table_frame(table, &root));
    call_frames(stack->top, &self->frames);
    for (size_t i = self->frames.count; i-- > 0;)
        top = stack_table_call(table, top, self->frames.items[i]);
    return stack_table_stack(table, top, stack->incomplete_reason);
}

static void release(struct rss_engine *self, uint64_t page)
{
    struct touch *touch = map_get(&self->touches, page);
    if (!touch)
        return;
    emit_event(self->engine.jvm,
               (struct event){EVENT_SAMPLE, touch->time_ns, .thread = touch->thread,
                              .stack = touch->stack, .class_name = touch->region,
                              .released = touch->bytes});
    map_remove(&self->touches, page);
    free(touch);
}

static uint64_t size_of_page(const struct rss_engine *self, const struct perf_sample *fault)
{
    return fault->page_size ? fault->page_size : self->page_size;
}

static uint64_t page_of(const struct rss_engine *self, const struct perf_sample *fault)
{
    return fault->address & ~(size_of_page(self, fault) - 1);
}

static void take_fault(struct rss_engine *self, const struct perf_sample *fault)
{
    struct sampled_jvm *jvm = self->engine.jvm;
    struct sampled_thread *thread = perf_source_thread(&self->source, fault);
    struct event sample;
    if (!thread || !perf_source_walk(&self->source, thread, fault, &sample)) {
        jvm->lost += thread || !thread_table_find(&jvm->threads, fault->tid);
        return;
    }
    if (!sample.thread)
        return;
    bool in_heap = is_in_heap(self, fault->address);
    sample.class_name =
        stack_table_string(jvm->options.table, in_heap ? REGION_HEAP : REGION_NATIVE);
    sample.stack =
        under_root(self, sample.stack, in_heap ? "[" REGION_HEAP "]" : "[" REGION_NATIVE "]");
    sample.time_ns = fault->time_ns;
    sample.count = 1;
    sample.weight = FAULTS_PER_SAMPLE * size_of_page(self, fault);
    emit_event(jvm, sample);

    release(self, page_of(self, fault));
    struct touch *touch = NEW(struct touch);
    *touch = (struct touch){fault->time_ns, sample.weight, sample.thread, sample.stack,
                            sample.class_name};
    map_put(&self->touches, page_of(self, fault), touch);
}

/* Once the JVM has ended, its pages stay as the last check found them. */
static void check_pages(struct rss_engine *self)
{
    uint64_t cpu_before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    AUTO_CLOSE int process = procfs_open_process(sampled_target(self->engine.jvm)->pid);
    AUTO_CLOSE int pagemap = openat(process, "pagemap", O_RDONLY | O_CLOEXEC);
    VEC(uint64_t) gone = {0};
    MAP_EACH(&self->touches, entry) {
        uint64_t word;
        off_t offset = (off_t)(entry->key / self->page_size * sizeof word);
        if (pread(pagemap, &word, sizeof word, offset) == sizeof word && !(word & PAGEMAP_PRESENT))
            VEC_PUSH(&gone, entry->key);
    }
    VEC_EACH(&gone, page)
        release(self, *page);
    VEC_FREE(&gone);
    self->next_check_ns = monotonic_ns() + CHECK_INTERVAL_NS +
                          CHECK_SHARE * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before);
}

static void drain(struct engine *engine, bool all)
{
    struct rss_engine *self = (struct rss_engine *)engine;
    perf_source_take_probed(&self->source);
    self->mappings_are_fresh = false;
    VEC_EACH(&self->source.batch.samples, fault)
        if (fault->probe == WITH_STACK)
            take_fault(self, fault);
    VEC_EACH(&self->source.batch.samples, fault) {
        const struct touch *touch = map_get(&self->touches, page_of(self, fault));
        if (touch && fault->time_ns > touch->time_ns + SAME_FAULT_NS)
            release(self, page_of(self, fault));
    }
    if (all || monotonic_ns() >= self->next_check_ns)
        check_pages(self);
    engine->due_ns = self->source.due_ns;
}

static void settle_touches(struct engine *engine, enum settling settling)
{
    struct rss_engine *self = (struct rss_engine *)engine;
    if (settling != SETTLE_FORGET)
        return;
    MAP_EACH(&self->touches, entry)
        free(entry->value);
    map_free(&self->touches);
}

static void stop(struct engine *engine)
{
    struct rss_engine *self = (struct rss_engine *)engine;
    settle_touches(engine, SETTLE_FORGET);
    perf_source_close(&self->source);
    VEC_FREE(&self->frames);
    free(self);
}

struct engine *rss_engine_start(struct sampled_jvm *jvm)
{
    struct rss_engine *self = NEW(struct rss_engine);
    self->engine =
        (struct engine){jvm, "perf", .drain = drain, .settle_others = settle_touches, .stop = stop};
    self->page_size = (uint64_t)sysconf(_SC_PAGESIZE);
    struct perf_options options = {
        .period_ns = SAMPLE_SPACING_NS,
        .probes = {[WITH_STACK] = {PROBE_FAULT_STACK, FAULTS_PER_SAMPLE}, {.kind = PROBE_FAULT}},
        .probe_count = 2,
        .inherit = true,
    };
    if (!perf_source_open(&self->source, &self->engine, &options)) {
        free(self);
        return NULL;
    }
    self->engine.blind_to_kernel = !perf_samples_kernel(self->source.perf);
    return &self->engine;
}
