#include "repl/source_search.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/codec/zip.h"
#include "hotspot/heap/class_path.h"
#include "hotspot/heap/guard.h"
#include "hotspot/meta/method.h"
#include "stack/symboliser.h"

enum {
    SOURCE_LIMIT = 16 << 20,
    /* From build/classes/java/main to the project, and from jre/lib/amd64/server to the JDK. */
    ANCESTOR_LIMIT = 5,
};

enum side {
    OUR_FILES,
    TARGET_FILES,
};

struct search {
    struct inspection *inspection;
    const struct location *location;
    const char *name; /* "java/lang/Thread.java", or a native file's path */
    struct source *source;
    struct arena arena;
};

static int open_regular(const struct search *search, enum side side, const char *path)
{
    struct target *target = search->inspection->target;
    struct stat status;
    if (side == TARGET_FILES)
        return target->operations->open_file(target, path);
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC)
                                                               : -1;
}

static bool try_file(struct search *search, enum side side, const char *folder, const char *name)
{
    const char *path = arena_printf(&search->arena, "%s/%s", folder, name);
    AUTO_CLOSE int file = open_regular(search, side, path);
    struct stat status;
    if (file < 0 || fstat(file, &status) != 0 || status.st_size > SOURCE_LIMIT)
        return false;
    struct text *content = &search->source->content;
    size_t size = (size_t)status.st_size;
    content->length = 0;
    if (read(file, text_reserve(content, size), size) != status.st_size)
        return false;
    content->length = size;
    text_add(&search->source->origin, path);
    return true;
}

static const char *name_in_module(struct search *search)
{
    const char *module = search->location->module;
    return module ? arena_printf(&search->arena, "%s/%s", module, search->name) : search->name;
}

static bool try_archive(struct search *search, enum side side, const char *path)
{
    AUTO_CLOSE int archive = open_regular(search, side, path);
    const char *names[] = {name_in_module(search), search->name};
    for (size_t i = !search->location->module; archive >= 0 && i < COUNT_OF(names); i++) {
        if (zip_read_entry(archive, names[i], SOURCE_LIMIT, &search->source->content)) {
            text_printf(&search->source->origin, "%s!/%s", path, names[i]);
            return true;
        }
    }
    return false;
}

static bool try_project(struct search *search, enum side side, const char *folder)
{
    static const char *const layouts[] = {"src/main/java", "src/test/java", "src/main/kotlin",
                                          "src/main/scala", "src"};
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (try_file(search, side, folder,
                     arena_printf(&search->arena, "%s/%s", layouts[i], search->name)))
            return true;
    return false;
}

/* The user may name any folder above the file, so ever shorter ends of its name are tried. */
static bool try_place(struct search *search, const char *place)
{
    if (is_java(search->location) &&
        (try_archive(search, OUR_FILES, place) || try_project(search, OUR_FILES, place) ||
         try_file(search, OUR_FILES, place, name_in_module(search))))
        return true;
    for (const char *end = search->name; end; end = strchr(end, '/')) {
        end += strspn(end, "/");
        if (try_file(search, OUR_FILES, place, end))
            return true;
    }
    return false;
}

/* Cuts off the last component. False at the root. */
static bool go_up(char *path)
{
    char *slash = strrchr(path, '/');
    if (slash)
        *slash = '\0';
    return slash != NULL;
}

static bool try_jdk(struct search *search)
{
    char *folder = arena_printf(&search->arena, "%s", module_path(search->inspection->libjvm));
    for (int level = 0; level < ANCESTOR_LIMIT && go_up(folder); level++)
        if (try_archive(search, TARGET_FILES, arena_printf(&search->arena, "%s/src.zip", folder)))
            return true;
    return false;
}

static bool try_class_path_entry(struct search *search, const char *entry)
{
    char *path = arena_printf(&search->arena, "%s", entry);
    size_t length = strlen(path);
    if (length && path[length - 1] == '/') {
        go_up(path);
        if (try_file(search, TARGET_FILES, path, search->name))
            return true;
    } else if (length > strlen(".jar")) {
        int stem = (int)(length - strlen(".jar"));
        if (try_archive(search, TARGET_FILES, path) ||
            try_archive(search, TARGET_FILES,
                        arena_printf(&search->arena, "%.*s-sources.jar", stem, path)))
            return true;
    }
    for (int level = 0; level < ANCESTOR_LIMIT && go_up(path); level++)
        if (try_project(search, TARGET_FILES, path))
            return true;
    return false;
}

static bool try_class_path(struct search *search)
{
    path_list entries = {0};
    struct heap_guard guard = heap_guard(search->inspection->vm, NULL);
    while (guard.vm && heap_guard_next(&guard)) {
        entries.count = 0;
        klass_class_path(guard.vm, method_of(search->inspection, search->location)->holder,
                         &search->arena, &entries);
    }
    bool found = false;
    for (size_t i = 0; i < entries.count && !found; i++)
        found = try_class_path_entry(search, entries.items[i]);
    VEC_FREE(&entries);
    return found;
}

/* The package as folders, then the file. */
static const char *java_file_name(const struct location *location, struct arena *arena)
{
    const char *last_dot = strrchr(location->class_name, '.');
    int package = last_dot ? (int)(last_dot - location->class_name) + 1 : 0;
    char *name =
        arena_printf(arena, "%.*s%s", package, location->class_name, basename(location->file));
    for (int i = 0; i < package; i++)
        if (name[i] == '.')
            name[i] = '/';
    return name;
}

static bool try_everywhere(struct search *search, const char *const *places, size_t place_count)
{
    for (size_t i = 0; i < place_count; i++)
        if (try_place(search, places[i]))
            return true;
    if (is_java(search->location))
        return try_jdk(search) || try_class_path(search) || try_place(search, ".");
    return (search->name[0] == '/' && (try_file(search, TARGET_FILES, "", search->name + 1) ||
                                       try_file(search, OUR_FILES, "", search->name + 1))) ||
           try_place(search, ".");
}

bool source_find(struct inspection *inspection, const struct location *location,
                 const char *const *places, size_t place_count, struct source *source)
{
    if (!location->file)
        return false;
    struct search search = {inspection, location, location->file, source, {0}};
    if (is_java(location))
        search.name = java_file_name(location, &search.arena);
    source->origin.length = 0;
    bool found = try_everywhere(&search, places, place_count);
    arena_free(&search.arena);
    return found;
}

void source_free(struct source *source)
{
    text_free(&source->origin);
    text_free(&source->content);
}
