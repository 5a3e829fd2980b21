#include "hotspot/code/blob.h"

enum {
    BLOB_SIZE_LIMIT = 1 << 30,
    FRAME_WORDS_LIMIT = 1 << 20,
    HEADER_LIMIT = 1024,
};

/* By its kind where the VM has one, since an AOT cache renames blobs, and otherwise by its name. */
static void classify(struct vm *vm, struct blob *blob, bool has_frame)
{
    const struct vm_layout *layout = &vm->layout;
    const struct {
        const char *prefix;
        enum blob_kind kind;
        const char *label;
        const struct vm_field *number;
    } kinds[] = {
        {"nmethod", BLOB_NMETHOD, NULL, NULL},
        {"native nmethod", BLOB_NATIVE_WRAPPER, NULL, NULL},
        {"Interpreter", BLOB_INTERPRETER, "Interpreter", NULL},
        {"StubRoutines", BLOB_STUB_ROUTINES, NULL, NULL},
        {"I2C/C2I adapters", BLOB_ADAPTERS, "AdapterBlob", &layout->kind_adapter},
        {"MethodHandles adapters", BLOB_OTHER, "MethodHandlesAdapterBlob",
         &layout->kind_handle_adapter},
        {"vtable chunks", BLOB_OTHER, "VtableBlob", &layout->kind_vtable},
        {"SafepointBlob", BLOB_SAFEPOINT, "SafepointBlob", &layout->kind_safepoint},
        {"DeoptimizationBlob", BLOB_DEOPTIMISATION, "DeoptimizationBlob",
         &layout->kind_deoptimisation},
        {"UncommonTrapBlob", BLOB_DEOPTIMISATION, "UncommonTrapBlob", &layout->kind_uncommon_trap},
        {"ExceptionBlob", BLOB_OTHER, "ExceptionBlob", &layout->kind_exception},
        {"upcall_stub", BLOB_UPCALL, NULL, &layout->kind_upcall},
    };
    struct peek peek = vm_peek(vm);
    uint64_t number = peek_field(&peek, blob->address, layout->blob_kind);
    blob->kind = strstr(blob->name, "(stub gen)") ? BLOB_STUB_ROUTINES : BLOB_OTHER;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        bool by_number = !peek.failed && kinds[i].number && kinds[i].number->present;
        if (by_number ? number == kinds[i].number->at
                      : strncmp(blob->name, kinds[i].prefix, strlen(kinds[i].prefix)) == 0) {
            blob->kind = kinds[i].kind;
            blob->label = kinds[i].label;
            break;
        }
    }
    if (blob->label || blob->kind == BLOB_NMETHOD || blob->kind == BLOB_NATIVE_WRAPPER)
        return;
    const char *type = has_frame ? "RuntimeStub" : "BufferBlob";
    blob->label = arena_printf(&vm->arena, "%s::%s",
                               blob->kind == BLOB_UPCALL ? "UpcallStub" : type, blob->name);
}

static uint64_t read_part(struct peek *peek, const struct vm *vm, uint64_t blob,
                          enum blob_part which)
{
    const struct vm_part *part = &vm->layout.parts[which];
    if (!part->present)
        return 0;
    uint64_t address = part->base.present ? peek_field(peek, blob, part->base) : blob;
    for (size_t i = 0; i < COUNT_OF(part->offsets); i++)
        if (part->offsets[i].present)
            address += peek_field(peek, blob, part->offsets[i]);
    return address;
}

/*
 * A profiler can turn DebugNonSafepoints on after this was compiled. Without it, each record but
 * the two that enclose the rest belongs to a safepoint, and so has an oop map.
 */
static bool has_records_between_calls(struct vm *vm, const struct blob *blob)
{
    const struct vm_layout *layout = &vm->layout;
    struct peek peek = vm_peek(vm);
    uint64_t maps = peek_field(&peek, blob->address, layout->blob_oop_maps);
    uint64_t safepoints = maps ? peek_field(&peek, maps, layout->oop_map_set_count) : 0;
    uint64_t size = blob->parts[PART_PC_DESCS_END] - blob->parts[PART_PC_DESCS];
    return size > (safepoints + 2) * peek_layout(&peek, layout->pc_desc_size) && !peek.failed;
}

/*
 * What is known of a Method is as old as the epoch, but a blob may be younger, and mean another
 * Method at the same address. So what a new blob names is checked again in a later epoch.
 */
struct method_use {
    const struct method *method;
    const struct method_use *next;
};

