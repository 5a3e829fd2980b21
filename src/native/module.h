/* One mapped ELF file: its headers and contents, from the file or from the target's memory. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "elf/file.h"
#include "native/context.h"

enum {
    /* A library has about five mappings. mprotect and huge pages can split it further. */
    MAPPINGS_PER_MODULE = 64
};

static inline bool mappings_share_file(const struct mapping *a, const struct mapping *b)
{
    return a->inode == b->inode && a->device == b->device &&
           (a->path == b->path || strcmp(a->path, b->path) == 0);
}

/* A "file address" is one as the file gives it. Adding `bias` makes it the target's. */
struct module {
    struct map rules; /* see module_rule */
    struct native_context *context;
    struct mapping mapping; /* the first one, which holds the ELF header */
    uint64_t end;
    uint64_t bias;
    /* Zeros and no segments if neither memory nor the file is at hand. */
    Elf64_Ehdr header;
    struct elf_segments segments;
    uint64_t head_hash; /* of the headers and the build id, as they were in memory; or 0 */
    struct map names;   /* demangled, by the address of the mangled name */
    struct arena arena;
    bool reported_truncation;
    bool file_missing; /* module_file failed, and not for a limit on jpns */

    /* Each of these is looked for once, on first use. */
    struct {
        bool file, build_id, debug_file, dwarf;
    } tried;
    struct elf_file *file;
    struct span build_id;
    const char *build_id_text;
    struct elf_file *debug_file;
    struct elf_file *shared_debug_file; /* what dwz split off */
    struct lazy symbols, cfi, sources;
};

static inline const struct stand_in *module_stand_in(const struct module *module)
{
    return module->context->options.stand_in;
}

/* NULL if the mapping does not start with an ELF header. */
struct module *module_new(struct native_context *context, const struct mapping *mapping);
void module_free(struct module *module);

/* Whether another build is there now: unloaded, overwritten in place, and loaded again. */
bool module_was_replaced(const struct module *module);

/* The very file that is mapped, or NULL. */
struct elf_file *module_file(struct module *module);
/* False once one of its files was found truncated: nothing read from them counts any more. */
bool module_intact(struct module *module);

/* Contents by file address, from the file or else from memory. The span lasts as the module. */
bool module_read(struct module *module, uint64_t file_address, void *buffer, size_t size);
struct span module_bytes(struct module *module, uint64_t file_address, uint64_t size);

struct span module_build_id_bytes(struct module *module);
/* Lower-case hex, or NULL. */
const char *module_build_id(struct module *module);
const char *module_path(const struct module *module);
uint64_t module_start(const struct module *module);
uint64_t module_end(const struct module *module);
const char *module_file_name(const struct module *module);
