#include "hotspot/code/nmethod.h"

enum {
    RECORD_LIMIT = 1 << 22,
    EMPTY_RECORD_LIMIT = 64,
};

/* `direction` is 1 for the records at or after the pc, and -1 for those before it. */
static bool find_record(struct vm *vm, const struct blob *nmethod, uint64_t pc, int direction,
                        struct pc_record *record)
{
    const struct vm_layout *layout = &vm->layout;
    struct peek peek = vm_peek(vm);
    uint64_t first = nmethod->parts[PART_PC_DESCS];
    uint64_t stride = layout->pc_desc_size.at;
    uint64_t count = stride ? (nmethod->parts[PART_PC_DESCS_END] - first) / stride : 0;
    if (!first || count > RECORD_LIMIT)
        return false;
    int64_t offset = (int64_t)(pc - nmethod->code_begin);
    uint64_t low = 0;
    for (uint64_t high = count; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        if ((int64_t)peek_field(&peek, first + middle * stride, layout->pc_desc_pc) < offset)
            low = middle + 1;
        else
            high = middle;
    }
    uint64_t i = direction > 0 ? low : low - 1;
    for (int left = EMPTY_RECORD_LIMIT; i < count && left > 0; left--, i += (uint64_t)direction) {
        uint64_t entry = first + i * stride;
        *record = (struct pc_record){
            .pc = nmethod->code_begin + peek_field(&peek, entry, layout->pc_desc_pc),
            .scope = (uint32_t)peek_field(&peek, entry, layout->pc_desc_scope),
            .objects = (uint32_t)peek_field(&peek, entry, layout->pc_desc_objects),
        };
        if (record->scope)
            return !peek.failed;
    }
    return false;
}

bool nmethod_record_from(struct vm *vm, const struct blob *nmethod, uint64_t pc,
                         struct pc_record *record)
{
    return find_record(vm, nmethod, pc, 1, record);
}

bool nmethod_record_before(struct vm *vm, const struct blob *nmethod, uint64_t pc,
                           struct pc_record *record)
{
    return find_record(vm, nmethod, pc, -1, record);
}

static bool read_scope(struct vm *vm, const struct blob *nmethod, uint32_t offset,
                       struct inlined_scope *inlined)
{
    uint64_t address = nmethod->parts[PART_SCOPES] + offset;
    uint64_t end = nmethod->parts[PART_SCOPES_END];
    if (address >= end)
        return false;
    uint8_t bytes[SCOPE_SIZE_LIMIT];
    struct unsigned5 stream = {.bytes = bytes,
                               .size = end - address < sizeof bytes ? end - address : sizeof bytes,
                               .excluded = vm->layout.unsigned5_excluded};
    struct peek peek = vm_peek(vm);
    if (!peek_bytes(&peek, address, bytes, stream.size) || !scope_decode(&stream, &inlined->scope))
        return false;
    uint64_t slot = nmethod->parts[PART_METADATA] + 8 * (uint64_t)(inlined->scope.method_index - 1);
    inlined->method = blob_method_at(vm, nmethod, peek_word(&peek, slot));
    return inlined->method != NULL;
}

size_t nmethod_scopes(struct vm *vm, const struct blob *nmethod, const struct pc_record *record,
                      struct inlined_scope *scopes)
{
    size_t count = 0;
    for (uint32_t offset = record->scope; offset; offset = scopes[count++].scope.sender)
        if (count == INLINE_DEPTH_LIMIT || !read_scope(vm, nmethod, offset, &scopes[count]))
            return 0;
    return count > 0 && scopes[count - 1].method->address == nmethod->method->address ? count : 0;
}
