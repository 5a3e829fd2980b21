#include "dump/batch.h"

#include "hotspot/heap/guard.h"
#include "stack/capture.h"
#include "target/live/live.h"

static void make_requests(struct dump_builder *builder, struct batch *batch, const size_t *indexes,
                          size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct thread *thread = &thread_at(builder, indexes[i])->thread;
        batch->requests[i] = thread_capture_request(builder->inspection, thread);
        batch->requests[i].may_stop = builder->options.may_stop;
        thread_watch_status(builder->inspection, thread, &batch->requests[i]);
    }
}

void batch_go_ahead(struct dump_builder *builder, struct batch *batch, const size_t *indexes,
                    size_t count)
{
    struct vm *vm = builder->inspection->vm;
    batch->heap_epoch = vm && vm->target->live && count ? heap_epoch(vm) : 0;
    batch->is_ahead = batch->heap_epoch != 0;
    if (!batch->is_ahead)
        return;
    make_requests(builder, batch, indexes, count);
    batch->code = code_moment_now(vm);
    live_capture_ahead(vm->target, batch->requests, batch->snapshots, count);
}

void batch_capture(struct dump_builder *builder, struct batch *batch, const size_t *indexes,
                   size_t count)
{
    struct inspection *inspection = builder->inspection;
    /* The references in a stack hold only within the epoch of its copy. */
    bool has_begun = batch->is_ahead && batch->heap_epoch == heap_last_epoch(inspection->vm);
    if (batch->is_ahead && !has_begun)
        live_capture_forget(inspection->target, batch->snapshots);
    batch->is_ahead = false;
    if (!has_begun)
        make_requests(builder, batch, indexes, count);
    struct code_moment now = capture_threads(inspection, batch->requests, batch->snapshots, count);
    /* If nothing was freed meanwhile, the code that was read since then is as good as older. */
    if (!has_begun || !code_may_be_freed(&batch->code, &now))
        batch->code = now;
}

void batch_free(struct batch *batch)
{
    for (size_t i = 0; i < BATCH_SIZE; i++)
        snapshot_free(&batch->snapshots[i]);
}
