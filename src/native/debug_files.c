#include "native/debug_files.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/cleanup.h"
#include "native/debuginfod.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"
#define CHECKSUMMED_SIZE_LIMIT (UINT64_C(4) << 30)

struct search {
    struct module *module;
    struct span build_id;
    bool has_checksum;
    uint32_t checksum;
    struct elf_file *found;
    int limit_met;  /* an errno value */
    char *mismatch; /* the first namesake that proved to be another build's */
};

enum root {
    IN_TARGET = 1,
    ON_HOST = 2,
};

static bool is_wanted(const struct search *search, const struct elf_file *file)
{
    struct span id = elf_file_build_id(file);
    if (id.bytes && search->build_id.bytes)
        return span_equal(id, search->build_id);
    return search->has_checksum && file->contents.size <= CHECKSUMMED_SIZE_LIMIT &&
           crc32_z(0, file->contents.bytes, file->contents.size) == search->checksum;
}

/* A stripped file has the right build id too, and is often linked beside its debug file. */
static bool has_debug_data(const struct elf_file *file)
{
    Elf64_Shdr section;
    return elf_section_named(file, ".debug_info", &section) ||
           elf_section_named(file, ".debug_str", &section) ||
           elf_section_named(file, ".debug_frame", &section) ||
           elf_section_of_type(file, SHT_SYMTAB, &section);
}

static void try_descriptor(struct search *search, int descriptor, const char *path)
{
    AUTO_CLOSE int guard = descriptor;
    struct elf_file *file = guard >= 0 ? elf_file_open(guard) : NULL;
    if (!file && error_code_of(errno) == ERROR_LIMIT)
        search->limit_met = errno;
    if (file && has_debug_data(file)) {
        if (is_wanted(search, file)) {
            search->found = file;
            return;
        }
        if (!search->mismatch)
            search->mismatch = alloc_string(path);
    }
    elf_file_close(file);
}

/* Parts of the path come from the target, which must not lead it out of the directory. */
static int open_on_host(const char *directory, const char *relative, const char *path)
{
    struct stat status;
    errno = ENOENT;
    if (!directory[0] || strstr(relative, "/../") || stat(path, &status) != 0 ||
        !S_ISREG(status.st_mode))
        return -1;
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

/* `relative` starts with a slash. */
static void try_path(struct search *search, int roots, const char *directory, const char *relative)
{
    struct target *target = search->module->context->target;
    AUTO_FREE char *path = alloc_printf("%s%s", directory, relative);
    if (!search->found && (roots & IN_TARGET))
        try_descriptor(search, target->operations->open_file(target, path), path);
    if (!search->found && (roots & ON_HOST))
        try_descriptor(search, open_on_host(directory, relative, path), path);
}

static void try_user_dirs(struct search *search, const char *relative)
{
    const struct native_options *options = &search->module->context->options;
    for (size_t i = 0; i < options->debug_dir_count; i++)
        try_path(search, ON_HOST, options->debug_dirs[i], relative);
}

static void try_debug_dirs(struct search *search, const char *relative)
{
    try_user_dirs(search, relative);
    try_path(search, IN_TARGET | ON_HOST, SYSTEM_DEBUG_DIR, relative);
}

static void try_build_id(struct search *search)
{
    if (!search->build_id.size)
        return;
    AUTO_FREE char *id = build_id_text(search->build_id);
    AUTO_FREE char *relative = alloc_printf("/.build-id/%.2s/%s.debug", id, id + 2);
    try_debug_dirs(search, relative);
}

/* Tries lib/server/NAME, server/NAME and NAME: a JDK's debug image mirrors only part of a path. */
static void try_path_endings(struct search *search, const char *path)
{
    const char *ending = strchr(path, '/');
    for (; ending && !search->found; ending = strchr(ending + 1, '/'))
        try_user_dirs(search, ending);
}

static void try_name(struct search *search, const char *name)
{
    const char *path = module_path(search->module);
    int length = (int)(module_file_name(search->module) - path);
    AUTO_FREE char *beside = alloc_printf("%.*s%s", length, path, name);
    AUTO_FREE char *hidden = alloc_printf("%.*s.debug/%s", length, path, name);
    try_path_endings(search, beside);
    try_path(search, IN_TARGET, "", beside);
    try_path(search, IN_TARGET, "", hidden);
    try_path(search, IN_TARGET | ON_HOST, SYSTEM_DEBUG_DIR, beside);
}

static void try_debuglink(struct search *search)
{
    struct span link = elf_section_stored(module_file(search->module), ".gnu_debuglink");
    struct span name = span_string(link, 0, NAME_MAX + 1);
    if (!name.size || memchr(name.bytes, '/', name.size))
        return;
    search->has_checksum =
        span_copy(link, (name.size + 4) & ~(size_t)3, &search->checksum, sizeof search->checksum);
    AUTO_FREE char *copy = alloc_printf("%.*s", (int)name.size, name.bytes);
    try_name(search, copy);
}

/* Without the file there is no link, but the user may have given a copy of either. */
static void try_usual_names(struct search *search)
{
    if (module_file(search->module) || !search->build_id.bytes)
        return;
    AUTO_FREE char *path = alloc_printf("%s.debug", module_path(search->module));
    try_path_endings(search, path);
    try_path_endings(search, module_path(search->module));
}

static struct elf_file *finish(struct search *search)
{
    struct native_context *context = search->module->context;
    if (!search->found)
        search->found = debuginfod_fetch(context, FETCH_DEBUGINFO, search->build_id);
    if (!search->found && search->limit_met)
        native_add_gap(context, "cannot open debug files for %s: %s",
                       module_file_name(search->module), strerror(search->limit_met));
    else if (!search->found && search->mismatch)
        native_add_gap(context, "ignored %s, which belongs to another build of %s",
                       search->mismatch, module_file_name(search->module));
    free(search->mismatch);
    return search->found;
}

struct elf_file *module_debug_file(struct module *module)
{
    if (module->tried.debug_file)
        return module->debug_file;
    module->tried.debug_file = true;
    struct search search = {.module = module, .build_id = module_build_id_bytes(module)};
    try_build_id(&search);
    try_debuglink(&search);
    try_usual_names(&search);
    return module->debug_file = finish(&search);
}

struct elf_file *open_shared_debug_file(struct module *module, struct span link)
{
    struct span name = span_string(link, 0, PATH_MAX);
    struct search search = {.module = module, .build_id = span_from(link, name.size + 1)};
    if (!name.size || search.build_id.size < 2 || search.build_id.size > NAME_MAX / 2)
        return NULL;
    try_build_id(&search);
    AUTO_FREE char *path = alloc_printf("%.*s", (int)name.size, name.bytes);
    const char *in_debug_dir = strstr(path, "/.dwz/");
    if (in_debug_dir)
        try_debug_dirs(&search, in_debug_dir);
    if (path[0] == '/') {
        try_path_endings(&search, path);
        try_path(&search, IN_TARGET, "", path);
    } else {
        try_name(&search, path);
    }
    return finish(&search);
}
