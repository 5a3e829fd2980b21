#include "hotspot/heap/class_path.h"

#include <ctype.h>
#include <limits.h>

#include "hotspot/heap/heap.h"

enum {
    ENTRY_LIMIT = 4096
};

static const char *without_escapes(struct arena *arena, const char *url_path)
{
    char *path = arena_alloc(arena, strlen(url_path) + 1);
    char *end = path;
    for (const char *next = url_path; *next; next++) {
        if (*next == '%' && isxdigit((unsigned char)next[1]) && isxdigit((unsigned char)next[2])) {
            *end++ = (char)strtoul((char[]){next[1], next[2], '\0'}, NULL, 16);
            next += 2;
        } else {
            *end++ = *next;
        }
    }
    return path;
}

static void add_paths(struct vm *vm, struct object list, struct arena *arena, path_list *paths)
{
    struct object object;
    struct array urls;
    if (!object_member(vm, list, "elementData", &object) || !object_array(vm, object, &urls))
        return;
    for (uint64_t i = 0; i < urls.length && i < ENTRY_LIMIT; i++) {
        AUTO_TEXT struct text path = {0};
        if (object_in_slot(vm, urls.elements + i * urls.element_size, &object) &&
            object_member(vm, object, "path", &object) &&
            object_text(vm, object, PATH_MAX, &path, NULL) && text_string(&path)[0] == '/')
            VEC_PUSH(paths, without_escapes(arena, path.data));
    }
}

void klass_class_path(struct vm *vm, const struct klass *klass, struct arena *arena,
                      path_list *paths)
{
    static const char *const lists[] = {"path", "searchPath", "manifestClassPath"};
    struct object holder;
    struct object list;
    if (!klass_mirror(vm, klass, &holder) || !object_member(vm, holder, "classLoader", &holder) ||
        !object_member(vm, holder, "ucp", &holder))
        return;
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (object_member(vm, holder, lists[i], &list))
            add_paths(vm, list, arena, paths);
}
