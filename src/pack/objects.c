#include "pack/objects.h"

#include <sys/param.h>

#include "dump/threads/locals.h"
#include "hotspot/meta/method.h"
#include "hotspot/values/collection.h"
#include "hotspot/values/value_text.h"
#include "model/activity.h"
#include "stack/symboliser.h"

enum {
    DEPTH_LIMIT = 8,
    ELEMENT_LIMIT = 100, /* as many as the REPL shows */
    WHOLE_STRING_LIMIT = 8192,
    HIERARCHY_LIMIT = 64,
    /* For what the frames lead to, and then again for static fields. */
    OBJECT_LIMIT = 8000,
    BYTE_LIMIT = 2 << 20,
    CONFIRMED_TOGETHER = 32,
};

struct sighting {
    struct object object;
    struct klass *statics; /* the class whose mirror it is, if its static fields are wanted */
    unsigned depth;
};

struct search {
    struct gathering *gathering;
    struct vm *vm;
    VEC(struct sighting) queue;
    size_t opened;
    struct map seen, classes_in_use; /* by address */
    size_t object_limit;
    uint64_t byte_limit;
};

static bool goes_on(const struct search *search)
{
    const struct memory_recorder *recorder = search->gathering->recorder;
    return !recorder->heap_sealed && recorder->heap_bytes < search->byte_limit;
}

static bool has_room(const struct search *search)
{
    return search->queue.count < search->object_limit && goes_on(search);
}

static void enqueue(struct search *search, struct sighting sighting)
{
    VEC_PUSH(&search->queue, sighting);
    if (search->queue.count % CONFIRMED_TOGETHER == 0)
        confirm_objects(search->gathering);
}

/* Takes what a list of fields shows of the object, and queues the rest. */
static void glance_at(struct search *search, struct object object, unsigned depth)
{
    struct text *ignored = &search->gathering->ignored;
    if (!object.klass || map_get(&search->seen, object.address))
        return;
    map_put(&search->seen, object.address, search);
    ignored->length = 0;
    text_add_value(ignored, search->vm,
                   &(struct java_value){.type = TYPE_REFERENCE, .object = object},
                   DEFAULT_VALUE_LIMITS);
    enqueue(search, (struct sighting){object, NULL, depth});
}

static void follow_slot(struct search *search, uint64_t slot, const char *type, unsigned depth)
{
    struct object object;
    if (value_type_of(type) == TYPE_REFERENCE && has_room(search) && depth <= DEPTH_LIMIT &&
        object_in_slot(search->vm, slot, &object))
        glance_at(search, object, depth);
}

static void follow_fields(struct search *search, struct klass *klass, struct sighting holder)
{
    size_t count;
    for (const struct field *field = klass_fields(search->vm, klass, &count); count > 0;
         field++, count--) {
        uint64_t slot = holder.object.address + field->offset;
        if (field->injected || !(field->access & ACCESS_STATIC) != !holder.statics)
            continue;
        if (holder.statics)
            value_at(search->vm, slot, field->signature);
        follow_slot(search, slot, field->signature, holder.depth + 1);
    }
}

/* These lead to all of the JVM. */
static bool is_hub(struct vm *vm, struct klass *klass)
{
    static const char *const hubs[] = {"java.lang.Class", "java.lang.ClassLoader",
                                       "java.lang.Module", "java.lang.ThreadGroup"};
    for (size_t i = 0; i < COUNT_OF(hubs); i++)
        if (klass_extends(vm, klass, hubs[i]))
            return true;
    return false;
}

static void open_instance(struct search *search, struct sighting sighting)
{
    struct vm *vm = search->vm;
    struct object object = sighting.object;
    struct text *ignored = &search->gathering->ignored;
    size_t length;
    gather_bytes(search->gathering, object.address,
                 MIN((uint32_t)object.klass->layout_helper & ~7U, (uint32_t)GRAIN_PAGE));
    if (object_text(vm, object, 0, ignored, &length)) {
        object_text(vm, object, length <= WHOLE_STRING_LIMIT ? length : 0, ignored, NULL);
        return;
    }
    if (is_hub(vm, object.klass))
        sighting.depth = MAX(sighting.depth, DEPTH_LIMIT - 1U);
    /* An entry counts as one step, however long the chain of nodes that leads to it. */
    AUTO_COLLECTION struct collection collection = {0};
    if (has_room(search) && sighting.depth < DEPTH_LIMIT)
        collection_read_first(vm, object, ELEMENT_LIMIT, &collection);
    VEC_EACH(&collection.entries, entry) {
        glance_at(search, entry->item, sighting.depth + 1);
        glance_at(search, entry->value, sighting.depth + 1);
    }
    struct klass *klass = object.klass;
    for (int level = 0; klass && level < HIERARCHY_LIMIT; level++, klass = klass_super(vm, klass))
        follow_fields(search, klass, sighting);
}

