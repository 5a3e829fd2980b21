/* One flat description of a JVM's structures, the same in shape for every JDK. */
#pragma once

#include "vmstructs/schema.h"
#include "vmstructs/tables.h"

/* A field's offset, a static's address, a type's size or a constant's value. */
struct vm_field {
    uint64_t at;
    uint8_t width; /* of a field, in bytes: 1, 2, 4 or 8 */
    bool is_signed;
    bool is_handle; /* an OopHandle, where older JDKs hold the oop itself */
    bool present;
};

/* A part of a blob lies at `base`'s value (if absent, at the blob) plus the offsets' values. */
struct vm_part {
    struct vm_field base;
    struct vm_field offsets[2];
    bool present;
};

enum blob_part {
    PART_CODE,
    PART_CODE_END,
    PART_STUBS,
    PART_EXCEPTION_HANDLER,
    PART_DEOPT_HANDLER,
    PART_DEOPT_MH_HANDLER,
    PART_OOPS,
    PART_METADATA,
    PART_PC_DESCS,
    PART_PC_DESCS_END,
    PART_SCOPES,
    PART_SCOPES_END,
    PART_COUNT
};

enum {
    MISSING_LIMIT = 16
};

struct vm_layout {
#define DECLARE(member, kind, need, names) struct vm_field member;
    VM_SCHEMA(DECLARE)
#undef DECLARE
    struct vm_part parts[PART_COUNT];

    /* What the tables do not say. */
    int release; /* 8, 11, 17...; 0 if unknown. For messages: probe for everything else. */
    uint8_t unsigned5_excluded;
    bool interpreter_has_mirror_slot;
    int aarch64_sender_sp_register;
    uint32_t const_method_hidden_flag; /* 0 where the flag is in the Method */
    struct vm_field stub_desc_next, stub_desc_name, stub_desc_begin, stub_desc_end;

    /* Required entries that the tables lack. */
    const char *missing[MISSING_LIMIT];
    size_t missing_count;
};

void vm_layout_resolve(struct vm_layout *layout, const struct vm_tables *tables,
                       const struct vm_source *source);

/* For entries outside the schema. `names` are tried in order, separated by "|". */
struct vm_field vm_probe(const struct vm_tables *tables, enum vm_entry_kind kind,
                         const char *names);
