#include <inttypes.h>
#include <signal.h>

#include "base/size.h"
#include "base/text.h"
#include "dump/crash_signal.h"
#include "dump/findings/crash_facts.h"

enum {
    LINE_LIMIT = 32,
    CALLER_LIMIT = 5,
    NULL_PAGE = 4096,
};

struct account {
    struct dump *dump;
    const struct crash *crash;
    struct text line;
    const char *lines[LINE_LIMIT];
    size_t count;
};

static void end_line(struct account *account)
{
    if (account->count < LINE_LIMIT)
        account->lines[account->count++] =
            arena_string(&account->dump->arena, text_string(&account->line), account->line.length);
    account->line.length = 0;
}

static const char *last_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool starts_with_any(const char *name, const char *const *prefixes)
{
    for (; name && *prefixes; prefixes++)
        if (strncmp(name, *prefixes, strlen(*prefixes)) == 0)
            return true;
    return false;
}

static const struct location *physical(const struct dump_thread *thread, size_t index)
{
    const struct site *site = thread->sites[index];
    return &site->locations[site->count - 1];
}

/* Whether the frame only carries out another's decision to die. */
static bool is_executioner(const struct location *location)
{
    static const char *const runtimes[] = {"libc.so",   "libc-",    "libpthread", "ld-musl",
                                           "libstdc++", "libgcc_s", NULL};
    static const char *const reporters[] = {
        "os::abort", "os::die",      "VMError::",     "report_vm_",
        "vm_abort",  "report_fatal", "report_should", NULL};
    return location->library && (starts_with_any(last_name(location->library), runtimes) ||
                                 (location->in_vm && starts_with_any(location->symbol, reporters)));
}

static bool raised_itself(const struct account *account)
{
    const struct crash *crash = account->crash;
    return crash->signal_detailed && crash->signal.code == SI_TKILL &&
           crash->signal.sender == account->dump->inspection->target->pid;
}

static bool is_internal_error(const struct crash *crash)
{
    return crash->record_status == RECORD_READ && !crash->record.signal;
}

/* The first frame worth naming. */
static size_t culprit(const struct account *account)
{
    const struct crash *crash = account->crash;
    const struct dump_thread *thread = crash->thread;
    if (!is_internal_error(crash) && !raised_itself(account))
        return crash->frame;
    size_t index = crash->frame;
    /* A report can be deep in other functions when the core is written. */
    for (size_t i = index; i < thread->frame_count && is_internal_error(crash); i++)
        if (physical(thread, i)->in_vm && is_executioner(physical(thread, i)))
            index = i;
    while (index < thread->frame_count && is_executioner(physical(thread, index)))
        index++;
    return index < thread->frame_count ? index : crash->frame;
}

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
                    last_name(location->file), location->line);
    else if (location->approximate)
        text_add(line, " (inferred)");
}

static void tell_frame(struct account *account, const char *label, size_t index)
{
    const struct site *site = account->crash->thread->sites[index];
    const struct location *outer = physical(account->crash->thread, index);
    text_add(&account->line, label);
    for (const struct location *location = site->locations; location < outer; location++) {
        add_location(&account->line, location);
        text_add(&account->line, ", inlined into ");
    }
    add_location(&account->line, outer);
    if (outer->library)
        text_printf(&account->line, " [%s+0x%" PRIx64 "]", last_name(outer->library),
                    outer->offset);
    else if (outer->kind == LOCATION_COMPILED && outer->tier)
        text_printf(&account->line, " [compiled by %s]", outer->tier > 3 ? "C2" : "C1");
    else if (outer->kind == LOCATION_STUB)
        text_add(&account->line, " [a stub of the VM]");
    else if (outer->kind == LOCATION_NATIVE)
        text_add(&account->line, " [in no library]");
    end_line(account);
}

static bool is_java_source(const struct location *location)
{
    return location->method_name && !location->native_method;
}

