/* A frame's code: source, bytecodes and machine instructions. */
#include "base/unicode.h"
#include "repl/commands/commands.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "arch/disassembler.h"
#include "hotspot/code/code_cache.h"
#include "hotspot/values/constant_pool.h"
#include "repl/address.h"
#include "repl/source_search.h"
#include "stack/symboliser.h"

#define MARK "=>"

enum {
    SOURCE_LINES = 10,
    TAB_WIDTH = 8,
    INSTRUCTIONS_AROUND = 8,
    LONGEST_INSTRUCTION = 16,
    RUN_UP_LIMIT = 256 * 1024,
};

static void say_source_line(struct session *session, int number, bool current, const char *start,
                            const char *end)
{
    AUTO_TEXT struct text text = {0};
    for (; start < end; start++) {
        if (*start == '\t')
            text_printf(&text, "%*s", (int)(TAB_WIDTH - text.length % TAB_WIDTH), "");
        else
            text_add_char(&text, *start);
    }
    say(session, "%2s %5d  %s", current ? MARK : "", number, text_string(&text));
}

/* Gives the number of the line after the last one that it passed. */
static int say_source(struct session *session, const char *content, int first, int current)
{
    content = after_byte_order_mark(content);
    int number = 1;
    for (; *content && number - SOURCE_LINES < first; number++) {
        const char *end = content + strcspn(content, "\r\n");
        if (number >= first)
            say_source_line(session, number, number == current, content, end);
        content = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != '\0');
    }
    return number;
}

/* The selected frame if it has a source line, or else its nearest caller that has. */
static const struct location *location_with_line(struct session *session, size_t *number)
{
    for (*number = session->selected; *number < session->frames.count; ++*number) {
        const struct location *location = session_location(session, *number);
        if (location->file && location->line)
            return location;
    }
    return NULL;
}

static bool list_source(struct session *session, struct source *source, size_t number,
                        size_t centre, struct error *error)
{
    const struct location *location = session_location(session, number);
    int first = session->next_source_line;
    if (centre || !first) {
        first = (centre ? (int)centre : location->line) - SOURCE_LINES / 2;
        first = first < 1 ? 1 : first;
        if (number != session->selected)
            say_frame(session, number);
        say(session, "%s:", text_string(&source->origin));
    }
    int next = say_source(session, text_string(&source->content), first, location->line);
    if (next <= first)
        return fail(error, ERROR_USAGE, "%s has only %d lines", text_string(&source->origin),
                    next - 1);
    session->next_source_line = next;
    return true;
}

bool run_list(struct session *session, const struct command_line *line, struct error *error)
{
    size_t centre = 0, number;
    if (!session_has_frame(session, error) ||
        (line->word_count && !parse_count(line->argument, "LINE", &centre, error)))
        return false;
    const struct location *location = location_with_line(session, &number);
    if (!location)
        return fail(error, ERROR_NOT_FOUND,
                    "neither frame %zu nor any of its callers has a source line",
                    session->selected);
    struct source source = {0};
    bool listed =
        source_find(session->inspection, location,
                    (const char *const *)session->source_places.items, session->source_places.count,
                    &source)
            ? list_source(session, &source, number, centre, error)
            : fail(error, ERROR_NOT_FOUND,
                   "cannot find %s, the source of frame %zu; `directory PATH` adds a place",
                   location->file, number);
    source_free(&source);
    return listed;
}

bool run_directory(struct session *session, const struct command_line *line, struct error *error)
{
    const char *path = line->argument, *home = getenv("HOME");
    struct stat status;
    if (home && path[0] == '~' && path[1] == '/')
        path = arena_printf(&session->scratch, "%s%s", home, path + 1);
    if (line->word_count && stat(path, &status) != 0)
        return fail_errno(error, "%s", path);
    if (line->word_count)
        VEC_PUSH(&session->source_places, alloc_string(path));
    session->next_source_line = 0;
    VEC_EACH(&session->source_places, place)
        say(session, "Sources are sought in %s", *place);
    if (!session->source_places.count)
        say(session, "No places were added; see `help list`.");
    return true;
}

static bool say_bytecodes(struct session *session, const struct location *location,
                          const uint8_t *code, struct error *error)
{
    struct vm *vm = session->inspection->vm;
    const struct method *method = method_of(session->inspection, location);
    AUTO_TEXT struct text text = {0};
    struct bytecode bytecode;
    int previous_line = 0;
    for (size_t bci = 0; bci < method->code_size && session_goes_on(session);
         bci += bytecode.length) {
        text.length = 0;
        if (!bytecode_decode(code, method->code_size, bci, &bytecode, &text))
            return fail(error, ERROR_NOT_FOUND, "the bytecode at %zu, number %u, is unknown", bci,
                        code[bci]);
        text_add_char(&text, ' ');
        if (bytecode.table != POOL_NONE && !text_add_constant(&text, vm, method, &bytecode))
            text_add(&text, vm->target->packed ? "<not in the pack>" : "<unreadable constant>");
        int line = method_line(vm, method, (int)bci);
        if (line && line != previous_line)
            say(session, "line %d:", line);
        previous_line = line;
        say(session, "%2s %5zu: %s", (int)bci == location->bci ? MARK : "", bci,
            text_string(&text));
    }
    return true;
}

