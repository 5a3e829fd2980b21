/* Decides which bytes of a thread to copy, and copies them. */
#include <sys/param.h>

#include "base/span.h"
#include "target/live/process.h"

enum {
    PAGE_BYTES = 4096,
    STACK_LIMIT = 64 << 20,
    /* Once the large stacks of a batch come to this, the rest are cut to the ordinary size. */
    BATCH_LIMIT = 256 << 20,
    ORDINARY_STACK_BYTES = 1 << 20,
    /* A mapping may hold more than the stack, if the kernel has merged it with a neighbour. */
    MAPPED_STACK_LIMIT = 8 << 20,
    /* A signal stack is often a small block in a large heap. */
    STRANGE_STACK_LIMIT = 256 << 10,
};

static bool is_away_from_home(const struct capture_request *request, uint64_t sp)
{
    return request->stack_high > request->stack_low &&
           (sp < request->stack_low || sp >= request->stack_high);
}

/* HotSpot's idea of the primordial thread's stack leaves out the frames of main and below. */
static uint64_t home_end(const struct live_process *process, const struct capture_request *request)
{
    struct address_range range;
    if (request->tid == process->target.pid &&
        live_range_at(process, request->stack_high - 1, &range) &&
        range.end - request->stack_high <= MAPPED_STACK_LIMIT)
        return range.end;
    return request->stack_high;
}

static uint64_t bytes_above(const struct live_process *process,
                            const struct capture_request *request, uint64_t sp)
{
    if (sp >= request->stack_low && sp < request->stack_high) {
        uint64_t end = home_end(process, request);
        return MIN(end - sp, STACK_LIMIT);
    }
    struct address_range range;
    if (!live_range_at(process, sp, &range))
        return STRANGE_STACK_LIMIT;
    return MIN(range.end - sp,
               is_away_from_home(request, sp) ? STRANGE_STACK_LIMIT : MAPPED_STACK_LIMIT);
}

size_t live_stack_size(const struct live_process *process, const struct capture_request *request,
                       const struct registers *registers)
{
    const struct cpu *cpu = process->target.cpu;
    uint64_t size = bytes_above(process, request, registers->value[cpu->sp]);
    if (size > ORDINARY_STACK_BYTES && process->batch_bytes >= BATCH_LIMIT)
        size = ORDINARY_STACK_BYTES;
    return cpu->red_zone + size;
}

void live_shed_stack(struct snapshot *snapshot)
{
    if (snapshot->stack_capacity + snapshot->more.bytes.capacity >
            (size_t)2 * ORDINARY_STACK_BYTES ||
        snapshot->home_stack)
        snapshot_free(snapshot);
}

void live_count_stack(struct live_process *process, const struct snapshot *snapshot)
{
    size_t size = snapshot->stack_size + snapshot->home_stack_size;
    if (size > ORDINARY_STACK_BYTES)
        process->batch_bytes += size;
}

/* A stack's lowest pages are guards, or not yet mapped. Finds where they end. */
static uint64_t first_readable(struct target *target, uint64_t low, uint64_t high)
{
    uint64_t first = low / PAGE_BYTES;
    for (uint64_t last = (high - 1) / PAGE_BYTES; first < last;) {
        uint64_t middle = first + (last - first) / 2;
        uint8_t byte;
        if (target_read(target, middle * PAGE_BYTES, &byte, 1))
            last = middle;
        else
            first = middle + 1;
    }
    return first * PAGE_BYTES > low ? first * PAGE_BYTES : low;
}

static void copy_home_stack(struct live_process *process, const struct capture_request *request,
                            struct snapshot *snapshot)
{
    uint64_t high = home_end(process, request);
    uint64_t limit = process->batch_bytes < BATCH_LIMIT ? MAPPED_STACK_LIMIT : ORDINARY_STACK_BYTES;
    uint64_t low = high - MIN(high - request->stack_low, limit);
    low = first_readable(&process->target, low, high);
    snapshot->home_stack = alloc_resized(snapshot->home_stack, high - low, 1);
    snapshot->home_stack_address = low;
    snapshot->home_stack_size = live_read(&process->target, low, snapshot->home_stack, high - low);
}

/* The stack ends before its bound, or an overflow has put the red zone or sp in a guard page. */
static void copy_readable_part(struct target *target, struct snapshot *snapshot)
{
    size_t wanted = snapshot->stack_size;
    snapshot->stack_size = live_read(target, snapshot->stack_address, snapshot->stack, wanted);
    uint64_t end = snapshot->stack_address + wanted;
    if (snapshot->stack_size || end < snapshot->stack_address)
        return;
    snapshot->stack_address = first_readable(target, snapshot->stack_address, end);
    snapshot->stack_size =
        live_read(target, snapshot->stack_address, snapshot->stack, end - snapshot->stack_address);
}

static struct read_request record_read(const struct capture_request *request,
                                       struct snapshot *snapshot)
{
    size_t size = request->record_address ? request->record_size : 0;
    return (struct read_request){request->record_address, snapshot_resize_record(snapshot, size),
                                 size, false};
}

bool live_has_more(const struct capture_request *request, const struct snapshot *snapshot)
{
    uint64_t word = 0;
    return request->copy_more &&
           span_copy((struct span){snapshot->record, snapshot->record_size}, request->more_offset,
                     &word, sizeof word) &&
           word;
}

void live_copy_thread(struct live_process *process, const struct capture_request *request,
                      struct snapshot *snapshot)
{
    struct target *target = &process->target;
    uint64_t sp = snapshot->registers.value[target->cpu->sp];
    size_t size = live_stack_size(process, request, &snapshot->registers);
    snapshot->stack_address = sp - target->cpu->red_zone;
    struct read_request reads[2 + WATCHED_WORDS] = {
        {snapshot->stack_address, snapshot_resize_stack(snapshot, size), size, false},
        record_read(request, snapshot),
    };
    size_t watched = 0;
    for (; watched < WATCHED_WORDS && request->watched[watched]; watched++)
        reads[2 + watched] = (struct read_request){
            request->watched[watched], &snapshot->watched[watched].value, sizeof(uint64_t), false};
    live_read_many(target, reads, 2 + watched);
    for (size_t i = 0; i < WATCHED_WORDS; i++)
        snapshot->watched[i].address = reads[2 + i].done ? request->watched[i] : 0;
    if (!reads[0].done)
        copy_readable_part(target, snapshot);
    if (!reads[1].done)
        snapshot->record_size = 0;
    snapshot->home_stack_size = 0;
    if (is_away_from_home(request, sp))
        copy_home_stack(process, request, snapshot);
    memory_copy_clear(&snapshot->more);
    if (live_has_more(request, snapshot))
        request->copy_more(request, snapshot);
}

void live_copy_record(struct live_process *process, const struct capture_request *request,
                      struct snapshot *snapshot)
{
    struct read_request read = record_read(request, snapshot);
    memset(snapshot->watched, 0, sizeof snapshot->watched);
    if (read.size && !target_read(&process->target, read.address, read.buffer, read.size))
        snapshot->record_size = 0;
}
