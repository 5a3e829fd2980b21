/*
 * HotSpot catches a fault, reports it and calls abort, so the core's own signal is rarely the
 * cause. That lies in a signal frame further down the same stack.
 */
#include "dump/findings/crash.h"

#include <signal.h>

#include "dump/crash_signal.h"
#include "dump/findings/crash_facts.h"

enum {
    /* With less stack than this, the kernel cannot start a handler or the handler cannot run. */
    HANDLER_ROOM = 16 << 10,
    STACK_PROBE_REACH = 128 << 10,
    LARGEST_FRAME = 64 << 20,
};

static bool is_recorded_thread(const struct dump_thread *thread, const struct crash_record *record)
{
    const struct thread *ids = &thread->thread;
    return (record->nid && ids->nid == record->nid) ||
           (record->thread && ids->java_thread == record->thread) ||
           (thread->snapshot && snapshot_bytes(thread->snapshot, record->on_stack, 1));
}

/* The VM knows better than the kernel: when a report hangs, it is the watcher that aborts. */
static struct dump_thread *crashed_thread(struct dump *dump, const struct crash *crash)
{
    struct dump_thread *recorded = NULL;
    struct dump_thread *signalled = NULL;
    /* A mounted virtual thread shares its carrier's tid, and has the upper frames. */
    VEC_EACH(&dump->threads, thread) {
        if (crash->record_status == RECORD_READ && is_recorded_thread(thread, &crash->record) &&
            (!recorded || thread->thread.is_virtual))
            recorded = thread;
        if (thread->thread.tid == crash->core->signalled_tid &&
            (!signalled || thread->thread.is_virtual))
            signalled = thread;
    }
    return recorded ? recorded : signalled;
}

static bool read_signal(struct target *target, uint64_t address, struct signal_info *signal)
{
    uint8_t bytes[SIGNAL_INFO_BYTES];
    if (!target_read(target, address, bytes, sizeof bytes))
        return false;
    *signal = signal_info_decode(bytes);
    return crash_signal_name(signal->number) != NULL;
}

/* The outermost: a report may fault again, and a harmless signal's handler may be what faults. */
static bool find_signal_frame(struct target *target, struct crash *crash)
{
    const struct dump_thread *thread = crash->thread;
    for (size_t i = thread->frame_count; i-- > 0;) {
        uint64_t address = thread->frames[i].sp + target->cpu->signal_info_offset;
        struct signal_info signal;
        if (!(thread->frames[i].flags & FRAME_SIGNAL) ||
            (crash->record.signal && address != crash->record.signal_info) ||
            !read_signal(target, address, &signal))
            continue;
        crash->signal = signal;
        crash->signal_detailed = crash->handled = true;
        crash->frame = i + 1;
        return true;
    }
    return false;
}

/* Keeps the thread's certain frames that lie above `lower`, and puts `lower` after them. */
static void graft(struct dump *dump, struct crash *crash, struct stack *lower)
{
    struct dump_thread *thread = crash->thread;
    struct stack joined = {.end = WALK_NO_UNWIND_DATA};
    for (const struct frame *frame = thread->frames;
         joined.frames.count < thread->frame_count && frame->sp < lower->frames.items->sp &&
         !(frame->flags & (FRAME_AFTER_GAP | FRAME_APPROXIMATE));
         frame++)
        VEC_PUSH(&joined.frames, *frame);
    crash->frame = joined.frames.count;
    lower->frames.items->flags |= FRAME_AFTER_GAP;
    VEC_EACH(&lower->frames, frame)
        VEC_PUSH(&joined.frames, *frame);
    dump_set_stack(dump, thread, &joined, thread->snapshot);
    stack_free(&joined);
}

