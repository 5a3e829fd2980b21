#include "base/cleanup.h"
#include "base/clock.h"
#include "target/live/process.h"
#include "target/proc/maps.h"

#define RANGES_LIFETIME_NS NS_PER_SECOND

/* The kernel writes paths as jpns would see them. */
static const char *path_inside_root(const struct live_process *process, const char *path)
{
    size_t length = strlen(process->root_path);
    bool inside = strncmp(path, process->root_path, length) == 0 && path[length] == '/';
    return inside ? path + length : path;
}

static void add_mapping(const struct mapping *mapping, void *context)
{
    struct live_process *process = context;
    if (!mapping->inode && !mapping->executable)
        return;
    struct mapping *added = VEC_ADD(&process->target.mappings);
    *added = *mapping;
    added->path = intern_string(&process->paths, path_inside_root(process, mapping->path));
}

static bool visit_mappings(struct live_process *process,
                           bool (*read_maps)(int, mapping_visitor *, void *),
                           mapping_visitor *visit)
{
    pid_t tid;
    AUTO_CLOSE int thread =
        procfs_open_living_thread(process->directory, process->target.pid, &tid);
    return thread >= 0 && read_maps(thread, visit, process);
}

bool live_refresh_mappings(struct target *target, struct error *error)
{
    __auto_type earlier = target->mappings;
    memset(&target->mappings, 0, sizeof target->mappings);
    bool read = visit_mappings(live_process_of(target), maps_read_files_and_code, add_mapping) ||
                fail_errno(error, "cannot read the mappings of process %d", target->pid);
    if (!live_is_alive(target))
        read =
            fail(error, ERROR_ENDED, "process %d has exited or replaced its program", target->pid);
    if (read) {
        VEC_FREE(&earlier);
    } else {
        VEC_FREE(&target->mappings);
        target->mappings = earlier;
    }
    return read;
}

static void add_range(const struct mapping *mapping, void *context)
{
    struct live_process *process = context;
    VEC_PUSH(&process->ranges, {mapping->start, mapping->end});
}

void live_prepare_ranges(struct live_process *process)
{
    if (process->range_query >= 0 ||
        (process->ranges.count && monotonic_ns() - process->ranges_read_ns < RANGES_LIFETIME_NS))
        return;
    process->ranges.count = 0;
    visit_mappings(process, maps_read_text, add_range);
    process->ranges_read_ns = monotonic_ns();
}

static int compare_to_range(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct address_range *range = item;
    return (address >= range->end) - (address < range->start);
}

bool live_range_at(const struct live_process *process, uint64_t address,
                   struct address_range *range)
{
    if (process->range_query >= 0)
        return maps_query_range(process->range_query, address, &range->start, &range->end);
    if (!process->ranges.count)
        return false;
    const struct address_range *found = bsearch(
        &address, process->ranges.items, process->ranges.count, sizeof *found, compare_to_range);
    if (found)
        *range = *found;
    return found != NULL;
}
