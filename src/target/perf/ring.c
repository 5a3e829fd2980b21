#include "target/perf/ring.h"

#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"

/* A running thread is throttled until the next tick. Beyond that it was off its CPU. */
#define LONGEST_TICK_NS (10 * NS_PER_MS)

enum {
    WORD = sizeof(uint64_t),
    /* Beyond this jpns has fallen behind, and further samples count as lost. */
    BACKLOG_LIMIT = 32 << 20,
    NEWS_LIMIT = 1 << 18,
    /* With sample_id_all, other records end in the tid, the time and both ids. */
    TRAILER_SIZE = 4 * WORD,
};

struct reader {
    const uint8_t *next, *end;
    bool overran;
};

static const uint8_t *take_bytes(struct reader *reader, uint64_t size)
{
    const uint8_t *bytes = reader->next;
    if (size > (size_t)(reader->end - bytes))
        reader->overran = true;
    if (reader->overran)
        return NULL;
    reader->next += size;
    return bytes;
}

static uint64_t take_word(struct reader *reader)
{
    const uint8_t *bytes = take_bytes(reader, WORD);
    return bytes ? load_u64(bytes) : 0;
}

static pid_t take_id(struct reader *reader)
{
    const uint8_t *bytes = take_bytes(reader, sizeof(uint32_t));
    return bytes ? (pid_t)load_u32(bytes) : 0;
}

static void take_kernel_pcs(struct reader *reader, struct perf_batch *batch,
                            struct perf_sample *sample)
{
    sample->kernel_start = batch->kernel_pcs.count;
    for (uint64_t left = take_word(reader); left > 0 && !reader->overran; left--) {
        uint64_t pc = take_word(reader);
        if (pc < (uint64_t)PERF_CONTEXT_MAX)
            VEC_PUSH(&batch->kernel_pcs, pc);
    }
    sample->kernel_count = batch->kernel_pcs.count - sample->kernel_start;
}

static bool take_user_state(struct reader *reader, struct perf_inbox *inbox,
                            struct perf_sample *sample)
{
    if (take_word(reader) != PERF_SAMPLE_REGS_ABI_64)
        return false;
    uint64_t register_count = (uint64_t)__builtin_popcountll(inbox->cpu->perf_register_mask);
    const uint8_t *registers = take_bytes(reader, register_count * WORD);
    uint64_t room = take_word(reader);
    const uint8_t *stack = take_bytes(reader, room);
    uint64_t copied = room ? take_word(reader) : 0;
    if (reader->overran || copied > room)
        return false;

    sample->page_size = inbox->has_page_sizes ? take_word(reader) : 0;
    inbox->cpu->decode_perf_registers(registers, &sample->registers);
    uint64_t sp = sample->registers.value[inbox->cpu->sp];
    const uint64_t *base = map_get(&inbox->stack_bases, (uint64_t)sample->tid);
    if (base && *base > sp && *base - sp < copied)
        copied = *base - sp;
    sample->stack_start = inbox->batch.stacks.length;
    sample->stack_size = copied;
    text_add_bytes(&inbox->batch.stacks, stack, copied);
    return true;
}

static void read_sample(struct reader *reader, struct perf_inbox *inbox)
{
    struct perf_batch *batch = &inbox->batch;
    if (take_id(reader) != inbox->pid) /* before Linux 5.13, child processes inherit too */
        return;
    inbox->hits++;
    if (batch->stacks.length + batch->samples.count * sizeof(struct perf_sample) > BACKLOG_LIMIT) {
        batch->lost++;
        return;
    }
    struct perf_sample sample = {.tid = take_id(reader)};
    sample.time_ns = take_word(reader);
    sample.address = inbox->has_addresses ? take_word(reader) : 0;
    sample.event_id = take_word(reader);
    sample.inherited = take_word(reader) != sample.event_id;
    take_kernel_pcs(reader, batch, &sample);
    if (take_user_state(reader, inbox, &sample))
        VEC_PUSH(&batch->samples, sample);
    else
        batch->lost++;
}

/* Cuts the trailer off, and gives its time. */
static uint64_t take_trailer(struct reader *reader)
{
    if (reader->end - reader->next < TRAILER_SIZE) {
        reader->overran = true;
        return 0;
    }
    reader->end -= TRAILER_SIZE;
    return load_u64(reader->end + WORD);
}

static void read_news(struct reader *reader, struct perf_inbox *inbox, enum perf_news_kind kind)
{
    struct perf_news news = {.kind = kind, .time_ns = take_trailer(reader)};
    pid_t pid = take_id(reader);
    if (kind == PERF_THREAD_NAMED) {
        news.tid = take_id(reader);
        size_t size = (size_t)(reader->end - reader->next);
        memcpy(news.name, reader->next, size < sizeof news.name ? size : sizeof news.name - 1);
    } else {
        take_id(reader); /* the creator's process */
        news.tid = take_id(reader);
        news.creator = take_id(reader);
    }
    if (!reader->overran && pid == inbox->pid && inbox->batch.news.count < NEWS_LIMIT)
        VEC_PUSH(&inbox->batch.news, news);
    if (kind == PERF_THREAD_EXITED) {
        free(map_get(&inbox->stack_bases, (uint64_t)news.tid));
        map_remove(&inbox->stack_bases, (uint64_t)news.tid);
    }
}

