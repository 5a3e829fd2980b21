#include "target/core/core.h"

#include <elf.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/notice.h"
#include "base/size.h"
#include "target/core/files.h"
#include "target/core/link_map.h"

enum {
    STACK_BYTES_LIMIT = 1 << 30, /* the most that -Xss allows */
    /* A mapping that is not known to be a stack may be the heap. */
    UNKNOWN_STACK_BYTES_LIMIT = 16 << 20,
};

struct core {
    struct target target;
    struct core_image image;
    struct core_files *files;
};

static struct core *core_of(struct target *target)
{
    return (struct core *)target;
}

static int compare_with_range(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct file_range *range = item;
    return (address >= range->end) - (address < range->start);
}

static const struct file_range *range_at(const struct core *core, uint64_t address)
{
    const struct core_notes *notes = &core->image.notes;
    if (!notes->files.count)
        return NULL;
    return bsearch(&address, notes->files.items, notes->files.count, sizeof *notes->files.items,
                   compare_with_range);
}

static size_t read_from_file(struct core *core, uint64_t address, void *buffer, size_t size)
{
    const struct file_range *range = range_at(core, address);
    if (!range)
        return 0;
    /* What the core holds comes first, so stop where it may hold bytes again. */
    const struct core_segment *segment = core_segment_from(&core->image, address);
    if (segment)
        size = MIN(size, (segment->start > address ? segment->start : segment->end) - address);
    return core_files_read(core->files, range, address, buffer, size);
}

static size_t read_memory(struct target *target, uint64_t address, void *buffer, size_t size)
{
    struct core *core = core_of(target);
    uint8_t *bytes = buffer;
    size_t done = 0;
    for (size_t part = 1; part && done < size; done += part) {
        part = core_image_read(&core->image, address + done, bytes + done, size - done);
        if (!part)
            part = read_from_file(core, address + done, bytes + done, size - done);
    }
    return done;
}

static bool list_threads(struct target *target, target_thread_list *threads, struct error *error)
{
    (void)error;
    threads->count = 0;
    VEC_EACH(&core_of(target)->image.notes.threads, thread)
        VEC_PUSH(threads, {thread->tid, thread->tid});
    return true;
}

/* A core names its process alone. */
static bool thread_name(struct target *target, pid_t tid, char *name, size_t size)
{
    const char *program = core_of(target)->image.notes.summary.program;
    return tid == target->pid && *program && snprintf(name, size, "%s", program) > 0;
}

struct extent {
    uint64_t start, end;
};

/* The first run of held bytes in a stack. Its guard pages, where sp may be, can be absent. */
static struct extent held_extent(const struct core_image *image, uint64_t low, uint64_t high)
{
    struct extent extent = {low, low};
    for (const struct core_segment *segment = core_segment_from(image, low);
         segment && segment->start < high; segment = core_segment_from(image, segment->end)) {
        uint64_t start = MAX(low, segment->start);
        uint64_t end = MIN(high, segment->start + segment->held);
        if (extent.start < extent.end && start != extent.end)
            break;
        if (start < end)
            extent = (struct extent){extent.start < extent.end ? extent.start : start, end};
    }
    extent.end = extent.start + MIN(extent.end - extent.start, (uint64_t)STACK_BYTES_LIMIT);
    return extent;
}

static uint64_t end_of_unknown_stack(const struct core_image *image, uint64_t sp)
{
    const struct core_segment *segment = core_segment_from(image, sp);
    /* After an overflow, sp is in the guard below its stack. */
    if (segment && !(segment->flags & PF_W) && core_segment_at(image, segment->end))
        segment++;
    return segment ? sp + MIN(segment->end - sp, (uint64_t)UNKNOWN_STACK_BYTES_LIMIT) : sp;
}

static void copy_stacks(const struct core_image *image, const struct capture_request *request,
                        struct snapshot *snapshot)
{
    uint64_t sp = snapshot->registers.value[image->cpu->sp];
    bool at_home = request->stack_low <= sp && sp < request->stack_high;
    uint64_t high = at_home ? request->stack_high : end_of_unknown_stack(image, sp);
    struct extent extent = held_extent(image, sp - MIN(sp, image->cpu->red_zone), high);
    snapshot->stack_address = extent.start;
    uint8_t *bytes = snapshot_resize_stack(snapshot, extent.end - extent.start);
    snapshot->stack_size = core_image_read(image, extent.start, bytes, extent.end - extent.start);
    if (at_home || request->stack_low >= request->stack_high)
        return;
    extent = held_extent(image, request->stack_low, request->stack_high);
    snapshot->home_stack_address = extent.start;
    snapshot->home_stack = alloc_resized(snapshot->home_stack, extent.end - extent.start + 1, 1);
    snapshot->home_stack_size =
        core_image_read(image, extent.start, snapshot->home_stack, extent.end - extent.start);
}

static int compare_with_thread(const void *key, const void *item)
{
    pid_t tid = *(const pid_t *)key;
    const struct core_thread *thread = item;
    return (tid > thread->tid) - (tid < thread->tid);
}

static void capture_one(struct core *core, const struct capture_request *request,
                        struct snapshot *snapshot)
{
    const struct core_notes *notes = &core->image.notes;
    const struct core_thread *thread =
        bsearch(&request->tid, notes->threads.items, notes->threads.count,
                sizeof *notes->threads.items, compare_with_thread);
    *snapshot = (struct snapshot){.tid = request->tid,
                                  .method = thread ? CAPTURE_CORE : CAPTURE_FAILED,
                                  .stack = snapshot->stack,
                                  .stack_capacity = snapshot->stack_capacity,
                                  .home_stack = snapshot->home_stack,
                                  .record = snapshot->record,
                                  .record_capacity = snapshot->record_capacity};
    if (thread) {
        snapshot->registers = thread->registers;
        copy_stacks(&core->image, request, snapshot);
    } else {
        snprintf(snapshot->failure, sizeof snapshot->failure,
                 "the core holds no registers for this thread");
    }
    if (request->record_size &&
        !target_read(&core->target, request->record_address,
                     snapshot_resize_record(snapshot, request->record_size), request->record_size))
        snapshot->record_size = 0;
}

