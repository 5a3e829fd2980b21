/*
 * HotSpot catches a fault, reports it and calls abort, so the core's own signal is rarely the
 * cause. That lies in a signal frame further down the same stack.
 */
#include "dump/crash/crash.h"

#include <signal.h>

#include "dump/crash/record.h"
#include "dump/crash/signal.h"
#include "dump/findings/crash.h"
#include "dump/threads/frames.h"

enum {
    /* With less stack than this, the kernel cannot start a handler or the handler cannot run. */
    HANDLER_ROOM = 16 << 10,
    STACK_PROBE_REACH = 128 << 10,
    LARGEST_FRAME = 64 << 20,
};

struct evidence {
    const struct core_summary *core;
    struct dump_thread *thread;
    struct thread_capture *capture;
    enum record_status record_status;
    struct crash_record record;
    struct signal_info signal; /* the first one, which a handler may have turned into another */
    bool signal_detailed;      /* more than its number is known */
    bool handled; /* a handler ran, so `signal` is not the one that ended the process */
    size_t frame;
};

static bool is_recorded_thread(const struct dump_thread *thread, const struct snapshot *snapshot,
                               const struct crash_record *record)
{
    const struct thread *ids = &thread->thread;
    return (record->nid && ids->nid == record->nid) ||
           (record->thread && ids->java_thread == record->thread) ||
           (snapshot && snapshot_bytes(snapshot, record->on_stack, 1));
}

