#include "report/findings/thread_lines.h"
#include "report/phrases.h"
#include "report/thread_groups.h"

static const char *describe_forgotten(struct text *line, const struct dump *dump,
                                      const struct finding *finding)
{
    bool one = finding->thread_count == 1;
    text_add(line, "Exit: main has returned, but ");
    text_add_names(line, dump, finding->threads, finding->thread_count);
    add_line(line, one ? " is no daemon and keeps the JVM alive"
                       : " are no daemons and keep the JVM alive");
    if (one)
        add_line(line, "It is idle, and waits for a task.");
    else
        add_line(line, "These %zu threads are idle, and wait for tasks.", finding->thread_count);
    add_line(line, finding->is_problem ? "No thread is left that could hand over a task."
                                       : "Some daemon thread may yet hand over a task.");
    return "shut the executor down, or cancel the timer, before main returns; or make their "
           "threads daemons.";
}

const char *describe_exit(struct text *line, const struct dump *dump, const struct finding *finding)
{
    if (finding->exit.exiting == NO_THREAD)
        return describe_forgotten(line, dump, finding);
    const struct dump_thread *exiting = &dump->threads.items[finding->exit.exiting];
    const struct dump_thread *first = &dump->threads.items[finding->threads[0]];
    bool in_vm = !first->thread.java_thread && !first->thread.is_virtual;
    text_add(line, "Exit: ");
    text_add_thread(line, &exiting->thread);
    text_printf(line, " has begun the JVM's exit, which %s ",
                finding->is_problem ? "hangs on" : "waits for");
    size_t last = finding->threads[finding->thread_count - 1];
    if (last == finding->exit.exiting && finding->thread_count == 1)
        text_add(line, "the thread itself");
    else
        text_add_thread(line, last == finding->exit.exiting ? &first->thread
                                                            : &dump->threads.items[last].thread);
    end_line(line);
    if (in_vm)
        add_line(line, "The VM has stopped for good, and runs the process's native exit handlers.");
    for (size_t i = 0; i < finding->thread_count; i++) {
        add_thread_at_work(line, dump, finding->threads[i]);
        if (in_vm && i && i + 1 == finding->thread_count && finding->is_problem)
            add_line(line, "   It has called into the VM, which no longer answers.");
    }
    return in_vm ? "stop native threads before System.exit, and never join one in an atexit "
                   "handler or a destructor."
                 : "keep shutdown hooks short, give their waits a timeout, and never call "
                   "System.exit in one.";
}
