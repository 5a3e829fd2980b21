#include "report/findings/thread_lines.h"
#include "report/phrases.h"
#include "report/thread_groups.h"

static bool is_worker(const struct finding *finding, size_t index)
{
    for (size_t i = 0; i < finding->thread_count; i++)
        if (finding->threads[i] == index)
            return true;
    return false;
}

static void add_headline(struct text *line, const struct dump *dump, const struct finding *finding,
                         bool of_carriers)
{
    size_t count = finding->thread_count;
    text_add(line, finding->is_problem ? "Starvation: " : "Likely starvation: ");
    if (of_carriers) {
        text_printf(line,
                    "every carrier (%zu) is pinned by a virtual thread that waits for one which "
                    "needs a carrier",
                    count);
    } else {
        if (count > 1)
            text_printf(line, "all %zu workers of ", count);
        text_add_names(line, dump, finding->threads, count);
        text_add(line, count > 1
                           ? " wait for work that only one of them could run"
                           : ", its pool's only worker, waits for work that only it could run");
    }
    if (finding->starvation.followers)
        text_printf(line, ", and %zu more %s stuck", finding->starvation.followers,
                    finding->starvation.followers == 1 ? "is" : "are");
    end_line(line);
}

const char *describe_starvation(struct text *line, const struct dump *dump,
                                const struct finding *finding)
{
    const struct pool *pool = finding->starvation.pool;
    const struct dump_thread *first = &dump->threads.items[pool->workers[0]];
    bool of_carriers = first->pinned;
    add_headline(line, dump, finding, of_carriers);
    add_thread_groups(line, dump, finding->threads, finding->thread_count);
    if (of_carriers)
        add_line(line, "   pinned, as it %s", first->pinned);
    for (size_t i = 0; i < finding->starvation.cycle_length; i++)
        if (!is_worker(finding, finding->starvation.cycle[i]))
            add_thread_at_work(line, dump, finding->starvation.cycle[i]);
    if (!of_carriers && pool->worker_count == finding->thread_count)
        add_line(line, "The %s has %lu queued %s.", brief_class_name(pool->class_name),
                 pool->queued, pool->queued == 1 ? "task" : "tasks");
    if (finding->starvation.inferred)
        add_line(line, "This is inferred: a queued task refers to what they wait for, but another "
                       "thread could end the wait too.");
    else if (finding->unconfirmed)
        add_line(line, "The threads kept waking, so this could be neither confirmed nor refuted.");
    else if (!finding->is_problem)
        add_line(line, "A pool may yet start another worker, but only when it is given more work.");
    return of_carriers ? "do not wait inside synchronized or under a native frame, or move to a "
                         "JDK on which synchronized no longer pins."
                       : "never wait in a pool for a task of that pool: chain the stages instead, "
                         "or give the inner tasks a pool of their own.";
}
