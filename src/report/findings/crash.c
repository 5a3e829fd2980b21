#include <inttypes.h>
#include <signal.h>

#include "base/size.h"
#include "report/findings/lines.h"

enum {
    NULL_PAGE = 4096
};

/* x86-64 and aarch64 share these numbers, so this machine's headers serve for either. */
static const struct {
    int number, code;
    const char *words;
} causes[] = {
    {SIGSEGV, SEGV_MAPERR, "SEGV_MAPERR: nothing is mapped there"},
    {SIGSEGV, SEGV_ACCERR, "SEGV_ACCERR: the page forbids that access"},
    {SIGSEGV, SI_KERNEL, "SI_KERNEL: usually a pointer that is no valid address"},
    {SIGBUS, BUS_ADRALN, "BUS_ADRALN: a misaligned access"},
    {SIGBUS, BUS_ADRERR, "BUS_ADRERR: a mapped file was truncated, or its disk is full"},
    {SIGBUS, BUS_OBJERR, "BUS_OBJERR: a hardware error"},
    {SIGBUS, BUS_MCEERR_AR, "BUS_MCEERR_AR: a hardware memory error"},
    {SIGILL, ILL_ILLOPC, "ILL_ILLOPC: an instruction that this CPU lacks"},
    {SIGILL, ILL_ILLOPN, "ILL_ILLOPN: a deliberate trap, or an instruction that this CPU lacks"},
    {SIGFPE, FPE_INTDIV, "FPE_INTDIV: integer division by zero"},
    {SIGFPE, FPE_INTOVF, "FPE_INTOVF: integer overflow"},
    {SIGFPE, FPE_FLTDIV, "FPE_FLTDIV: floating-point division by zero"},
    {SIGFPE, FPE_FLTINV, "FPE_FLTINV: an invalid floating-point operation"},
    {SIGSYS, 1, "SYS_SECCOMP: a seccomp filter forbids the system call"},
    {SIGXCPU, SI_KERNEL, "the limit on CPU time was reached"},
};

static void add_location(struct text *line, const struct location *location)
{
    if (location->method_name)
        text_printf(line, "%s.%s", location->class_name ? location->class_name : "?",
                    location->method_name);
    else if (location->symbol)
        text_add(line, location->short_symbol);
    else if (location->library)
        text_add(line, "an unnamed function");
    else
        text_printf(line, "address 0x%" PRIx64, location->pc);
    if (location->native_method)
        text_add(line, " (native method)");
    else if (location->file && location->line)
        text_printf(line, " (%s%s:%d)", location->approximate ? "about " : "",
                    basename(location->file), location->line);
    else if (location->approximate)
        text_add(line, " (inferred)");
}

static void tell_frame(struct text *line, const struct dump_thread *thread, const char *label,
                       size_t index)
{
    const struct site *site = thread->sites[index];
    const struct location *outer = physical_location(thread, index);
    text_add(line, label);
    for (const struct location *location = site->locations; location < outer; location++) {
        add_location(line, location);
        text_add(line, ", inlined into ");
    }
    add_location(line, outer);
    if (outer->library)
        text_printf(line, " [%s+0x%" PRIx64 "]", basename(outer->library), outer->offset);
    else if (outer->kind == LOCATION_COMPILED && outer->tier)
        text_printf(line, " [compiled by %s]", outer->tier > 3 ? "C2" : "C1");
    else if (outer->kind == LOCATION_STUB)
        text_add(line, " [a stub of the VM]");
    else if (outer->kind == LOCATION_NATIVE)
        text_add(line, " [in no library]");
    end_line(line);
}

static void add_thread(struct text *line, const struct thread *thread)
{
    if (thread->name && *thread->name)
        text_printf(line, "%sthread \"%s\" (tid %d)", thread->is_virtual ? "virtual " : "",
                    thread->name, thread->tid);
    else
        text_printf(line, "%s %d", thread->is_virtual ? "a virtual thread on thread" : "thread",
                    thread->tid);
}

static void tell_headline(struct text *line, const struct crash *crash, const struct thread *thread)
{
    text_add(line, "Crash: ");
    if (crash->internal_error)
        text_add(line, crash->out_of_native_memory ? "the VM ran out of native memory"
                                                   : "the VM ended with a fatal error");
    else
        text_add(line, crash->signal.name ? crash->signal.name : "a signal");
    if (crash->signal.has_address)
        text_printf(line, " at address 0x%" PRIx64, crash->signal.address);
    if (crash->stack_overflow)
        text_add(line, ", a native stack overflow,");
    text_add(line, " in ");
    add_thread(line, thread);
    end_line(line);
}

