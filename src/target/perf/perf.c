#include "target/perf/perf.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/timerfd.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/map.h"
#include "base/os/job.h"
#include "base/random.h"
#include "target/live/tracer.h"
#include "target/perf/attributes.h"
#include "target/perf/governor.h"
#include "target/perf/syscall.h"

enum {
    SMALLEST_RING = 2 * PERF_RECORD_LIMIT,
    LARGEST_RING = 8 << 20,
    ALL_RINGS_LIMIT = 256 << 20,
    LARGE_BATCH_BYTES = 1 << 20,
    SAMPLES_BETWEEN_JITTERS = 256,
};

#define RING_SPAN_NS (50 * NS_PER_MS)
#define SHORTEST_DRAIN_PAUSE_NS (500 * NS_PER_US)
#define MAPPING_MEMORY_NS (10 * NS_PER_SECOND)

struct event {
    int descriptor;
    pid_t tid;
    uint64_t id;
    size_t probe;
    const struct perf_ring *ring;
    unsigned samples;
};

struct perf {
    struct perf_options options;
    struct perf_event_attr attributes[PROBE_LIMIT];
    VEC(struct perf_ring) rings;
    struct map events; /* by id; changes only under the lock */
    size_t event_budget;
    uint64_t random;

    /* A thread of its own empties the rings while the caller is busy, say with loading symbols. */
    pthread_t drainer;
    int drainer_timer; /* -1 if there is no such thread */
    bool closing;
    pthread_mutex_t lock;
    struct perf_inbox inbox;
    struct governor governor;
};

static void close_rings(struct perf *perf)
{
    VEC_EACH(&perf->rings, ring) {
        perf_ring_unmap(ring);
        close(ring->descriptor);
    }
    perf->rings.count = 0;
}

/* An idle event on jpns itself owns each ring, since any thread of the JVM may exit. */
static bool open_rings_of_size(struct perf *perf, const cpu_list *cpus, size_t size)
{
    struct perf_event_attr owner = perf_software_event(PERF_COUNT_SW_DUMMY);
    owner.exclude_kernel = owner.disabled = true;
    owner.watermark = true; /* nobody waits on a ring, and a wake-up is at the JVM's expense */
    owner.wakeup_watermark = (uint32_t)size;
    VEC_EACH(cpus, cpu) {
        struct perf_ring ring = {.cpu = *cpu, .descriptor = perf_event_open(&owner, 0, *cpu)};
        if (ring.descriptor < 0)
            return false;
        bool mapped = perf_ring_map(&ring, size);
        VEC_PUSH(&perf->rings, ring);
        if (!mapped)
            return false;
    }
    return true;
}

static bool open_rings(struct perf *perf, const cpu_list *cpus, struct error *error)
{
    size_t wanted = (RING_SPAN_NS / perf->options.period_ns + 8) * PERF_RECORD_LIMIT;
    size_t size = SMALLEST_RING;
    while (size < wanted && size < LARGEST_RING && 2 * size * cpus->count <= ALL_RINGS_LIMIT)
        size *= 2;
    for (; !open_rings_of_size(perf, cpus, size); size /= 2) {
        if (size == SMALLEST_RING)
            return fail_errno(error, "no memory may be locked for perf events (see ulimit -l)");
        close_rings(perf);
    }
    return true;
}

static bool has_clock(const struct perf *perf)
{
    return perf->options.probes[0].kind == PROBE_CLOCK;
}

static bool is_breakpoint(const struct perf *perf, size_t probe)
{
    return perf->options.probes[probe].kind == PROBE_BREAKPOINT;
}

