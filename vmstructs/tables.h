/* libjvm's description of itself: the gHotSpotVM* tables of fields, types and constants. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All that this library needs from a target. Each call fails rather than give partial data. */
struct vm_source {
    void *context;
    bool (*read)(void *context, uint64_t address, void *buffer, size_t size);
    bool (*read_string)(void *context, uint64_t address, char *buffer, size_t size);
    bool (*find_export)(void *context, const char *name, uint64_t *address);
};

enum vm_entry_kind {
    VM_ENTRY_FIELD,    /* value: the offset */
    VM_ENTRY_STATIC,   /* value: the address */
    VM_ENTRY_TYPE,     /* value: the size */
    VM_ENTRY_CONSTANT, /* value: itself, sign-extended */
};

struct vm_entry {
    enum vm_entry_kind kind;
    const char *name; /* "Type::field", "Type" or the constant's name */
    const char *type; /* a field's type or a type's superclass; "" if there is none */
    uint64_t value;
};

struct vm_tables {
    struct vm_entry *entries;
    size_t count;
    uint32_t *index; /* by hash of the name: an entry's position plus one */
    char *strings;
    size_t strings_used;
};

enum vm_tables_status {
    VM_TABLES_READ,
    VM_TABLES_NOT_EXPORTED,
    VM_TABLES_NOT_FILLED, /* libjvm's static initialisers have yet to run */
    VM_TABLES_DAMAGED,
};

/* On failure `culprit` names the symbol concerned. Call vm_tables_free either way. */
enum vm_tables_status vm_tables_read(struct vm_tables *tables, const struct vm_source *source,
                                     const char **culprit);
void vm_tables_free(struct vm_tables *tables);

/* VM_ENTRY_FIELD finds static fields too. NULL if there is no such entry. */
const struct vm_entry *vm_tables_find(const struct vm_tables *tables, enum vm_entry_kind kind,
                                      const char *name, size_t length);
