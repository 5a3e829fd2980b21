/* Succeeds if this process may sample its own user time with perf events. */
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void)
{
    struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof event,
                                    .config = PERF_COUNT_SW_CPU_CLOCK,
                                    .sample_period = 1000000,
                                    .exclude_kernel = 1};
    if (syscall(SYS_perf_event_open, &event, 0, -1, -1, 0) >= 0)
        return 0;
    perror("perf_event_open");
    return 1;
}
