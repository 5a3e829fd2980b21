/* A HotSpot JVM: its layout, and the caches of what has been read from it. */
#pragma once

#include "base/intern.h"
#include "hotspot/flags.h"
#include "hotspot/vm_cpu.h"
#include "vmstructs/scope_value.h"
#include "vmstructs/symbols.h"

/* How to find libjvm's symbols, by mangled name. The second may need its file and its .symtab. */
struct vm_symbols {
    void *context;
    bool (*find_export)(void *context, const char *name, uint64_t *address);
    bool (*find_symbol)(void *context, const char *name, uint64_t *address);
};

struct code_heap {
    uint64_t low, limit;
    uint64_t segment_map;
    unsigned segment_shift;
    uint64_t address; /* of the CodeHeap */
};

struct vm {
    struct target *target;
    struct vm_symbols symbols;
    struct vm_tables tables;
    struct vm_layout layout;
    const struct vm_cpu *cpu;
    struct flags flags;
    struct code_heap code_heaps[8];
    size_t code_heap_count;
    struct scope_dialect scope_dialect;
    bool uses_jvmci;
    bool records_every_pc; /* DebugNonSafepoints is on now: see the blob's own field */

    /* Code can be freed at any time, so blobs are checked again in each code epoch. */
    uint64_t code_epoch;
    /* Classes and methods are freed only after a safepoint, so this one advances less often. */
    uint64_t metadata_epoch;
    struct {
        uint32_t last_value;
        uint64_t changes;
        bool needs_one_more_epoch;
    } safepoint_counter;
    /* How many blobs and methods have been read. Each has its place in that order as a number. */
    uint64_t code_known;

    /* The caches, each filled by the file that it is named for. Their values are in the arena. */
    struct arena arena;
    struct intern_pool strings;
    struct map symbol_addresses;
    struct map klasses, methods, blobs;   /* by address */
    struct map code_points, scope_points; /* by pc */
    struct map scope_data;                /* by struct blob */
    struct {
        struct map monitors; /* by their object's address, and by their own */
        uint64_t unread;     /* the rest of the VM's list */
        uint64_t epoch;
    } monitor_index;
    /* Objects that a concurrent collector is about to move, by the word that will say so. */
    struct map unmoved_objects;
    struct klass *thread_class;
    struct heap *heap;
    const struct codelet *last_codelet;
    size_t codelet_count;
    const struct named_stub *named_stubs;
    uint64_t newest_stub_desc;
    struct continuations *continuations;
    size_t watermark_offset; /* in a JavaThread; 0 until it is found */
};

/* NULL unless the status is VM_TABLES_READ. Missing entries are in layout.missing. */
struct vm *vm_open(struct target *target, const struct vm_symbols *symbols,
                   enum vm_tables_status *status, const char **culprit);
/* Accepts NULL. */
void vm_close(struct vm *vm);

/* Whether the VM has come far enough to have a heap, an interpreter and a thread. */
bool vm_has_started(struct vm *vm);

/* The JDK's version, such as "21.0.10+7"; NULL if unknown. */
const char *vm_java_version(struct vm *vm);

/* Starts a new epoch: see inspection_advance. */
void vm_advance(struct vm *vm);

/* The address of one of vmstructs/symbols.h, or 0 if libjvm lacks it. */
uint64_t vm_symbol(struct vm *vm, const char *mangled_name);

/* A C string or a Symbol of the target, as interned UTF-8. NULL if it is unreadable. */
const char *vm_c_string(struct vm *vm, uint64_t address);
const char *vm_symbol_text(struct vm *vm, uint64_t symbol);
/* The Symbol at an index of a ConstantPool. */
const char *vm_pool_text(struct vm *vm, uint64_t pool, uint64_t index);

static inline struct peek vm_peek(const struct vm *vm)
{
    return (struct peek){.target = vm->target};
}

/* A boolean flag. One that this JVM lacks is false. */
static inline bool vm_flag(const struct vm *vm, const char *name)
{
    const struct flag *flag = flags_find(&vm->flags, name);
    struct peek peek = vm_peek(vm);
    return flag && peek_unsigned(&peek, flag->address, 1);
}
