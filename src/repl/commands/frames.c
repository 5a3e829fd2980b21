/* Commands that show stacks and move in them. */
#include "repl/commands/commands.h"

#include "dump/threads/frames.h"
#include "pack/rewalk.h"
#include "repl/address.h"
#include "report/dump/frame_text.h"
#include "report/dump/locals.h"
#include "report/dump/locks_text.h"
#include "report/dump/text.h"

static void add_frame_line(struct session *session, const struct location *location, size_t number,
                           unsigned parts)
{
    struct text *text = &session->out->text;
    if (parts & SHOW_NUMBERS)
        text_printf(text, "#%-2zu ", number);
    text_add_location(text, location, session->color);
    text_add_char(text, '\n');
}

void say_frame(struct session *session, size_t number)
{
    add_frame_line(session, session_location(session, number), number, SHOW_NUMBERS);
}

/* Shows the frames numbered from `first` up to, but without, `end`. */
static void say_frames(struct session *session, const struct dump_thread *thread, size_t first,
                       size_t end, unsigned parts)
{
    struct text *text = &session->out->text;
    numbered_frames frames = {0};
    number_frames(thread, &frames);
    for (size_t i = first; i < end && i < frames.count && session_goes_on(session); i++) {
        struct numbered_frame frame = frames.items[i];
        const struct location *location = location_of(thread, frame);
        if (frame.depth == 0 && frames_are_missing_above(thread, frame.physical))
            say(session, "!  frames are missing here");
        if (!is_java(location) && !(parts & SHOW_NATIVE))
            continue;
        add_frame_line(session, location, i, parts);
        text_add_location_locks(text, thread, frame.physical, frame.depth, session->color);
        if (parts & SHOW_LOCALS)
            text_add_locals(text, thread, frame.physical, frame.depth, session->color);
    }
    if (end < frames.count)
        say(session, "(%zu more)", frames.count - end);
    else
        text_add_incomplete(text, thread, session->color);
    VEC_FREE(&frames);
}

void say_stack(struct session *session, const struct dump_thread *thread, unsigned parts)
{
    if (parts & SHOW_HEADER) {
        text_add_thread_header(&session->out->text, thread, session->color);
        text_add_thread_locks(&session->out->text, thread, session->color);
    }
    say_frames(session, thread, 0, SIZE_MAX, parts);
}

bool run_bt(struct session *session, const struct command_line *line, struct error *error)
{
    unsigned parts = SHOW_NUMBERS | SHOW_NATIVE;
    size_t first = 0, end = SIZE_MAX, count;
    for (size_t i = 0; i < line->word_count; i++) {
        const char *word = line->words[i];
        if (strcmp(word, "full") == 0)
            parts |= SHOW_LOCALS;
        else if (!parse_count(word + (word[0] == '-'), "N", &count, error))
            return false;
        else if (word[0] != '-')
            end = count;
        else if (count < session->frames.count)
            first = session->frames.count - count;
    }
    say_frames(session, session->thread, first, end, parts);
    return true;
}

static bool go_to_frame(struct session *session, size_t number)
{
    session_select_frame(session, number);
    say_frame(session, number);
    return true;
}

bool run_frame(struct session *session, const struct command_line *line, struct error *error)
{
    size_t number = session->selected;
    const char *word = line->argument + (line->argument[0] == '#');
    if (!session_has_frame(session, error) ||
        (line->word_count && !parse_count(word, "N", &number, error)))
        return false;
    if (number >= session->frames.count)
        return fail(error, ERROR_USAGE, "there is no frame %zu: this thread's are 0 to %zu", number,
                    session->frames.count - 1);
    return go_to_frame(session, number);
}

/* As in gdb, a count that goes too far stops at the end. */
static bool count_steps(struct session *session, const struct command_line *line, size_t room,
                        const char *end, size_t *steps, struct error *error)
{
    *steps = 1;
    if (!session_has_frame(session, error) ||
        (line->word_count && !parse_count(line->argument, "N", steps, error)))
        return false;
    *steps = *steps < room ? *steps : room;
    return room || fail(error, ERROR_USAGE, "frame %zu is the %s", session->selected, end);
}

bool run_up(struct session *session, const struct command_line *line, struct error *error)
{
    size_t steps, room = session->frames.count - 1 - session->selected;
    return count_steps(session, line, room, "outermost", &steps, error) &&
           go_to_frame(session, session->selected + steps);
}

bool run_down(struct session *session, const struct command_line *line, struct error *error)
{
    size_t steps;
    return count_steps(session, line, session->selected, "innermost", &steps, error) &&
           go_to_frame(session, session->selected - steps);
}

