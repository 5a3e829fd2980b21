#include "repl/class_names.h"

#include <inttypes.h>

#include "base/cleanup.h"

enum closeness {
    ELSEWHERE,
    IN_JAVA_LANG,
    IN_SAME_PACKAGE,
    NAMED_IN_FULL,
    THE_CONTEXT,
};

struct class_search {
    const struct path *path;
    const struct klass *context;
    struct named_class best;
    enum closeness closeness;
    const struct klass *rival;
};

/* Whether the name, or an end of it that follows a dot or $, is spelt as `typed`. */
static bool ends_as(const char *name, const char *typed, size_t length)
{
    size_t name_length = strlen(name);
    if (name_length < length)
        return false;
    const char *end = name + name_length - length;
    for (size_t i = 0; i < length; i++)
        if (end[i] != typed[i] && !(end[i] == '$' && typed[i] == '.'))
            return false;
    return end == name || end[-1] == '.' || end[-1] == '$';
}

static size_t package_length(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? (size_t)(dot - name) + 1 : 0;
}

static bool same_package(const char *a, const char *b)
{
    return package_length(a) == package_length(b) && strncmp(a, b, package_length(a)) == 0;
}

static enum closeness closeness_of(const struct klass *klass, const struct klass *context,
                                   size_t typed_length)
{
    if (klass == context)
        return THE_CONTEXT;
    if (strlen(klass->name) == typed_length)
        return NAMED_IN_FULL;
    if (context && same_package(klass->name, context->name))
        return IN_SAME_PACKAGE;
    return same_package(klass->name, "java.lang.") && !strchr(klass->name, '$') ? IN_JAVA_LANG
                                                                                : ELSEWHERE;
}

static bool consider(struct klass *klass, void *context)
{
    struct class_search *search = context;
    const struct path *path = search->path;
    for (size_t steps = 1; steps <= path->count && path->steps[steps - 1].name; steps++) {
        size_t length = path->steps[steps - 1].end;
        if (steps < search->best.steps || !ends_as(klass->name, path->text, length))
            continue;
        enum closeness closeness = closeness_of(klass, search->context, length);
        if (steps > search->best.steps || closeness > search->closeness) {
            search->best = (struct named_class){klass, steps};
            search->closeness = closeness;
            search->rival = NULL;
        } else if (closeness == search->closeness) {
            search->rival = klass;
        }
    }
    return !terminal_interrupted();
}

bool find_named_class(struct vm *vm, const struct path *path, const struct klass *context,
                      struct named_class *found, struct error *error)
{
    struct class_search search = {.path = path, .context = context};
    klass_each(vm, consider, &search);
    *found = search.best;
    if (!search.rival)
        return true;
    if (strcmp(search.rival->name, found->klass->name) != 0)
        return fail(error, ERROR_USAGE, "that could be %s or %s; write the package too",
                    found->klass->name, search.rival->name);
    return fail(error, ERROR_USAGE,
                "several loaders have a class %s; write its address instead, such as 0x%" PRIx64
                " or 0x%" PRIx64,
                search.rival->name, found->klass->address, search.rival->address);
}

static bool offer_class(struct klass *klass, void *context)
{
    struct completions *completions = context;
    size_t typed = strlen(completions->prefix);
    /* Arrays have no statics, and the names of hidden classes end with an address. */
    if (strpbrk(klass->name, "[+/"))
        return true;
    completions_offer(completions, klass->name + package_length(klass->name));
    if (strncmp(klass->name, completions->prefix, typed) == 0) {
        int length = (int)(typed + strcspn(klass->name + typed, "."));
        AUTO_FREE char *start = alloc_printf("%.*s", length + 1, klass->name);
        completions_offer(completions, start);
    }
    return true;
}

void complete_class_name(struct vm *vm, struct completions *completions)
{
    klass_each(vm, offer_class, completions);
}
