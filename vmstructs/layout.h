/* One flat description of a JVM's structures, the same in shape for every JDK. */
#pragma once

#include "vmstructs/field_info.h"
#include "vmstructs/schema.h"
#include "vmstructs/schema_memory.h"
#include "vmstructs/schema_zgc.h"
#include "vmstructs/tables.h"

/* A field's offset, a static's address, a type's size or a constant's value. */
struct vm_field {
    uint64_t at;
    uint8_t width; /* of a field, in bytes: 1, 2, 4 or 8 */
    bool is_signed;
    bool is_handle; /* an OopHandle, where older JDKs hold the oop itself */
    bool is_static;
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
    MISSING_LIMIT = 16,
    NEWEST_TESTED_RELEASE = 28,
};

/* The field of a structure that lies inside another. */
static inline struct vm_field nested_field(struct vm_field outer, struct vm_field inner)
{
    inner.at += outer.at;
    inner.present &= outer.present;
    return inner;
}

static inline struct vm_field field_at(uint64_t offset, uint8_t width)
{
    return (struct vm_field){.at = offset, .width = width, .present = true};
}

#define DECLARE(member, kind, need, names) struct vm_field member;

struct zgc_layout {
    VM_SCHEMA_ZGC(DECLARE, "")
};

struct vm_layout {
    VM_SCHEMA(DECLARE)
    VM_SCHEMA_MEMORY(DECLARE)
    struct zgc_layout zgc, older_zgc; /* the second where -XX:-ZGenerational chooses it */
    struct vm_part parts[PART_COUNT];
    struct field_flags field_flags;
    int release;      /* 8, 11, 17...; 0 if unknown. Only for what no probe can tell. */
    bool is_untested; /* newer than NEWEST_TESTED_RELEASE */

    /* What the tables do not say: see unexported.c. */
    uint8_t unsigned5_excluded;
    bool interpreter_has_mirror_slot;
    bool bcp_may_be_index; /* during a full collection */
    int aarch64_sender_sp_register;
    uint32_t const_method_hidden_flag; /* 0 where the flag is in the Method */
    struct vm_field stub_desc_next, stub_desc_name, stub_desc_begin, stub_desc_end;
    struct vm_field full_collection_count;
    struct vm_field heap_used_at_last_gc, heap_capacity_at_last_gc;
    struct vm_field tlab_real_end; /* heap sampling lowers the other end */
    struct vm_field code_heap_next_segment, code_heap_free_segments;
    struct vm_field thread_critical_depth;  /* how many JNI critical regions it is in */
    struct vm_field waiter_monitor;         /* of an unmounted virtual thread's ObjectWaiter */
    struct vm_field thread_safepoint_state; /* its ThreadSafepointState, which has the next three */
    struct vm_field safepoint_thread;       /* points back, which proves the rest */
    struct vm_field safepoint_arrived;      /* 0 until the VM thread has counted the thread in */
    struct vm_field safepoint_called_back;
    struct vm_field thread_poll_word; /* absent where all threads share one page */
    struct vm_field entry_monitor_count, entry_pin_count; /* of a ContinuationEntry */
    bool initialisers_pin; /* each running class initialiser adds one to that count */

    /* Required entries that the tables lack. */
    const char *missing[MISSING_LIMIT];
    size_t missing_count;
};

#undef DECLARE
