#include "target/snapshot.h"

#include "base/vec.h"

uint8_t *snapshot_resize_stack(struct snapshot *snapshot, size_t size)
{
    snapshot->stack = vec_with_room(snapshot->stack, &snapshot->stack_capacity, size, 1);
    snapshot->stack_size = size;
    return snapshot->stack;
}

uint8_t *snapshot_resize_record(struct snapshot *snapshot, size_t size)
{
    snapshot->record = vec_with_room(snapshot->record, &snapshot->record_capacity, size, 1);
    snapshot->record_size = size;
    return snapshot->record;
}

void snapshot_free(struct snapshot *snapshot)
{
    free(snapshot->stack);
    free(snapshot->home_stack);
    free(snapshot->record);
    memory_copy_free(&snapshot->more);
    *snapshot = (struct snapshot){0};
}

bool snapshot_watched(const struct snapshot *snapshot, uint64_t address, void *value, size_t size)
{
    for (size_t i = 0; i < WATCHED_WORDS; i++) {
        uint64_t offset = address - snapshot->watched[i].address;
        if (snapshot->watched[i].address && offset <= sizeof(uint64_t) - size) {
            memcpy(value, (const uint8_t *)&snapshot->watched[i].value + offset, size);
            return true;
        }
    }
    return false;
}