/* Without the C library's file, the walk may not get through the handler. The VM knows the way. */
static void follow_record(struct dump *dump, struct crash *crash)
{
    struct inspection *inspection = dump->inspection;
    struct dump_thread *thread = crash->thread;
    crash->handled = true;
    crash->frame = thread->frame_count;
    crash->signal_detailed =
        read_signal(inspection->target, crash->record.signal_info, &crash->signal) &&
        crash->signal.number == crash->record.signal;
    struct cursor cursor = {.interrupted = true};
    if (!crash->signal_detailed) {
        crash->signal = (struct signal_info){.number = crash->record.signal};
    } else if (thread->snapshot &&
               interrupted_registers(inspection->target->cpu, thread->snapshot,
                                     crash->record.signal_info, &cursor.registers)) {
        struct stack lower = {0};
        walk_stack_from(inspection, &thread->thread, thread->snapshot, &cursor, &lower);
        if (lower.frames.count)
            graft(dump, crash, &lower);
        stack_free(&lower);
    }
}

static bool is_stack_overflow(const struct target *target, const struct crash *crash)
{
    const struct dump_thread *thread = crash->thread;
    if (crash->signal.number != SIGSEGV || !signal_is_fault(&crash->signal) ||
        crash->frame >= thread->frame_count)
        return false;
    uint64_t sp = thread->frames[crash->frame].sp;
    uint64_t low = thread->thread.stack_low;
    bool leapt_the_guard = sp < low && low - sp < LARGEST_FRAME;
    bool at_guard = core_is_writable(target, sp + STACK_PROBE_REACH / 2) &&
                    !(core_is_writable(target, sp) && core_is_writable(target, sp - HANDLER_ROOM));
    if (!leapt_the_guard && !at_guard)
        return false;
    uint64_t address = crash->signal.address;
    return !signal_has_address(&crash->signal) ||
           (address + STACK_PROBE_REACH >= sp &&
            address < (leapt_the_guard ? low : sp) + STACK_PROBE_REACH);
}

/* A debugger also stops at breakpoints, and at the faults that Java code takes on purpose. */
static bool ended_by_signal(const struct crash *crash)
{
    int number = crash->core->signal.number;
    if (!crash->core->from_debugger)
        return crash_signal_name(number) != NULL;
    return (number == SIGABRT || signal_is_fault(&crash->core->signal)) && number != SIGTRAP &&
           crash->thread->frame_count && crash->thread->frames->kind == FRAME_NATIVE;
}

void find_crash(struct dump *dump)
{
    struct target *target = dump->inspection->target;
    struct crash crash = {.core = core_summary(target)};
    if (!crash.core)
        return;
    crash.record_status = crash_record_read(dump->inspection, &dump->arena, &crash.record);
    crash.thread = crashed_thread(dump, &crash);
    if (!crash.thread || (crash.record_status != RECORD_READ && !ended_by_signal(&crash)))
        return;
    if (crash.record_status == RECORD_UNKNOWN && crash.thread->snapshot &&
        crash_record_search(target->cpu, crash.thread->snapshot, &crash.record))
        crash.record_status = RECORD_READ;
    if (ended_by_signal(&crash)) {
        crash.signal = crash.core->signal;
        crash.signal_detailed = crash.core->signal_detailed;
    }
    /* After an error of the VM's own, any signal frame comes from writing the report. */
    bool internal_error = crash.record_status == RECORD_READ && !crash.record.signal;
    if (!internal_error && !find_signal_frame(target, &crash) && crash.record.signal)
        follow_record(dump, &crash);
    crash.stack_overflow = is_stack_overflow(target, &crash);

    size_t index = (size_t)(crash.thread - dump->threads.items);
    struct finding finding = {.kind = FINDING_CRASH,
                              .threads = arena_copy(&dump->arena, &index, sizeof index),
                              .thread_count = 1,
                              .frame = crash.frame,
                              .signal = crash_signal_name(crash.signal.number),
                              .has_address = signal_has_address(&crash.signal),
                              .address = crash.signal.address};
    crash_put_in_words(dump, &crash, &finding);
    crash.thread->selected = true;
    VEC_PUSH(&dump->findings, finding);
}
