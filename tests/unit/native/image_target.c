#include "image_target.h"

#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    SEGMENT_LIMIT = 32
};

struct image_target {
    struct target target;
    struct span image;
    unsigned sources;
    int file;
    int opens;
};

static size_t read_memory(struct target *target, uint64_t address, void *buffer, size_t size)
{
    const struct image_target *self = (struct image_target *)target;
    const struct mapping *mapping = target_mapping_at(target, address);
    if (!mapping || !(self->sources & IMAGE_IN_MEMORY))
        return 0;
    size = size < mapping->end - address ? size : mapping->end - address;
    struct span rest = span_from(self->image, mapping->file_offset + (address - mapping->start));
    memset(buffer, 0, size);
    span_copy(rest, 0, buffer, size < rest.size ? size : rest.size);
    return size;
}

static int open_mapped_file(struct target *target, const struct mapping *mapping,
                            struct error *error)
{
    struct image_target *self = (struct image_target *)target;
    self->opens++;
    if (self->file < 0)
        fail(error, ERROR_NOT_FOUND, "%s is gone", mapping->path);
    return self->file < 0 ? -1 : dup(self->file);
}

static int open_file(struct target *target, const char *path)
{
    (void)target, (void)path;
    return -1;
}

static void close_target(struct target *target)
{
    struct image_target *self = (struct image_target *)target;
    if (self->file >= 0)
        close(self->file);
    free(self);
}

static void map_segments(struct image_target *self, const Elf64_Ehdr *header)
{
    uint64_t next_free = 0;
    Elf64_Phdr segment;
    for (size_t i = 0; i < header->e_phnum && i < SEGMENT_LIMIT; i++) {
        if (!span_copy(self->image, header->e_phoff + i * sizeof segment, &segment, sizeof segment))
            return;
        uint64_t start = segment.p_vaddr / PAGE * PAGE;
        if (segment.p_type != PT_LOAD || start < next_free || start > UINT32_MAX ||
            !segment.p_filesz || segment.p_filesz > self->image.size)
            continue;
        next_free = (segment.p_vaddr + segment.p_filesz + PAGE - 1) / PAGE * PAGE;
        VEC_PUSH(&self->target.mappings, {.start = IMAGE_BASE + start,
                                          .end = IMAGE_BASE + next_free,
                                          .file_offset = segment.p_offset / PAGE * PAGE,
                                          .path = "/made/up/libimage.so",
                                          .executable = segment.p_flags & PF_X});
    }
}

struct target *image_target_new(struct span image, unsigned sources)
{
    static const struct target_operations operations = {
        .read = read_memory,
        .open_mapped_file = open_mapped_file,
        .open_file = open_file,
        .close = close_target,
    };
    Elf64_Ehdr header = {0};
    span_copy(image, 0, &header, sizeof header);
    struct image_target *self = NEW(struct image_target);
    self->target.operations = &operations;
    self->target.cpu = header.e_machine == EM_AARCH64 ? &cpu_aarch64 : &cpu_x86_64;
    self->image = image;
    self->sources = sources;
    self->file = sources & IMAGE_IN_FILE ? memfd_create("image", MFD_CLOEXEC) : -1;
    if (self->file >= 0 && write(self->file, image.bytes, image.size) != (ssize_t)image.size)
        abort();
    if (sources == IMAGE_AS_VDSO)
        VEC_PUSH(&self->target.mappings, {.start = IMAGE_BASE,
                                          .end = IMAGE_BASE + image.size,
                                          .path = "[vdso]",
                                          .executable = true});
    else
        map_segments(self, &header);
    return &self->target;
}

int image_target_file(const struct target *target)
{
    return ((const struct image_target *)target)->file;
}

int image_target_opens(const struct target *target)
{
    return ((const struct image_target *)target)->opens;
}
