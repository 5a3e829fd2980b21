#include "repl/session.h"

#include "arch/disassembler.h"
#include "base/escape.h"
#include "base/notice.h"
#include "dump/capture.h"
#include "hotspot/heap/guard.h"
#include "pack/recall.h"
#include "repl/terminal.h"
#include "report/dump/heap_note.h"
#include "target/live/live.h"

void number_frames(const struct dump_thread *thread, numbered_frames *frames)
{
    frames->count = 0;
    for (uint32_t physical = 0; physical < thread->frame_count; physical++)
        for (uint32_t depth = 0; depth < thread->sites[physical]->count; depth++)
            VEC_PUSH(frames, {physical, depth});
}

void session_select_frame(struct session *session, size_t number)
{
    session->selected = number;
    session->next_source_line = 0;
}

void session_select_thread(struct session *session, const struct dump_thread *thread)
{
    session->thread = thread;
    number_frames(thread, &session->frames);
    session_select_frame(session, 0);
}

static bool same_thread(const struct thread *a, const struct thread *b)
{
    return a->is_virtual == b->is_virtual &&
           (a->is_virtual ? a->java_id == b->java_id : a->tid == b->tid);
}

/* The thread that was selected before, or one in trouble, or the first that runs Java. */
static const struct dump_thread *thread_to_select(const struct dump *dump,
                                                  const struct dump_thread *previous)
{
    VEC_EACH(&dump->threads, thread)
        if (previous && same_thread(&thread->thread, &previous->thread))
            return thread;
    if (previous)
        notice("the selected thread has ended");
    VEC_EACH(&dump->findings, finding)
        if (finding->thread_count)
            return &dump->threads.items[finding->threads[0]];
    VEC_EACH(&dump->threads, thread)
        if (thread->thread.java_thread)
            return thread;
    return dump->threads.items;
}

/* Above a fault are only the signal handler and the VM's report. */
static void select_fault(struct session *session)
{
    const struct crash *crash = session->builder.dump.crash;
    if (!crash || session->thread != thread_at(&session->builder, crash->thread))
        return;
    for (size_t i = session->frames.count; i-- > 0;)
        if (session->frames.items[i].physical == crash->frame)
            session_select_frame(session, i);
}

static bool freeze(struct session *session, struct error *error)
{
    struct target *target = session->inspection->target;
    if (session->inspection->vm)
        heap_await_rest(session->inspection->vm, &(uint64_t){HEAP_PATIENCE_NS});
    if (!live_freeze(target, error))
        return false;
    session->jvm = JVM_FROZEN;
    if (live_freeze_missed(target))
        notice("%zu threads would not stop", live_freeze_missed(target));
    return true;
}

bool session_take_snapshot(struct session *session, struct error *error)
{
    if (session->jvm == JVM_ENDED)
        return fail(error, ERROR_ENDED, "the JVM has ended; the last snapshot stays");
    if (session->freeze && session->jvm == JVM_RUNNING && !freeze(session, error))
        return false;
    struct dump_options options = {
        .locals = true,
        .unmounted_virtual = session->unmounted_virtual,
        .may_stop = !session->never_stop,
        .keep_snapshots = true,
    };
    struct dump_builder builder = {0};
    if (!dump_take_or_recall(session->inspection, &options, &builder, error) ||
        (!builder.dump.threads.count &&
         !fail(error, ERROR_NOT_FOUND, "the target has no threads"))) {
        dump_builder_free(&builder);
        return false;
    }
    modules_report_gaps(session->inspection->modules);
    const struct dump_thread *thread = thread_to_select(&builder.dump, session->thread);
    dump_builder_free(&session->builder);
    session->builder = builder;
    notice_heap_note(&builder.dump);
    session->changed_since_dump =
        session->jvm == JVM_RUNNING || (builder.dump.target.packed && builder.dump.target.live);
    session_select_thread(session, thread);
    select_fault(session);
    return true;
}

