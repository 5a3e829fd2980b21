#include "base/codec/gzip.h"

#define ZLIB_CONST
#include <sys/param.h>
#include <zlib.h>

#include "base/alloc.h"

enum {
    GZIP_WINDOW_BITS = 15 + 16,
    MEMORY_LEVEL = 8,
    CHUNK_BYTES = 16 * 1024,
};

/* With this allocator, zlib cannot fail. */
static void *allocate(void *context, unsigned count, unsigned size)
{
    (void)context;
    return alloc_zeroed(count, size);
}

void text_add_gzip(struct text *text, const struct text *plain)
{
    z_stream stream = {.next_in = (const Bytef *)plain->data, .zalloc = allocate};
    int status = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
                              MEMORY_LEVEL, Z_DEFAULT_STRATEGY);
    while (status == Z_OK) {
        size_t rest = plain->length - stream.total_in;
        stream.avail_in = (uInt)MIN(rest, CHUNK_BYTES);
        stream.next_out = (Bytef *)text_reserve(text, CHUNK_BYTES);
        stream.avail_out = CHUNK_BYTES;
        status = deflate(&stream, rest == stream.avail_in ? Z_FINISH : Z_NO_FLUSH);
        text->length += CHUNK_BYTES - stream.avail_out;
    }
    deflateEnd(&stream);
}