static void read_mapping(struct reader *reader, struct perf_inbox *inbox)
{
    struct perf_mapping mapping = {.time_ns = take_trailer(reader)};
    pid_t pid = take_id(reader);
    take_id(reader);
    mapping.start = take_word(reader);
    mapping.end = mapping.start + take_word(reader);
    take_word(reader); /* the offset in the file */
    const uint8_t *path = take_bytes(reader, WORD);
    if (path && pid == inbox->pid && memcmp(path, "//anon", sizeof "//anon") != 0) {
        VEC_PUSH(&inbox->mappings, mapping);
        inbox->batch.library_loaded = true;
    }
}

/* The kernel silences an event that fires too often, and does not count what it leaves out. */
static void read_throttle(struct reader *reader, struct perf_inbox *inbox, bool begins)
{
    uint64_t time_ns = take_word(reader);
    take_word(reader); /* the id of the event that it was inherited from */
    uint64_t stream = take_word(reader);
    struct perf_throttle *slot = &inbox->throttles[stream % THROTTLE_SLOTS];
    if (!begins && !reader->overran && slot->stream == stream && slot->time_ns &&
        inbox->period_ns) {
        inbox->throttled_ns += MIN(time_ns - slot->time_ns, LONGEST_TICK_NS);
        inbox->batch.lost += inbox->throttled_ns / inbox->period_ns;
        inbox->throttled_ns %= inbox->period_ns;
    }
    *slot = (struct perf_throttle){stream, begins ? time_ns : 0};
}

void perf_ring_note_lost(struct perf_ring *ring, struct perf_inbox *inbox, uint64_t total)
{
    uint64_t count = total - MIN(total, ring->lost_counted);
    ring->lost_counted += count;
    inbox->batch.lost += count;
    inbox->hits += count;
}

static void read_loss(struct reader *reader, struct perf_ring *ring, struct perf_inbox *inbox)
{
    take_word(reader); /* the event's id */
    ring->lost_in_records += take_word(reader);
    perf_ring_note_lost(ring, inbox, ring->lost_in_records);
}

static void read_record(uint32_t type, struct reader *reader, struct perf_ring *ring,
                        struct perf_inbox *inbox)
{
    switch (type) {
    case PERF_RECORD_SAMPLE:
        read_sample(reader, inbox);
        break;
    case PERF_RECORD_FORK:
        read_news(reader, inbox, PERF_THREAD_STARTED);
        break;
    case PERF_RECORD_COMM:
        read_news(reader, inbox, PERF_THREAD_NAMED);
        break;
    case PERF_RECORD_EXIT:
        read_news(reader, inbox, PERF_THREAD_EXITED);
        break;
    case PERF_RECORD_MMAP:
        read_mapping(reader, inbox);
        break;
    case PERF_RECORD_THROTTLE:
    case PERF_RECORD_UNTHROTTLE:
        read_throttle(reader, inbox, type == PERF_RECORD_THROTTLE);
        break;
    case PERF_RECORD_LOST:
        read_loss(reader, ring, inbox);
        break;
    default:
        break;
    }
}

void perf_ring_drain(struct perf_ring *ring, struct perf_inbox *inbox)
{
    uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    uint64_t start = ring->control->data_tail;
    struct perf_event_header header;
    for (uint64_t tail = start; tail < head; tail += header.size) {
        size_t offset = tail & (ring->size - 1);
        const uint8_t *record = ring->data + offset;
        memcpy(&header, record, sizeof header); /* records are aligned, so a header never wraps */
        if (header.size < sizeof header || header.size > head - tail)
            break;
        if (header.size > ring->size - offset) {
            memcpy(inbox->unwrapped, record, ring->size - offset);
            memcpy(inbox->unwrapped + (ring->size - offset), ring->data,
                   header.size - (ring->size - offset));
            record = inbox->unwrapped;
        }
        struct reader reader = {record + sizeof header, record + header.size, false};
        read_record(header.type, &reader, ring, inbox);
    }
    __atomic_store_n(&ring->control->data_tail, head, __ATOMIC_SEQ_CST);
    /* It may have filled up while it was being read. */
    head = __atomic_load_n(&ring->control->data_head, __ATOMIC_SEQ_CST);
    ring->was_full |= head - start + PERF_RECORD_LIMIT > ring->size;
}

void perf_batch_free(struct perf_batch *batch)
{
    VEC_FREE(&batch->samples);
    VEC_FREE(&batch->news);
    VEC_FREE(&batch->kernel_pcs);
    text_free(&batch->stacks);
}

bool perf_ring_map(struct perf_ring *ring, size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    void *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->descriptor, 0);
    if (memory == MAP_FAILED)
        return false;
    ring->control = memory;
    ring->data = (const uint8_t *)memory + page;
    ring->size = size;
    return true;
}

void perf_ring_unmap(struct perf_ring *ring)
{
    if (ring->control)
        munmap(ring->control, (size_t)sysconf(_SC_PAGESIZE) + ring->size);
    ring->control = NULL;
}