void session_follow_jvm(struct session *session)
{
    struct target *target = session->inspection->target;
    if (session->jvm == JVM_IN_CORE || session->jvm == JVM_ENDED)
        return;
    if (!live_is_alive(target)) {
        session->jvm = JVM_ENDED;
        notice("the JVM has ended; the snapshot's stacks, locals and locks stay usable");
        return;
    }
    if (session->jvm == JVM_FROZEN && !live_is_frozen(target)) {
        session->jvm = JVM_RUNNING;
        session->changed_since_dump = true;
        notice("the JVM runs again, because jpns was suspended; `refresh` freezes it anew");
    }
    if (session->jvm == JVM_RUNNING)
        inspection_advance(session->inspection);
}

void session_free(struct session *session)
{
    dump_builder_free(&session->builder);
    VEC_FREE(&session->frames);
    VEC_EACH(&session->source_places, place)
        free(*place);
    VEC_FREE(&session->source_places);
    disassembler_close(session->disassembler);
    arena_free(&session->scratch);
}

bool session_has_frame(const struct session *session, struct error *error)
{
    const char *reason = session->thread->incomplete_reason;
    return session->frames.count || fail(error, ERROR_NOT_FOUND, "this thread has no frames%s%s",
                                         reason ? ": " : "", reason ? reason : "");
}

bool session_has_vm(const struct session *session, struct error *error)
{
    if (session->inspection->target->packed)
        return session_has_memory(session, error);
    return session->inspection->vm ||
           fail(error, ERROR_UNSUPPORTED,
                "this JVM's structures are unknown, so only native frames can be inspected");
}

bool session_has_memory(const struct session *session, struct error *error)
{
    if (session->inspection->target->packed && !session->inspection->vm)
        return fail(
            error, ERROR_NOT_FOUND,
            "the JVM's structures are not in the pack; it has only stacks, locals and locks");
    return session->jvm != JVM_ENDED ||
           fail(error, ERROR_ENDED,
                "the JVM has ended, and the snapshot holds only stacks, locals and locks");
}

bool session_java_frame(const struct session *session, size_t *number, struct error *error)
{
    if (!session_has_frame(session, error))
        return false;
    for (*number = session->selected; *number < session->frames.count; ++*number) {
        const struct location *location = session_location(session, *number);
        if (is_java(location) && !location->native_method)
            return true;
    }
    return fail(error, ERROR_NOT_FOUND,
                "neither frame %zu nor any of its callers is a Java method; see `bt`",
                session->selected);
}

const struct local_list *session_locals(const struct session *session, size_t number)
{
    static const struct local_list none;
    struct numbered_frame frame = session->frames.items[number];
    const struct local_list *locals = thread_locals(session->thread, frame.physical, frame.depth);
    return locals ? locals : &none;
}

bool session_locals_frame(const struct session *session, size_t *number, struct error *error)
{
    for (*number = session->selected; *number < session->frames.count; ++*number) {
        const struct location *location = session_location(session, *number);
        if (is_java(location) &&
            (*number == session->selected ||
             (!location->native_method && session_locals(session, *number)->count)))
            return true;
    }
    return session_java_frame(session, number, error);
}

void say(struct session *session, const char *format, ...)
{
    AUTO_TEXT struct text line = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&line, format, arguments);
    va_end(arguments);
    while (line.length && line.data[line.length - 1] == ' ')
        line.length--;
    text_add_printable(&session->out->text, text_string(&line));
    text_add_char(&session->out->text, '\n');
}

void say_if_read_later(struct session *session, const char *what)
{
    if (session->changed_since_dump)
        say(session, "(read after the snapshot: %s may have changed)", what);
}

bool session_goes_on(struct session *session)
{
    /* What is said inside the heap's guard may have to be taken back. */
    if (!session->inspection->vm || !vm_heap(session->inspection->vm)->guarded)
        writer_drain(session->out);
    return !session->out->failure && !terminal_interrupted();
}

struct address_meaning session_identify(struct session *session, uint64_t address)
{
    struct address_meaning meaning = identify_address(&session->builder, address);
    bool needs_no_memory = meaning.kind == ADDRESS_STACK || meaning.kind == ADDRESS_THREAD ||
                           meaning.kind == ADDRESS_LIBRARY;
    if (session->jvm == JVM_ENDED && !needs_no_memory)
        meaning.kind = ADDRESS_UNREADABLE;
    return meaning;
}
