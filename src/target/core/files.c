#include "target/core/files.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/notice.h"
#include "base/text.h"
#include "target/core/verify.h"

struct core_file {
    struct mapped_ranges ranges;
    bool searched;
    bool reported;
    int descriptor;
    enum verdict verdict;
    const struct place *place;
    const char *found_path; /* inside `place` */
    const char *problem;    /* why there is no descriptor */
    bool limit_met;         /* it may be there all the same */
    bool head_known;
    struct elf_file *head; /* NULL for a file that is no library */
};

struct core_files {
    const struct core_image *image;
    struct places places;
    VEC(struct core_file) list;
    size_t *file_of_range;
    struct arena arena;
};

/* A second copy starts again at offset 0, but so does a segment that shares the first page. */
static bool continues_file(const struct file_range *previous, const struct file_range *range,
                           uint64_t page_size)
{
    return strcmp(previous->path, range->path) == 0 &&
           (range->file_offset ||
            (!previous->file_offset && range->start - previous->start == page_size));
}

struct core_files *core_files_new(const struct core_image *image,
                                  const struct core_options *options, struct error *error)
{
    struct core_files *files = NEW(struct core_files);
    files->image = image;
    if (!places_open(&files->places, options, image->input.path, error)) {
        core_files_free(files);
        return NULL;
    }
    files->file_of_range = alloc_zeroed(image->notes.files.count + 1, sizeof(size_t));
    for (size_t i = 0; i < image->notes.files.count; i++) {
        const struct file_range *range = &image->notes.files.items[i];
        if (!i || !continues_file(range - 1, range, image->notes.page_size))
            VEC_PUSH(&files->list, {.ranges = {range, 0}, .descriptor = -1});
        files->list.items[files->list.count - 1].ranges.count++;
        files->file_of_range[i] = files->list.count - 1;
    }
    return files;
}

void core_files_free(struct core_files *files)
{
    if (!files)
        return;
    VEC_EACH(&files->list, file) {
        cleanup_close(&file->descriptor);
        elf_file_close(file->head);
    }
    VEC_FREE(&files->list);
    places_close(&files->places);
    free(files->file_of_range);
    arena_free(&files->arena);
    free(files);
}

static struct core_file *file_of(struct core_files *files, const struct file_range *range)
{
    return &files->list.items[files->file_of_range[range - files->image->notes.files.items]];
}

/* What stands at the library's own path may be its successor, which sizes alone do not reveal. */
static bool was_replaced(const struct core_files *files, const struct core_file *file,
                         int descriptor)
{
    struct stat status;
    return file->ranges.items->deleted || fstat(descriptor, &status) != 0 ||
           status.st_mtime > files->image->input.modified;
}

static void try_candidate(struct core_files *files, struct core_file *file,
                          const struct place *place, const char *path)
{
    struct error reason;
    AUTO_CLOSE int descriptor = place_open_file(place, path);
    file->limit_met |= descriptor < 0 && error_code_of(errno) == ERROR_LIMIT;
    if (descriptor >= 0)
        file->verdict = core_verify(files->image, file->ranges, descriptor, &reason);
    else if (errno == EACCES || error_code_of(errno) == ERROR_LIMIT)
        fail_errno(&reason, "cannot be read");
    else
        return;
    if (descriptor >= 0 && file->verdict == VERDICT_PLAUSIBLE && place->kind == PLACE_HOST &&
        was_replaced(files, file, descriptor)) {
        file->verdict = VERDICT_REFUSED;
        fail(&reason, ERROR_NOT_FOUND,
             "has been replaced, and the core holds no bytes to check it against");
    }
    if (descriptor >= 0 && file->verdict != VERDICT_REFUSED) {
        file->descriptor = take_descriptor(&descriptor);
        file->place = place;
        file->found_path = path;
    } else if (!file->problem) {
        file->problem = arena_printf(&files->arena, "%s%s %s", place->name, path, reason.message);
    }
}

static const char *describe_absence(struct core_files *files, const struct core_file *file)
{
    const struct file_range *range = file->ranges.items;
    AUTO_ELF struct elf_file *head = head_in_core(files->image, file->ranges);
    AUTO_FREE char *id = build_id_text(head ? elf_file_build_id(head) : (struct span){0});
    return arena_printf(&files->arena, "%s is missing%s%s%s%s", range->path,
                        range->deleted ? ", and was deleted while it was mapped" : "",
                        *id ? " (expected build id " : "", id, *id ? ")" : "");
}

static void search(struct core_files *files, struct core_file *file)
{
    if (file->searched)
        return;
    file->searched = true;
    const char *path = file->ranges.items->path;
    VEC_EACH(&files->places.list, place)
        for (const char *tail = place_first_tail(place, path); tail && file->descriptor < 0;
             tail = place_next_tail(place, tail))
            try_candidate(files, file, place, tail);
    if (file->descriptor < 0 && file->limit_met)
        file->problem = arena_printf(
            &files->arena, "%s cannot be opened: too many open files; raise `ulimit -n`", path);
    else if (file->descriptor < 0)
        file->problem = arena_printf(
            &files->arena, "%s; say where the right file is with --java-home or --sysroot",
            file->problem ? file->problem : describe_absence(files, file));
}

