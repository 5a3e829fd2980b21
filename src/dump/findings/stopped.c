#include "dump/findings/finder.h"

/* Whoever holds a JVM in a debugger or freezes its container may be about to let it go on. */
void find_stopped(struct search *search)
{
    enum stop_cause cause = search->dump->vitals.recent.stopped_by;
    if (cause == NOT_STOPPED)
        return;
    struct finding *finding = add_finding(search->dump, FINDING_STOPPED, NULL, 0);
    finding->stopped.cause = cause;
    finding->is_problem = cause == STOPPED_BY_SIGNAL;
}
