#include "dump/locals.h"

#include "hotspot/values/frame_values.h"
#include "hotspot/values/value_text.h"
#include "hotspot/values/variables.h"
#include "stack/symboliser.h"

struct reader {
    struct dump *dump;
    struct frame_view view;
    VEC(struct local) found;
    struct text text;
};

static const struct variable_list *variables_of(struct dump *dump, const struct method *method)
{
    const struct variable_list *list = map_get(&dump->variables, (uintptr_t)method);
    if (!list) {
        list = method_variables(dump->inspection->vm, method, &dump->arena);
        map_put(&dump->variables, (uintptr_t)method, (void *)list);
    }
    return list;
}

static void describe(struct dump *dump, struct local *local, struct text *text)
{
    text->length = 0;
    text_add_value(text, dump->inspection->vm, &local->value, DEFAULT_VALUE_LIMITS);
    local->text = arena_string(&dump->arena, text->data, text->length);
}

/* Which variables exist depends on the position. Where that is a guess, only arguments are sure. */
static bool exists_at(const struct variable *variable, const struct location *location)
{
    if (location->approximate || location->bci == UNKNOWN_BCI)
        return variable->is_argument;
    return location->bci >= variable->start && location->bci < variable->end;
}

static struct local_list read_location(struct reader *reader, const struct location *location,
                                       uint32_t depth)
{
    const struct variable_list *variables =
        variables_of(reader->dump, method_of(reader->dump->inspection, location));
    reader->found.count = 0;
    for (size_t i = 0; i < variables->count; i++) {
        const struct variable *variable = &variables->items[i];
        if (!exists_at(variable, location))
            continue;
        struct local local = {variable->name, variable->type_name, NULL,
                              frame_local(&reader->view, depth, variable->slot, variable->type),
                              variable->slot};
        /* Without a table, nothing says that a dead slot is a variable at all. */
        if (variable->type == TYPE_RAW &&
            (local.value.state == VALUE_OPTIMISED_OUT || local.value.state == VALUE_BETWEEN_CALLS))
            continue;
        describe(reader->dump, &local, &reader->text);
        VEC_PUSH(&reader->found, local);
    }
    return (struct local_list){arena_copy(&reader->dump->arena, reader->found.items,
                                          reader->found.count * sizeof(struct local)),
                               reader->found.count};
}

void locals_read(struct dump *dump, struct dump_thread *thread, const struct snapshot *snapshot)
{
    struct reader reader = {.dump = dump,
                            .view = {dump->inspection->vm, snapshot, thread->frames, 0}};
    thread->locals = arena_alloc(&dump->arena, thread->frame_count * sizeof(struct local_list *));
    for (size_t i = 0; i < thread->frame_count; i++) {
        const struct site *site = thread->sites[i];
        if (!is_java(&site->locations[0]))
            continue;
        reader.view.index = i;
        thread->locals[i] = arena_alloc(&dump->arena, site->count * sizeof(struct local_list));
        for (uint32_t depth = 0; depth < site->count; depth++)
            thread->locals[i][depth] = read_location(&reader, &site->locations[depth], depth);
    }
    VEC_FREE(&reader.found);
    text_free(&reader.text);
}

static bool depends_on_heap(const struct java_value *value)
{
    return value->type == TYPE_REFERENCE &&
           (value->state == VALUE_UNREADABLE || value->object.klass);
}

void locals_withdraw_references(struct dump *dump, const struct dump_thread *thread)
{
    AUTO_TEXT struct text text = {0};
    for (size_t i = 0; i < thread->frame_count; i++) {
        const struct local_list *list;
        for (size_t depth = 0;
             depth < thread->sites[i]->count && (list = thread_locals(thread, i, depth)); depth++) {
            VEC_EACH(list, local) {
                if (depends_on_heap(&local->value)) {
                    local->value = value_missing(TYPE_REFERENCE, VALUE_MAY_HAVE_MOVED);
                    describe(dump, local, &text);
                }
            }
        }
    }
}
