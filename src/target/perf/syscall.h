/* The system call, and what the system allows of it. */
#pragma once

#include "base/error.h"
#include "target/perf/ring.h"

/* Gives a descriptor, or -1 with errno. */
int perf_event_open(struct perf_event_attr *attributes, pid_t tid, int cpu);

/* Turns the errno of a refused perf_event_open into its cause and remedy. Returns false. */
bool perf_explain_refusal(int number, struct error *error);

/* Fails for a rate at which the kernel would drop samples without counting them. */
bool perf_check_rate(uint64_t period_ns, struct error *error);

typedef VEC(int) cpu_list;

void perf_online_cpus(cpu_list *cpus);

/* Raises the limit on open files as far as it goes, and gives the share that events may take. */
size_t perf_descriptor_budget(void);
