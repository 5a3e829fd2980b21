#include "repl/address.h"

#include "base/notice.h"
#include "hotspot/heap/guard.h"
#include "native/module_symbols.h"
#include "native/unwind/unwind.h"
#include "repl/syntax.h"
#include "repl/value.h"

const struct dump_thread *thread_whose_copy_holds(const struct session *session, uint64_t address)
{
    VEC_EACH(&session->builder.captures, capture)
        if (capture->snapshot && snapshot_bytes(capture->snapshot, address, sizeof(uint64_t)))
            return thread_at(&session->builder,
                             (size_t)(capture - session->builder.captures.items));
    return NULL;
}

static const struct snapshot *selected_snapshot(const struct session *session)
{
    const struct snapshot *snapshot = capture_of(&session->builder, session->thread)->snapshot;
    return snapshot && snapshot->method != CAPTURE_FAILED ? snapshot : NULL;
}

/* Unwinding a signal's trampoline restores every register that the kernel saved. */
static bool registers_below_signal(struct session *session, const struct snapshot *snapshot,
                                   const struct frame *trampoline, struct registers *registers)
{
    struct cursor cursor = {.registers.pc = trampoline->pc};
    register_set(&cursor.registers, session->inspection->target->cpu->sp, trampoline->sp);
    if (native_step(session->inspection->modules, trampoline->module, snapshot, &cursor) !=
        NATIVE_STEPPED_SIGNAL)
        return false;
    *registers = cursor.registers;
    return true;
}

bool nearest_registers(struct session *session, struct frame_registers *found, struct error *error)
{
    const struct snapshot *snapshot = selected_snapshot(session);
    *found = (struct frame_registers){0};
    if (!snapshot)
        return fail(error, ERROR_NOT_FOUND, "this thread has no registers: %s",
                    !session->thread->thread.tid          ? "it is not mounted"
                    : session->inspection->target->packed ? "they are not in the pack"
                                                          : "it was not captured");
    if (session->frames.count && !session->thread->thread.is_virtual &&
        capture_of(&session->builder, session->thread)->frames[0].flags & FRAME_CARRIER)
        return fail(error, ERROR_USAGE,
                    "this thread's registers are in use by the virtual thread it carries");
    for (found->frame = session->selected; found->frame > 0; found->frame--) {
        const struct frame *callee = session_frame(session, found->frame - 1);
        if (callee->flags & FRAME_SIGNAL && session->frames.items[found->frame].depth == 0 &&
            registers_below_signal(session, snapshot, callee, &found->registers))
            return true;
    }
    found->registers = snapshot->registers;
    found->at_rest = snapshot->method == CAPTURE_RESTING;
    return true;
}

static int register_number(const struct cpu *cpu, const char *name)
{
    if (strcmp(name, "sp") == 0)
        return cpu->sp;
    if (strcmp(name, "fp") == 0)
        return cpu->fp;
    for (int number = 0; number < cpu->register_count; number++)
        if (strcasecmp(name, cpu->register_names[number]) == 0)
            return number;
    return NO_REGISTER;
}

bool register_value(struct session *session, const char *name, uint64_t *value, struct error *error)
{
    const struct cpu *cpu = session->inspection->target->cpu;
    int number = register_number(cpu, name);
    bool is_pc = strcmp(name, "pc") == 0 || strcmp(name, "rip") == 0;
    if (!is_pc && number == NO_REGISTER)
        return fail(error, ERROR_NOT_FOUND, "%s has no register $%s", cpu->name, name);
    if (!session_has_frame(session, error))
        return false;
    const struct frame *frame = session_frame(session, session->selected);
    if (is_pc || number == cpu->sp || number == cpu->fp) {
        *value = is_pc ? frame->pc : number == cpu->sp ? frame->sp : frame->fp;
        return true;
    }
    struct frame_registers nearest;
    if (!nearest_registers(session, &nearest, error))
        return false;
    if (frame != session_frame(session, nearest.frame))
        return fail(error, ERROR_NOT_FOUND, "$%s is not known in this frame, but in frame %zu",
                    name, nearest.frame);
    if (!register_known(&nearest.registers, number))
        return fail(error, ERROR_NOT_FOUND, "$%s is unknown%s", name,
                    nearest.at_rest ? ", as the thread was not stopped; --freeze stops it" : "");
    *value = nearest.registers.value[number];
    return true;
}

