#include "target/core/link_map.h"

#include <limits.h>

enum {
    LIBRARY_LIMIT = 16 * 1024,
    DYNAMIC_ENTRY_LIMIT = 1024,
    SMALLEST_PAGE = 4096,
    R_DEBUG_MAP = 8,
};

/* The public start of struct link_map, in glibc and musl alike. */
struct link_entry {
    uint64_t bias, name, dynamic, next;
};

static bool read_all(const struct core_image *image, uint64_t address, void *buffer, size_t size)
{
    return core_image_read(image, address, buffer, size) == size;
}

/* The address of r_debug, which only a program's dynamic section holds; or 0. */
static uint64_t debug_entry(const struct core_image *image, uint64_t dynamic)
{
    Elf64_Dyn entry;
    for (size_t i = 0; i < DYNAMIC_ENTRY_LIMIT; i++) {
        if (!read_all(image, dynamic + i * sizeof entry, &entry, sizeof entry) || !entry.d_tag)
            break;
        if (entry.d_tag == DT_DEBUG)
            return entry.d_un.d_ptr;
    }
    return 0;
}

static uint64_t find_first_entry(const struct core_image *image, uint64_t *program)
{
    VEC_EACH(&image->segments, segment) {
        AUTO_ELF struct elf_file *head =
            segment->flags & PF_W ? NULL : core_image_head(image, segment->start);
        const Elf64_Phdr *dynamic = head ? elf_segment_of_type(head->segments, PT_DYNAMIC) : NULL;
        if (!dynamic)
            continue;
        uint64_t debug =
            debug_entry(image, elf_load_bias(head->segments, segment->start) + dynamic->p_vaddr);
        uint64_t first;
        *program = segment->start;
        if (debug && read_all(image, debug + R_DEBUG_MAP, &first, sizeof first))
            return first;
    }
    return 0;
}

static void add_library(struct core_image *image, uint64_t address, const char *name)
{
    AUTO_ELF struct elf_file *head = core_image_head(image, address);
    if (!head)
        return;
    const char *path = arena_string(&image->notes.arena, name, strlen(name));
    uint64_t mask = (image->notes.page_size ? image->notes.page_size : SMALLEST_PAGE) - 1;
    uint64_t bias = elf_load_bias(head->segments, address);
    VEC_EACH(&head->segments, loaded) {
        struct file_range range = {.start = (bias + loaded->p_vaddr) & ~mask,
                                   .end =
                                       (bias + loaded->p_vaddr + loaded->p_filesz + mask) & ~mask,
                                   .file_offset = loaded->p_offset & ~mask,
                                   .path = path};
        if (loaded->p_type == PT_LOAD && range.start < range.end)
            VEC_PUSH(&image->notes.files, range);
    }
}

void core_recover_libraries(struct core_image *image)
{
    uint64_t program = 0;
    uint64_t address = find_first_entry(image, &program);
    if (address) {
        /* The linker does not name the program, but the command line mostly does. */
        char name[sizeof image->notes.summary.arguments];
        memcpy(name, image->notes.summary.arguments, sizeof name);
        name[strcspn(name, " ")] = '\0';
        add_library(image, program, *name == '/' ? name : "/program");
    }
    struct link_entry entry;
    for (int i = 0; i < LIBRARY_LIMIT && address && read_all(image, address, &entry, sizeof entry);
         i++, address = entry.next) {
        char name[PATH_MAX];
        size_t size = core_image_read(image, entry.name, name, sizeof name);
        if (i && memchr(name, '\0', size) && *name == '/')
            add_library(image, entry.bias, name);
    }
    core_notes_sort(&image->notes);
}
