#include "base/clock.h"
#include "report/findings/thread_lines.h"
#include "report/outside_phrases.h"
#include "report/phrases.h"

static const struct {
    const char *headline, *advice;
} words[] = {
    [PROCESS_STOPPED] = {"waits for a process that is stopped",
                         "continue that process with kill -CONT, or end it."},
    [PROCESS_UNREAD_OUTPUT] = {"waits for a process whose output nobody reads",
                               "read both stdout and stderr of a child while waiting for it, or "
                               "redirect them with inheritIO or redirectOutput."},
    [PROCESS_AWAITS_INPUT] = {"waits for a process that waits for input from this JVM",
                              "flush and close the child's stdin, which is getOutputStream(), "
                              "before waiting for it."},
    [PROCESS_HOLDS_LOCK] = {"waits for a file lock that another process holds",
                            "end the holder if it is left over, or use tryLock with a deadline."},
    [PROCESS_UNREAD_STDOUT] = {"cannot write, because this JVM's output is not being read",
                               "make the process at the other end read it, or send the output to "
                               "a file."},
};

static void add_evidence(struct text *line, const struct finding *finding)
{
    enum process_cause cause = finding->process.cause;
    const struct other_process *last = last_process(finding->process.wait);
    bool is_own = cause == PROCESS_HOLDS_LOCK || cause == PROCESS_UNREAD_STDOUT;
    if (!finding->process.lasted_ms)
        return;
    if (is_own)
        text_add(line, "It has waited for at least ");
    else
        text_printf(line, "Process %d has not moved for at least ", last->pid);
    text_add_span(line, finding->process.lasted_ms * NS_PER_MS);
    if (cause == PROCESS_UNREAD_OUTPUT)
        text_add(line, last->wait->never_read ? ", and the JVM has read nothing from that pipe"
                                              : ", and no thread is reading that pipe now");
    if (cause == PROCESS_AWAITS_INPUT)
        text_add(line, ", and no thread is writing to that pipe now");
    add_line(line, ".");
}

const char *describe_process(struct text *line, const struct dump *dump,
                             const struct finding *finding)
{
    const struct dump_thread *thread = &dump->threads.items[finding->threads[0]];
    size_t others = finding->thread_count - 1;
    text_add(line, "Other process: ");
    text_add_thread(line, &thread->thread);
    add_line(line, " %s", words[finding->process.cause].headline);
    text_add(line, "It is ");
    text_add_outside_wait(line, finding->process.wait);
    end_line(line);
    add_place(line, place_of(thread));
    add_evidence(line, finding);
    if (others)
        add_line(line, "%zu more %s for the same process.", others,
                 others == 1 ? "thread waits" : "threads wait");
    return words[finding->process.cause].advice;
}
