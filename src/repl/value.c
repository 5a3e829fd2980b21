#include "repl/value.h"

#include <inttypes.h>

#include "base/suggest.h"
#include "dump/threads/locals.h"
#include "hotspot/heap/guard.h"
#include "hotspot/meta/method.h"
#include "hotspot/values/collection.h"
#include "hotspot/values/value_text.h"
#include "repl/class_names.h"
#include "stack/symboliser.h"

/* What the names in a path can refer to. Any part may be missing. */
struct scope_of_names {
    size_t frame;
    const struct local_list *locals;
    struct klass *klass;
};

/* What a pack lacks cannot be told from what does not exist. */
static const char *unless_left_out(const struct session *session)
{
    return session->inspection->target->packed ? ", or it is not in the pack" : "";
}

static struct shown_value shown(struct session *session, struct java_value java)
{
    AUTO_TEXT struct text text = {0};
    text_add_value(&text, session->inspection->vm, &java, DEFAULT_VALUE_LIMITS);
    return (struct shown_value){.java = java,
                                .text = arena_printf(&session->scratch, "%s", text_string(&text)),
                                .from_heap = true};
}

struct shown_value value_of_object(struct session *session, struct object object)
{
    return shown(session, (struct java_value){.type = TYPE_REFERENCE, .object = object});
}

static bool value_of_class(struct session *session, struct klass *klass, struct shown_value *value,
                           struct error *error)
{
    struct object mirror;
    *value = (struct shown_value){0};
    if (!klass_mirror(session->inspection->vm, klass, &mirror))
        return fail(error, ERROR_NOT_FOUND, "the static fields of %s are %s", klass->name,
                    target_unreadable(session->inspection->target));
    *value = value_of_object(session, mirror);
    value->statics = klass;
    return true;
}

bool is_left_out_of_pack(const struct session *session, const struct shown_value *value)
{
    return session->inspection->target->packed && value->java.type == TYPE_REFERENCE &&
           (value->java.state == VALUE_UNREADABLE || value->java.state == VALUE_MAY_HAVE_MOVED);
}

bool can_look_into(struct session *session, const struct shown_value *value, const char *name,
                   struct error *error)
{
    const struct object *object = &value->java.object;
    struct object now;
    if (is_left_out_of_pack(session, value))
        return fail(error, ERROR_NOT_FOUND, "the contents of %s are not in the pack", name);
    if (value->java.state != VALUE_KNOWN || value->java.type != TYPE_REFERENCE || !object->klass)
        return fail(error, ERROR_NOT_FOUND, "%s is %s, which has no fields or elements", name,
                    value->text);
    if (!session_has_memory(session, error))
        return false;
    return (object_at(session->inspection->vm, object->address, &now) &&
            now.klass == object->klass) ||
           fail(error, ERROR_NOT_FOUND,
                "%s has moved or died since the snapshot; `refresh` takes a new one", name);
}

bool may_have_moved(struct session *session, const struct shown_value *value)
{
    return value->from_local && session->changed_since_dump &&
           (session->jvm == JVM_ENDED ||
            heap_epoch(session->inspection->vm) !=
                capture_of(&session->builder, session->thread)->heap_epoch);
}

static void add_members(struct vm *vm, struct klass *klass, uint64_t holder, bool statics,
                        member_list *members)
{
    size_t count;
    for (const struct field *field = klass_fields(vm, klass, &count); count > 0; field++, count--)
        if (!field->injected && statics == !!(field->access & ACCESS_STATIC))
            VEC_PUSH(members, {field, klass, holder + field->offset});
}

void list_members(struct vm *vm, const struct shown_value *value, member_list *members)
{
    struct klass *chain[HIERARCHY_LIMIT];
    size_t depth = 0;
    for (struct klass *klass = value->java.object.klass; klass && depth < HIERARCHY_LIMIT;
         klass = klass_super(vm, klass))
        chain[depth++] = klass;
    if (value->statics)
        add_members(vm, value->statics, value->java.object.address, true, members);
    while (!value->statics && depth > 0)
        add_members(vm, chain[--depth], value->java.object.address, false, members);
}

/* As in Java, a static field can be reached through a subclass, and through an instance. */
static bool read_field(struct session *session, struct shown_value *value, const char *name)
{
    struct vm *vm = session->inspection->vm;
    struct object holder = value->java.object;
    struct klass *klass = value->statics ? value->statics : holder.klass;
    const struct field *field = klass_find_field(vm, klass, name);
    if (!field || (value->statics && !(field->access & ACCESS_STATIC)))
        return false;
    if (field->access & ACCESS_STATIC) {
        for (struct klass *super = klass; klass_find_field(vm, super, name) == field;
             super = klass_super(vm, super))
            klass = super;
        if (!klass_mirror(vm, klass, &holder))
            return false;
    }
    bool from_local = value->from_local && !(field->access & ACCESS_STATIC);
    *value = shown(session, value_at(vm, holder.address + field->offset, field->signature));
    value->from_local = from_local;
    return true;
}