/* A switch interrupts the threads that are running, so its time counts as a cost too. */
static void govern_breakpoints(struct perf *perf)
{
    struct governor *governor = &perf->governor;
    struct perf_batch *batch = &perf->inbox.batch;
    uint64_t now = monotonic_ns(), cost_ns = perf->inbox.hits * BREAKPOINT_HIT_NS;
    bool was_paused = governor->paused;
    batch->paused_ns += was_paused ? now - governor->checked_ns : 0;
    batch->cost_ns += cost_ns;
    perf->inbox.hits = 0;
    governor_update(governor, now, cost_ns);
    if (governor->paused == was_paused)
        return;
    uint64_t cpu_before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    MAP_EACH(&perf->events, entry) {
        const struct event *event = entry->value;
        if (is_breakpoint(perf, event->probe))
            ioctl(event->descriptor,
                  governor->paused ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
    }
    governor->debt_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
}

/* The caller holds the lock. */
static void drain_rings(struct perf *perf)
{
    VEC_EACH(&perf->rings, ring)
        perf_ring_drain(ring, &perf->inbox);
    if (is_breakpoint(perf, perf->options.probe_count - 1))
        govern_breakpoints(perf);
}

/* How long the rings may be left alone. */
static uint64_t patience_ns(const struct perf *perf)
{
    uint64_t full_ns = perf->rings.items[0].size / PERF_RECORD_LIMIT * perf->options.period_ns;
    return has_clock(perf) ? full_ns / 2 : MAX(full_ns / 3, SHORTEST_DRAIN_PAUSE_NS);
}

/* A time of 0 stands for never. */
static void wake_drainer_every(const struct perf *perf, uint64_t interval_ns)
{
    struct timespec interval = timespec_from_ns(interval_ns);
    timerfd_settime(perf->drainer_timer, 0, &(struct itimerspec){interval, interval}, NULL);
}

void perf_neglect(struct perf *perf)
{
    wake_drainer_every(perf, 0);
}

static void *keep_draining(void *argument)
{
    struct perf *perf = argument;
    for (bool closing = false; !closing;) {
        uint64_t expiries;
        if (read(perf->drainer_timer, &expiries, sizeof expiries) < 0 && errno != EINTR)
            break;
        pthread_mutex_lock(&perf->lock);
        drain_rings(perf);
        closing = perf->closing;
        pthread_mutex_unlock(&perf->lock);
    }
    return NULL;
}

/* Without it, more samples may be lost, and are counted. */
static void start_drainer(struct perf *perf)
{
    perf->drainer_timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    if (perf->drainer_timer >= 0 && !start_quiet_thread(&perf->drainer, keep_draining, perf))
        close(take_descriptor(&perf->drainer_timer));
    wake_drainer_every(perf, patience_ns(perf));
}

static void stop_drainer(struct perf *perf)
{
    pthread_mutex_lock(&perf->lock);
    perf->closing = true;
    pthread_mutex_unlock(&perf->lock);
    wake_drainer_every(perf, SHORTEST_DRAIN_PAUSE_NS);
    pthread_join(perf->drainer, NULL);
    close(perf->drainer_timer);
}

struct perf *perf_open(pid_t pid, const struct cpu *cpu, const struct perf_options *options,
                       struct error *error)
{
    struct perf *perf = NEW(struct perf);
    perf->options = *options;
    perf->options.probe_count = MAX(options->probe_count, 1);
    perf->event_budget = perf_descriptor_budget();
    perf->random = perf->governor.random = monotonic_ns();
    perf->drainer_timer = -1;
    perf->inbox.pid = pid;
    perf->inbox.cpu = cpu;
    perf->inbox.period_ns = options->period_ns;
    pthread_mutex_init(&perf->lock, NULL);

    cpu_list cpus = {0};
    perf_online_cpus(&cpus);
    bool opened = cpus.count
                      ? perf_choose_attributes(&perf->options, cpus.items[0], perf->attributes,
                                               &perf->inbox, error) &&
                            (!has_clock(perf) || perf_check_rate(options->period_ns, error)) &&
                            open_rings(perf, &cpus, error)
                      : fail(error, ERROR_UNSUPPORTED, "the CPUs cannot be listed: mount /sys");
    VEC_FREE(&cpus);
    if (!opened) {
        perf_close(perf);
        return NULL;
    }
    start_drainer(perf);
    return perf;
}

static void close_event(struct perf *perf, struct event *event)
{
    map_remove(&perf->events, event->id);
    close(event->descriptor);
    free(event);
}

void perf_close(struct perf *perf)
{
    if (!perf)
        return;
    if (perf->drainer_timer >= 0)
        stop_drainer(perf);
    MAP_EACH(&perf->events, entry) {
        close(((struct event *)entry->value)->descriptor);
        free(entry->value);
    }
    map_free(&perf->events);
    close_rings(perf);
    VEC_FREE(&perf->rings);
    perf_batch_free(&perf->inbox.batch);
    VEC_FREE(&perf->inbox.mappings);
    MAP_EACH(&perf->inbox.stack_bases, entry)
        free(entry->value);
    map_free(&perf->inbox.stack_bases);
    pthread_mutex_destroy(&perf->lock);
    free(perf);
}

bool perf_samples_kernel(const struct perf *perf)
{
    return !perf->attributes[0].exclude_kernel;
}

size_t perf_room(const struct perf *perf)
{
    return (perf->event_budget - perf->events.count) / perf->rings.count /
           perf->options.probe_count;
}

/* Within 2% of `mean`: close enough to count every sample as one, and never a round number. */
static uint64_t jittered(struct perf *perf, uint64_t mean)
{
    return random_between(&perf->random, mean - mean / 50, mean + mean / 50);
}

static struct event *open_event(struct perf *perf, pid_t tid, size_t probe,
                                const struct perf_ring *ring)
{
    struct perf_event_attr attributes = perf->attributes[probe];
    if (has_clock(perf))
        attributes.sample_period = jittered(perf, perf->options.period_ns);
    attributes.disabled = is_breakpoint(perf, probe) && perf->governor.paused;
    AUTO_CLOSE int descriptor = perf_event_open(&attributes, tid, ring->cpu);
    uint64_t id;
    if (descriptor < 0 || ioctl(descriptor, PERF_EVENT_IOC_ID, &id) != 0 ||
        ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, ring->descriptor) != 0)
        return NULL;
    struct event *event = NEW(struct event);
    *event = (struct event){take_descriptor(&descriptor), tid, id, probe, .ring = ring};
    map_put(&perf->events, id, event);
    return event;
}

