#include "watch/ring.h"

#include "base/clock.h"

#define SPAN_NS (60 * NS_PER_SECOND)

enum {
    BYTES_LIMIT = 8 << 20
};

void ring_use_table(struct ring *ring, const struct stack_table *table)
{
    jfr_writer_free(ring->jfr);
    ring->jfr = jfr_writer_new(table);
}

void ring_add(struct ring *ring, const struct event *event)
{
    jfr_writer_add(ring->jfr, event);
}

void ring_cut(struct ring *ring, uint64_t now_ns)
{
    struct ring_chunk newest = {.cut_ns = now_ns};
    jfr_writer_take_chunk(ring->jfr, &newest.bytes);
    if (!newest.bytes.length)
        return;
    VEC_PUSH(&ring->chunks, newest);
    size_t bytes = 0, dropped = 0;
    VEC_EACH(&ring->chunks, chunk)
        bytes += chunk->bytes.length;
    for (struct ring_chunk *oldest = ring->chunks.items;
         dropped + 1 < ring->chunks.count &&
         (bytes > BYTES_LIMIT || now_ns - oldest->cut_ns >= SPAN_NS);
         oldest++, dropped++) {
        bytes -= oldest->bytes.length;
        text_free(&oldest->bytes);
    }
    ring->chunks.count -= dropped;
    memmove(ring->chunks.items, ring->chunks.items + dropped, ring->chunks.count * sizeof newest);
}

void ring_write(const struct ring *ring, struct writer *writer)
{
    VEC_EACH(&ring->chunks, chunk) {
        text_add_bytes(&writer->text, chunk->bytes.data, chunk->bytes.length);
        writer_drain(writer);
    }
}

void ring_free(struct ring *ring)
{
    jfr_writer_free(ring->jfr);
    VEC_EACH(&ring->chunks, chunk)
        text_free(&chunk->bytes);
    VEC_FREE(&ring->chunks);
}