/* The culprit, then each place where the stack enters another library, down to Java code. */
static void tell_frames(struct account *account)
{
    const struct dump_thread *thread = account->crash->thread;
    size_t index = culprit(account);
    if (index >= thread->frame_count) {
        text_add(&account->line, "the frame that was interrupted is not in the core");
        if (account->crash->record.pc)
            text_printf(&account->line, "; its pc was 0x%" PRIx64, account->crash->record.pc);
        end_line(account);
        return;
    }
    tell_frame(account, "in ", index);
    const struct location *told = physical(thread, index);
    for (int callers = 0;
         ++index < thread->frame_count && callers < CALLER_LIMIT && !is_java_source(told);) {
        const struct location *location = physical(thread, index);
        bool other_library =
            location->library && location->library != told->library && !is_executioner(location);
        if (!location->method_name && !other_library)
            continue;
        tell_frame(account, "called from ", index);
        told = location;
        callers++;
    }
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

static void tell_headline(struct account *account)
{
    const struct crash *crash = account->crash;
    const char *signal = crash_signal_name(crash->signal.number);
    struct text *line = &account->line;
    text_add(line, "Crash: ");
    if (is_internal_error(crash))
        text_add(line, crash->record.out_of_native_memory ? "the VM ran out of native memory"
                                                          : "the VM ended with a fatal error");
    else
        text_add(line, signal ? signal : "a signal");
    if (signal_has_address(&crash->signal))
        text_printf(line, " at address 0x%" PRIx64, crash->signal.address);
    if (crash->stack_overflow)
        text_add(line, ", a native stack overflow,");
    text_add(line, " in ");
    add_thread(line, &crash->thread->thread);
    end_line(account);
}

static void tell_overflow(struct account *account)
{
    const struct thread *thread = &account->crash->thread->thread;
    text_printf(&account->line, "%zu frames used up the thread's stack",
                account->crash->thread->frame_count - account->crash->frame);
    if (thread->stack_low < thread->stack_high)
        text_printf(&account->line, " of %s (see -Xss)",
                    size_in_words(thread->stack_high - thread->stack_low).text);
    end_line(account);
}

static void tell_cause(struct account *account)
{
    const struct crash *crash = account->crash;
    const struct signal_info *signal = &crash->signal;
    struct text *line = &account->line;
    if (crash->stack_overflow) {
        tell_overflow(account);
        return;
    }
    if (!crash->signal_detailed || is_internal_error(crash))
        return;
    if (raised_itself(account))
        text_add(line, signal->number == SIGABRT ? "the process aborted itself"
                                                 : "the process raised the signal itself");
    else if (signal->code <= 0 && signal->sender > 0)
        text_printf(line, "process %d sent the signal; this thread merely received it",
                    signal->sender);
    else if (signal->code <= 0)
        text_add(line, "a process outside the container sent the signal; this thread merely "
                       "received it");
    else if (signal->number == SIGSEGV && signal_has_address(signal) && signal->address < NULL_PAGE)
        text_printf(line, "a null pointer (%s)",
                    signal->code == SEGV_ACCERR ? "SEGV_ACCERR" : "SEGV_MAPERR");
    else if (signal_cause(signal))
        text_add(line, signal_cause(signal));
    else
        text_printf(line, "si_code %d", signal->code);
    end_line(account);
}

static void tell_vm_message(struct account *account)
{
    const struct crash_record *record = &account->crash->record;
    struct text *line = &account->line;
    if (record->out_of_native_memory) {
        text_printf(line, "it could not get %s", size_in_words(record->bytes_wanted).text);
        end_line(account);
    }
    if (!record->message && !record->detail)
        return;
    text_printf(line, "the VM's message: %s%s%s", record->message ? record->message : "",
                record->message && record->detail ? ": " : "",
                record->detail ? record->detail : "");
    if (record->file)
        text_printf(line, " (%s:%d)", last_name(record->file), record->line);
    end_line(account);
}

static bool is_certain(const struct dump_thread *thread)
{
    for (size_t i = 0; i < thread->frame_count && thread->frames[i].kind == FRAME_NATIVE; i++)
        if (thread->frames[i].flags & FRAME_APPROXIMATE)
            return false;
    return !thread->incomplete_reason;
}

static void tell_abort_message(struct account *account)
{
    const struct crash *crash = account->crash;
    struct dump *dump = account->dump;
    const struct dump_thread *thread = crash->thread;
    if (crash->signal.number != SIGABRT || !raised_itself(account) || is_internal_error(crash))
        return;
    const char *message = NULL;
    for (size_t i = 0; !message && i < thread->frame_count && is_executioner(physical(thread, i));
         i++)
        message = crash_libc_message(dump->inspection, thread->frames[i].module, &dump->arena);
    if (message) {
        text_printf(&account->line, "the C library's message: %s", message);
        end_line(account);
    }
    if (crash->record_status != RECORD_UNKNOWN)
        return;
    message = crash_search_message(dump->inspection, thread->snapshot, &dump->arena);
    if (message)
        text_printf(&account->line, "the VM's message: %s", message);
    else if (!is_certain(thread))
        text_add(&account->line,
                 "part of the stack is unknown, so it may hide an earlier fault that "
                 "the VM turned into this abort");
    else
        return;
    end_line(account);
}

static void tell_ending(struct account *account)
{
    const struct crash *crash = account->crash;
    const char *last = crash_signal_name(crash->core->signal.number);
    if (crash->core->from_debugger)
        text_add(&account->line, "a debugger wrote the core before the process ended");
    else if (crash->handled && last)
        text_printf(&account->line, "%s caught the signal, and then the process ended with %s",
                    crash->record.signal ? "the VM" : "a handler", last);
    else
        return;
    end_line(account);
}

void crash_put_in_words(struct dump *dump, const struct crash *crash, struct finding *finding)
{
    struct account account = {.dump = dump, .crash = crash};
    tell_headline(&account);
    tell_cause(&account);
    tell_vm_message(&account);
    tell_abort_message(&account);
    tell_frames(&account);
    tell_ending(&account);
    text_free(&account.line);
    finding->lines = arena_copy(&dump->arena, account.lines, sizeof account.lines);
    finding->line_count = account.count;
}
