#include "repl/contents.h"

#include <inttypes.h>

#include "hotspot/values/collection.h"

enum {
    ELEMENTS_SHOWN = 100,
    INNER_ELEMENTS_SHOWN = 10,
    CELL_LIMIT = 4096,
    KEY_CHARACTERS = 80,
    /* Below the first level. Small objects are opened first, so that a large one buries nothing. */
    DEPTH_LIMIT = 4,
    JDK_DEPTH_LIMIT = 2,
    LINE_BUDGET = 100,
};

#define ATOMIC "java.util.concurrent.atomic."

/* A line of the output. Its children are consecutive. */
struct line {
    const char *label; /* with its "=" or "=>"; or the whole line, if there is no value */
    bool has_value;
    struct java_value value;
    unsigned depth;
    size_t first_child, child_count;
    size_t size; /* how many children it would have; 0 if it is not to be opened */
};

struct outline {
    struct session *session;
    struct vm *vm;
    VEC(struct line) lines;
    struct map opened; /* by address */
};

static struct java_value reference_to(struct object object)
{
    return (struct java_value){.type = TYPE_REFERENCE, .object = object};
}

static bool is_object(const struct java_value *value)
{
    return value->state == VALUE_KNOWN && value->type == TYPE_REFERENCE && value->object.klass;
}

static bool is_jdk_class(const struct klass *klass)
{
    static const char *const packages[] = {"java.", "javax.", "jdk.", "sun."};
    for (size_t i = 0; i < COUNT_OF(packages); i++)
        if (strncmp(klass->name, packages[i], strlen(packages[i])) == 0)
            return true;
    return false;
}

bool has_contents(struct vm *vm, const struct java_value *value)
{
    return is_object(value) && strcmp(value->object.klass->name, "java.lang.String") != 0 &&
           !box_field(vm, value->object.klass);
}

/* A LongAdder's sum is wrong unless all of its cells are read. */
static bool add_cells(struct vm *vm, struct object adder, uint64_t *sum)
{
    struct object cells, cell;
    struct array array = {0};
    if (!object_member(vm, adder, "cells", &cells) ||
        (cells.klass && !object_array(vm, cells, &array)))
        return false;
    for (uint64_t at = 0; at < array.length && at < CELL_LIMIT; at++) {
        int64_t part = 0;
        if (!object_in_slot(vm, array.elements + at * array.element_size, &cell) ||
            (cell.klass && !object_integer(vm, cell, "value", &part)))
            return false;
        *sum += (uint64_t)part;
    }
    return true;
}

/* The one field that an atomic or an Optional is there for. */
static bool read_held(struct vm *vm, struct object object, struct java_value *held)
{
    static const char *const holders[][2] = {
        {ATOMIC "AtomicInteger", "value"},      {ATOMIC "AtomicLong", "value"},
        {ATOMIC "AtomicBoolean", "value"},      {ATOMIC "AtomicReference", "value"},
        {ATOMIC "AtomicIntegerArray", "array"}, {ATOMIC "AtomicLongArray", "array"},
        {ATOMIC "LongAdder", "base"},           {"java.util.Optional", "value"},
    };
    struct klass *klass = object.klass;
    for (int depth = 0; klass && !is_jdk_class(klass) && depth < HIERARCHY_LIMIT; depth++)
        klass = klass_super(vm, klass);
    for (size_t i = 0; klass && i < COUNT_OF(holders); i++) {
        const struct field *field = strcmp(klass->name, holders[i][0]) == 0
                                        ? klass_find_field(vm, klass, holders[i][1])
                                        : NULL;
        if (!field)
            continue;
        *held = value_at(vm, object.address + field->offset, field->signature);
        if (strcmp(klass->name, ATOMIC "AtomicBoolean") == 0)
            held->type = 'Z';
        if (strcmp(klass->name, ATOMIC "LongAdder") == 0 && !add_cells(vm, object, &held->bits))
            *held = value_missing(held->type, VALUE_UNREADABLE);
        return true;
    }
    return false;
}

static bool is_builder(struct vm *vm, struct object object)
{
    return klass_extends(vm, object.klass, "java.lang.AbstractStringBuilder");
}