static bool refuse_field(struct session *session, const struct shown_value *value, const char *name,
                         struct error *error)
{
    member_list members = {0};
    struct suggestion suggestion = {.typed = name};
    list_members(session->inspection->vm, value, &members);
    VEC_EACH(&members, member)
        suggestion_offer(&suggestion, member->field->name);
    VEC_FREE(&members);
    AUTO_TEXT struct text type = {0};
    text_add_class_name(&type, value->statics ? value->statics : value->java.object.klass);
    fail(error, ERROR_NOT_FOUND, "%s has no %sfield '%s'%s", text_string(&type),
         value->statics ? "static " : "", name, unless_left_out(session));
    return suggestion.best &&
           fail(error, error->code, "%s; did you mean %s?", error->message, suggestion.best);
}

/* A map's entries are numbered as `print` lists them, and give their values. */
static bool take_entry(struct session *session, const char *so_far, size_t index,
                       struct shown_value *value, struct error *error)
{
    AUTO_COLLECTION struct collection collection;
    if (!collection_read(session->inspection->vm, value->java.object,
                         index < SIZE_MAX ? index + 1 : index, &collection))
        return fail(error, ERROR_USAGE,
                    "%s is not an array or a collection; `print %s` shows its fields", so_far,
                    so_far);
    if (index >= collection.entries.count && collection.damaged &&
        session->inspection->target->packed)
        return fail(error, ERROR_NOT_FOUND, "element %zu of %s is not in the pack", index, so_far);
    if (index >= collection.entries.count)
        return fail(error, ERROR_USAGE, "%s has %zu%s elements, so none at %zu", so_far,
                    collection.entries.count, collection.damaged ? " readable" : "", index);
    const struct collection_entry *entry = &collection.entries.items[index];
    bool from_local = value->from_local;
    *value = value_of_object(session, collection.is_map ? entry->value : entry->item);
    value->from_local = from_local;
    return true;
}

static bool take_step(struct session *session, const char *so_far, const struct path_step *step,
                      struct shown_value *value, struct error *error)
{
    struct vm *vm = session->inspection->vm;
    struct array array;
    if (!can_look_into(session, value, so_far, error))
        return false;
    bool is_array = object_array(vm, value->java.object, &array);
    if (step->name && !(is_array && strcmp(step->name, "length") == 0))
        return read_field(session, value, step->name) ||
               refuse_field(session, value, step->name, error);
    if (!is_array)
        return take_entry(session, so_far, step->index, value, error);
    if (!step->name && step->index >= array.length)
        return fail(error, ERROR_USAGE, "%s has %" PRIu32 " elements, so none at %zu", so_far,
                    array.length, step->index);
    bool from_local = value->from_local;
    *value =
        shown(session, step->name ? (struct java_value){.type = 'I', .bits = array.length}
                                  : value_at(vm, array.elements + step->index * array.element_size,
                                             value->java.object.klass->name + 1));
    value->from_local = from_local;
    return true;
}

static struct scope_of_names current_scope(const struct session *session)
{
    struct scope_of_names scope = {0};
    struct error no_java_frame;
    if (session_locals_frame(session, &scope.frame, &no_java_frame)) {
        scope.locals = session_locals(session, scope.frame);
        scope.klass =
            method_of(session->inspection, session_location(session, scope.frame))->holder;
    }
    return scope;
}

static bool find_local(const struct session *session, const struct local_list *locals,
                       const char *name, struct shown_value *value)
{
    for (size_t i = 0; locals && i < locals->count; i++) {
        const struct local *local = &locals->items[i];
        if (strcmp(local->name, name) == 0) {
            *value = (struct shown_value){local_values(&session->builder, locals)[i], local->text,
                                          .from_local = true};
            return true;
        }
    }
    return false;
}

static bool refuse_name(struct session *session, const struct scope_of_names *scope,
                        const char *name, struct error *error)
{
    struct shown_value value;
    for (size_t number = scope->frame; number-- > 0 && scope->locals;)
        if (find_local(session, session_locals(session, number), name, &value))
            return fail(error, ERROR_USAGE,
                        "'%s' is a local of a callee: select it with `frame %zu`", name, number);
    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; scope->locals && i < scope->locals->count; i++)
        suggestion_offer(&suggestion, scope->locals->items[i].name);
    if (suggestion.best)
        return fail(error, ERROR_NOT_FOUND, "nothing is named '%s' here; did you mean %s?", name,
                    suggestion.best);
    return session_has_memory(session, error) &&
           fail(error, ERROR_NOT_FOUND,
                "no local, field or loaded class is named '%s'%s; see `locals`", name,
                unless_left_out(session));
}