static bool is_usable(struct core_files *files, struct core_file *file)
{
    search(files, file);
    return file->descriptor >= 0;
}

static bool is_headless_library(const struct core_files *files, const struct core_file *file)
{
    const struct file_range *first = file->ranges.items;
    uint8_t byte;
    return file->ranges.count > 1 && !first->file_offset &&
           !core_image_read(files->image, first->start, &byte, 1);
}

void core_files_tell_of_unchecked(struct core_files *files)
{
    AUTO_TEXT struct text names = {0};
    VEC_EACH(&files->list, file)
        if (is_headless_library(files, file) && is_usable(files, file) &&
            file->verdict == VERDICT_PLAUSIBLE)
            text_printf(&names, "%s%s", names.length ? ", " : "",
                        strrchr(file->found_path, '/') + 1);
    if (names.length)
        notice("the core holds no bytes to check these files against, so they were matched only by "
               "the sizes of their segments: %s",
               text_string(&names));
}

static const Elf64_Phdr *library_segment(struct core_files *files, const struct file_range *range)
{
    struct core_file *file = file_of(files, range);
    if (!file->head_known) {
        file->head_known = true;
        file->head = head_in_core(files->image, file->ranges);
        if (!file->head && is_headless_library(files, file) && is_usable(files, file))
            file->head = elf_head_read(file->descriptor);
    }
    return file->head ? segment_of_range(file->head, file->ranges, range) : NULL;
}

bool core_files_is_executable(struct core_files *files, const struct file_range *range)
{
    const struct core_segment *segment = core_segment_at(files->image, range->start);
    if (segment)
        return segment->flags & PF_X;
    /* gcore lists no segment for what it leaves out. */
    const Elf64_Phdr *loaded = library_segment(files, range);
    return loaded && loaded->p_flags & PF_X;
}

int core_files_open_mapped(struct core_files *files, const struct file_range *range,
                           struct error *error)
{
    struct core_file *file = file_of(files, range);
    if (!is_usable(files, file)) {
        file->reported = true;
        fail(error, file->limit_met ? ERROR_LIMIT : ERROR_NOT_FOUND, "%s", file->problem);
        return -1;
    }
    int descriptor = fcntl(file->descriptor, F_DUPFD_CLOEXEC, 0);
    if (descriptor < 0)
        fail_errno(error, "cannot open %s", range->path);
    return descriptor;
}

static int open_beside(const struct core_file *file, const char *path)
{
    const char *mapped = file->ranges.items->path;
    size_t folder = (size_t)(strrchr(mapped, '/') - mapped);
    if (strncmp(path, mapped, folder + 1) != 0)
        return -1;
    int found_folder = (int)(strrchr(file->found_path, '/') - file->found_path);
    AUTO_FREE char *moved = alloc_printf("%.*s%s", found_folder, file->found_path, path + folder);
    return place_open_file(file->place, moved);
}

int core_files_open_other(struct core_files *files, const char *path)
{
    VEC_EACH(&files->list, file) {
        int descriptor = file->descriptor >= 0 ? open_beside(file, path) : -1;
        if (descriptor >= 0)
            return descriptor;
    }
    return place_open_file(places_root(&files->places), path);
}

/*
 * A core leaves out what the process did not change. What a cut took may have been changed, unless
 * it is a library's code or constants.
 */
static bool file_has_the_bytes(struct core_files *files, const struct file_range *range,
                               uint64_t address)
{
    const struct core_segment *segment = core_segment_at(files->image, address);
    if (!segment || address - segment->start >= segment->written)
        return true;
    const Elf64_Phdr *loaded = library_segment(files, range);
    return loaded && !(loaded->p_flags & PF_W) && !(segment->flags & PF_W);
}

/* True of libraries and CDS archives. Only a stray pointer leads to a file that is wholly absent.
 */
static bool is_partly_in_core(struct core_files *files, const struct file_range *range)
{
    const struct mapped_ranges ranges = file_of(files, range)->ranges;
    for (size_t i = 0; i < ranges.count; i++) {
        const struct core_segment *segment = core_segment_at(files->image, ranges.items[i].start);
        if (segment && segment->written)
            return true;
    }
    return false;
}

size_t core_files_read(struct core_files *files, const struct file_range *range, uint64_t address,
                       void *buffer, size_t size)
{
    struct core_file *file = file_of(files, range);
    if (!file_has_the_bytes(files, range, address))
        return 0;
    if (!is_usable(files, file)) {
        if (!file->reported && is_partly_in_core(files, range)) {
            notice("%s", file->problem);
            file->reported = true;
        }
        return 0;
    }
    return read_at(file->descriptor, range->file_offset + (address - range->start), buffer,
                   MIN(size, range->end - address));
}