typedef VEC(struct event *) event_list;

static void close_events(struct perf *perf, const event_list *events)
{
    VEC_EACH(events, event)
        close_event(perf, *event);
}

bool perf_arm(struct perf *perf, pid_t tid, struct error *error)
{
    if (!perf_room(perf))
        return fail(error, ERROR_LIMIT,
                    "too few files may be open for perf events: raise ulimit -n");
    event_list opened = {0};
    bool armed = true;
    pthread_mutex_lock(&perf->lock);
    for (size_t i = 0; armed && i < perf->rings.count * perf->options.probe_count; i++) {
        size_t probe = i / perf->rings.count;
        struct event *event =
            open_event(perf, tid, probe, &perf->rings.items[i % perf->rings.count]);
        if (event)
            VEC_PUSH(&opened, event);
        else
            armed = perf_explain_event(&perf->attributes[probe], errno, error);
    }
    if (!armed)
        close_events(perf, &opened);
    pthread_mutex_unlock(&perf->lock);
    VEC_FREE(&opened);
    return armed;
}

void perf_set_stack_base(struct perf *perf, pid_t tid, uint64_t base)
{
    pthread_mutex_lock(&perf->lock);
    uint64_t *known = map_get(&perf->inbox.stack_bases, (uint64_t)tid);
    if (!known) {
        known = NEW(uint64_t);
        map_put(&perf->inbox.stack_bases, (uint64_t)tid, known);
    }
    *known = base;
    pthread_mutex_unlock(&perf->lock);
}

void perf_reap(struct perf *perf)
{
    event_list dead = {0};
    MAP_EACH(&perf->events, entry) {
        struct event *event = entry->value;
        struct pollfd state = {.fd = event->descriptor};
        if (poll(&state, 1, 0) > 0 && (state.revents & POLLHUP))
            VEC_PUSH(&dead, event);
    }
    pthread_mutex_lock(&perf->lock);
    close_events(perf, &dead);
    pthread_mutex_unlock(&perf->lock);
    VEC_FREE(&dead);
}

/*
 * A new period restarts the timer, which breaks any step that it kept with the program. That
 * forfeits half a period on average, and the periods are shorter to make up for it.
 */
static void jitter_now_and_then(struct perf *perf, struct event *event)
{
    if (++event->samples % SAMPLES_BETWEEN_JITTERS)
        return;
    uint64_t period = perf->options.period_ns;
    period = jittered(perf, period - period / SAMPLES_BETWEEN_JITTERS / 2);
    ioctl(event->descriptor, PERF_EVENT_IOC_PERIOD, &period);
}

