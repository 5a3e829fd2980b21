/* A HotSpot JVM: its layout, and the caches of what has been read from it. */
#pragma once

#include "base/intern.h"
#include "hotspot/peek.h"

/* How to find libjvm's symbols, by mangled name. The second may need its file and its .symtab. */
struct vm_symbols {
    void *context;
    bool (*find_export)(void *context, const char *name, uint64_t *address);
    bool (*find_symbol)(void *context, const char *name, uint64_t *address);
};

struct vm {
    struct target *target;
    struct vm_symbols symbols;
    struct vm_tables tables;
    struct vm_layout layout;
    const struct vm_cpu *cpu;
    bool uses_jvmci;
    bool records_every_pc; /* DebugNonSafepoints: inlining is known between calls too */

    /* Code can be freed at any time, so blobs are checked again in each code epoch. */
    uint64_t code_epoch;
    /* Classes and methods are freed only after a safepoint, so this one advances less often. */
    uint64_t metadata_epoch;
    struct {
        uint32_t last_value;
        bool changed_last_time;
    } safepoint_counter;
    /* How many blobs and methods have been read. Each has its place in that order as a number. */
    uint64_t code_known;

    struct arena arena;
    struct intern_pool strings;
    struct map symbol_addresses;
    struct map klasses;
    struct map methods;
    struct klass *thread_class;
    struct flags *flags;
    struct heap *heap;
    struct code_cache *code;
    struct interpreter *interpreter;
    struct stub_names *stub_names;
    struct scope_cache *scopes;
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

/* The address of a variable or function that the tables lack, or 0 if libjvm is stripped. */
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

/* Entries outside the schema. Look them up once, not for each thread or frame. */
static inline struct vm_field vm_find_field(const struct vm *vm, const char *names)
{
    return vm_probe(&vm->tables, VM_ENTRY_FIELD, names);
}

static inline struct vm_field vm_find_size(const struct vm *vm, const char *names)
{
    return vm_probe(&vm->tables, VM_ENTRY_TYPE, names);
}

static inline struct vm_field vm_find_constant(const struct vm *vm, const char *names)
{
    return vm_probe(&vm->tables, VM_ENTRY_CONSTANT, names);
}