void text_add_summary(struct text *text, struct vm *vm, const struct java_value *value,
                      struct value_limits limits)
{
    AUTO_COLLECTION struct collection collection = {0};
    struct java_value held;
    if (!is_object(value))
        return;
    if (collection_read(vm, value->object, 0, &collection)) {
        bool one = collection.size == 1;
        text_printf(text, " (%s%" PRIu64 " %s%s)", collection.size_is_minimum ? "at least " : "",
                    collection.size,
                    collection.is_map ? (one ? "entry" : "entries")
                                      : (one ? "element" : "elements"),
                    !collection.damaged  ? ""
                    : vm->target->packed ? "; it may have more that are not in the pack"
                                         : "; it is changing or damaged, and may have more");
    } else if (read_held(vm, value->object, &held)) {
        text_add(text, " (");
        text_add_value(text, vm, &held, limits);
        text_add(text, ")");
    } else if (is_builder(vm, value->object)) {
        text_add(text, " (");
        if (!text_add_quoted(text, vm, value->object, limits.characters))
            text_printf(text, "<%s>", target_unreadable(vm->target));
        text_add(text, ")");
    }
}

static void add_line(struct outline *outline, const char *label, struct java_value value)
{
    VEC_PUSH(&outline->lines, {.label = label, .has_value = true, .value = value});
}

static void add_rest(struct outline *outline, uint64_t count, bool is_minimum)
{
    if (count)
        VEC_PUSH(&outline->lines,
                 {.label = arena_printf(&outline->session->scratch, "(%s%" PRIu64 " more)",
                                        is_minimum ? "at least " : "", count)});
}

static void add_elements(struct outline *outline, struct object object, const struct array *array)
{
    size_t shown = array->length < ELEMENTS_SHOWN ? array->length : ELEMENTS_SHOWN;
    for (size_t i = 0; i < shown; i++)
        add_line(outline, arena_printf(&outline->session->scratch, "[%zu] =", i),
                 value_at(outline->vm, array->elements + i * array->element_size,
                          object.klass->name + 1));
    add_rest(outline, array->length - shown, false);
}

static void add_entries(struct outline *outline, const struct collection *collection)
{
    AUTO_TEXT struct text label = {0};
    VEC_EACH(&collection->entries, entry) {
        struct java_value item = reference_to(entry->item);
        label.length = 0;
        text_printf(&label, "[%zu] ", (size_t)(entry - collection->entries.items));
        if (collection->is_map)
            text_add_value(&label, outline->vm, &item, (struct value_limits){KEY_CHARACTERS, 4});
        text_add(&label, collection->is_map ? " =>" : "=");
        add_line(outline, arena_string(&outline->session->scratch, label.data, label.length),
                 collection->is_map ? reference_to(entry->value) : item);
    }
    add_rest(outline, collection->size - collection->entries.count, collection->size_is_minimum);
}

static void add_fields(struct outline *outline, const struct shown_value *value, bool with_jdk)
{
    struct vm *vm = outline->vm;
    struct klass *klass = value->statics ? value->statics : value->java.object.klass;
    member_list members = {0};
    list_members(vm, value, &members);
    VEC_EACH(&members, member) {
        bool is_hidden = klass_find_field(vm, klass, member->field->name) != member->field;
        if (with_jdk || !is_jdk_class(member->declarer))
            add_line(outline,
                     arena_printf(&outline->session->scratch,
                                  "%s%s%s =", is_hidden ? member->declarer->name : "",
                                  is_hidden ? "." : "", member->field->name),
                     value_at(vm, member->address, member->field->signature));
    }
    VEC_FREE(&members);
}

/* What a subclass adds to a collection or an atomic is the program's, and is shown too. */
static void add_children(struct outline *outline, const struct shown_value *value, bool raw,
                         size_t element_limit)
{
    struct vm *vm = outline->vm;
    struct object object = value->java.object;
    AUTO_COLLECTION struct collection collection = {0};
    struct java_value held = {0};
    struct array array;
    if (object_array(vm, object, &array)) {
        add_elements(outline, object, &array);
        return;
    }
    bool is_summarised = !raw && (collection_read(vm, object, element_limit, &collection) ||
                                  read_held(vm, object, &held) || is_builder(vm, object));
    add_fields(outline, value, !is_summarised);
    add_entries(outline, &collection);
    if (has_contents(vm, &held) && *held.object.klass->name != '[')
        add_line(outline, "value =", held);
}