static bool start_at_address(struct session *session, uint64_t address, struct shown_value *value,
                             struct error *error)
{
    struct address_meaning meaning = session_identify(session, address);
    if (meaning.kind == ADDRESS_KLASS)
        return value_of_class(session, klass_at(session->inspection->vm, address), value, error);
    if (meaning.kind != ADDRESS_OBJECT)
        return session_has_memory(session, error) &&
               fail(error, ERROR_NOT_FOUND, "no object is at 0x%" PRIx64 "%s; `find` says what is",
                    address, unless_left_out(session));
    *value = value_of_object(session, meaning.object);
    return true;
}

static bool find_in_callers(const struct session *session, const char *name,
                            struct shown_value *value, size_t *frame)
{
    for (*frame = session->selected; *frame < session->frames.count; ++*frame)
        if (find_local(session, session_locals(session, *frame), name, value))
            return true;
    return false;
}

struct path_start {
    size_t steps; /* how many of the path's steps lead to the first value */
    size_t frame;
};

/* Java's own order, except that the callers' locals count too: the top frames are seldom ours. */
static bool start_path(struct session *session, const struct path *path, struct shown_value *value,
                       struct path_start *start, struct error *error)
{
    struct vm *vm = session->inspection->vm;
    struct scope_of_names scope = current_scope(session);
    const char *name = path->steps[0].name;
    bool has_memory = session->jvm != JVM_ENDED;
    uint64_t address;
    *start = (struct path_start){.steps = 1};
    if (parse_number(name, &address))
        return start_at_address(session, address, value, error);
    start->frame = scope.frame;
    if (find_local(session, scope.locals, name, value))
        return true;
    const struct field *field = has_memory ? klass_find_field(vm, scope.klass, name) : NULL;
    start->steps = 0;
    if (field && field->access & ACCESS_STATIC)
        return value_of_class(session, scope.klass, value, error);
    if (field && find_local(session, scope.locals, "this", value))
        return true;
    start->steps = 1;
    if (find_in_callers(session, name, value, &start->frame))
        return true;
    struct named_class named = {0};
    if (has_memory && !find_named_class(vm, path, scope.klass, &named, error))
        return false;
    *start = (struct path_start){.steps = named.steps};
    return named.klass ? value_of_class(session, named.klass, value, error)
                       : refuse_name(session, &scope, name, error);
}

bool evaluate_path(struct session *session, const char *text, struct shown_value *value,
                   struct error *error)
{
    struct path path;
    struct path_start start;
    if (!session_has_vm(session, error) || !parse_path(text, &session->scratch, &path, error) ||
        !start_path(session, &path, value, &start, error))
        return false;
    for (size_t step = start.steps; step < path.count; step++) {
        const char *so_far =
            step ? arena_string(&session->scratch, text, path.steps[step - 1].end) : "this";
        if (!take_step(session, so_far, &path.steps[step], value, error))
            return false;
    }
    value->frame = start.frame;
    return true;
}

static void offer_members(struct session *session, const struct shown_value *value,
                          struct completions *completions)
{
    struct error ignored;
    struct array array;
    member_list members = {0};
    if (!can_look_into(session, value, "", &ignored))
        return;
    if (object_array(session->inspection->vm, value->java.object, &array))
        completions_offer(completions, "length");
    list_members(session->inspection->vm, value, &members);
    VEC_EACH(&members, member)
        completions_offer(completions, member->field->name);
    VEC_FREE(&members);
}

static void offer_names_in_scope(struct session *session, struct completions *completions)
{
    struct scope_of_names scope = current_scope(session);
    struct shown_value value;
    struct error ignored;
    for (size_t i = 0; scope.locals && i < scope.locals->count; i++)
        completions_offer(completions, scope.locals->items[i].name);
    if (find_local(session, scope.locals, "this", &value))
        offer_members(session, &value, completions);
    if (scope.klass && value_of_class(session, scope.klass, &value, &ignored))
        offer_members(session, &value, completions);
}

void complete_path(struct session *session, struct completions *completions)
{
    const char *typed = completions->prefix, *dot = strrchr(typed, '.');
    struct shown_value value;
    struct error ignored;
    completions->open_ended = true;
    if (!session->inspection->vm)
        return;
    if (!dot) {
        offer_names_in_scope(session, completions);
    } else if (evaluate_path(session, arena_string(&session->scratch, typed, (size_t)(dot - typed)),
                             &value, &ignored)) {
        completions->prefix = dot + 1;
        offer_members(session, &value, completions);
        return;
    }
    /* Thousands of classes would bury the few names in scope. */
    if (*typed && !completions->lines.count)
        complete_class_name(session->inspection->vm, completions);
}
