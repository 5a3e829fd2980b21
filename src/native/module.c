#include "native/module.h"

#include "base/cleanup.h"
#include "base/hash.h"
#include "native/debuginfod.h"

enum {
    SEGMENT_LIMIT = 256,
    HEAD_SIZE = 1024,
    VDSO_SIZE_LIMIT = 1 << 20,
    NOTES_SIZE_LIMIT = 64 << 10,
    /* For one table that is copied out of the target's memory. libjvm's largest takes 2 MB. */
    COPIED_TABLE_LIMIT = 128 << 20,
};

static bool is_loadable(const struct module *module, const Elf64_Ehdr *header)
{
    return elf_header_valid(header) && (header->e_type == ET_DYN || header->e_type == ET_EXEC) &&
           header->e_machine == module->context->target->cpu->elf_machine && header->e_phnum &&
           header->e_phnum <= SEGMENT_LIMIT;
}

static void set_headers(struct module *module, const Elf64_Ehdr *header, const void *segments)
{
    module->header = *header;
    module->segments.count = header->e_phnum;
    module->segments.items =
        arena_copy(&module->arena, segments, header->e_phnum * sizeof(Elf64_Phdr));
    module->bias = elf_load_bias(module->segments, module->mapping.start);
}

static uint64_t hash_head(const struct module *module)
{
    uint8_t head[HEAD_SIZE];
    bool read = target_read(module->context->target, module->mapping.start, head, sizeof head);
    return read ? hash_bytes(head, sizeof head) : 0;
}

bool module_was_replaced(const struct module *module)
{
    uint64_t hash = module->head_hash ? hash_head(module) : 0;
    return hash && hash != module->head_hash;
}

/* Old versions of patchelf move the program headers to the end of the file. */
static bool read_by_file_offset(const struct module *module, uint64_t offset, void *buffer,
                                size_t size)
{
    struct target *target = module->context->target;
    const struct mapping *end = target->mappings.items + target->mappings.count;
    const struct mapping *mapping = target_mapping_at(target, module->mapping.start);
    for (int i = 0; mapping && mapping < end && i < MAPPINGS_PER_MODULE; i++, mapping++) {
        uint64_t length = mapping->end - mapping->start;
        uint64_t into = offset - mapping->file_offset;
        if (mappings_share_file(mapping, &module->mapping) && into < length &&
            size <= length - into)
            return target_read(target, mapping->start + into, buffer, size);
    }
    return false;
}

struct module *module_new(struct native_context *context, const struct mapping *mapping)
{
    struct module *module = NEW(struct module);
    module->context = context;
    module->mapping = *mapping;
    module->bias = mapping->start;

    Elf64_Ehdr header;
    Elf64_Phdr segments[SEGMENT_LIMIT];
    bool in_memory = target_read(context->target, mapping->start, &header, sizeof header);
    if (in_memory && !is_loadable(module, &header)) {
        module_free(module);
        return NULL;
    }
    if (in_memory &&
        read_by_file_offset(module, header.e_phoff, segments, header.e_phnum * sizeof *segments)) {
        set_headers(module, &header, segments);
        module->head_hash = hash_head(module);
        return module;
    }
    const struct elf_file *file = module_file(module);
    if (file)
        set_headers(module, &file->header, file->segments.items);
    return module;
}

void module_free(struct module *module)
{
    lazy_release(&module->sources);
    lazy_release(&module->cfi);
    lazy_release(&module->symbols);
    elf_file_close(module->shared_debug_file);
    elf_file_close(module->debug_file);
    elf_file_close(module->file);
    map_free(&module->rules);
    map_free(&module->names);
    arena_free(&module->arena);
    free(module);
}

static bool is_file_of(const struct module *module, const struct elf_file *file)
{
    if (!file || !is_loadable(module, &file->header) || !file->segments.items)
        return false;
    return !module->segments.count || elf_segments_equal(file->segments, module->segments);
}

/* Takes the file over. */
static struct elf_file *kept_if_same(const struct module *module, struct elf_file *file)
{
    if (is_file_of(module, file))
        return file;
    elf_file_close(file);
    return NULL;
}

static struct elf_file *copy_vdso(struct module *module)
{
    size_t size = module->mapping.end - module->mapping.start;
    if (size > VDSO_SIZE_LIMIT)
        return NULL;
    uint8_t *bytes = alloc_bytes(size);
    if (target_read(module->context->target, module->mapping.start, bytes, size))
        return kept_if_same(module, elf_file_adopt(bytes, size));
    free(bytes);
    return NULL;
}