static void tell_overflow(struct text *line, const struct crash *crash,
                          const struct dump_thread *thread)
{
    const struct thread *own = &thread->thread;
    text_printf(line, "%zu frames used up the thread's stack", thread->frame_count - crash->frame);
    if (own->stack_low < own->stack_high)
        text_printf(line, " of %s (see -Xss)",
                    size_in_words(own->stack_high - own->stack_low).text);
    end_line(line);
}

static void tell_cause(struct text *line, const struct crash *crash)
{
    int number = crash->signal.number, code = crash->signal.code;
    size_t known = 0;
    while (known < COUNT_OF(causes) &&
           (causes[known].number != number || causes[known].code != code))
        known++;
    if (crash->signal.raised_itself)
        text_add(line, number == SIGABRT ? "the process aborted itself"
                                         : "the process raised the signal itself");
    else if (code <= 0 && crash->signal.sender > 0)
        text_printf(line, "process %d sent the signal; this thread merely received it",
                    crash->signal.sender);
    else if (code <= 0)
        text_add(line, "a process outside the container sent the signal; this thread merely "
                       "received it");
    else if (number == SIGSEGV && crash->signal.has_address && crash->signal.address < NULL_PAGE)
        text_printf(line, "a null pointer (%s)",
                    code == SEGV_ACCERR ? "SEGV_ACCERR" : "SEGV_MAPERR");
    else if (known < COUNT_OF(causes))
        text_add(line, causes[known].words);
    else
        text_printf(line, "si_code %d", code);
    end_line(line);
}

static void tell_messages(struct text *line, const struct crash *crash)
{
    if (crash->out_of_native_memory)
        add_line(line, "it could not get %s", size_in_words(crash->bytes_wanted).text);
    if (crash->libc_message)
        add_line(line, "the C library's message: %s", crash->libc_message);
    if (crash->vm_message || crash->vm_detail) {
        text_printf(line, "the VM's message: %s%s%s", crash->vm_message ? crash->vm_message : "",
                    crash->vm_message && crash->vm_detail ? ": " : "",
                    crash->vm_detail ? crash->vm_detail : "");
        if (crash->vm_file)
            text_printf(line, " (%s:%d)", basename(crash->vm_file), crash->vm_line);
        end_line(line);
    }
    if (crash->may_hide_fault)
        add_line(line, "part of the stack is unknown, so it may hide an earlier fault that the VM "
                       "turned into this abort");
}

const char *describe_crash(struct text *line, const struct dump *dump,
                           const struct finding *finding)
{
    const struct crash *crash = dump->crash;
    const struct dump_thread *thread = &dump->threads.items[crash->thread];
    tell_headline(line, crash, &thread->thread);
    if (crash->stack_overflow)
        tell_overflow(line, crash, thread);
    else if (crash->signal.detailed && !crash->internal_error)
        tell_cause(line, crash);
    tell_messages(line, crash);
    for (size_t i = 0; i < finding->crash.frame_count; i++) {
        size_t left_out = finding->crash.left_out;
        tell_frame(line, thread, i ? "called from " : "in ", finding->crash.frames[i]);
        if (i == CRASH_CALLER_LIMIT && left_out)
            add_line(line, "(%zu more %s left out; see the stack)", left_out,
                     left_out == 1 ? "caller is" : "callers are");
    }
    if (!finding->crash.frame_count) {
        text_add(line, "the frame that was interrupted is not in the core");
        if (crash->pc)
            text_printf(line, "; its pc was 0x%" PRIx64, crash->pc);
        end_line(line);
    }
    if (crash->from_debugger)
        add_line(line, "a debugger wrote the core before the process ended");
    else if (crash->last_signal)
        add_line(line, "%s caught the signal, and then the process ended with %s",
                 crash->handled_by_vm ? "the VM" : "a handler", crash->last_signal);
    if (crash->stack_overflow)
        return "bound the recursion, or give threads more stack with -Xss.";
    if (crash->out_of_native_memory)
        return "give the process more memory, or a smaller heap, so that native memory has room.";
    if (crash->signal.detailed && crash->signal.code <= 0 && !crash->signal.raised_itself)
        return "find out why the other process sent the signal.";
    return "update or mend the code of the first frame named; -Xcheck:jni finds many faults of JNI "
           "libraries.";
}
