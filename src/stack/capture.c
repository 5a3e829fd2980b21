#include "stack/capture.h"

struct code_moment capture_threads(struct inspection *inspection,
                                   const struct capture_request *requests,
                                   struct snapshot *snapshots, size_t count)
{
    struct target *target = inspection->target;
    struct code_moment before = {0};
    if (inspection->vm && target->live)
        before = code_moment_now(inspection->vm);
    target->operations->capture(target, requests, snapshots, count);
    inspection_advance(inspection);
    return before;
}
