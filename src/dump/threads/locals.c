#include "dump/threads/locals.h"

#include "hotspot/values/frame_values.h"
#include "hotspot/values/value_text.h"
#include "hotspot/values/variables.h"
#include "stack/symboliser.h"

struct reader {
    struct dump_builder *builder;
    struct frame_view view;
    VEC(struct local) found;
    VEC(struct java_value) values;
    struct text text;
};

static const struct variable_list *variables_of(struct dump_builder *builder,
                                                const struct method *method)
{
    const struct variable_list *list = map_get(&builder->variables, (uintptr_t)method);
    if (!list) {
        list = method_variables(builder->inspection->vm, method, &builder->dump.arena);
        map_put(&builder->variables, (uintptr_t)method, (void *)list);
    }
    return list;
}

static void describe(struct dump_builder *builder, struct local *local,
                     const struct java_value *value, struct text *text)
{
    text->length = 0;
    text_add_value(text, builder->inspection->vm, value, DEFAULT_VALUE_LIMITS);
    local->text = arena_string(&builder->dump.arena, text->data, text->length);
    local->unavailable = value_state_name(value->state);
    local->address = value->object.address;
}

/* Which variables exist depends on the position. Where that is a guess, only arguments are sure. */
static bool exists_at(const struct variable *variable, const struct location *location)
{
    if (location->approximate || location->bci == UNKNOWN_BCI)
        return variable->is_argument;
    return location->bci >= variable->start && location->bci < variable->end;
}

static void read_location(struct reader *reader, struct local_list *list,
                          const struct location *location, uint32_t depth)
{
    const struct variable_list *variables =
        variables_of(reader->builder, method_of(reader->builder->inspection, location));
    reader->found.count = reader->values.count = 0;
    for (size_t i = 0; i < variables->count; i++) {
        const struct variable *variable = &variables->items[i];
        if (!exists_at(variable, location))
            continue;
        struct local local = {variable->name, variable->type_name, .slot = variable->slot};
        struct java_value value = frame_local(&reader->view, depth, variable->slot, variable->type);
        /* Without a table, nothing says that a dead slot is a variable at all. */
        if (variable->type == TYPE_RAW &&
            (value.state == VALUE_OPTIMISED_OUT || value.state == VALUE_BETWEEN_CALLS))
            continue;
        describe(reader->builder, &local, &value, &reader->text);
        VEC_PUSH(&reader->values, value);
        VEC_PUSH(&reader->found, local);
    }
    struct arena *arena = &reader->builder->dump.arena;
    list->count = reader->found.count;
    list->items = arena_copy(arena, reader->found.items, list->count * sizeof *list->items);
    if (list->count)
        map_put(&reader->builder->values, (uintptr_t)list,
                arena_copy(arena, reader->values.items, list->count * sizeof(struct java_value)));
}

void locals_read(struct dump_builder *builder, struct dump_thread *thread,
                 const struct snapshot *snapshot)
{
    struct reader reader = {
        .builder = builder,
        .view = {builder->inspection->vm, snapshot, capture_of(builder, thread)->frames, 0}};
    thread->locals =
        arena_alloc(&builder->dump.arena, thread->frame_count * sizeof(struct local_list *));
    for (size_t i = 0; i < thread->frame_count; i++) {
        const struct site *site = thread->sites[i];
        if (!is_java(&site->locations[0]))
            continue;
        reader.view.index = i;
        thread->locals[i] =
            arena_alloc(&builder->dump.arena, site->count * sizeof(struct local_list));
        for (uint32_t depth = 0; depth < site->count; depth++)
            read_location(&reader, &thread->locals[i][depth], &site->locations[depth], depth);
    }
    VEC_FREE(&reader.found);
    VEC_FREE(&reader.values);
    text_free(&reader.text);
}
