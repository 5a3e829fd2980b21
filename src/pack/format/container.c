#include "pack/format/container.h"

#include <sys/param.h>
#include <zstd.h>

#include "base/cleanup.h"
#include "base/size.h"

#define MAGIC "JPNSPACK"

enum {
    SMALL_PART_BYTES = 256 << 10,
    PART_LIMIT = 1 << 16,
    QUICK_LEVEL = 3,
    THOROUGH_LEVEL = 16,
};

struct header {
    char magic[8];
    uint32_t version;
    uint32_t part_count;
};

struct table_row {
    uint32_t kind, offset, size, unpacked_size;
};

struct text *parts_add(part_list *parts, enum part_kind kind)
{
    VEC_PUSH(parts, {.kind = kind});
    return &parts->items[parts->count - 1].bytes;
}

struct text *parts_go_on(part_list *parts, enum part_kind kind)
{
    struct part *last = parts->count ? &parts->items[parts->count - 1] : NULL;
    return last && last->kind == kind && last->bytes.length < SMALL_PART_BYTES
               ? &last->bytes
               : parts_add(parts, kind);
}

void parts_free(part_list *parts)
{
    VEC_EACH(parts, part)
        text_free(&part->bytes);
    VEC_FREE(parts);
}

bool container_write(const part_list *parts, bool thorough, struct text *file, struct error *error)
{
    uint64_t total = 0;
    VEC_EACH(parts, part)
        total += ZSTD_compressBound(part->bytes.length) + sizeof(struct table_row);
    if (total >= PACK_SIZE_LIMIT)
        return fail(error, ERROR_LIMIT,
                    "the pack would unpack to %s, and the most is %s: choose threads with --thread",
                    size_in_words(total).text, size_in_words(PACK_SIZE_LIMIT).text);
    struct header header = {.version = PACK_VERSION, .part_count = (uint32_t)parts->count};
    memcpy(header.magic, MAGIC, sizeof header.magic);
    char *start = text_reserve(file, sizeof header + total);
    memcpy(start, &header, sizeof header);
    size_t end = sizeof header + parts->count * sizeof(struct table_row), size = 0;
    ZSTD_CCtx *context = ZSTD_createCCtx();
    if (!context)
        return fail(error, ERROR_LIMIT, OUT_OF_MEMORY);
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel,
                           thorough ? THOROUGH_LEVEL : QUICK_LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    for (size_t i = 0; i < parts->count && !ZSTD_isError(size); i++, end += size) {
        struct span bytes = part_bytes(&parts->items[i]);
        size = ZSTD_compress2(context, start + end, ZSTD_compressBound(bytes.size), bytes.bytes,
                              bytes.size);
        struct table_row row = {parts->items[i].kind, (uint32_t)end, (uint32_t)size,
                                (uint32_t)bytes.size};
        memcpy(start + sizeof header + i * sizeof row, &row, sizeof row);
    }
    ZSTD_freeCCtx(context);
    if (ZSTD_isError(size))
        return fail(error, ERROR_LIMIT, "cannot compress the pack: %s", ZSTD_getErrorName(size));
    file->length += end;
    return true;
}

bool container_is_pack(struct core_input *input)
{
    char magic[sizeof MAGIC - 1];
    size_t size = read_at(input->descriptor, 0, magic, sizeof magic);
    return size && memcmp(magic, MAGIC, size) == 0;
}

static bool read_whole(struct core_input *input, uint64_t offset, void *buffer, size_t size)
{
    return read_at(input->descriptor, offset, buffer, size) == size;
}

static bool read_part(struct core_input *input, const struct table_row *row, part_list *parts)
{
    AUTO_FREE uint8_t *packed = alloc_bytes((size_t)row->size + 1);
    if (row->kind < PART_DUMP || row->kind > PART_MEMORY ||
        !read_whole(input, row->offset, packed, row->size) ||
        ZSTD_getFrameContentSize(packed, row->size) != row->unpacked_size)
        return false;
    AUTO_TEXT struct text bytes = {0};
    bytes.length = ZSTD_decompress(text_reserve(&bytes, row->unpacked_size), row->unpacked_size,
                                   packed, row->size);
    if (bytes.length != row->unpacked_size)
        return false;
    *parts_add(parts, row->kind) = bytes;
    bytes = (struct text){0};
    return true;
}

static bool refuse_stump(const struct core_input *input, struct error *error)
{
    return fail(error, ERROR_DAMAGED,
                "%s is a pack cut short after %s, inside its table of contents, so nothing "
                "survives: get a whole copy",
                input->path, size_in_words(input->size).text);
}

static bool read_header(struct core_input *input, struct header *header, struct error *error)
{
    if (!read_whole(input, 0, header, sizeof *header))
        return refuse_stump(input, error);
    if (header->version > PACK_VERSION)
        return fail(error, ERROR_UNSUPPORTED,
                    "%s is a pack of version %u, and this jpns reads up to version %d: use a newer "
                    "jpns",
                    input->path, header->version, PACK_VERSION);
    if (!header->version || !header->part_count || header->part_count > PART_LIMIT)
        return fail(error, ERROR_DAMAGED, "%s is a pack with a damaged header: get another copy",
                    input->path);
    if (!core_input_reach(input, PACK_SIZE_LIMIT + 1, error))
        return false;
    return input->size <= PACK_SIZE_LIMIT ||
           fail(error, ERROR_LIMIT, "%s is larger than any pack, which has at most %s", input->path,
                size_in_words(PACK_SIZE_LIMIT).text);
}

bool container_read(struct core_input *input, part_list *parts, struct losses *losses,
                    struct error *error)
{
    struct header header;
    if (!read_header(input, &header, error))
        return false;
    AUTO_FREE struct table_row *rows = alloc_zeroed(header.part_count, sizeof *rows);
    if (!read_whole(input, sizeof header, rows, header.part_count * sizeof *rows))
        return refuse_stump(input, error);
    *losses = (struct losses){0};
    /* Rows may overlap or be made up, so they share one budget. */
    uint64_t budget = 2 * (uint64_t)PACK_SIZE_LIMIT, unpacked = 0;
    for (const struct table_row *row = rows; row < rows + header.part_count; row++) {
        uint64_t end = (uint64_t)row->offset + row->size;
        bool follows = row == rows || row->offset == row[-1].offset + row[-1].size;
        bool is_cut = end > input->size && follows && end <= PACK_SIZE_LIMIT &&
                      (row + 1 == rows + header.part_count || end == row[1].offset);
        if (is_cut) {
            losses->whole_size = MAX(losses->whole_size, end);
            losses->missing_bytes = losses->whole_size - input->size;
        } else if (end > input->size || row->size > budget ||
                   row->unpacked_size > PACK_SIZE_LIMIT - unpacked) {
            losses->damaged_parts++;
        } else {
            budget -= row->size;
            unpacked += row->unpacked_size;
            losses->damaged_parts += !read_part(input, row, parts);
        }
    }
    return true;
}
