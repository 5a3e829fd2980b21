/* Finds the modules among a target's mappings. */
#include "native/modules.h"

enum {
    MODULE_LIMIT = 16384
};

/* The mappings of one file from `first` on, which anonymous ones may interrupt. */
struct run {
    size_t count;
    uint64_t end;
    bool executable;
};

static struct run run_from(const struct target *target, const struct mapping *first)
{
    struct run run = {0};
    size_t left = (size_t)(target->mappings.items + target->mappings.count - first);
    bool executable = false;
    for (size_t i = 0; i < left && i < MAPPINGS_PER_MODULE; i++) {
        executable |= first[i].executable;
        if (mappings_share_file(&first[i], first))
            run = (struct run){run.count + 1, first[i].end, executable};
        else if (first[i].path[0])
            break;
    }
    return run;
}

/* Tells a loaded file from the same file mapped as data: each segment is where the loader puts it.
 */
static bool is_laid_out(const struct module *module)
{
    const struct target *target = module->context->target;
    const Elf64_Phdr *first = elf_segment_of_type(module->segments, PT_LOAD);
    for (size_t i = 0; first && i < module->segments.count; i++) {
        const Elf64_Phdr *segment = &module->segments.items[i];
        if (segment->p_type != PT_LOAD || !segment->p_filesz)
            continue;
        uint64_t address = module->bias + segment->p_vaddr;
        const struct mapping *mapping = target_mapping_at(target, address);
        if (!mapping || !mapping->path[0])
            continue; /* it may have been copied to huge pages */
        if (!mappings_share_file(mapping, &module->mapping) ||
            address - mapping->start + mapping->file_offset != segment->p_offset)
            return false;
        if (mapping->start == module->mapping.start && segment->p_flags != first->p_flags &&
            !mapping->executable)
            return false;
    }
    return first != NULL;
}

static uint64_t image_end(const struct module *module)
{
    uint64_t end = module->mapping.end;
    VEC_EACH(&module->segments, segment) {
        uint64_t segment_end = module->bias + segment->p_vaddr + segment->p_memsz;
        if (segment->p_type == PT_LOAD && segment_end > end)
            end = segment_end;
    }
    return end;
}

static struct module *new_module_at(struct modules *modules, const struct mapping *mapping)
{
    struct run run = run_from(modules->context.target, mapping);
    /* Without a library's first page or its file, a core does not tell that it was executable. */
    bool named_library = strstr(strrchr(mapping->path, '/') ?: "", ".so") != NULL;
    bool may_be_code =
        run.executable || (!modules->context.target->live && run.count > 1 && named_library);
    if (!may_be_code || modules->all.count >= MODULE_LIMIT)
        return NULL;
    size_t gaps_before = modules->context.gaps.count;
    struct module *module = module_new(&modules->context, mapping);
    if (!module)
        return NULL;
    bool headless = module->segments.count == 0;
    if (headless ? !named_library : !is_laid_out(module)) {
        module_free(module);
        native_drop_gaps(&modules->context, gaps_before); /* it is no module, so not missed */
        return NULL;
    }
    module->end = headless ? run.end : image_end(module);
    VEC_PUSH(&modules->all, module);
    return module;
}

static struct module *module_for(struct modules *modules, const struct mapping *mapping)
{
    if (mapping->file_offset != 0 ||
        (mapping->path[0] != '/' && strcmp(mapping->path, "[vdso]") != 0))
        return NULL;
    struct module *known = modules_at(modules, mapping->start);
    if (known && known->mapping.start == mapping->start &&
        mappings_share_file(&known->mapping, mapping) && !module_was_replaced(known))
        return known;
    return new_module_at(modules, mapping);
}

static void forget_layout(struct modules *modules)
{
    lazy_release(&modules->libunwind);
    lazy_release(&modules->routes);
}

bool modules_sync(struct modules *modules)
{
    module_list found = {0};
    size_t known_before = modules->all.count;
    struct module *previous = NULL;
    VEC_EACH(&modules->context.target->mappings, mapping) {
        bool inside_previous = previous && mapping->start < previous->end;
        if (inside_previous && mappings_share_file(mapping, &previous->mapping))
            continue;
        struct module *module = module_for(modules, mapping);
        if (!module)
            continue;
        if (inside_previous)
            previous->end = mapping->start;
        VEC_PUSH(&found, module);
        previous = module;
    }
    bool changed = modules->all.count != known_before || found.count != modules->mapped.count;
    VEC_FREE(&modules->mapped);
    modules->mapped = found;
    modules->last_found = NULL;
    if (changed)
        forget_layout(modules);
    return changed;
}

struct modules *modules_new(struct target *target, const struct native_options *options)
{
    struct modules *modules = NEW(struct modules);
    modules->context.target = target;
    modules->context.options = *options;
    modules_sync(modules);
    return modules;
}

void modules_free(struct modules *modules)
{
    if (!modules)
        return;
    forget_layout(modules);
    VEC_EACH(&modules->all, module)
        module_free(*module);
    native_drop_gaps(&modules->context, 0);
    VEC_FREE(&modules->all);
    VEC_FREE(&modules->mapped);
    VEC_FREE(&modules->context.gaps);
    text_free(&modules->context.skipped_dwarf);
    free(modules);
}

struct module *modules_at(struct modules *modules, uint64_t address)
{
    struct module *module = modules->last_found;
    if (module && address >= module->mapping.start && address < module->end)
        return module;
    for (size_t low = 0, high = modules->mapped.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        module = modules->mapped.items[middle];
        if (address < module->mapping.start)
            high = middle;
        else if (address >= module->end)
            low = middle + 1;
        else
            return modules->last_found = module;
    }
    return NULL;
}

size_t modules_count(const struct modules *modules)
{
    return modules->mapped.count;
}

struct module *modules_get(struct modules *modules, size_t index)
{
    return modules->mapped.items[index];
}
