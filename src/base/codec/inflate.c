#include "base/codec/inflate.h"

#include "config.h"

#ifdef HAVE_LIBDEFLATE
#include <libdeflate.h>
#endif
#include <lzma.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <zlib.h>
#include <zstd.h>

enum {
    XZ_DICTIONARY_LIMIT = 128 << 20,
    HUGE_PAGE = 2 << 20,
    XZ_FIRST_SIZE = 64 << 10
};

/*
 * The size comes from a file, so running out of memory is an outcome here, not the end. Without
 * huge pages, the faults cost half as much again as the inflating.
 */
static uint8_t *output_buffer(size_t size)
{
    if (size < HUGE_PAGE / 2)
        return malloc(size);
    size = (size + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    uint8_t *bytes = aligned_alloc(HUGE_PAGE, size);
    if (bytes)
        madvise(bytes, size, MADV_HUGEPAGE);
    return bytes;
}

static uint8_t *kept_if(bool complete, uint8_t *bytes)
{
    if (complete)
        return bytes;
    free(bytes);
    return NULL;
}

#ifdef HAVE_LIBDEFLATE
/* Inflating libc's debug file is most of a default dump, and zlib takes twice as long. */
static bool run_zlib(struct span packed, uint8_t *bytes, size_t size)
{
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool done = inflater && libdeflate_zlib_decompress(inflater, packed.bytes, packed.size, bytes,
                                                       size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return done;
}
#else
static bool run_zlib(struct span packed, uint8_t *bytes, size_t size)
{
    uLongf produced = size;
    return uncompress(bytes, &produced, packed.bytes, packed.size) == Z_OK && produced == size;
}
#endif

uint8_t *inflate_zlib(struct span packed, size_t size)
{
    uint8_t *bytes = output_buffer(size);
    return kept_if(bytes && run_zlib(packed, bytes, size), bytes);
}

uint8_t *inflate_zstd(struct span packed, size_t size)
{
    uint8_t *bytes = output_buffer(size);
    return kept_if(bytes && ZSTD_decompress(bytes, size, packed.bytes, packed.size) == size, bytes);
}

uint8_t *inflate_xz(struct span packed, size_t limit, size_t *size)
{
    lzma_stream stream = LZMA_STREAM_INIT;
    lzma_ret status = lzma_stream_decoder(&stream, XZ_DICTIONARY_LIMIT, 0);
    stream.next_in = packed.bytes;
    stream.avail_in = packed.size;
    uint8_t *bytes = NULL;
    size_t capacity = 0;
    while (status == LZMA_OK && stream.avail_out == 0 && capacity < limit) {
        capacity = capacity ? capacity * 2 : XZ_FIRST_SIZE;
        capacity = capacity < limit ? capacity : limit;
        uint8_t *larger = realloc(bytes, capacity);
        if (!larger)
            break;
        bytes = larger;
        stream.next_out = bytes + stream.total_out;
        stream.avail_out = capacity - stream.total_out;
        status = lzma_code(&stream, LZMA_FINISH);
    }
    *size = stream.total_out;
    lzma_end(&stream);
    return kept_if(status == LZMA_STREAM_END, bytes);
}
