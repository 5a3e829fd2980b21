#include "hotspot/loom/thread_containers.h"

#include "hotspot/loom/continuation_layout.h"
#include "hotspot/loom/virtual_thread.h"
#include "hotspot/threads/java_threads.h"
#include "hotspot/values/collection.h"

enum {
    ENTRY_LIMIT = 64 * 1000 * 1000,
    SCOPE_LIMIT = 4096,
};

typedef VEC(struct object) object_list;

struct lister {
    struct vm *vm;
    struct virtual_listing *listing;
    object_list containers;
    struct map seen; /* containers, sets and threads */
    size_t budget;
};

static bool first_sight(struct lister *lister, struct object object)
{
    if (!object.klass || map_get(&lister->seen, object.address))
        return false;
    map_put(&lister->seen, object.address, lister);
    return true;
}

static struct object field_of(struct lister *lister, struct object holder,
                              const struct field *field)
{
    struct object value = {0};
    if (holder.klass && !field_object(lister->vm, holder, field, &value))
        lister->listing->damaged = true;
    return value;
}

/* Null if the holder is, or has no such field. */
static struct object member(struct lister *lister, struct object holder, const char *name)
{
    const struct field *field = klass_find_field(lister->vm, holder.klass, name);
    return field ? field_of(lister, holder, field) : (struct object){0};
}

static struct object static_member(struct lister *lister, struct klass *klass, const char *name)
{
    struct object mirror = {0};
    if (klass && !klass_mirror(lister->vm, klass, &mirror))
        lister->listing->damaged = true;
    return field_of(lister, mirror, klass_find_field(lister->vm, klass, name));
}

static void add_keys(struct lister *lister, struct object set, size_t enough, object_list *keys)
{
    if (!first_sight(lister, set))
        return;
    AUTO_COLLECTION struct collection contents;
    size_t limit = enough && enough < lister->budget ? enough : lister->budget;
    lister->listing->damaged |= !collection_read_first(lister->vm, set, limit, &contents) ||
                                contents.damaged || contents.size > limit;
    lister->budget -= contents.entries.count;
    VEC_EACH(&contents.entries, entry)
        VEC_PUSH(keys, entry->item);
}

static void add_scopes_of(struct lister *lister, struct object thread, const struct field *head)
{
    struct object scope = head ? field_of(lister, thread, head) : (struct object){0};
    for (int count = 0; scope.klass && count < SCOPE_LIMIT; count++) {
        VEC_PUSH(&lister->containers, member(lister, scope, "flock"));
        scope = member(lister, scope, "previous");
    }
}

static int by_address(const void *left, const void *right)
{
    uint64_t a = ((const struct object *)left)->address;
    uint64_t b = ((const struct object *)right)->address;
    return (a > b) - (a < b);
}

static void add_threads(struct lister *lister, struct object set)
{
    const struct field *scopes = thread_class_field(lister->vm, "headStackableScopes");
    object_list threads = {0};
    add_keys(lister, set, lister->listing->enough, &threads);
    /* Neighbours share pages. */
    if (threads.count)
        qsort(threads.items, threads.count, sizeof *threads.items, by_address);
    VEC_EACH(&threads, thread) {
        int64_t id;
        /* A collection may have moved it since its node was read, and put something else here. */
        if (!object_at(lister->vm, thread->address, thread) ||
            !virtual_thread_id(lister->vm, *thread, &id)) {
            lister->listing->damaged |=
                !klass_extends(lister->vm, thread->klass, "java.lang.Thread");
        } else if (first_sight(lister, *thread)) {
            VEC_PUSH(&lister->listing->threads, {*thread, id});
            add_scopes_of(lister, *thread, scopes);
        }
    }
    VEC_FREE(&threads);
}

static void add_registered(struct lister *lister)
{
    struct klass *containers = lister->listing->containers_class;
    struct object root = static_member(lister, containers, "ROOT_CONTAINER");
    if (root.klass && !klass_find_field(lister->vm, root.klass, "VTHREADS"))
        lister->listing->tracks_all = false;
    else if (root.klass)
        add_threads(lister, static_member(lister, root.klass, "VTHREADS"));
    object_list references = {0};
    add_keys(lister, static_member(lister, containers, "CONTAINER_REGISTRY"), 0, &references);
    VEC_EACH(&references, reference) {
        /* The referent of a weak reference that is about to be cleared may be gone already. */
        struct object container;
        if (object_member(lister->vm, *reference, "referent", &container))
            VEC_PUSH(&lister->containers, container);
    }
    VEC_FREE(&references);
}

void list_virtual_threads(struct vm *vm, const struct object *platform_threads, size_t count,
                          struct virtual_listing *listing)
{
    struct lister lister = {.vm = vm, .listing = listing, .budget = ENTRY_LIMIT};
    listing->threads.count = 0;
    listing->damaged = false;
    listing->tracks_all = true;
    if (!continuation_layout(vm))
        return;
    if (!listing->containers_class)
        listing->containers_class = klass_named(vm, "jdk.internal.vm.ThreadContainers");
    add_registered(&lister);
    for (size_t i = 0; i < count; i++)
        add_scopes_of(&lister, platform_threads[i], thread_class_field(vm, "headStackableScopes"));
    while (lister.containers.count > 0 &&
           (!listing->enough || listing->threads.count < listing->enough)) {
        struct object container = lister.containers.items[--lister.containers.count];
        if (!first_sight(&lister, container))
            continue;
        add_threads(&lister, member(&lister, container, "threads"));
        add_threads(&lister, member(&lister, container, "virtualThreads"));
        VEC_PUSH(&lister.containers, member(&lister, container, "flock"));
    }
    if (listing->threads.count)
        qsort(listing->threads.items, listing->threads.count, sizeof(struct listed_thread),
              by_address);
    VEC_FREE(&lister.containers);
    map_free(&lister.seen);
}
