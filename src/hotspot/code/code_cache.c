#include "hotspot/code/code_cache.h"

enum {
    FREE_SEGMENT = 0xff,
    HOP_LIMIT = 1 << 17,
};

static const struct code_heap *heap_at(const struct vm *vm, uint64_t address)
{
    for (size_t i = 0; i < vm->code_heap_count; i++)
        if (address >= vm->code_heaps[i].low && address < vm->code_heaps[i].limit)
            return &vm->code_heaps[i];
    return NULL;
}

bool code_cache_holds(const struct vm *vm, uint64_t address)
{
    return heap_at(vm, address) != NULL;
}

/* A core that was cut short often has the code but not its map. The blocks lie end to end. */
static uint64_t search_blocks(struct vm *vm, const struct code_heap *heap, uint64_t address)
{
    const struct vm_layout *layout = &vm->layout;
    struct peek peek = vm_peek(vm);
    for (uint64_t block = heap->low;;) {
        uint64_t size = peek_field(&peek, block, layout->heap_block_length) << heap->segment_shift;
        if (peek.failed || !size)
            return 0;
        if (address - block < size)
            return peek_field(&peek, block, layout->heap_block_used)
                       ? block + layout->heap_block_size.at
                       : 0;
        block += size;
    }
}

/* Each byte of the segment map says how far back to hop towards the start of the block. */
static uint64_t find_header(struct vm *vm, const struct code_heap *heap, uint64_t address)
{
    struct peek peek = vm_peek(vm);
    uint64_t segment = (address - heap->low) >> heap->segment_shift;
    for (int hops = 0; hops < HOP_LIMIT; hops++) {
        uint64_t hop = peek_unsigned(&peek, heap->segment_map + segment, 1);
        if (peek.failed && !vm->target->live)
            return search_blocks(vm, heap, address);
        if (peek.failed || hop == FREE_SEGMENT || hop > segment)
            return 0;
        if (!hop) {
            uint64_t block = heap->low + (segment << heap->segment_shift);
            uint64_t header = block + peek_layout(&peek, vm->layout.heap_block_size);
            return peek_field(&peek, block, vm->layout.heap_block_used) ? header : 0;
        }
        segment -= hop;
    }
    return 0;
}

const struct blob *code_cache_blob_at(struct vm *vm, uint64_t address)
{
    const struct code_heap *heap = heap_at(vm, address);
    uint64_t header = heap ? find_header(vm, heap, address) : 0;
    if (!header)
        return NULL;
    struct blob *blob = map_get(&vm->blobs, header);
    if (!blob || !blob_is_current(vm, blob)) {
        bool has_predecessor = blob != NULL;
        blob = blob_read(vm, header);
        if (!blob)
            return NULL;
        blob->has_predecessor = has_predecessor;
        map_put(&vm->blobs, header, blob);
    }
    return address >= header && address - header < blob->size ? blob : NULL;
}

static const struct code_point *describe_point(struct vm *vm, uint64_t pc, struct code_point *point)
{
    const struct blob *blob = code_cache_blob_at(vm, pc);
    if (!blob || pc < blob->code_begin || pc > blob->code_end)
        return NULL;
    struct code_point fresh = {.blob = blob};
    struct peek peek = vm_peek(vm);
    struct pc_record record;
    if (blob->kind == BLOB_INTERPRETER && !(fresh.codelet = interpreter_codelet_at(vm, pc)))
        return NULL;
    if (blob->kind == BLOB_NMETHOD)
        fresh.has_scope = nmethod_record_from(vm, blob, pc, &record) && record.pc == pc;
    if (blob->kind == BLOB_STUB_ROUTINES)
        fresh.is_call_stub_return = pc == peek_static(&peek, vm->layout.call_stub_return);
    if (!point) {
        point = ARENA_NEW(&vm->arena, struct code_point);
        map_put(&vm->code_points, pc, point);
    }
    *point = fresh;
    return point;
}

const struct code_point *code_point_at(struct vm *vm, uint64_t pc)
{
    struct code_point *point = map_get(&vm->code_points, pc);
    if (point && (point->codelet || point->is_call_stub_return || blob_is_current(vm, point->blob)))
        return point;
    return describe_point(vm, pc, point);
}
