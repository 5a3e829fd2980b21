#include "pack/make.h"

#include "dump/capture.h"
#include "hotspot/heap/guard.h"
#include "pack/code.h"
#include "pack/format/model.h"
#include "pack/format/stacks.h"
#include "pack/objects.h"

enum {
    OPENING_ATTEMPTS = 3
};

struct dump_options pack_dump_options(bool minimal)
{
    return (struct dump_options){.locals = !minimal,
                                 .unmounted_virtual = true,
                                 .keep_snapshots = true,
                                 .jstack_details = true,
                                 .for_why = true};
}

/* Even a minimal pack has every library: a mended walk may pass through one that the dump missed.
 */
static void list_mappings(struct inspection *source, bool minimal, struct target *pack)
{
    uint64_t reached = 0;
    VEC_EACH(&source->target->mappings, mapping) {
        bool is_wanted = modules_at(source->modules, mapping->start) || mapping->executable ||
                         (!minimal && mapping->path[0]);
        /* A list that was read while it changed may have one range twice. */
        if (is_wanted && mapping->start >= reached && mapping->end > mapping->start) {
            VEC_PUSH(&pack->mappings, *mapping);
            reached = mapping->end;
        }
    }
}

/* What the pack takes first, such as ZGC's colours, must be of the same epoch as its objects. */
static void begin(struct gathering *gathering, bool minimal)
{
    struct inspection *source = gathering->builder->inspection;
    uint64_t patience_ns = HEAP_PATIENCE_NS / 10;
    for (int left = OPENING_ATTEMPTS; left > 0; left--) {
        inspection_close(gathering->inspection);
        struct target *target = pack_new(source);
        struct memory_recorder *recorder = gathering->recorder = &pack_of(target)->recorder;
        list_mappings(source, minimal, target);
        if (source->vm && vm_heap(source->vm)->collector != COLLECTOR_Z)
            heap_extent(source->vm, &recorder->heap_start, &recorder->heap_end);
        bool is_at_rest = source->vm && heap_await_rest(source->vm, &patience_ns);
        gathering->heap_epoch = is_at_rest ? heap_epoch(source->vm) : 0;
        gathering->inspection = pack_inspect(target, source->modules->context.options.debuginfo);
        if (gathering->inspection->vm)
            vm_heap(gathering->inspection->vm);
        recorder->heap_sealed = !gathering->heap_epoch;
        if (confirm_objects(gathering))
            return;
    }
}

bool pack_make(struct dump_builder *builder, bool minimal, const remark_list *remarks,
               struct text *file, struct error *error)
{
    struct gathering gathering = {.builder = builder};
    begin(&gathering, minimal);
    recorder_mark_essential(gathering.recorder);
    if (!minimal && gathering.inspection->vm)
        gather_objects(&gathering);
    gather_walks(&gathering);
    if (!minimal)
        gather_surroundings(&gathering);
    confirm_objects(&gathering);

    /* What matters most comes first, where a cut spares it. */
    struct target *target = gathering.inspection->target;
    part_list parts = {0};
    pack_write_process(target, remarks, parts_add(&parts, PART_PROCESS));
    model_write(builder, gathering.heap_epoch, parts_add(&parts, PART_DUMP));
    stacks_write(builder, &parts);
    libraries_write(&pack_of(target)->libraries, parts_add(&parts, PART_LIBRARIES));
    recorder_write(gathering.recorder, &parts);
    bool written = container_write(&parts, minimal, file, error);
    parts_free(&parts);
    inspection_close(gathering.inspection);
    text_free(&gathering.ignored);
    return written;
}
