#include "base/codec/zip.h"

#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/cleanup.h"
#include "base/codec/decompressor.h"

enum {
    END_SIZE = 22,
    COMMENT_LIMIT = 0xffff,
    LISTING_SIZE = 46,
    LOCAL_HEADER_SIZE = 30,
    DIRECTORY_LIMIT = 64 << 20,
    METHOD_STORED = 0,
    METHOD_DEFLATED = 8,
};

struct entry {
    uint16_t method;
    uint32_t checksum, packed_size, size, header_offset;
};

static bool read_range(int archive, uint64_t offset, size_t size, struct text *bytes)
{
    bytes->length = 0;
    if (pread(archive, text_reserve(bytes, size), size, (off_t)offset) != (ssize_t)size)
        return false;
    bytes->length = size;
    return true;
}

static bool read_directory(int archive, struct text *directory)
{
    struct stat status;
    if (fstat(archive, &status) != 0 || status.st_size < END_SIZE)
        return false;
    size_t size = (size_t)status.st_size;
    size_t tail_size = size < END_SIZE + COMMENT_LIMIT ? size : END_SIZE + COMMENT_LIMIT;
    AUTO_TEXT struct text tail = {0};
    if (!read_range(archive, size - tail_size, tail_size, &tail))
        return false;
    for (size_t at = tail_size - END_SIZE + 1; at-- > 0;) {
        const char *end = tail.data + at;
        if (memcmp(end, "PK\5\6", 4) == 0)
            return load_u32(end + 12) <= DIRECTORY_LIMIT &&
                   read_range(archive, load_u32(end + 16), load_u32(end + 12), directory);
    }
    return false;
}

static bool find_entry(const struct text *directory, const char *name, struct entry *entry)
{
    size_t length = strlen(name);
    for (size_t at = 0; at + LISTING_SIZE + length <= directory->length;) {
        const char *listing = directory->data + at;
        size_t name_length = load_u16(listing + 28);
        if (name_length == length && memcmp(listing + LISTING_SIZE, name, length) == 0) {
            *entry = (struct entry){load_u16(listing + 10), load_u32(listing + 16),
                                    load_u32(listing + 20), load_u32(listing + 24),
                                    load_u32(listing + 42)};
            return true;
        }
        at += LISTING_SIZE + name_length + load_u16(listing + 30) + load_u16(listing + 32);
    }
    return false;
}

static bool unpack(const struct text *packed, const struct entry *entry, struct text *content)
{
    content->length = 0;
    if (entry->method == METHOD_STORED) {
        text_add_bytes(content, packed->data, packed->length);
        return true;
    }
    size_t size;
    AUTO_FREE uint8_t *bytes =
        decompress(COMPRESSION_DEFLATE, (struct span){(uint8_t *)packed->data, packed->length},
                   entry->size, &size);
    if (bytes)
        text_add_bytes(content, (char *)bytes, size);
    return bytes && entry->method == METHOD_DEFLATED;
}

bool zip_read_entry(int archive, const char *name, size_t limit, struct text *content)
{
    AUTO_TEXT struct text bytes = {0};
    struct entry entry;
    if (!read_directory(archive, &bytes) || !find_entry(&bytes, name, &entry) ||
        entry.size > limit || entry.packed_size > limit ||
        !read_range(archive, entry.header_offset, LOCAL_HEADER_SIZE, &bytes))
        return false;
    uint64_t data = (uint64_t)entry.header_offset + LOCAL_HEADER_SIZE + load_u16(bytes.data + 26) +
                    load_u16(bytes.data + 28);
    return read_range(archive, data, entry.packed_size, &bytes) &&
           unpack(&bytes, &entry, content) &&
           crc32_z(0, (const Bytef *)content->data, content->length) == entry.checksum;
}