static void open_object(struct search *search, struct sighting sighting)
{
    struct array array;
    if (sighting.statics) {
        mirrored_klass(search->vm, sighting.object);
        follow_fields(search, sighting.statics, sighting);
    } else if (object_array(search->vm, sighting.object, &array)) {
        size_t count = MIN(array.length, (uint32_t)ELEMENT_LIMIT);
        gather_bytes(search->gathering, array.elements, count * array.element_size);
        for (size_t i = 0; i < count; i++)
            follow_slot(search, array.elements + i * array.element_size,
                        sighting.object.klass->name + 1, sighting.depth + 1);
    } else {
        open_instance(search, sighting);
    }
}

static void open_all(struct search *search)
{
    for (; search->opened < search->queue.count && goes_on(search); search->opened++) {
        open_object(search, search->queue.items[search->opened]);
        if (search->opened % CONFIRMED_TOGETHER == 0)
            confirm_objects(search->gathering);
    }
    confirm_objects(search->gathering);
}

static void renew_limits(struct search *search)
{
    search->opened = search->queue.count;
    search->object_limit = search->queue.count + OBJECT_LIMIT;
    search->byte_limit = search->gathering->recorder->heap_bytes + BYTE_LIMIT;
}

static void start_at(struct search *search, uint64_t address)
{
    struct object object;
    if (has_room(search) && !map_get(&search->seen, address) &&
        object_at(search->vm, address, &object))
        glance_at(search, object, 0);
}

static void start_at_thread(struct search *search, const struct dump_thread *thread)
{
    const struct dump_builder *builder = search->gathering->builder;
    for (struct java_cursor cursor = {0};
         has_room(search) && next_java_location(thread, &cursor);) {
        const struct local_list *locals = thread_locals(thread, cursor.frame, cursor.depth);
        for (size_t i = 0; locals && i < locals->count; i++)
            if (local_values(builder, locals)[i].state == VALUE_KNOWN)
                start_at(search, locals->items[i].address);
    }
    /* A pack's locals say whether their addresses still hold, but its locks do not. */
    if (builder->inspection->target->packed)
        return;
    VEC_EACH(&thread->locks, lock)
        start_at(search, lock->object.address);
    if (thread->locks.wait)
        start_at(search, thread->locks.wait->object.address);
}

/* Other people's classes matter only where they are on a stack, and are not followed far. */
static bool start_at_statics(struct klass *klass, void *context)
{
    struct search *search = context;
    struct location location = {.kind = LOCATION_INTERPRETED, .class_name = klass->name};
    bool is_own = klass->layout_helper > 0 && origin_of(&location) == ORIGIN_APPLICATION;
    bool is_in_use = map_get(&search->classes_in_use, klass->address) ||
                     strcmp(klass->name, "java.lang.System") == 0;
    struct object mirror;
    if ((is_in_use || (is_own && search->queue.count < search->object_limit - OBJECT_LIMIT / 2)) &&
        goes_on(search) && klass_mirror(search->vm, klass, &mirror))
        enqueue(search, (struct sighting){mirror, klass, is_own ? 0 : DEPTH_LIMIT - 3});
    return true;
}

static void note_classes_in_use(struct search *search)
{
    const struct dump_builder *builder = search->gathering->builder;
    struct map sites = {0};
    VEC_EACH(&builder->dump.threads, thread)
        for (size_t i = 0; thread->selected && i < thread->frame_count; i++)
            map_put(&sites, (uintptr_t)thread->sites[i], (void *)thread->sites[i]);
    MAP_EACH(&sites, entry) {
        const struct site *site = entry->value;
        for (size_t i = 0; is_java(site->locations) && i < site->count; i++)
            map_put(&search->classes_in_use,
                    method_of(builder->inspection, &site->locations[i])->holder->address, search);
    }
    map_free(&sites);
}

void gather_objects(struct gathering *gathering)
{
    const struct dump *dump = &gathering->builder->dump;
    struct search search = {.gathering = gathering, .vm = gathering->inspection->vm};
    renew_limits(&search);
    for (int in_finding = 1; in_finding >= 0; in_finding--)
        VEC_EACH(&dump->threads, thread)
            if (thread->selected && thread->in_finding == in_finding &&
                has_current_objects(gathering, thread) &&
                search.queue.count < search.object_limit / 2)
                start_at_thread(&search, thread);
    open_all(&search);
    renew_limits(&search);
    note_classes_in_use(&search);
    klass_each(search.vm, start_at_statics, &search);
    open_all(&search);
    VEC_FREE(&search.queue);
    map_free(&search.seen);
    map_free(&search.classes_in_use);
}