/* The VM knows better than the kernel: when a report hangs, it is the watcher that aborts. */
static struct dump_thread *crashed_thread(struct dump_builder *builder,
                                          const struct evidence *crash)
{
    struct dump_thread *recorded = NULL;
    struct dump_thread *signalled = NULL;
    /* A mounted virtual thread shares its carrier's tid, and has the upper frames. */
    VEC_EACH(&builder->dump.threads, thread) {
        if (crash->record_status == RECORD_READ &&
            is_recorded_thread(thread, capture_of(builder, thread)->snapshot, &crash->record) &&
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
static bool find_signal_frame(struct target *target, struct evidence *crash)
{
    const struct dump_thread *thread = crash->thread;
    for (size_t i = thread->frame_count; i-- > 0;) {
        uint64_t address = crash->capture->frames[i].sp + target->cpu->signal_info_offset;
        struct signal_info signal;
        if (!(crash->capture->frames[i].flags & FRAME_SIGNAL) ||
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
static void graft(struct dump_builder *builder, struct evidence *crash, struct stack *lower)
{
    struct dump_thread *thread = crash->thread;
    struct stack joined = {.end = WALK_NO_UNWIND_DATA};
    for (const struct frame *frame = crash->capture->frames;
         joined.frames.count < thread->frame_count && frame->sp < lower->frames.items->sp &&
         !(frame->flags & (FRAME_AFTER_GAP | FRAME_APPROXIMATE));
         frame++)
        VEC_PUSH(&joined.frames, *frame);
    crash->frame = joined.frames.count;
    lower->frames.items->flags |= FRAME_AFTER_GAP;
    VEC_EACH(&lower->frames, frame)
        VEC_PUSH(&joined.frames, *frame);
    dump_set_stack(builder, thread, &joined, crash->capture->snapshot);
    stack_free(&joined);
}

/* Without the C library's file, the walk may not get through the handler. The VM knows the way. */
static void follow_record(struct dump_builder *builder, struct evidence *crash)
{
    struct inspection *inspection = builder->inspection;
    struct dump_thread *thread = crash->thread;
    crash->handled = true;
    crash->frame = thread->frame_count;
    crash->signal_detailed =
        read_signal(inspection->target, crash->record.signal_info, &crash->signal) &&
        crash->signal.number == crash->record.signal;
    struct cursor cursor = {.interrupted = true};
    if (!crash->signal_detailed) {
        crash->signal = (struct signal_info){.number = crash->record.signal};
    } else if (crash->capture->snapshot &&
               interrupted_registers(inspection->target->cpu, crash->capture->snapshot,
                                     crash->record.signal_info, &cursor.registers)) {
        struct stack lower = {0};
        walk_stack_from(inspection, &thread->thread, crash->capture->snapshot, &cursor, &lower);
        if (lower.frames.count)
            graft(builder, crash, &lower);
        stack_free(&lower);
    }
}

static bool is_stack_overflow(const struct target *target, const struct evidence *crash)
{
    const struct dump_thread *thread = crash->thread;
    if (crash->signal.number != SIGSEGV || !signal_is_fault(&crash->signal) ||
        crash->frame >= thread->frame_count)
        return false;
    uint64_t sp = crash->capture->frames[crash->frame].sp;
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
static bool ended_by_signal(const struct evidence *crash)
{
    int number = crash->core->signal.number;
    if (!crash->core->from_debugger)
        return crash_signal_name(number) != NULL;
    return (number == SIGABRT || signal_is_fault(&crash->core->signal)) && number != SIGTRAP &&
           crash->thread->frame_count && crash->capture->frames->kind == FRAME_NATIVE;
}

static bool is_certain(const struct evidence *crash)
{
    const struct frame *frames = crash->capture->frames;
    for (size_t i = 0; i < crash->thread->frame_count && frames[i].kind == FRAME_NATIVE; i++)
        if (frames[i].flags & FRAME_APPROXIMATE)
            return false;
    return !crash->thread->incomplete_reason;
}

static void explain_abort(struct dump_builder *builder, const struct evidence *crash,
                          struct crash *facts)
{
    const struct dump_thread *thread = crash->thread;
    for (size_t i = 0; !facts->libc_message && i < thread->frame_count &&
                       only_ends_the_process(physical_location(thread, i));
         i++)
        facts->libc_message = crash_libc_message(
            builder->inspection, crash->capture->frames[i].module, &builder->dump.arena);
    if (crash->record_status != RECORD_UNKNOWN)
        return;
    facts->vm_message =
        crash_search_message(builder->inspection, crash->capture->snapshot, &builder->dump.arena);
    facts->may_hide_fault = !facts->vm_message && !is_certain(crash);
}

static struct crash facts_of(const struct dump_builder *builder, const struct evidence *crash)
{
    const struct signal_info *signal = &crash->signal;
    const struct crash_record *record = &crash->record;
    return (struct crash){
        .thread = (size_t)(crash->thread - builder->dump.threads.items),
        .frame = crash->frame,
        .pc = record->pc,
        .signal = {crash_signal_name(signal->number), signal->number, crash->signal_detailed,
                   signal->code, signal->sender,
                   crash->signal_detailed && signal->code == SI_TKILL &&
                       signal->sender == builder->inspection->target->pid,
                   signal_has_address(signal), signal->address},
        .last_signal = crash->handled ? crash_signal_name(crash->core->signal.number) : NULL,
        .handled_by_vm = record->signal,
        .from_debugger = crash->core->from_debugger,
        .stack_overflow = is_stack_overflow(builder->inspection->target, crash),
        .out_of_native_memory = record->out_of_native_memory,
        .bytes_wanted = record->bytes_wanted,
        .vm_message = record->message,
        .vm_detail = record->detail,
        .vm_file = record->file,
        .vm_line = record->line,
    };
}

void read_crash(struct dump_builder *builder)
{
    struct target *target = builder->inspection->target;
    struct evidence crash = {.core = core_summary(target)};
    if (!crash.core)
        return;
    crash.record_status =
        crash_record_read(builder->inspection, &builder->dump.arena, &crash.record);
    crash.thread = crashed_thread(builder, &crash);
    crash.capture = crash.thread ? capture_of(builder, crash.thread) : NULL;
    if (!crash.thread || (crash.record_status != RECORD_READ && !ended_by_signal(&crash)))
        return;
    if (crash.record_status == RECORD_UNKNOWN && crash.capture->snapshot &&
        crash_record_search(target->cpu, crash.capture->snapshot, &crash.record))
        crash.record_status = RECORD_READ;
    if (ended_by_signal(&crash)) {
        crash.signal = crash.core->signal;
        crash.signal_detailed = crash.core->signal_detailed;
    }
    /* After an error of the VM's own, any signal frame comes from writing the report. */
    bool internal_error = crash.record_status == RECORD_READ && !crash.record.signal;
    if (!internal_error && !find_signal_frame(target, &crash) && crash.record.signal)
        follow_record(builder, &crash);
    struct crash facts = facts_of(builder, &crash);
    facts.internal_error = internal_error;
    if (facts.signal.number == SIGABRT && facts.signal.raised_itself && !internal_error)
        explain_abort(builder, &crash, &facts);
    builder->dump.crash = arena_copy(&builder->dump.arena, &facts, sizeof facts);
}