static void forget_old_mappings(struct perf_inbox *inbox)
{
    uint64_t now = monotonic_ns();
    size_t kept = 0;
    VEC_EACH(&inbox->mappings, mapping)
        if (mapping->time_ns + MAPPING_MEMORY_NS > now)
            inbox->mappings.items[kept++] = *mapping;
    inbox->mappings.count = kept;
}

static int compare_news(const void *left, const void *right)
{
    const struct perf_news *a = left, *b = right;
    return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

/* A ring tells of a loss only with its next record, and the threads may have left its CPU. */
static void ask_for_lost(struct perf *perf, struct perf_ring *ring)
{
    uint64_t total = 0;
    MAP_EACH(&perf->events, entry) {
        const struct event *event = entry->value;
        struct {
            uint64_t value, lost;
        } counts;
        if (event->ring == ring && read(event->descriptor, &counts, sizeof counts) == sizeof counts)
            total += counts.lost;
    }
    perf_ring_note_lost(ring, &perf->inbox, total);
    ring->was_full = false;
}

void perf_take(struct perf *perf, struct perf_batch *batch)
{
    struct perf_batch spare = *batch;
    spare.samples.count = spare.news.count = spare.kernel_pcs.count = spare.stacks.length = 0;
    spare.lost = spare.cost_ns = spare.paused_ns = 0;
    spare.library_loaded = false;

    pthread_mutex_lock(&perf->lock);
    drain_rings(perf);
    VEC_EACH(&perf->rings, ring)
        if (ring->was_full && perf->attributes[0].read_format)
            ask_for_lost(perf, ring);
    *batch = perf->inbox.batch;
    perf->inbox.batch = spare;
    forget_old_mappings(&perf->inbox);
    pthread_mutex_unlock(&perf->lock);
    wake_drainer_every(perf, patience_ns(perf));

    if (batch->news.count)
        qsort(batch->news.items, batch->news.count, sizeof *batch->news.items, compare_news);
    VEC_EACH(&batch->samples, sample) {
        struct event *event = map_get(&perf->events, sample->event_id);
        sample->source = event ? event->tid : 0;
        sample->probe = event ? event->probe : 0;
        if (event && !sample->inherited && has_clock(perf))
            jitter_now_and_then(perf, event);
    }
}

bool perf_has_news(struct perf *perf)
{
    const struct perf_batch *batch = &perf->inbox.batch;
    pthread_mutex_lock(&perf->lock);
    drain_rings(perf);
    bool has_news = batch->news.count || batch->library_loaded || batch->lost ||
                    batch->stacks.length > LARGE_BATCH_BYTES;
    pthread_mutex_unlock(&perf->lock);
    wake_drainer_every(perf, patience_ns(perf));
    return has_news;
}

struct snapshot perf_snapshot(const struct perf_batch *batch, const struct perf_sample *sample,
                              const struct cpu *cpu)
{
    return (struct snapshot){
        .tid = sample->tid,
        .method = CAPTURE_SAMPLED,
        .registers = sample->registers,
        .stack_address = sample->registers.value[cpu->sp],
        .stack = sample->stack_size ? (uint8_t *)batch->stacks.data + sample->stack_start : NULL,
        .stack_size = sample->stack_size,
    };
}

uint64_t perf_catch_up(struct perf *perf)
{
    uint64_t newest = 0;
    pthread_mutex_lock(&perf->lock);
    drain_rings(perf);
    VEC_EACH(&perf->inbox.mappings, mapping)
        if (mapping->time_ns > newest)
            newest = mapping->time_ns;
    pthread_mutex_unlock(&perf->lock);
    return newest;
}

bool perf_remapped_since(struct perf *perf, uint64_t pc, uint64_t time_ns)
{
    bool remapped = false;
    pthread_mutex_lock(&perf->lock);
    VEC_EACH(&perf->inbox.mappings, mapping)
        remapped |= mapping->time_ns > time_ns && pc >= mapping->start && pc < mapping->end;
    pthread_mutex_unlock(&perf->lock);
    return remapped;
}
