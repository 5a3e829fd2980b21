/* Commands that show Java's values. */
#include "repl/commands/commands.h"

#include <inttypes.h>

#include "repl/address.h"
#include "repl/contents.h"

enum {
    CHARACTERS_SHOWN = 64 * 1024,
};

bool run_locals(struct session *session, const struct command_line *line, struct error *error)
{
    (void)line;
    size_t number;
    if (!session_locals_frame(session, &number, error))
        return false;
    if (!session->thread->locals && session->inspection->target->packed)
        return fail(error, ERROR_NOT_FOUND, "this thread's locals are not in the pack");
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

/* Lists cut long strings short. Asked for by name, a string comes whole if it is surely there. */
static void say_headline(struct session *session, const char *name, const struct shown_value *value,
                         bool raw)
{
    struct vm *vm = session->inspection->vm;
    AUTO_TEXT struct text text = {0};
    struct value_limits limits = {CHARACTERS_SHOWN, DEFAULT_VALUE_LIMITS.elements};
    bool is_there = value->java.state == VALUE_KNOWN && session->jvm != JVM_ENDED &&
                    !may_have_moved(session, value);
    struct object object = value->java.object;
    if (!is_there || !object.klass || strcmp(object.klass->name, "java.lang.String") != 0 ||
        !text_add_quoted(&text, vm, object, limits.characters))
        text_add(&text, value->text);
    struct error moved;
    if (!raw && session->jvm != JVM_ENDED && can_look_into(session, value, name, &moved))
        text_add_summary(&text, vm, &value->java, limits);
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
    bool raw = line->modifier != NULL;
    if (raw && strcmp(line->modifier, "r") != 0)
        return fail(error, ERROR_USAGE, "print has only /r, which shows the fields as they are");
    if (!evaluate_path(session, line->argument, &value, error))
        return line->argument[0] == '$' && print_register(session, line->argument, error);
    if (value.frame > session->selected)
        say_frame(session, value.frame);
    say_headline(session, line->argument, &value, raw);
    if (is_left_out_of_pack(session, &value) && !strchr("<\"", value.text[0]))
        say(session, "(its contents are not in the pack)");
    if (has_contents(session->inspection->vm, &value.java)) {
        if (session->jvm == JVM_ENDED) {
            say(session, "(its contents went with the JVM)");
            return true;
        }
        if (!can_look_into(session, &value, line->argument, error))
            return false;
        say_contents(session, &value, raw);
        value.from_heap = true;
    }
    if (value.from_heap && may_have_moved(session, &value))
        say(session, "(a collection has run since the snapshot: this may be a stale copy or "
                     "another object; `refresh` takes a new one)");
    else if (value.from_heap)
        say_if_read_later(session, "values");
    return true;
}