static bool library_or_symbol(struct session *session, const char *name, uint64_t *address)
{
    struct modules *modules = session->inspection->modules;
    for (size_t i = 0; i < modules_count(modules); i++) {
        struct module *module = modules_get(modules, i);
        *address = module_start(module);
        if (strcmp(name, basename(module_path(module))) == 0)
            return true;
    }
    for (size_t i = 0; i < modules_count(modules); i++)
        if (module_find_export(modules_get(modules, i), name, address))
            return true;
    for (size_t i = 0; i < modules_count(modules); i++)
        if (module_find_symbol(modules_get(modules, i), name, address))
            return true;
    return false;
}

static bool address_in_value(struct session *session, const char *name,
                             const struct shown_value *value, uint64_t *address,
                             struct error *error)
{
    const struct java_value *java = &value->java;
    *address = java->type == TYPE_REFERENCE ? java->object.address : java->bits;
    if (java->state == VALUE_KNOWN && java->type == TYPE_REFERENCE && java->object.klass) {
        if (may_have_moved(session, value) && session->jvm != JVM_ENDED)
            notice("a collection has run since the snapshot, so %s may have moved", name);
        return can_look_into(session, value, name, error);
    }
    return (java->state == VALUE_KNOWN && (java->type == 'J' || java->type == TYPE_RAW)) ||
           fail(error, ERROR_USAGE, "%s is %s, which is no address", name, value->text);
}

static bool evaluate_base(struct session *session, const char *word, uint64_t *address,
                          struct error *error)
{
    if (parse_number(word, address))
        return true;
    if (word[0] == '$')
        return register_value(session, word + 1, address, error);
    struct shown_value value;
    if (evaluate_path(session, word, &value, error))
        return address_in_value(session, word, &value, address, error);
    if (library_or_symbol(session, word, address))
        return true;
    return strpbrk(word, ".[") == NULL &&
           fail(error, ERROR_USAGE, "'%s' is no number, register, variable, library or symbol",
                word);
}

bool evaluate_address(struct session *session, const char *word, uint64_t *address,
                      struct error *error)
{
    /* A frame's line has its place in brackets: [libc.so.6+0xd3df2]. */
    size_t length = strlen(word);
    if (length > 2 && word[0] == '[' && word[length - 1] == ']')
        word = arena_string(&session->scratch, word + 1, length - 2);
    uint64_t offset;
    if (!evaluate_base(session, split_offset(word, &session->scratch, &offset), address, error))
        return false;
    *address += offset;
    return true;
}

void complete_address(struct session *session, struct completions *completions)
{
    const char *space = strrchr(completions->prefix, ' ');
    completions->prefix = space ? space + 1 : completions->prefix;
    completions_offer(completions, "$pc");
    completions_offer(completions, "$sp");
    completions_offer(completions, "$fp");
    complete_path(session, completions);
}

static void add_frame_number(struct text *text, const struct session *session,
                             const struct dump_thread *thread, uint64_t address)
{
    const struct frame *frames = capture_of(&session->builder, thread)->frames;
    for (size_t i = 0, number = 0; i + 1 < thread->frame_count; i++) {
        number += thread->sites[i]->count;
        if (address >= frames[i].sp && address < frames[i + 1].sp) {
            text_printf(text, ", frame #%zu", number - 1);
            return;
        }
    }
}

void add_explanation(struct text *text, struct session *session,
                     const struct address_meaning *meaning)
{
    if (meaning->kind == ADDRESS_OBJECT) {
        text_printf(text, "object %s", value_of_object(session, meaning->object).text);
        return;
    }
    text_add_meaning(text, session->inspection, meaning);
    if (meaning->kind == ADDRESS_STACK)
        add_frame_number(text, session, meaning->thread, meaning->address);
}

void add_annotation(struct text *text, struct session *session, uint64_t word)
{
    size_t length = text->length;
    struct heap_guard guard = heap_guard(session->inspection->vm, NULL);
    while (heap_guard_next(&guard)) {
        struct address_meaning meaning = session_identify(session, word);
        text->length = length;
        if (meaning.kind != ADDRESS_UNREADABLE && meaning.kind != ADDRESS_DATA) {
            text_add(text, "  ");
            add_explanation(text, session, &meaning);
        }
    }
}