bool run_ps(struct session *session, const struct command_line *line, struct error *error)
{
    (void)line, (void)error;
    say_stack(session, session->thread, SHOW_HEADER | SHOW_NUMBERS);
    return true;
}

bool run_locks(struct session *session, const struct command_line *line, struct error *error)
{
    (void)line, (void)error;
    const struct dump_thread *thread = session->thread;
    struct text *text = &session->out->text;
    text_add_thread_header(text, thread, session->color);
    text_add_thread_locks(text, thread, session->color);
    for (size_t i = 0; i < session->frames.count && session_goes_on(session); i++) {
        struct numbered_frame frame = session->frames.items[i];
        size_t count;
        locks_at(&thread->locks, frame.physical, frame.depth, &count);
        if (count)
            say_frame(session, i);
        text_add_location_locks(text, thread, frame.physical, frame.depth, session->color);
    }
    if (!thread->locks.count && !thread->locks.others && !thread->locks.wait)
        say(session, "No locks were found.");
    text_add_incomplete(text, thread, session->color);
    return true;
}

/* A pc that some frame of the snapshot returns to is no interrupted one. */
static bool was_interrupted(const struct frame *frames, size_t count,
                            const struct registers *registers)
{
    for (size_t i = 0; i < count; i++)
        if (frames[i].pc == registers->pc)
            return frames[i].flags & FRAME_INTERRUPTED;
    return true;
}

static void say_walk(struct session *session, const struct dump_thread *owner,
                     const struct stack *stack)
{
    const struct snapshot *snapshot = capture_of(&session->builder, owner)->snapshot;
    struct dump_builder scratch = {.inspection = session->inspection};
    size_t index = builder_add_thread(&scratch, owner->thread);
    struct dump_thread *thread = thread_at(&scratch, index);
    dump_set_stack(&scratch, thread, stack, snapshot ? snapshot : &(struct snapshot){0});
    say_stack(session, thread, SHOW_NATIVE);
    dump_builder_free(&scratch);
}

static bool walk_from(struct session *session, const uint64_t sp_fp_pc[3], struct error *error)
{
    const struct dump_thread *owner = thread_whose_copy_holds(session, sp_fp_pc[0]);
    if (!owner)
        return fail(error, ERROR_USAGE, "sp %#lx is not in the used part of any thread's stack",
                    sp_fp_pc[0]);
    const struct cpu *cpu = session->inspection->target->cpu;
    struct cursor start = {.registers.pc = sp_fp_pc[2]};
    register_set(&start.registers, cpu->sp, sp_fp_pc[0]);
    if (sp_fp_pc[1])
        register_set(&start.registers, cpu->fp, sp_fp_pc[1]);
    const struct thread_capture *capture = capture_of(&session->builder, owner);
    start.interrupted = was_interrupted(capture->frames, owner->frame_count, &start.registers);

    struct stack stack = {0};
    walk_stack_from(session->inspection, &owner->thread, capture->snapshot, &start, &stack);
    say_walk(session, owner, &stack);
    stack_free(&stack);
    return true;
}

bool run_pns(struct session *session, const struct command_line *line, struct error *error)
{
    uint64_t registers[3];
    if (!line->word_count) {
        say_stack(session, session->thread, SHOW_NATIVE);
        return true;
    }
    if (line->word_count != COUNT_OF(registers))
        return fail(error, ERROR_USAGE, "usage: pns [SP FP PC]; write 0 for an unknown fp");
    for (size_t i = 0; i < COUNT_OF(registers); i++)
        if (!evaluate_address(session, line->words[i], &registers[i], error))
            return false;
    return session_has_memory(session, error) && walk_from(session, registers, error);
}

bool run_rewalk(struct session *session, const struct command_line *line, struct error *error)
{
    (void)line;
    if (session->jvm != JVM_IN_CORE)
        return fail(error, ERROR_USAGE,
                    "that is for a pack or a core; `refresh` walks a running JVM anew");
    if (!session_has_memory(session, error))
        return false;
    struct stack stack = {0};
    bool walked = !capture_of(&session->builder, session->thread)->code_moved &&
                  rewalk(session->inspection, &session->builder, session->thread, &stack);
    if (walked)
        say_walk(session, session->thread, &stack);
    stack_free(&stack);
    return walked ||
           fail(error, ERROR_NOT_FOUND,
                "the memory that this thread's walk read is %s; `pns` shows what that walk found",
                target_lack(session->inspection->target));
}
