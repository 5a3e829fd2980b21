#include "heap/areas.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "target/core/core.h"
#include "target/core/image.h"
#include "target/proc/maps.h"
#include "target/proc/procfs.h"
#include "vitals/numbers.h"

enum {
    PAGES_AT_ONCE = 4096,
    PAGE_PRESENT_BIT = 63,
};

static struct area area_of(uint64_t start, uint64_t end, const char *path, bool is_readable)
{
    struct area area = {start, end, 0, is_readable ? AREA_ANONYMOUS : AREA_INACCESSIBLE};
    if (strstr(path, "java_heap"))
        area.kind = AREA_Z_HEAP;
    else if (path[0] == '/')
        area.kind = AREA_FILE;
    else if (strcmp(path, "[heap]") == 0)
        area.kind = AREA_BREAK;
    else if (strcmp(path, "[stack]") == 0)
        area.kind = AREA_FIRST_STACK;
    return area;
}

static void take_line(struct areas *areas, char *line)
{
    size_t word = strcspn(line, " ");
    struct area *last = areas->list.count ? &areas->list.items[areas->list.count - 1] : NULL;
    if (word && line[word - 1] != ':') {
        bool is_readable = line[word] && line[word + 1] == 'r';
        struct mapping mapping;
        line[strcspn(line, "\n")] = '\0';
        if (maps_parse_line(line, &mapping))
            VEC_PUSH(&areas->list, area_of(mapping.start, mapping.end, mapping.path, is_readable));
    } else if (last && (strncmp(line, last->kind == AREA_Z_HEAP ? "Pss:" : "Rss:", word) == 0 ||
                        strstr(line, "_Hugetlb:"))) {
        /* ZGC maps its pages up to three times, and their shares add up to one. */
        last->bytes += 1024 * number_after(line, ":").value;
    } else if (strncmp(line, "Swap:", word) == 0) {
        areas->swapped =
            figure_if(true, areas->swapped.value + 1024 * number_after(line, ":").value);
    }
}

static bool read_live(pid_t pid, struct areas *areas)
{
    pid_t tid;
    AUTO_CLOSE int process = procfs_open_process(pid);
    AUTO_CLOSE int thread = procfs_open_living_thread(process, pid, &tid);
    AUTO_CLOSE int file = openat(thread, "smaps", O_RDONLY | O_CLOEXEC);
    FILE *stream = file < 0 ? NULL : fdopen(file, "r");
    if (!stream)
        return false;
    take_descriptor(&file);
    areas->pages = openat(thread, "pagemap", O_RDONLY | O_CLOEXEC);
    AUTO_FREE char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, stream) > 0;)
        take_line(areas, line);
    bool is_whole = !ferror(stream);
    fclose(stream);
    return is_whole && areas->list.count;
}

bool areas_read(struct target *target, struct areas *areas)
{
    *areas = (struct areas){.pages = -1};
    if (target->live)
        return read_live(target->pid, areas);
    VEC_EACH(&core_image_of(target)->segments, segment) {
        const struct mapping *mapping = target_mapping_at(target, segment->start);
        struct area area = area_of(segment->start, segment->end, mapping ? mapping->path : "",
                                   segment->flags & (PF_W | PF_X));
        area.bytes = area.kind == AREA_INACCESSIBLE ? 0 : segment->held;
        VEC_PUSH(&areas->list, area);
    }
    return true;
}

void areas_free(struct areas *areas)
{
    VEC_FREE(&areas->list);
    cleanup_close(&areas->pages);
}

uint64_t area_bytes_in(const struct areas *areas, const struct area *area, uint64_t start,
                       uint64_t end)
{
    if (!area->bytes || (start == area->start && end == area->end))
        return area->bytes;
    if (areas->pages < 0)
        return (uint64_t)((double)area->bytes * (double)(end - start) /
                          (double)(area->end - area->start));
    uint64_t page_size = (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t entries[PAGES_AT_ONCE];
    uint64_t present = 0;
    for (uint64_t page = start / page_size, count; page < end / page_size; page += count) {
        count = end / page_size - page < PAGES_AT_ONCE ? end / page_size - page : PAGES_AT_ONCE;
        ssize_t length = pread(areas->pages, entries, 8 * count, (off_t)(8 * page));
        for (ssize_t i = 0; i < length / 8; i++)
            present += entries[i] >> PAGE_PRESENT_BIT;
    }
    return present * page_size;
}
