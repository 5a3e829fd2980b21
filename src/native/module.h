/* What the files of src/native/ share about modules. Other layers use modules.h. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/text.h"
#include "elf/file.h"
#include "native/modules.h"

enum {
    /* A library has about five mappings. mprotect and huge pages can split it further. */
    MAPPINGS_PER_MODULE = 64
};

static inline bool mappings_share_file(const struct mapping *a, const struct mapping *b)
{
    return a->inode == b->inode && a->device == b->device &&
           (a->path == b->path || strcmp(a->path, b->path) == 0);
}

typedef VEC(struct module *) module_list;

struct modules {
    struct target *target;
    struct native_options options;
    module_list mapped; /* by address */
    module_list all;    /* with those that are mapped no more */
    struct module *last_found;

    VEC(char *) gaps;           /* lines for modules_report_gaps */
    struct text skipped_dwarf;  /* the modules that --debuginfo auto left out */
    struct debuginfod *fetcher; /* NULL until first used */

    /* Both are dropped when a module comes or goes. */
    struct second_opinion *second_opinion;
    struct traces *traces;
};

/* A "file address" is one as the file gives it. Adding `bias` makes it the target's. */
struct module {
    struct map rules; /* see module_rule */
    struct modules *modules;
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

    /* Each of these is looked for once, on first use. */
    struct {
        bool file, build_id, debug_file, dwarf;
    } tried;
    struct elf_file *file;
    struct span build_id;
    const char *build_id_text;
    struct elf_file *debug_file;
    struct module_symbols *symbols;
    struct cfi_tables *cfi;
    struct source_map *sources;
};

/* NULL if the mapping does not start with an ELF header. */
struct module *module_new(struct modules *modules, const struct mapping *mapping);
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
const char *module_file_name(const struct module *module);

/* Queues one line for modules_report_gaps. */
void modules_add_gap(struct modules *modules, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