static struct elf_file *open_mapped_file(struct module *module, struct error *error)
{
    struct target *target = module->context->target;
    AUTO_CLOSE int descriptor =
        target->operations->open_mapped_file(target, &module->mapping, error);
    if (descriptor < 0)
        return NULL;
    struct elf_file *file = elf_file_open(descriptor);
    if (!file && errno == ENOMEM)
        fail(error, ERROR_LIMIT, OUT_OF_MEMORY);
    else if (!(file = kept_if_same(module, file)))
        fail(error, ERROR_NOT_FOUND, "%s is no longer the file that was loaded",
             module_path(module));
    return file;
}

static struct span find_build_id(struct module *module)
{
    struct span id = {0};
    for (size_t i = 0; !id.bytes && i < module->segments.count; i++) {
        const Elf64_Phdr *notes = &module->segments.items[i];
        if (notes->p_type == PT_NOTE && notes->p_filesz <= NOTES_SIZE_LIMIT)
            id = elf_notes_build_id(module_bytes(module, notes->p_vaddr, notes->p_filesz),
                                    notes->p_align);
    }
    return id;
}

/* A live process has all that matters in memory. A core may have only the first page. */
static struct elf_file *fetch_file(struct module *module)
{
    if (module->context->target->live)
        return NULL;
    return kept_if_same(module,
                        debuginfod_fetch(module->context, FETCH_EXECUTABLE, find_build_id(module)));
}

struct elf_file *module_file(struct module *module)
{
    if (module->tried.file || module_stand_in(module))
        return module->file;
    module->tried.file = true;
    if (strcmp(module_path(module), "[vdso]") == 0)
        return module->file = copy_vdso(module);

    struct error error = {ERROR_NOT_FOUND, "cannot open the file"};
    struct elf_file *file = open_mapped_file(module, &error);
    module->file = file ? file : fetch_file(module);
    module->file_missing = !module->file && error.code != ERROR_LIMIT;
    if (!module->file)
        native_add_gap(module->context, "%s has only the names that its memory holds: %s",
                       module_file_name(module), error.message);
    return module->file;
}

bool module_intact(struct module *module)
{
    if (!elf_file_truncated(module->file) && !elf_file_truncated(module->debug_file) &&
        !elf_file_truncated(module->shared_debug_file))
        return true;
    if (!module->reported_truncation)
        native_add_gap(module->context, "%s or its debug file was truncated while it was read",
                       module_path(module));
    module->reported_truncation = true;
    return false;
}

/* False if the range is in no segment. `stored` is empty if only memory has it. */
static bool locate(struct module *module, uint64_t file_address, uint64_t size, struct span *stored)
{
    const Elf64_Phdr *segment = elf_segment_at(module->segments, file_address);
    if (!segment || size > segment->p_filesz - (file_address - segment->p_vaddr))
        return false;
    const struct elf_file *file = module_file(module);
    uint64_t offset = segment->p_offset + (file_address - segment->p_vaddr);
    *stored = file ? span_part(file->contents, offset, size) : (struct span){0};
    return true;
}

bool module_read(struct module *module, uint64_t file_address, void *buffer, size_t size)
{
    struct span stored;
    if (!locate(module, file_address, size, &stored))
        return false;
    if (span_copy(stored, 0, buffer, size) && !elf_file_truncated(module->file))
        return true;
    return target_read_cached(module->context->target, module->bias + file_address, buffer, size);
}

struct span module_bytes(struct module *module, uint64_t file_address, uint64_t size)
{
    struct span stored = {0};
    if (!locate(module, file_address, size, &stored) || stored.bytes || size > COPIED_TABLE_LIMIT)
        return stored;
    struct target *target = module->context->target;
    uint8_t last;
    if (!size || !target_read(target, module->bias + file_address + size - 1, &last, 1))
        return stored;
    uint8_t *copy = arena_alloc(&module->arena, size);
    bool done = target_read(target, module->bias + file_address, copy, size);
    return done ? (struct span){copy, size} : stored;
}

struct span module_build_id_bytes(struct module *module)
{
    if (module->tried.build_id)
        return module->build_id;
    module->tried.build_id = true;
    struct span id = find_build_id(module);
    if (!id.bytes && module->file)
        id = elf_file_build_id(module->file);
    if (id.bytes)
        module->build_id = (struct span){arena_copy(&module->arena, id.bytes, id.size), id.size};
    return module->build_id;
}

const char *module_build_id(struct module *module)
{
    struct span id = module_build_id_bytes(module);
    if (id.bytes && !module->build_id_text) {
        AUTO_FREE char *text = build_id_text(id);
        module->build_id_text = arena_string(&module->arena, text, strlen(text));
    }
    return module->build_id_text;
}

const char *module_path(const struct module *module)
{
    return module->mapping.path;
}

const char *module_file_name(const struct module *module)
{
    const char *slash = strrchr(module_path(module), '/');
    return slash ? slash + 1 : module_path(module);
}

uint64_t module_start(const struct module *module)
{
    return module->mapping.start;
}

uint64_t module_end(const struct module *module)
{
    return module->end;
}
