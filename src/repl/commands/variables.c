/* Commands that show Java's values. */
#include "repl/commands/commands.h"

#include <inttypes.h>

#include "hotspot/values/value_text.h"
#include "repl/address.h"
#include "repl/value.h"

enum {
    ELEMENTS_SHOWN = 100,
    CHARACTERS_SHOWN = 64 * 1024,
};

bool run_locals(struct session *session, const struct command_line *line, struct error *error)
{
    (void)line;
    size_t number;
    if (!session_locals_frame(session, &number, error))
        return false;
    if (number != session->selected)
        say_frame(session, number);
    const struct local_list *locals = session_locals(session, number);
    if (!locals->count)
        say(session, "No locals.");
    for (size_t i = 0; i < locals->count; i++) {
        const struct local *local = &locals->items[i];
        say(session, "%s%s%s = %s", local->type ? local->type : "", local->type ? " " : "",
            local->name, local->text);
    }
    return true;
}

static void say_item(struct session *session, const char *label, uint64_t address,
                     const char *descriptor)
{
    struct vm *vm = session->inspection->vm;
    struct java_value value = value_at(vm, address, descriptor);
    AUTO_TEXT struct text text = {0};
    text_add_value(&text, vm, &value, DEFAULT_VALUE_LIMITS);
    say(session, "  %s = %s", label, text_string(&text));
}

static void say_elements(struct session *session, struct object object, const struct array *array)
{
    for (size_t i = 0; i < array->length && i < ELEMENTS_SHOWN; i++)
        say_item(session, arena_printf(&session->scratch, "[%zu]", i),
                 array->elements + i * array->element_size, object.klass->name + 1);
    if (array->length > ELEMENTS_SHOWN)
        say(session, "  (%" PRIu32 " more)", array->length - ELEMENTS_SHOWN);
}

static void say_members(struct session *session, const struct shown_value *value)
{
    struct vm *vm = session->inspection->vm;
    struct klass *klass = value->statics ? value->statics : value->java.object.klass;
    member_list members = {0};
    list_members(vm, value, &members);
    VEC_EACH(&members, member) {
        const char *name = member->field->name;
        if (klass_find_field(vm, klass, name) != member->field)
            name = arena_printf(&session->scratch, "%s.%s", member->declarer->name, name);
        if (session_goes_on(session))
            say_item(session, name, member->address, member->field->signature);
    }
    VEC_FREE(&members);
}

static bool is_string(struct object object)
{
    return object.klass && strcmp(object.klass->name, "java.lang.String") == 0;
}

/* The text of a string or a box says it all. */
static bool has_contents(struct vm *vm, const struct java_value *value)
{
    return value->state == VALUE_KNOWN && value->type == TYPE_REFERENCE && value->object.klass &&
           !is_string(value->object) && !box_field(vm, value->object.klass);
}

void say_contents(struct session *session, const struct shown_value *value)
{
    struct array array;
    if (!has_contents(session->inspection->vm, &value->java))
        return;
    if (object_array(session->inspection->vm, value->java.object, &array))
        say_elements(session, value->java.object, &array);
    else
        say_members(session, value);
}

/* Lists cut long strings short. Asked for by name, a string comes whole if it is surely there. */
static void say_headline(struct session *session, const char *name, const struct shown_value *value)
{
    struct vm *vm = session->inspection->vm;
    AUTO_TEXT struct text text = {0};
    if (value->java.state == VALUE_KNOWN && session->jvm != JVM_ENDED &&
        is_string(value->java.object) && !may_have_moved(session, value))
        text_add_value(&text, vm, &value->java, (struct value_limits){CHARACTERS_SHOWN, 0});
    else
        text_add(&text, value->text);
    say(session, "%s = %s", name, text_string(&text));
}

/* `print $sp+8` is gdb's way to see a register. */
static bool print_register(struct session *session, const char *word, struct error *error)
{
    uint64_t value;
    if (!evaluate_address(session, word, &value, error))
        return false;
    AUTO_TEXT struct text text = {0};
    add_annotation(&text, session, value);
    say(session, "%s = 0x%016" PRIx64 "%s", word, value, text_string(&text));
    return true;
}

bool run_print(struct session *session, const struct command_line *line, struct error *error)
{
    struct shown_value value;
    if (!evaluate_path(session, line->argument, &value, error))
        return line->argument[0] == '$' && print_register(session, line->argument, error);
    if (value.frame > session->selected)
        say_frame(session, value.frame);
    say_headline(session, line->argument, &value);
    if (has_contents(session->inspection->vm, &value.java)) {
        if (session->jvm == JVM_ENDED) {
            say(session, "(its contents went with the JVM)");
            return true;
        }
        if (!can_look_into(session, &value, line->argument, error))
            return false;
        say_contents(session, &value);
        value.from_heap = true;
    }
    if (value.from_heap && may_have_moved(session, &value))
        say(session, "(a collection has run since the snapshot: this may be a stale copy or "
                     "another object; `refresh` takes a new one)");
    else if (value.from_heap)
        say_if_read_later(session, "values");
    return true;
}
