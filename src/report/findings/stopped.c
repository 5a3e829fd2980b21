#include "report/findings/lines.h"
#include "report/vitals.h"

const char *describe_stopped(struct text *line, const struct dump *dump,
                             const struct finding *finding)
{
    static const struct {
        const char *what, *advice;
    } words[] = {
        [STOPPED_BY_SIGNAL] = {"a signal, such as SIGSTOP or Ctrl-Z, has stopped the process",
                               "let it go on with `kill -CONT`, and find out who stopped it."},
        [STOPPED_BY_DEBUGGER] = {"a debugger holds the process",
                                 "end the debugger, which TracerPid in /proc/PID/status names."},
        [STOPPED_BY_FREEZER] = {"the process's cgroup is frozen",
                                "thaw it, as `docker unpause` and `systemctl thaw` do."},
    };
    add_line(line, "Stopped: %s", words[finding->stopped.cause].what);
    text_add(line, "It has not run in ");
    text_add_last_span(line, dump->vitals.recent.span_ns);
    add_line(line, ", so its threads are as they were when it stopped.");
    return words[finding->stopped.cause].advice;
}
