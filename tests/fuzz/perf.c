/* The records in a perf ring. */
#include "fuzz.h"

#include "target/perf/perf.h"

enum {
    RING_SIZE = 4096
};

/* A byte that says where in the ring the records start, then the records, of process 0. */
FUZZ_TARGET(perf_ring)
{
    static struct perf_event_mmap_page control;
    static uint8_t data[RING_SIZE + sizeof(struct perf_event_header)];
    static struct perf_inbox inbox = {.cpu = &cpu_x86_64};
    control.data_head = control.data_tail = fuzz_take_number(&input, 1) * 16;
    memset(data, 0, sizeof data);
    for (size_t i = 0; i < input.size && i < RING_SIZE; i++)
        data[control.data_head++ % RING_SIZE] = input.bytes[i];
    perf_ring_drain(&(struct perf_ring){.control = &control, .data = data, .size = RING_SIZE},
                    &inbox);

    struct perf_batch *batch = &inbox.batch;
    VEC_EACH(&batch->samples, sample)
        FUZZ_CHECK(sample->stack_start + sample->stack_size <= batch->stacks.length);
    batch->samples.count = batch->news.count = batch->kernel_pcs.count = inbox.mappings.count = 0;
    batch->stacks.length = 0;
    map_free(&inbox.stack_bases);
}
