#include "base/codec/gzip.h"

#define ZLIB_CONST
#include <errno.h>
#include <limits.h>
#include <zlib.h>

enum {
    GZIP_WINDOW_BITS = 15 + 16,
    MEMORY_LEVEL = 8,
    CHUNK_BYTES = 64 * 1024,
};

void gzip_write(struct writer *writer, const struct text *plain)
{
    z_stream stream = {.next_in = (const Bytef *)plain->data, .avail_in = (uInt)plain->length};
    if (plain->length > UINT_MAX ||
        deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
        writer->failure = ENOMEM;
        return;
    }
    for (int status = Z_OK; status == Z_OK; writer_drain(writer)) {
        stream.next_out = (Bytef *)text_reserve(&writer->text, CHUNK_BYTES);
        stream.avail_out = CHUNK_BYTES;
        status = deflate(&stream, Z_FINISH);
        writer->text.length += CHUNK_BYTES - stream.avail_out;
    }
    deflateEnd(&stream);
}