/* These lead to all of the JVM, or their text says enough. */
static bool is_worth_opening(const struct outline *outline, const struct line *line)
{
    static const char *const closed[] = {"java.lang.Enum",        "java.lang.Class",
                                         "java.lang.ClassLoader", "java.lang.Thread",
                                         "java.lang.ThreadGroup", "java.lang.Module"};
    if (line->depth >= DEPTH_LIMIT || !has_contents(outline->vm, &line->value))
        return false;
    struct klass *klass = line->value.object.klass;
    for (size_t i = 0; i < COUNT_OF(closed); i++)
        if (klass_extends(outline->vm, klass, closed[i]))
            return false;
    AUTO_COLLECTION struct collection collection = {0};
    struct java_value held;
    return *klass->name != '[' &&
           (!is_jdk_class(klass) || read_held(outline->vm, line->value.object, &held) ||
            collection_read(outline->vm, line->value.object, 0, &collection) ||
            (line->depth < JDK_DEPTH_LIMIT && !strstr(klass->name, ".concurrent.locks.")));
}

static size_t count_children(struct outline *outline, struct java_value value)
{
    size_t before = outline->lines.count;
    add_children(outline, &(struct shown_value){.java = value}, false, INNER_ELEMENTS_SHOWN);
    size_t count = outline->lines.count - before;
    outline->lines.count = before;
    return count;
}

static void open_line(struct outline *outline, size_t index, const struct shown_value *value,
                      bool raw)
{
    size_t first = outline->lines.count;
    map_put(&outline->opened, value->java.object.address, outline);
    add_children(outline, value, raw, index ? INNER_ELEMENTS_SHOWN : ELEMENTS_SHOWN);
    outline->lines.items[index].first_child = first;
    outline->lines.items[index].child_count = outline->lines.count - first;
    for (size_t i = first; i < outline->lines.count && session_goes_on(outline->session); i++) {
        outline->lines.items[i].depth = outline->lines.items[index].depth + 1;
        if (raw || !is_worth_opening(outline, &outline->lines.items[i]))
            continue;
        size_t size = count_children(outline, outline->lines.items[i].value);
        outline->lines.items[i].size = size;
    }
}

/* The cheapest line that fits, or 0. */
static size_t next_to_open(const struct outline *outline, size_t budget)
{
    size_t best = 0, least = SIZE_MAX;
    for (size_t i = 1; i < outline->lines.count; i++) {
        const struct line *line = &outline->lines.items[i];
        if (line->size && line->size <= budget && line->size * line->depth < least &&
            !map_get(&outline->opened, line->value.object.address)) {
            best = i;
            least = line->size * line->depth;
        }
    }
    return best;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEPTH_LIMIT */
static void say_children(struct outline *outline, const struct line *parent, bool raw)
{
    AUTO_TEXT struct text text = {0};
    for (size_t i = 0; i < parent->child_count && session_goes_on(outline->session); i++) {
        const struct line *line = &outline->lines.items[parent->first_child + i];
        text.length = 0;
        if (line->has_value) {
            text_add_char(&text, ' ');
            text_add_value(&text, outline->vm, &line->value, DEFAULT_VALUE_LIMITS);
        }
        if (line->has_value && !raw)
            text_add_summary(&text, outline->vm, &line->value, DEFAULT_VALUE_LIMITS);
        say(outline->session, "%*s%s%s", 2 * (int)line->depth, "", line->label, text_string(&text));
        say_children(outline, line, raw);
    }
}

void say_contents(struct session *session, const struct shown_value *value, bool raw)
{
    struct outline outline = {.session = session, .vm = session->inspection->vm};
    if (!has_contents(outline.vm, &value->java))
        return;
    add_line(&outline, "", value->java);
    open_line(&outline, 0, value, raw);
    for (size_t budget = LINE_BUDGET, next; (next = next_to_open(&outline, budget));) {
        budget -= outline.lines.items[next].size;
        open_line(&outline, next, &(struct shown_value){.java = outline.lines.items[next].value},
                  false);
    }
    say_children(&outline, outline.lines.items, raw);
    VEC_FREE(&outline.lines);
    map_free(&outline.opened);
}
