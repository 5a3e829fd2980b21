#include "target/perf/attributes.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <time.h>

#include "base/cleanup.h"
#include "target/perf/syscall.h"

/* Older headers lack these. */
enum {
    SAMPLE_DATA_PAGE_SIZE = 1 << 22, /* of Linux 5.11 */
    FORMAT_LOST = 1 << 4,            /* of Linux 6.0 */
};

struct perf_event_attr perf_software_event(uint64_t config)
{
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = PERF_TYPE_SOFTWARE,
        .config = config,
        .exclude_hv = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
    };
}

static struct perf_event_attr for_probe(struct perf_event_attr attributes, struct perf_probe probe,
                                        const struct cpu *cpu)
{
    if (probe.kind == PROBE_CLOCK)
        return attributes;
    attributes.exclude_callchain_kernel = true;
    attributes.sample_period = probe.kind == PROBE_FAULT_STACK ? probe.value : 1;
    if (probe.kind == PROBE_BREAKPOINT) {
        attributes.type = PERF_TYPE_BREAKPOINT;
        attributes.bp_type = HW_BREAKPOINT_X;
        attributes.bp_addr = probe.value;
        attributes.bp_len = cpu->breakpoint_size;
        attributes.exclude_kernel = true;
    } else {
        /* A minor fault is counted once it has been served, when the page's size is known. */
        attributes.config =
            probe.kind == PROBE_NEWS ? PERF_COUNT_SW_DUMMY : PERF_COUNT_SW_PAGE_FAULTS_MIN;
    }
    if (probe.kind == PROBE_FAULT)
        attributes.sample_stack_user = 0;
    return attributes;
}

bool perf_explain_event(const struct perf_event_attr *attributes, int number, struct error *error)
{
    if (attributes->type != PERF_TYPE_BREAKPOINT || number == ESRCH || number == EMFILE)
        return perf_explain_refusal(number, error);
    return fail(error, ERROR_UNSUPPORTED, "no hardware breakpoint is to be had (%s)",
                strerror(number));
}

static bool can_open(struct perf_event_attr attributes, int cpu)
{
    attributes.disabled = true;
    AUTO_CLOSE int trial = perf_event_open(&attributes, 0, cpu);
    return trial >= 0;
}

bool perf_choose_attributes(const struct perf_options *options, int cpu,
                            struct perf_event_attr *chosen, struct perf_inbox *inbox,
                            struct error *error)
{
    struct perf_event_attr common = perf_software_event(PERF_COUNT_SW_CPU_CLOCK);
    common.sample_period = options->period_ns;
    common.sample_regs_user = inbox->cpu->perf_register_mask;
    common.sample_stack_user = PERF_STACK_COPY;
    common.exclude_callchain_user = common.sample_id_all = true;
    common.inherit = options->inherit;
    common.read_format = FORMAT_LOST;
    inbox->has_addresses = inbox->has_page_sizes = options->probes[0].kind == PROBE_FAULT_STACK;
    for (bool threads_only = options->inherit;;) {
#ifdef PERF_ATTR_SIZE_VER7 /* from the headers of Linux 5.13, as the field is */
        common.inherit_thread = threads_only;
#endif
        common.sample_type = PERF_SAMPLE_FIELDS | (inbox->has_addresses ? PERF_SAMPLE_ADDR : 0) |
                             (inbox->has_page_sizes ? SAMPLE_DATA_PAGE_SIZE : 0);
        chosen[0] = for_probe(common, options->probes[0], inbox->cpu);
        chosen[0].task = chosen[0].comm = chosen[0].mmap = true;
        if (can_open(chosen[0], cpu))
            break;
        if (errno == EINVAL && common.read_format)
            common.read_format = 0;
        else if (errno == EINVAL && threads_only)
            threads_only = false;
        else if (errno == EINVAL && inbox->has_page_sizes)
            inbox->has_page_sizes = false;
        else if ((errno == EACCES || errno == EPERM) && !common.exclude_kernel)
            common.exclude_kernel = common.exclude_callchain_kernel = true;
        else
            return perf_explain_refusal(errno, error);
    }
    for (size_t i = 1; i < options->probe_count; i++) {
        chosen[i] = for_probe(common, options->probes[i], inbox->cpu);
        if (!can_open(chosen[i], cpu))
            return perf_explain_event(&chosen[i], errno, error);
    }
    return true;
}
