#include "base/codec/decompressor.h"

#define ZLIB_CONST
#include <libdeflate.h>
#include <lz4frame.h>
#include <lzma.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/alloc.h"

enum {
    WINDOW_LOG_LIMIT = 31, /* zstd --long=31 */
    GZIP_WRAPPER = 16,
    XZ_DICTIONARY_LIMIT = 128 << 20,
};

/*
 * The size comes from a file, so running out of memory is an outcome here, not the end. Without
 * huge pages, the faults cost half as much again as the inflating.
 */
static uint8_t *output_buffer(size_t size)
{
    if (size < HUGE_PAGE_BYTES / 2)
        return malloc(size);
    size = (size + HUGE_PAGE_BYTES - 1) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
    uint8_t *bytes = aligned_alloc(HUGE_PAGE_BYTES, size);
    if (bytes)
        madvise(bytes, size, MADV_HUGEPAGE);
    return bytes;
}

/* Inflating libc's debug file is most of a default dump, and zlib takes twice as long. */
static bool inflate_whole(bool raw, struct span packed, uint8_t *bytes, size_t limit, size_t *size)
{
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool done = inflater &&
                (raw ? libdeflate_deflate_decompress : libdeflate_zlib_decompress)(
                    inflater, packed.bytes, packed.size, bytes, limit, size) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return done;
}

uint8_t *decompress(enum compression format, struct span packed, size_t limit, size_t *size)
{
    uint8_t *bytes = output_buffer(limit + 1);
    uint64_t dictionary_limit = XZ_DICTIONARY_LIMIT;
    *size = 0;
    bool done = bytes != NULL;
    if (done && format == COMPRESSION_ZSTD)
        done = !ZSTD_isError(*size = ZSTD_decompress(bytes, limit, packed.bytes, packed.size));
    else if (done && format == COMPRESSION_XZ)
        done = lzma_stream_buffer_decode(&dictionary_limit, 0, NULL, packed.bytes, &(size_t){0},
                                         packed.size, bytes, size, limit) == LZMA_OK;
    else if (done)
        done = inflate_whole(format == COMPRESSION_DEFLATE, packed, bytes, limit, size);
    if (done)
        return *size < limit ? alloc_resized(bytes, *size + 1, 1) : bytes;
    free(bytes);
    return NULL;
}

static void advance(struct codec_buffers *buffers, size_t consumed, size_t produced)
{
    buffers->input += consumed;
    buffers->input_size -= consumed;
    buffers->output += produced;
    buffers->output_size -= produced;
}

static void *zstd_open(void)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();
    if (context)
        ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, WINDOW_LOG_LIMIT);
    return context;
}

static enum codec_result zstd_step(void *state, struct codec_buffers *buffers)
{
    ZSTD_inBuffer input = {buffers->input, buffers->input_size, 0};
    ZSTD_outBuffer output = {buffers->output, buffers->output_size, 0};
    size_t status = ZSTD_decompressStream(state, &output, &input);
    advance(buffers, input.pos, output.pos);
    if (!ZSTD_isError(status))
        return CODEC_OK;
    return ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation ? CODEC_NO_MEMORY
                                                                     : CODEC_DAMAGED;
}

static void zstd_close(void *state)
{
    ZSTD_freeDCtx(state);
}

static void *lz4_open(void)
{
    LZ4F_dctx *context = NULL;
    return LZ4F_isError(LZ4F_createDecompressionContext(&context, LZ4F_VERSION)) ? NULL : context;
}

static enum codec_result lz4_step(void *state, struct codec_buffers *buffers)
{
    size_t consumed = buffers->input_size;
    size_t produced = buffers->output_size;
    if (LZ4F_isError(
            LZ4F_decompress(state, buffers->output, &produced, buffers->input, &consumed, NULL)))
        return CODEC_DAMAGED;
    advance(buffers, consumed, produced);
    return CODEC_OK;
}

static void lz4_close(void *state)
{
    LZ4F_freeDecompressionContext(state);
}

static void *xz_open(void)
{
    lzma_stream *stream = NEW(lzma_stream);
    if (lzma_stream_decoder(stream, UINT64_C(1) << WINDOW_LOG_LIMIT, LZMA_CONCATENATED) == LZMA_OK)
        return stream;
    free(stream);
    return NULL;
}

static enum codec_result xz_step(void *state, struct codec_buffers *buffers)
{
    lzma_stream *stream = state;
    stream->next_in = buffers->input;
    stream->avail_in = buffers->input_size;
    stream->next_out = buffers->output;
    stream->avail_out = buffers->output_size;
    lzma_ret status = lzma_code(stream, LZMA_RUN);
    advance(buffers, buffers->input_size - stream->avail_in,
            buffers->output_size - stream->avail_out);
    if (status == LZMA_MEM_ERROR || status == LZMA_MEMLIMIT_ERROR)
        return CODEC_NO_MEMORY;
    return status == LZMA_OK || status == LZMA_BUF_ERROR ? CODEC_OK : CODEC_DAMAGED;
}

static void xz_close(void *state)
{
    lzma_end(state);
    free(state);
}

static void *gzip_open(void)
{
    z_stream *stream = NEW(z_stream);
    if (inflateInit2(stream, MAX_WBITS + GZIP_WRAPPER) == Z_OK)
        return stream;
    free(stream);
    return NULL;
}

static enum codec_result gzip_step(void *state, struct codec_buffers *buffers)
{
    z_stream *stream = state;
    stream->next_in = buffers->input;
    stream->avail_in = (uInt)buffers->input_size;
    stream->next_out = buffers->output;
    stream->avail_out = (uInt)buffers->output_size;
    int status = inflate(stream, Z_NO_FLUSH);
    advance(buffers, buffers->input_size - stream->avail_in,
            buffers->output_size - stream->avail_out);
    if (status == Z_STREAM_END)
        status = inflateReset(stream);
    if (status == Z_MEM_ERROR)
        return CODEC_NO_MEMORY;
    return status == Z_OK || status == Z_BUF_ERROR ? CODEC_OK : CODEC_DAMAGED;
}

static void gzip_close(void *state)
{
    inflateEnd(state);
    free(state);
}

static void *copy_open(void)
{
    return alloc_bytes(1);
}

static enum codec_result copy_step(void *state, struct codec_buffers *buffers)
{
    (void)state;
    size_t size = MIN(buffers->input_size, buffers->output_size);
    memcpy(buffers->output, buffers->input, size);
    advance(buffers, size, size);
    return CODEC_OK;
}

const struct codec codec_copy = {"piped", copy_open, copy_step, free};

const struct codec *codec_for(const uint8_t *bytes, size_t size)
{
    static const struct {
        uint32_t magic, mask;
        struct codec codec;
    } known[] = {
        {ZSTD_MAGICNUMBER, UINT32_MAX, {"zstd", zstd_open, zstd_step, zstd_close}},
        /* pzstd starts with a skippable frame. */
        {ZSTD_MAGIC_SKIPPABLE_START, 0xfffffff0, {"zstd", zstd_open, zstd_step, zstd_close}},
        {0x184d2204, UINT32_MAX, {"lz4", lz4_open, lz4_step, lz4_close}},
        {0x587a37fd, UINT32_MAX, {"xz", xz_open, xz_step, xz_close}},
        {0x088b1f, 0xffffff, {"gzip", gzip_open, gzip_step, gzip_close}},
    };
    for (size_t i = 0; size >= sizeof(uint32_t) && i < COUNT_OF(known); i++)
        if ((load_u32(bytes) & known[i].mask) == known[i].magic)
            return &known[i].codec;
    return NULL;
}
