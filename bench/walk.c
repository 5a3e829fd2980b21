/* walk-time PID TID: prints a thread's frames and the nanoseconds that one warm walk takes. */
#include <stdio.h>

#include "base/clock.h"
#include "base/notice.h"
#include "stack/capture.h"
#include "stack/symboliser.h"
#include "stack/walker.h"
#include "target/live/live.h"

enum {
    WALKS = 20000
};

static void measure(struct inspection *inspection, const struct thread *thread)
{
    struct capture_request request = thread_capture_request(inspection, thread);
    struct snapshot snapshot = {0};
    struct stack stack = {0};
    request.may_stop = true;
    capture_threads(inspection, &request, &snapshot, 1);
    uint64_t began = 0;
    for (int walk = -1; walk < WALKS; walk++) {
        if (walk == 0)
            began = monotonic_ns();
        walk_stack(inspection, thread, &snapshot, &stack);
        VEC_EACH(&stack.frames, frame)
            symbolise(inspection, frame);
    }
    if (stack.end == WALK_COMPLETE)
        printf("%zu %lu\n", stack.frames.count, (monotonic_ns() - began) / WALKS);
    stack_free(&stack);
    snapshot_free(&snapshot);
}

int main(int argc, char **argv)
{
    struct error error = {ERROR_USAGE, "usage: walk-time PID TID"};
    struct native_options options = {.debuginfo = DEBUGINFO_NONE};
    struct target *target = argc == 3 ? live_open((pid_t)strtol(argv[1], NULL, 10), &error) : NULL;
    struct inspection *inspection = target ? inspection_open(target, &options, &error) : NULL;
    thread_list threads = {0};
    if (!inspection || !threads_list(inspection, &threads, &error)) {
        notice("%s", error.message);
        return 1;
    }
    VEC_EACH(&threads, thread)
        if (thread->tid == strtol(argv[2], NULL, 10))
            measure(inspection, thread);
    VEC_FREE(&threads);
    inspection_close(inspection);
    return 0;
}
