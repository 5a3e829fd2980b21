/* A frame as the machine sees it. */
#include "repl/commands/commands.h"

#include <inttypes.h>

#include "hotspot/code/blob.h"
#include "hotspot/code/interpreter.h"
#include "hotspot/vm_cpu.h"
#include "repl/address.h"
#include "stack/symboliser.h"

enum {
    SLOTS_SHOWN = 64
};

static const char *kind_name(const struct frame *frame)
{
    static const char *const names[] = {[FRAME_NATIVE] = "native",
                                        [FRAME_INTERPRETED] = "interpreted",
                                        [FRAME_COMPILED] = "compiled",
                                        [FRAME_STUB] = "stub"};
    return names[frame->kind];
}

static void say_kind(struct session *session, const struct frame *frame)
{
    static const struct {
        enum frame_flag flag;
        const char *words;
    } remarks[] = {
        {FRAME_APPROXIMATE, "inferred"},
        {FRAME_DEOPTIMISED, "deoptimised"},
        {FRAME_UNFINISHED, "being built or torn down"},
        {FRAME_SIGNAL, "signal trampoline"},
        {FRAME_IN_HEAP, "frozen in the heap"},
    };
    AUTO_TEXT struct text text = {0};
    for (size_t i = 0; i < COUNT_OF(remarks); i++)
        if (frame->flags & remarks[i].flag)
            text_printf(&text, ", %s", remarks[i].words);
    say(session, "kind     %s%s", kind_name(frame), text_string(&text));
}

static void say_register(struct session *session, const char *name, uint64_t value)
{
    AUTO_TEXT struct text text = {0};
    add_annotation(&text, session, value);
    say(session, "%-8s 0x%016" PRIx64 "%s", name, value, text_string(&text));
}

static void say_code(struct session *session, const struct frame *frame,
                     const struct location *location)
{
    if (is_java(location))
        say(session, "Method   0x%016" PRIx64, method_of(session->inspection, location)->address);
    if (is_java(location) && location->bci != UNKNOWN_BCI && !location->native_method)
        say(session, "bci      %d", location->bci);
    if (location->library)
        say(session, "library  %s", location->library);
    if (frame->kind != FRAME_COMPILED && frame->kind != FRAME_STUB)
        return;
    const struct blob *blob = frame->blob;
    say(session, "blob     0x%016" PRIx64 "  %s, code 0x%016" PRIx64 "-0x%016" PRIx64,
        blob->address, blob->name, blob->code_begin, blob->code_end);
    if (blob->method)
        say(session, "tier     %d (%s%s), compile id %d", blob->tier,
            location->compiler ? location->compiler : "native wrapper",
            blob->osr_bci != NOT_OSR ? ", on-stack replacement" : "", blob->compile_id);
}

static void say_inlining(struct session *session, struct numbered_frame frame)
{
    size_t count = session->thread->sites[frame.physical]->count;
    if (count > 1)
        say(session, "inlining, innermost first:");
    for (size_t depth = 0; count > 1 && depth < count; depth++)
        say_frame(session, session->selected - frame.depth + depth);
}

static const char *interpreter_slot_name(const struct vm *vm, int64_t slot)
{
    const struct {
        int slot;
        const char *name;
    } names[] = {
        {SLOT_RETURN_ADDRESS, "[return address]"},
        {SLOT_LINK, "[caller's fp]"},
        {SLOT_SENDER_SP, "[caller's sp]"},
        {SLOT_LAST_SP, "[last sp]"},
        {SLOT_METHOD, "[method]"},
        {interpreter_locals_slot(vm), "[locals]"},
        {interpreter_bcp_slot(vm), "[bcp]"},
        {interpreter_monitor_top_slot(vm), "[monitor top]"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i].slot == slot)
            return names[i].name;
    return NULL;
}

/* The caller's sp. 0 if the next frame is not the caller, or lies elsewhere. */
static uint64_t frame_end(const struct session *session, size_t physical)
{
    const struct dump_thread *thread = session->thread;
    const struct frame *frame = &capture_of(&session->builder, thread)->frames[physical],
                       *caller = frame + 1;
    if (physical + 1 == thread->frame_count || frame->flags & FRAME_SIGNAL ||
        caller->flags & FRAME_AFTER_GAP || (caller->flags ^ frame->flags) & FRAME_IN_HEAP ||
        caller->sp < frame->sp)
        return 0;
    return caller->sp;
}

static void say_slots(struct session *session, const struct frame *frame, uint64_t end)
{
    const struct dump_thread *owner = thread_whose_copy_holds(session, frame->sp);
    size_t count = (end - frame->sp) / sizeof(uint64_t);
    bool labelled = session->inspection->vm && frame->kind == FRAME_INTERPRETED &&
                    !(frame->flags & FRAME_UNFINISHED);
    if (owner && count)
        say(session, "slots:");
    for (size_t i = 0; owner && i < count && i < SLOTS_SHOWN; i++) {
        uint64_t address = frame->sp + i * sizeof address, word;
        int64_t slot = (int64_t)(address - frame->fp) / (int64_t)sizeof address;
        if (snapshot_word(capture_of(&session->builder, owner)->snapshot, address, &word))
            say_word(session, address, word,
                     labelled ? interpreter_slot_name(session->inspection->vm, slot) : NULL);
    }
    if (owner && count > SLOTS_SHOWN)
        say(session, "(%zu more: `x $sp %zu` shows all)", count - SLOTS_SHOWN, count);
}

bool run_info_frame(struct session *session, const struct command_line *line, struct error *error)
{
    (void)line;
    if (!session_has_frame(session, error))
        return false;
    struct numbered_frame numbered = session->frames.items[session->selected];
    const struct frame *frame = session_frame(session, session->selected);
    uint64_t end = frame_end(session, numbered.physical);
    say_frame(session, session->selected);
    say_kind(session, frame);
    say_register(session, "pc", frame->pc);
    say(session, "sp       0x%016" PRIx64, frame->sp);
    if (frame->fp)
        say(session, "fp       0x%016" PRIx64, frame->fp);
    else
        say(session, "fp       0, or unknown");
    if (end)
        say(session, "size     %" PRIu64 " bytes", end - frame->sp);
    say_code(session, frame, session_location(session, session->selected));
    say_inlining(session, numbered);
    if (end)
        say_slots(session, frame, end);
    return true;
}

bool run_registers(struct session *session, const struct command_line *line, struct error *error)
{
    (void)line;
    const struct cpu *cpu = session->inspection->target->cpu;
    struct frame_registers nearest;
    if (!nearest_registers(session, &nearest, error))
        return false;
    if (nearest.frame != session->selected)
        say_frame(session, nearest.frame);
    say_register(session, "pc", nearest.registers.pc);
    for (int number = 0; number < cpu->register_count; number++)
        if (register_known(&nearest.registers, number))
            say_register(session, cpu->register_names[number], nearest.registers.value[number]);
    if (nearest.at_rest)
        say(session, "(the thread was read at rest, without a stop; --freeze gives all registers)");
    return true;
}
