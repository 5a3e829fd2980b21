#include "target/core/search.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>

#include "base/cleanup.h"
#include "target/proc/open_in_root.h"

static bool add_place(struct places *places, enum place_kind kind, const char *path)
{
    int directory = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return false;
    int length = (int)strlen(path);
    while (length > 0 && path[length - 1] == '/')
        length--;
    VEC_PUSH(&places->list, {kind, directory, alloc_printf("%.*s", length, path)});
    return true;
}

bool places_open(struct places *places, const struct core_options *options, const char *core_path,
                 struct error *error)
{
    if (options->java_home) {
        if (!add_place(places, PLACE_JAVA_HOME, options->java_home))
            return fail_errno(error, "--java-home needs a directory: %s", options->java_home);
        AUTO_FREE char *jre = alloc_printf("%s/jre", places->list.items->name);
        add_place(places, PLACE_JAVA_HOME, jre);
    }
    if (options->sysroot && !add_place(places, PLACE_SYSROOT, options->sysroot))
        return fail_errno(error, "--sysroot needs a directory: %s", options->sysroot);
    if (!add_place(places, PLACE_HOST, "/"))
        return fail_errno(error, "cannot open /");
    AUTO_FREE char *copy = alloc_string(core_path);
    add_place(places, PLACE_BESIDE, dirname(copy));
    return true;
}

void places_close(struct places *places)
{
    VEC_EACH(&places->list, place) {
        close(place->directory);
        free(place->name);
    }
    VEC_FREE(&places->list);
}

const struct place *places_root(const struct places *places)
{
    const struct place *place = places->list.items;
    while (place->kind == PLACE_JAVA_HOME)
        place++;
    return place;
}

const char *place_first_tail(const struct place *place, const char *path)
{
    if (*path != '/' || strlen(path) >= PATH_MAX)
        return NULL;
    return place->kind == PLACE_BESIDE ? strrchr(path, '/') : path;
}

const char *place_next_tail(const struct place *place, const char *tail)
{
    return place->kind == PLACE_HOST ? NULL : strchr(tail + 1, '/');
}

int place_open_file(const struct place *place, const char *path)
{
    int descriptor = place->kind == PLACE_SYSROOT ? open_in_root(place->directory, path) : -1;
    if (descriptor >= 0)
        return descriptor;
    /* A sysroot that was put together from links points outside itself. */
    AUTO_CLOSE int handle = openat(place->directory, path + strspn(path, "/"), O_PATH | O_CLOEXEC);
    return reopen_regular(handle);
}