const struct method *blob_method_at(struct vm *vm, const struct blob *blob, uint64_t address)
{
    const struct method *method = method_at(vm, address);
    if (!method || blob->confirmed || !vm->target->live)
        return method;
    for (const struct method_use *use = blob->unconfirmed; use; use = use->next)
        if (use->method == method)
            return method;
    struct method_use use = {method, blob->unconfirmed};
    ((struct blob *)blob)->unconfirmed = arena_copy(&vm->arena, &use, sizeof use);
    return method;
}

static bool confirm_methods(struct vm *vm, struct blob *blob)
{
    for (; blob->unconfirmed; blob->unconfirmed = blob->unconfirmed->next)
        if (method_at(vm, blob->unconfirmed->method->address) != blob->unconfirmed->method)
            return false;
    blob->confirmed = true;
    return true;
}

static bool read_compiled(struct vm *vm, struct blob *blob)
{
    const struct vm_layout *layout = &vm->layout;
    struct peek peek = vm_peek(vm);
    blob->compile_id = (int)peek_field(&peek, blob->address, layout->nmethod_compile_id);
    blob->tier = (uint8_t)peek_field(&peek, blob->address, layout->nmethod_tier);
    blob->osr_bci = (int)peek_field(&peek, blob->address, layout->nmethod_entry_bci);
    blob->original_pc_offset = (int)peek_field(&peek, blob->address, layout->nmethod_original_pc);
    for (enum blob_part part = 0; part < PART_COUNT; part++)
        blob->parts[part] = read_part(&peek, vm, blob->address, part);
    for (enum blob_part part = PART_STUBS; part <= PART_DEOPT_MH_HANDLER; part++)
        if (blob->parts[part] <= blob->code_begin || blob->parts[part] >= blob->code_end)
            blob->parts[part] = 0;
    blob->records_every_pc = vm->records_every_pc && has_records_between_calls(vm, blob);
    blob->method =
        blob_method_at(vm, blob, peek_field(&peek, blob->address, layout->nmethod_method));
    return !peek.failed && blob->method;
}

struct blob *blob_read(struct vm *vm, uint64_t address)
{
    struct peek peek = vm_peek(vm);
    struct blob blob = {
        .address = address,
        .size = peek_field(&peek, address, vm->layout.blob_size),
        .name_address = peek_field(&peek, address, vm->layout.blob_name),
        .code_begin = read_part(&peek, vm, address, PART_CODE),
        .code_end = read_part(&peek, vm, address, PART_CODE_END),
        .checked_epoch = vm->code_epoch,
    };
    uint64_t frame_words = peek_field(&peek, address, vm->layout.blob_frame_size);
    blob.frame_size = frame_words <= FRAME_WORDS_LIMIT ? 8 * frame_words : 0;
    blob.name = vm_c_string(vm, blob.name_address);
    if (peek.failed || !blob.name || blob.size > BLOB_SIZE_LIMIT || blob.code_begin < address ||
        blob.code_end < blob.code_begin || blob.code_end - address > BLOB_SIZE_LIMIT)
        return NULL;
    classify(vm, &blob, frame_words != 0);
    if (!blob.label && !read_compiled(vm, &blob))
        return NULL;
    blob.number = vm->code_known++;
    return arena_copy(&vm->arena, &blob, sizeof blob);
}

static bool header_matches(const struct vm *vm, const struct blob *blob)
{
    /* A freed header can stay intact while its code is reused, so the block's flag counts too. */
    const struct vm_layout *layout = &vm->layout;
    struct vm_field identity = nested_field(
        layout->heap_block_size, blob->method ? layout->nmethod_compile_id : layout->blob_size);
    struct vm_field name = nested_field(layout->heap_block_size, layout->blob_name);
    uint8_t header[HEADER_LIMIT];
    size_t size = (identity.at > name.at ? identity.at : name.at) + sizeof(uint64_t);
    uint64_t used;
    uint64_t identity_now;
    uint64_t name_now;
    return size <= sizeof header &&
           target_read(vm->target, blob->address - layout->heap_block_size.at, header, size) &&
           copied_field(header, size, layout->heap_block_used, &used) && used &&
           copied_field(header, size, name, &name_now) && name_now == blob->name_address &&
           copied_field(header, size, identity, &identity_now) &&
           identity_now == (blob->method ? (uint64_t)blob->compile_id : blob->size);
}

bool blob_is_current(struct vm *vm, const struct blob *blob)
{
    if (blob->checked_epoch != vm->code_epoch && !blob->freed) {
        /* Only the record of the check changes; to its holders the blob stays the same. */
        struct blob *checked = (struct blob *)blob;
        checked->freed = !header_matches(vm, blob) || !confirm_methods(vm, checked);
        checked->checked_epoch = vm->code_epoch;
    }
    return !blob->freed;
}
