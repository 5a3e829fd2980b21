/* Commands that look at addresses. */
#include "repl/commands/commands.h"

#include <inttypes.h>

#include "repl/address.h"
#include "repl/contents.h"
#include "report/dump/frame_text.h"

enum {
    DEFAULT_WORDS = 8
};

/* A small number may be a compressed reference, as fields and compiled frames hold them. */
static bool decompress(struct session *session, struct address_meaning *meaning)
{
    struct vm *vm = session->inspection->vm;
    struct object object;
    if (!vm || !vm_heap(vm)->narrow_oops || meaning->kind == ADDRESS_OBJECT ||
        meaning->address > UINT32_MAX ||
        !object_from_narrow(vm, (uint32_t)meaning->address, &object))
        return false;
    struct address_meaning wide = session_identify(session, object.address);
    if (wide.kind == ADDRESS_OBJECT)
        *meaning = wide;
    return wide.kind == ADDRESS_OBJECT;
}

static void say_site(struct session *session, const struct site *site)
{
    for (size_t i = 0; site && i < site->count; i++) {
        text_add_location(&session->out->text, &site->locations[i], session->color);
        text_add_char(&session->out->text, '\n');
    }
}

bool run_find(struct session *session, const struct command_line *line, struct error *error)
{
    uint64_t address;
    if (!evaluate_address(session, line->argument, &address, error))
        return false;
    struct address_meaning meaning = session_identify(session, address);
    if (meaning.kind == ADDRESS_UNREADABLE && !session_has_memory(session, error))
        return false;
    AUTO_TEXT struct text text = {0};
    if (decompress(session, &meaning))
        text_add(&text, "compressed reference to ");
    add_explanation(&text, session, &meaning);
    say(session, "0x%016" PRIx64 ": %s", address, text_string(&text));
    say_site(session, site_of_code(session->inspection, &meaning));
    if (meaning.kind == ADDRESS_OBJECT) {
        struct shown_value value = value_of_object(session, meaning.object);
        say_contents(session, &value, true);
        say_if_read_later(session, "the object");
    }
    return true;
}

static bool count_words(struct session *session, const struct command_line *line, size_t *count,
                        struct error *error)
{
    *count = DEFAULT_WORDS;
    if (line->word_count == 2)
        return parse_count(line->words[1], "WORDS", count, error);
    if (!line->modifier)
        return true;
    /* gdb's letters for hexadecimal, for addresses and for 8 bytes all describe what x does. */
    size_t digits = strspn(line->modifier, "0123456789");
    const char *letters = line->modifier + digits;
    if (letters[strspn(letters, "xag")])
        return fail(error, ERROR_USAGE,
                    "x shows only words of 8 bytes; `disassemble` shows instructions");
    return !digits || parse_count(arena_string(&session->scratch, line->modifier, digits), "WORDS",
                                  count, error);
}

void say_word(struct session *session, uint64_t address, uint64_t word, const char *label)
{
    AUTO_TEXT struct text text = {0};
    if (label)
        text_printf(&text, "  %s", label);
    add_annotation(&text, session, word);
    say(session, "0x%016" PRIx64 ": 0x%016" PRIx64 "%s", address, word, text_string(&text));
}

bool run_x(struct session *session, const struct command_line *line, struct error *error)
{
    uint64_t address, word = 0;
    size_t count;
    if (!evaluate_address(session, line->words[0], &address, error) ||
        !count_words(session, line, &count, error))
        return false;
    bool all_from_snapshot = true;
    for (; count > 0 && session_goes_on(session); count--, address += sizeof word) {
        const struct dump_thread *owner = thread_whose_copy_holds(session, address);
        all_from_snapshot &=
            owner && snapshot_word(capture_of(&session->builder, owner)->snapshot, address, &word);
        if (!owner && !session_has_memory(session, error))
            return false;
        if (!owner && !target_read_cached(session->inspection->target, address, &word, sizeof word))
            return fail(error, ERROR_NOT_FOUND, "0x%016" PRIx64 " is %s", address,
                        target_lack(session->inspection->target));
        say_word(session, address, word, NULL);
    }
    if (!all_from_snapshot)
        say_if_read_later(session, "this memory");
    return true;
}
