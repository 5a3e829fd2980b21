#include "target/proc/maps.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>

#include "base/cleanup.h"
#include "target/proc/procfs.h"

/* PROCMAP_QUERY of <linux/fs.h>, which older headers lack. */
struct map_query {
    uint64_t size, flags, address;
    uint64_t start, end, permissions, page_size, file_offset, inode;
    uint32_t major, minor, name_size, build_id_size;
    uint64_t name, build_id;
};

#define MAP_QUERY _IOWR('f', 17, struct map_query)

enum {
    QUERY_EXECUTABLE = 0x04,
    QUERY_OR_NEXT = 0x10,
    QUERY_WITH_FILE = 0x20,
    MAPS_TEXT_LIMIT = 256 << 20,
};

static void set_path(struct mapping *mapping, char *path)
{
    static const char mark[] = " (deleted)";
    size_t length = strlen(path);
    size_t mark_length = sizeof mark - 1;
    mapping->deleted = length > mark_length && strcmp(path + length - mark_length, mark) == 0;
    if (mapping->deleted)
        path[length - mark_length] = '\0';
    mapping->path = path;
}

static void restore_newlines(char *path)
{
    while ((path = strstr(path, "\\012"))) {
        *path++ = '\n';
        memmove(path, path + 3, strlen(path + 3) + 1);
    }
}

static bool take_number(char **cursor, unsigned base, char separator, uint64_t *number)
{
    char *next = *cursor;
    for (*number = 0; (*next >= '0' && *next <= '9') || (*next >= 'a' && *next <= 'f'); next++)
        *number = *number * base + (unsigned)(*next <= '9' ? *next - '0' : *next - 'a' + 10);
    if (next == *cursor || (*next && *next != separator))
        return false;
    *cursor = *next ? next + 1 : next;
    return true;
}

bool maps_parse_line(char *line, struct mapping *mapping)
{
    *mapping = (struct mapping){0};
    if (!take_number(&line, 16, '-', &mapping->start) ||
        !take_number(&line, 16, ' ', &mapping->end) || strnlen(line, 5) < 5)
        return false;
    mapping->executable = line[2] == 'x';
    line += 5;
    uint64_t major;
    uint64_t minor;
    if (!take_number(&line, 16, ' ', &mapping->file_offset) ||
        !take_number(&line, 16, ':', &major) || !take_number(&line, 16, ' ', &minor) ||
        !take_number(&line, 10, ' ', &mapping->inode))
        return false;
    mapping->device = makedev((unsigned)major, (unsigned)minor);
    line += strspn(line, " ");
    restore_newlines(line);
    set_path(mapping, line);
    return mapping->start < mapping->end;
}

bool maps_read_text(int process, mapping_visitor *visit, void *context)
{
    AUTO_TEXT struct text text = {0};
    if (!procfs_read_all(process, "maps", &text, MAPS_TEXT_LIMIT))
        return false;
    text_string(&text);
    uint64_t covered = 0;
    for (char *line = text.data, *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        struct mapping mapping;
        /* The text comes in pieces, between which mappings can merge. */
        if (maps_parse_line(line, &mapping) && mapping.start >= covered) {
            covered = mapping.end;
            visit(&mapping, context);
        }
    }
    return true;
}

struct found_mapping {
    struct mapping mapping; /* starts at UINT64_MAX when there are no more */
    char path[PATH_MAX];
};

static bool query_next(int maps, uint64_t address, uint64_t kind, struct found_mapping *found)
{
    struct map_query query = {
        .size = sizeof query,
        .flags = kind | QUERY_OR_NEXT,
        .address = address,
        .name = (uintptr_t)found->path,
        .name_size = sizeof found->path,
    };
    found->path[0] = '\0';
    found->mapping.start = UINT64_MAX;
    int result = ioctl(maps, MAP_QUERY, &query);
    if (result < 0 && errno == ENAMETOOLONG) {
        query.name = query.name_size = 0;
        result = ioctl(maps, MAP_QUERY, &query);
    }
    if (result < 0)
        return errno == ENOENT;
    found->mapping = (struct mapping){
        .start = query.start,
        .end = query.end,
        .file_offset = query.file_offset,
        .device = makedev(query.major, query.minor),
        .inode = query.inode,
        .executable = query.permissions & QUERY_EXECUTABLE,
    };
    set_path(&found->mapping, found->path);
    return true;
}

/* The kernel can only intersect its filters, so the two kinds are merged here. */
static bool query_files_and_code(int maps, mapping_visitor *visit, void *context)
{
    struct found_mapping file;
    struct found_mapping code;
    if (!query_next(maps, 0, QUERY_WITH_FILE, &file) ||
        !query_next(maps, 0, QUERY_EXECUTABLE, &code))
        return false;
    for (uint64_t covered = 0;;) {
        const struct mapping *first =
            file.mapping.start <= code.mapping.start ? &file.mapping : &code.mapping;
        if (first->start == UINT64_MAX)
            return true;
        if (first->start >= covered)
            visit(first, context);
        covered = first->end;
        if (file.mapping.start < covered && !query_next(maps, covered, QUERY_WITH_FILE, &file))
            return false;
        if (code.mapping.start < covered && !query_next(maps, covered, QUERY_EXECUTABLE, &code))
            return false;
    }
}

bool maps_read_files_and_code(int process, mapping_visitor *visit, void *context)
{
    AUTO_CLOSE int maps = openat(process, "maps", O_RDONLY | O_CLOEXEC);
    if (maps < 0)
        return false;
    return maps_can_query(maps) ? query_files_and_code(maps, visit, context)
                                : maps_read_text(process, visit, context);
}

bool maps_can_query(int maps)
{
    struct map_query query = {.size = sizeof query, .flags = QUERY_OR_NEXT};
    return ioctl(maps, MAP_QUERY, &query) == 0;
}

bool maps_query_range(int maps, uint64_t address, uint64_t *start, uint64_t *end)
{
    struct map_query query = {.size = sizeof query, .address = address};
    if (ioctl(maps, MAP_QUERY, &query) < 0)
        return false;
    *start = query.start;
    *end = query.end;
    return true;
}