static void capture(struct target *target, const struct capture_request *requests,
                    struct snapshot *snapshots, size_t count)
{
    for (size_t i = 0; i < count; i++)
        capture_one(core_of(target), &requests[i], &snapshots[i]);
}

static int open_mapped_file(struct target *target, const struct mapping *mapping,
                            struct error *error)
{
    const struct file_range *range = range_at(core_of(target), mapping->start);
    if (range)
        return core_files_open_mapped(core_of(target)->files, range, error);
    fail(error, ERROR_NOT_FOUND, "%s is not mapped from a file", mapping->path);
    return -1;
}

static int open_file(struct target *target, const char *path)
{
    return core_files_open_other(core_of(target)->files, path);
}

static void close_core(struct target *target)
{
    struct core *core = core_of(target);
    core_files_free(core->files);
    core_image_close(&core->image);
    free(core);
}

static const struct target_operations operations = {
    .read = read_memory,
    .list_threads = list_threads,
    .thread_name = thread_name,
    .capture = capture,
    .open_mapped_file = open_mapped_file,
    .open_file = open_file,
    .close = close_core,
};

static void add_file_mapping(struct core *core, const struct file_range *range)
{
    VEC_PUSH(&core->target.mappings, {.start = range->start,
                                      .end = range->end,
                                      .file_offset = range->file_offset,
                                      .path = range->path,
                                      .executable = core_files_is_executable(core->files, range),
                                      .deleted = range->deleted});
}

/* Merges the mapped files with the segments that overlap none. */
static void list_mappings(struct core *core)
{
    const struct core_notes *notes = &core->image.notes;
    size_t next = 0;
    VEC_EACH(&core->image.segments, segment) {
        for (; next < notes->files.count && notes->files.items[next].start < segment->end; next++)
            add_file_mapping(core, &notes->files.items[next]);
        if (!next || notes->files.items[next - 1].end <= segment->start)
            VEC_PUSH(&core->target.mappings, {.start = segment->start,
                                              .end = segment->end,
                                              .path = segment->start == notes->vdso ? "[vdso]" : "",
                                              .executable = segment->flags & PF_X});
    }
    for (; next < notes->files.count; next++)
        add_file_mapping(core, &notes->files.items[next]);
}

static void tell_of_losses(const struct core_image *image)
{
    const struct core_input *input = &image->input;
    uint64_t missing = image->notes.summary.missing_bytes;
    if (input->damaged)
        notice("the %s data in %s is damaged, so what was unpacked may be wrong too",
               input->compression, input->path);
    if (missing)
        notice("%s is cut short: %s of %s (%.0f%%) is missing; for a whole core, raise `ulimit -c` "
               "or the limits in systemd's coredump.conf",
               input->path, size_in_words(missing).text, size_in_words(image->whole_size).text,
               100 * (double)missing / (double)image->whole_size);
    else if (!image->notes_intact)
        notice("the notes of %s are damaged: threads or libraries may be missing", input->path);
}

static bool load(struct core *core, const struct core_options *options, struct error *error)
{
    struct core_image *image = &core->image;
    const char *path = image->input.path;
    if (!core_image_open(image, error))
        return false;
    tell_of_losses(image);
    if (!image->notes.threads.count)
        return fail(error, ERROR_DAMAGED,
                    "%s lacks the notes that list its threads, so no stack survives%s: get a whole "
                    "copy",
                    path, image->notes.summary.missing_bytes ? " (gcore writes them last)" : "");
    if (!image->notes.files.count)
        core_recover_libraries(image);
    if (!image->notes.files.count && !image->notes_intact)
        return fail(error, ERROR_DAMAGED,
                    "%s has lost the list of its libraries, so no stack survives: get a whole copy",
                    path);
    core->files = core_files_new(image, options, error);
    if (!core->files)
        return false;
    core->target.cpu = image->cpu;
    core->target.pid = image->notes.pid > 0 ? image->notes.pid : image->notes.threads.items->tid;
    list_mappings(core);
    core_files_tell_of_unchecked(core->files);
    return true;
}

struct target *core_open_input(struct core_input *input, const struct core_options *options,
                               struct error *error)
{
    struct core *core = NEW(struct core);
    core->target.operations = &operations;
    core->image.input = *input;
    *input = (struct core_input){.descriptor = -1};
    if (load(core, options, error))
        return &core->target;
    target_close(&core->target);
    return NULL;
}

struct target *core_open(const char *path, const struct core_options *options, struct error *error)
{
    struct core_input input;
    struct target *target =
        core_input_open(&input, path, error) ? core_open_input(&input, options, error) : NULL;
    core_input_close(&input);
    return target;
}

const struct core_summary *core_summary(const struct target *target)
{
    if (target->operations != &operations)
        return NULL;
    return &((const struct core *)target)->image.notes.summary;
}

bool core_is_writable(const struct target *target, uint64_t address)
{
    const struct core *core = (const struct core *)target;
    const struct core_segment *segment = core_segment_at(&core->image, address);
    return segment && segment->flags & PF_W;
}

const struct core_image *core_image_of(const struct target *target)
{
    return &((const struct core *)target)->image;
}