bool run_bytecode(struct session *session, const struct command_line *line, struct error *error)
{
    (void)line;
    size_t number;
    if (!session_java_frame(session, &number, error) || !session_has_memory(session, error))
        return false;
    struct vm *vm = session->inspection->vm;
    const struct location *location = session_location(session, number);
    const struct method *method = method_of(session->inspection, location);
    uint8_t *code = arena_alloc(&session->scratch, method->code_size);
    if (method_at(vm, method->address) != method || !method_copy_bytecodes(vm, method, code))
        return fail(error, ERROR_NOT_FOUND,
                    "the bytecodes of %s are %s, or were freed after the snapshot", method->name,
                    target_unreadable(vm->target));
    say_frame(session, number);
    return say_bytecodes(session, location, code, error);
}

static bool read_instruction(struct session *session, uint64_t address,
                             struct machine_instruction *instruction)
{
    uint8_t code[LONGEST_INSTRUCTION];
    size_t size = sizeof code;
    while (size && !target_read_cached(session->inspection->target, address, code, size))
        size--;
    if (size)
        disassemble_one(session->disassembler, code, size, address, instruction);
    return size > 0;
}

static uint64_t start_of_code(struct session *session, const struct frame *frame)
{
    if (frame->kind == FRAME_COMPILED || frame->kind == FRAME_STUB)
        return frame->blob->code_begin;
    if (frame->kind == FRAME_NATIVE)
        return frame->pc - session_location(session, session->selected)->symbol_offset;
    const struct codelet *codelet = interpreter_codelet_at(session->inspection->vm, frame->pc);
    return codelet ? codelet->begin : frame->pc;
}

/* Instructions cannot be decoded backwards, so it takes a run-up from a known boundary. */
static size_t back_up(struct session *session, uint64_t boundary, uint64_t *address)
{
    uint64_t recent[INSTRUCTIONS_AROUND];
    size_t passed = 0;
    struct machine_instruction instruction;
    for (; boundary < *address && *address - boundary < RUN_UP_LIMIT &&
           read_instruction(session, boundary, &instruction);
         boundary += instruction.size)
        recent[passed++ % INSTRUCTIONS_AROUND] = boundary;
    if (boundary != *address || !passed)
        return 0;
    size_t steps = passed < INSTRUCTIONS_AROUND ? passed : INSTRUCTIONS_AROUND;
    *address = recent[(passed - steps) % INSTRUCTIONS_AROUND];
    return steps;
}

static bool say_instructions(struct session *session, uint64_t address, size_t count,
                             struct error *error)
{
    uint64_t pc = session->frames.count ? session_frame(session, session->selected)->pc : 0;
    AUTO_TEXT struct text remark = {0};
    for (struct machine_instruction instruction; count > 0 && session_goes_on(session);
         count--, address += instruction.size) {
        if (!read_instruction(session, address, &instruction))
            return fail(error, ERROR_NOT_FOUND, "the code at 0x%016" PRIx64 " is %s", address,
                        target_unreadable(session->inspection->target));
        remark.length = 0;
        add_annotation(&remark, session, instruction.reference);
        say(session, "%2s 0x%016" PRIx64 ":  %s%s%s", address == pc ? MARK : "", address,
            instruction.text, remark.length ? "  ;" : "", text_string(&remark) + !!remark.length);
    }
    return true;
}

static bool disassemble_frame(struct session *session, struct error *error)
{
    if (!session_has_frame(session, error))
        return false;
    const struct frame *frame = session_frame(session, session->selected);
    if ((frame->kind == FRAME_COMPILED || frame->kind == FRAME_STUB) &&
        !blob_is_current(session->inspection->vm, frame->blob))
        return fail(error, ERROR_NOT_FOUND,
                    session->inspection->target->packed
                        ? "this frame's code is not in the pack"
                        : "this frame's code was freed after the snapshot; try `refresh`");
    uint64_t address = frame->pc;
    size_t before = back_up(session, start_of_code(session, frame), &address);
    say_frame(session, session->selected);
    return say_instructions(session, address, before + INSTRUCTIONS_AROUND, error);
}

bool run_disassemble(struct session *session, const struct command_line *line, struct error *error)
{
    if (!session->disassembler)
        session->disassembler = disassembler_open(session->inspection->target->cpu, error);
    if (!session->disassembler || !session_has_memory(session, error))
        return false;
    if (!line->word_count)
        return disassemble_frame(session, error);
    uint64_t address;
    size_t count = (size_t)2 * INSTRUCTIONS_AROUND;
    return evaluate_address(session, line->words[0], &address, error) &&
           (line->word_count < 2 || parse_count(line->words[1], "COUNT", &count, error)) &&
           say_instructions(session, address, count, error);
}
