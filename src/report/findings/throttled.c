#include "report/findings/lines.h"
#include "report/vitals.h"

const char *describe_throttled(struct text *line, const struct dump *dump,
                               const struct finding *finding)
{
    (void)finding;
    const struct vitals_change *recent = &dump->vitals.recent;
    uint64_t quota = dump->vitals.cgroup.quota_millicpus.value;
    add_line(line, "Throttled: the cgroup's quota of %g CPU%s holds the JVM back",
             (double)quota / 1000, quota == 1000 ? "" : "s");
    text_printf(line, "The quota ran out in %lu of the %lu periods of ",
                recent->throttled_periods.value, recent->periods.value);
    text_add_last_span(line, recent->span_ns);
    add_line(line, ", and each time every thread stood still until the next.");
    if (recent->cpu_ns.known)
        add_line(line, "The JVM itself used %.2f CPUs.",
                 (double)recent->cpu_ns.value / (double)recent->span_ns);
    return "raise the CPU limit, or find what uses the time with `jpns top`.";
}
