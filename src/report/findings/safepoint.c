#include "report/findings/lines.h"
#include "report/phrases.h"

enum {
    CALLERS_SHOWN = 3
};

static void add_headline(struct text *line, const struct safepoint *safepoint)
{
    size_t late = safepoint->late.count;
    text_add(line, "Safepoint: the VM ");
    if (safepoint->phase == SAFEPOINT_INSIDE) {
        text_add(line, safepoint->lasted ? "is inside a safepoint" : "was inside a safepoint");
    } else {
        text_add(line, safepoint->lasted ? "is waiting for " : "was waiting for ");
        if (late)
            text_printf(line, "%zu %s ", late, late == 1 ? "thread" : "threads");
        else
            text_add(line, "its threads ");
        text_add(line, safepoint->phase == SAFEPOINT_HANDSHAKE ? "to stop for a handshake"
                                                               : "to reach a safepoint");
    }
    if (safepoint->operation)
        text_printf(line, ", to run the operation %s", safepoint->operation);
    else if (safepoint->is_cleanup && safepoint->phase != SAFEPOINT_HANDSHAKE)
        text_add(line, ", to run its periodic cleanup");
    end_line(line);
}

static void add_consequence(struct text *line, const struct safepoint *safepoint, bool live)
{
    if (!safepoint->lasted) {
        text_add(line, live ? "The process is stopped" : "A core shows one instant");
        text_add(line, ", so how long this lasted is unknown: it may have been about to pass.");
    } else {
        text_printf(line, "This has lasted for at least %d ms. ", STALL_MS);
        text_add(line, safepoint->phase == SAFEPOINT_HANDSHAKE
                           ? "Until it ends, no collection or thread dump can finish."
                           : "Until it ends, other threads cannot run Java code.");
    }
    end_line(line);
}

static const char *whereabouts(const struct dump_thread *thread, const struct java_cursor *top)
{
    if (thread->thread.vm_state != THREAD_IN_JAVA)
        return ": it is in the VM's own code";
    if (!top->location)
        return "";
    if (top->frame > 0)
        return ": it is in a stub or native routine that cannot stop";
    return top->location->kind == LOCATION_COMPILED
               ? ": it is in compiled code, and has come to no safepoint poll"
               : "";
}

static void add_late_thread(struct text *line, const struct dump_thread *thread)
{
    struct java_cursor cursor = {0};
    bool has_java = next_java_location(thread, &cursor);
    text_add_thread(line, &thread->thread);
    text_printf(line, " has not arrived%s", whereabouts(thread, &cursor));
    end_line(line);
    /* Down to the compiled method at least, since what is inlined into it may be a guess. */
    bool inlined = false;
    for (int shown = 0; has_java && (shown < CALLERS_SHOWN || inlined); shown++) {
        inlined = cursor.location->inlined;
        text_add(line, "   at ");
        text_add_position(line, cursor.location);
        end_line(line);
        has_java = next_java_location(thread, &cursor);
    }
}

const char *describe_safepoint(struct text *line, const struct dump *dump,
                               const struct finding *finding)
{
    const struct safepoint *safepoint = &dump->safepoint;
    add_headline(line, safepoint);
    add_consequence(line, safepoint, dump->target.live);
    VEC_EACH(&safepoint->late, index)
        add_late_thread(line, &dump->threads.items[*index]);
    if (safepoint->phase == SAFEPOINT_INSIDE && finding->thread_count)
        add_line(line, "The stack of \"VM Thread\" shows what it is doing.");
    if (safepoint->requester != NO_THREAD) {
        text_add_thread(line, &dump->threads.items[safepoint->requester].thread);
        add_line(line, " asked for the operation.");
    }
    return safepoint->phase == SAFEPOINT_INSIDE
               ? "for a collection, look at the heap's size and at swapping; otherwise stop what "
                 "asks for the operation."
               : "let the long loop reach a poll: run with -XX:+UseCountedLoopSafepoints, or split "
                 "the loop.";
}
