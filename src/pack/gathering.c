#include "pack/gathering.h"

#include "hotspot/heap/guard.h"

void gather_bytes(struct gathering *gathering, uint64_t address, size_t size)
{
    gathering->ignored.length = 0;
    recorder_read(gathering->recorder, address, text_reserve(&gathering->ignored, size), size);
}

bool confirm_objects(struct gathering *gathering)
{
    struct vm *source = gathering->builder->inspection->vm, *vm = gathering->inspection->vm;
    if (!source || !vm || gathering->recorder->heap_sealed)
        return true;
    /* Only the source can see whether a concurrent collector has moved them since. */
    MAP_EACH(&vm->unmoved_objects, entry)
        map_put(&source->unmoved_objects, entry->key, source);
    map_free(&vm->unmoved_objects);
    bool stood_still = heap_epoch(source) == gathering->heap_epoch;
    recorder_give_verdict(gathering->recorder, stood_still);
    return stood_still;
}
