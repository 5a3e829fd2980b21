#include "stack/capture.h"

struct code_moment capture_begin_batch(struct inspection *inspection)
{
    return inspection->vm && inspection->target->live ? code_moment_now(inspection->vm)
                                                      : (struct code_moment){0};
}

void capture_into_batch(struct inspection *inspection, const struct capture_request *requests,
                        struct snapshot *snapshots, size_t count)
{
    inspection->target->operations->capture(inspection->target, requests, snapshots, count);
}

struct code_moment capture_threads(struct inspection *inspection,
                                   const struct capture_request *requests,
                                   struct snapshot *snapshots, size_t count)
{
    struct code_moment before = capture_begin_batch(inspection);
    capture_into_batch(inspection, requests, snapshots, count);
    inspection_advance(inspection);
    return before;
}
