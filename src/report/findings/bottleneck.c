#include "report/findings/thread_lines.h"
#include "report/phrases.h"
#include "report/thread_groups.h"

static const char *describe_abandoned(struct text *line, const struct dump *dump,
                                      const struct finding *finding)
{
    size_t count = finding->thread_count;
    add_line(line, "Bottleneck: %zu %s for a lock whose owner has ended without unlocking it",
             count, count == 1 ? "thread waits" : "threads wait");
    add_thread_groups(line, dump, finding->threads, count);
    return "unlock in a finally block. Only a restart frees this lock.";
}

static const char *describe_resource(struct text *line, const struct dump *dump,
                                     const struct finding *finding)
{
    size_t holders = finding->bottleneck.root_count;
    text_printf(line, "Bottleneck: %zu threads wait for a pool or a semaphore",
                finding->thread_count - holders);
    if (holders) {
        text_add(line, ", probably behind ");
        text_add_names(line, dump, finding->threads, holders);
    }
    end_line(line);
    if (holders)
        add_line(line, "Nothing records its holders. %zu %s inferred from %s:", holders,
                 holders == 1 ? "is" : "are", holders == 1 ? "its stack" : "their stacks");
    else
        add_line(line, "Nothing records its holders, and no stack looks like one's: they may have "
                       "leaked what they took.");
    add_thread_groups(line, dump, finding->threads, holders);
    if (holders)
        add_line(line, "Those that wait:");
    add_thread_groups(line, dump, finding->threads + holders, finding->thread_count - holders);
    return holders ? "put a timeout on what the holders do, and give the resource back before slow "
                     "calls; only then enlarge the pool."
                   : "give the resource back in a finally block, and turn on the pool's leak "
                     "detection.";
}

/* What the first thread that waits for it directly is after. */
static void add_what_it_holds(struct text *line, const struct dump *dump,
                              const struct finding *finding)
{
    for (size_t i = 1; i < finding->thread_count; i++) {
        const struct wait *wait = dump->threads.items[finding->threads[i]].locks.wait;
        if (wait->pool && wait->blockers[0] == finding->threads[0]) {
            text_printf(line, "is one of %zu busy workers, and ", wait->pool->worker_count);
            return;
        }
        if (wait->owner == finding->threads[0] && wait->lock.class_name &&
            wait->kind != WAIT_JOIN && !wait->behind_writer) {
            text_add(line, "holds ");
            text_add_brief_object(line, &wait->lock);
            text_add(line, wait->shared ? " for reading, and " : ", and ");
            return;
        }
    }
}

static const char *describe_owner(struct text *line, const struct dump *dump,
                                  const struct finding *finding)
{
    const struct dump_thread *root = &dump->threads.items[finding->threads[0]];
    text_printf(line, "Bottleneck: %zu threads wait behind ", finding->thread_count - 1);
    text_add_thread(line, &root->thread);
    end_line(line);
    text_add_thread(line, &root->thread);
    text_add_char(line, ' ');
    add_what_it_holds(line, dump, finding);
    add_doing(line, dump, root);
    add_place(line, place_of(root));
    add_thread_groups(line, dump, finding->threads + 1, finding->thread_count - 1);
    if (root->locks.wait && root->locks.wait->outside)
        return "put a timeout on that call, see why the other side is slow, and do no I/O while "
               "holding a lock.";
    return "move the slow work out of the lock, or let the others do without its result.";
}

const char *describe_bottleneck(struct text *line, const struct dump *dump,
                                const struct finding *finding)
{
    enum bottleneck_root root = finding->bottleneck.root;
    const char *advice = (root == ROOT_OWNER   ? describe_owner
                          : root == ROOT_ENDED ? describe_abandoned
                                               : describe_resource)(line, dump, finding);
    if (finding->unconfirmed)
        add_line(line, "This is one instant, so it may have been about to pass.");
    return advice;
}
