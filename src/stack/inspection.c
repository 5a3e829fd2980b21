#include "stack/inspection.h"

#include <fnmatch.h>

#include "base/clock.h"
#include "base/notice.h"
#include "base/text.h"
#include "hotspot/vm.h"
#include "native/module_symbols.h"
#include "native/symbols/source_map.h"
#include "target/core/core.h"
#include "target/live/live.h"
#include "target/proc/diagnosis.h"

static bool find_export(void *libjvm, const char *name, uint64_t *address)
{
    return module_find_export(libjvm, name, address);
}

static bool find_symbol(void *libjvm, const char *name, uint64_t *address)
{
    return module_find_symbol(libjvm, name, address);
}

static bool is_named_libjvm(const struct module *module)
{
    const char *slash = strrchr(module_path(module), '/');
    return slash && strncmp(slash + 1, "libjvm", strlen("libjvm")) == 0;
}

/* A launcher may rename libjvm or link it in, so the name is only the place to look first. */
static struct module *find_libjvm(struct modules *modules, bool by_name, bool by_export)
{
    for (size_t i = 0; i < modules_count(modules); i++) {
        struct module *module = modules_get(modules, i);
        uint64_t address;
        if (is_named_libjvm(module) == by_name &&
            (!by_export || module_find_export(module, "gHotSpotVMStructs", &address)))
            return module;
    }
    return NULL;
}

static void report_missing_entries(const struct vm_layout *layout)
{
    AUTO_TEXT struct text names = {0};
    for (size_t i = 0; i < layout->missing_count; i++) {
        text_add(&names, i ? ", " : "");
        text_add_bytes(&names, layout->missing[i], strcspn(layout->missing[i], "|"));
    }
    if (layout->missing_count)
        notice("this JVM has an unknown layout: its tables lack %s%s; showing what can be read "
               "without",
               text_string(&names), layout->missing_count == MISSING_LIMIT ? " and more" : "");
}

/* False if the JVM is still starting. Any other trouble leaves the native frames to show. */
static bool open_vm(struct inspection *inspection)
{
    struct target *target = inspection->target;
    struct vm_symbols symbols = {inspection->libjvm, find_export, find_symbol};
    enum vm_tables_status status;
    const char *culprit;
    inspection->vm = vm_open(target, &symbols, &status, &culprit);
    if (!inspection->vm) {
        if (target->live && status == VM_TABLES_NOT_FILLED)
            return false;
        notice("%s %s in %s; showing native frames only",
               status == VM_TABLES_NOT_EXPORTED ? "cannot find" : "cannot read", culprit,
               module_path(inspection->libjvm));
        return true;
    }
    if (target->live && !vm_has_started(inspection->vm))
        return false;
    report_missing_entries(&inspection->vm->layout);
    inspection->java_version = vm_java_version(inspection->vm);
    if (inspection->vm->layout.is_untested)
        notice("this JVM is newer than JDK %d, the newest that this jpns was tested on; "
               "what is shown may be incomplete or wrong",
               NEWEST_TESTED_RELEASE);
    return true;
}

/* Every stack ends in the C library, and inflating its DWARF is the longest single step. */
static void prefetch(struct inspection *inspection)
{
    for (size_t i = 0; i < modules_count(inspection->modules); i++) {
        struct module *module = modules_get(inspection->modules, i);
        if (fnmatch("libc[.-]*", module_file_name(module), 0) == 0)
            module_prefetch_sources(module);
    }
    module_prefetch_symbols(inspection->libjvm);
}

static bool identify(struct inspection *inspection, struct error *error)
{
    struct target *target = inspection->target;
    inspection->libjvm = find_libjvm(inspection->modules, true, true);
    /* A cut or moved core may have lost libjvm's symbols, and still hold native stacks. */
    if (!inspection->libjvm && !target->live)
        inspection->libjvm = find_libjvm(inspection->modules, true, false);
    if (!inspection->libjvm)
        inspection->libjvm = find_libjvm(inspection->modules, false, true);
    if (!inspection->libjvm) {
        if (target->packed) /* its dump needs no memory */
            return true;
        if (!target->live)
            return fail(error, ERROR_NOT_HOTSPOT, "this is the core of `%s`, not of a HotSpot JVM",
                        core_summary(target)->arguments);
        explain_not_hotspot(target, error);
        return false;
    }
    if (inspection->libjvm->context->options.prefetch && !module_stand_in(inspection->libjvm))
        prefetch(inspection);
    return open_vm(inspection) ||
           fail(error, ERROR_STARTING,
                "the JVM in process %d is still starting; try again in a moment", target->pid);
}

struct inspection *inspection_open(struct target *target, const struct native_options *options,
                                   struct error *error)
{
    struct inspection *inspection = NEW(struct inspection);
    target_forget_pages(target);
    inspection->target = target;
    inspection->modules = modules_new(target, options);
    inspection->mappings_checked_ns = monotonic_ns();
    if (identify(inspection, error))
        return inspection;
    inspection->target = NULL;
    inspection_close(inspection);
    return NULL;
}

struct inspection *inspection_of_pid(pid_t pid, const struct native_options *options,
                                     struct error *error)
{
    struct target *target = live_open(pid, error);
    struct inspection *inspection = target ? inspection_open(target, options, error) : NULL;
    if (!inspection)
        target_close(target);
    return inspection;
}

void inspection_close(struct inspection *inspection)
{
    if (!inspection)
        return;
    map_free(&inspection->sites);
    map_free(&inspection->methods);
    VEC_FREE(&inspection->without_module);
    arena_free(&inspection->site_arena);
    vm_close(inspection->vm);
    modules_free(inspection->modules);
    target_close(inspection->target);
    intern_free(&inspection->strings);
    free(inspection);
}

void inspection_advance(struct inspection *inspection)
{
    target_forget_pages(inspection->target);
    inspection->advanced_ns = monotonic_ns();
    if (inspection->vm)
        vm_advance(inspection->vm);
}

void inspection_refresh_modules(struct inspection *inspection)
{
    struct target *target = inspection->target;
    struct error ignored; /* a process that is gone keeps its last mappings */
    if (target->operations->refresh_mappings &&
        target->operations->refresh_mappings(target, &ignored))
        modules_sync(inspection->modules);
    inspection->mappings_checked_ns = monotonic_ns();
}
