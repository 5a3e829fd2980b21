#include "watch/ring.h"

#include <zlib.h>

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
    AUTO_TEXT struct text plain = {0};
    jfr_writer_take_chunk(ring->jfr, &plain);
    uLongf size = compressBound(plain.length);
    uint8_t *deflated = alloc_bytes(size);
    if (!plain.length ||
        compress2(deflated, &size, (const Bytef *)plain.data, plain.length, Z_BEST_SPEED) != Z_OK) {
        free(deflated);
        return;
    }
    struct ring_chunk newest = {alloc_resized(deflated, size, 1), size, plain.length, now_ns};
    VEC_PUSH(&ring->chunks, newest);
    size_t bytes = 0, dropped = 0;
    VEC_EACH(&ring->chunks, chunk)
        bytes += chunk->size;
    for (struct ring_chunk *oldest = ring->chunks.items;
         dropped + 1 < ring->chunks.count &&
         (bytes > BYTES_LIMIT || now_ns - oldest->cut_ns >= SPAN_NS);
         oldest++, dropped++) {
        bytes -= oldest->size;
        free(oldest->deflated);
    }
    ring->chunks.count -= dropped;
    memmove(ring->chunks.items, ring->chunks.items + dropped, ring->chunks.count * sizeof newest);
}

void ring_write(const struct ring *ring, struct writer *writer)
{
    VEC_EACH(&ring->chunks, chunk) {
        uLongf size = chunk->plain_size;
        if (uncompress((Bytef *)text_reserve(&writer->text, size), &size, chunk->deflated,
                       chunk->size) == Z_OK)
            writer->text.length += size;
        writer_drain(writer);
    }
}

void ring_free(struct ring *ring)
{
    jfr_writer_free(ring->jfr);
    VEC_EACH(&ring->chunks, chunk)
        free(chunk->deflated);
    VEC_FREE(&ring->chunks);
}
