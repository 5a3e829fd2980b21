#include "vmstructs/tables.h"

#include <stdlib.h>
#include <string.h>

/* Real tables have about 2,000 entries in all, with 100 KB of names. */
enum {
    ENTRY_LIMIT = 8192,
    INDEX_SIZE = 2 * ENTRY_LIMIT,
    STRINGS_LIMIT = 2 * 1024 * 1024,
    NAME_LIMIT = 512,
    STRIDE_LIMIT = 256,
};

enum column {
    COLUMN_NAME,
    COLUMN_MEMBER,
    COLUMN_TYPE,
    COLUMN_VALUE,
    COLUMN_IS_STATIC,
    COLUMN_ADDRESS,
    COLUMN_COUNT
};

/* The exported variables that say where a table is and how its rows are laid out. */
struct table {
    enum vm_entry_kind kind;
    bool narrow_values;
    const char *rows;
    const char *stride;
    const char *columns[COLUMN_COUNT];
};

static const struct table known_tables[] = {
    {VM_ENTRY_FIELD,
     false,
     "gHotSpotVMStructs",
     "gHotSpotVMStructEntryArrayStride",
     {"gHotSpotVMStructEntryTypeNameOffset", "gHotSpotVMStructEntryFieldNameOffset",
      "gHotSpotVMStructEntryTypeStringOffset", "gHotSpotVMStructEntryOffsetOffset",
      "gHotSpotVMStructEntryIsStaticOffset", "gHotSpotVMStructEntryAddressOffset"}},
    {VM_ENTRY_TYPE,
     false,
     "gHotSpotVMTypes",
     "gHotSpotVMTypeEntryArrayStride",
     {"gHotSpotVMTypeEntryTypeNameOffset", NULL, "gHotSpotVMTypeEntrySuperclassNameOffset",
      "gHotSpotVMTypeEntrySizeOffset"}},
    {VM_ENTRY_CONSTANT,
     true,
     "gHotSpotVMIntConstants",
     "gHotSpotVMIntConstantEntryArrayStride",
     {"gHotSpotVMIntConstantEntryNameOffset", NULL, NULL, "gHotSpotVMIntConstantEntryValueOffset"}},
    {VM_ENTRY_CONSTANT,
     false,
     "gHotSpotVMLongConstants",
     "gHotSpotVMLongConstantEntryArrayStride",
     {"gHotSpotVMLongConstantEntryNameOffset", NULL, NULL,
      "gHotSpotVMLongConstantEntryValueOffset"}},
};

struct geometry {
    uint64_t rows;
    uint64_t stride;
    uint64_t columns[COLUMN_COUNT];
};

static size_t home_slot(const char *name, size_t length)
{
    uint64_t hash = length;
    for (uint64_t word; length >= sizeof word; name += sizeof word, length -= sizeof word) {
        memcpy(&word, name, sizeof word);
        hash = (hash ^ hash >> 29 ^ word) * 0x9e3779b97f4a7c15;
    }
    while (length-- > 0)
        hash = (hash ^ (uint8_t)*name++) * 0x9e3779b97f4a7c15;
    return (hash >> 40) % INDEX_SIZE;
}

static enum vm_tables_status read_variable(const struct vm_source *source, const char *name,
                                           uint64_t *value, const char **culprit)
{
    uint64_t address;
    *culprit = name;
    if (!source->find_export(source->context, name, &address))
        return VM_TABLES_NOT_EXPORTED;
    return source->read(source->context, address, value, sizeof *value) ? VM_TABLES_READ
                                                                        : VM_TABLES_DAMAGED;
}

static enum vm_tables_status read_geometry(const struct vm_source *source,
                                           const struct table *table, struct geometry *geometry,
                                           const char **culprit)
{
    enum vm_tables_status status = read_variable(source, table->rows, &geometry->rows, culprit);
    if (status == VM_TABLES_READ)
        status = read_variable(source, table->stride, &geometry->stride, culprit);
    if (status != VM_TABLES_READ)
        return status;
    if (!geometry->rows || !geometry->stride)
        return VM_TABLES_NOT_FILLED;
    if (geometry->stride > STRIDE_LIMIT)
        return VM_TABLES_DAMAGED;
    for (size_t i = 0; i < COLUMN_COUNT && status == VM_TABLES_READ; i++) {
        if (table->columns[i])
            status = read_variable(source, table->columns[i], &geometry->columns[i], culprit);
        if (geometry->columns[i] >= geometry->stride)
            return VM_TABLES_DAMAGED;
    }
    return status;
}

/* Stores a string from the target, "" for a null pointer. */
static char *store_string(struct vm_tables *tables, const struct vm_source *source,
                          uint64_t address)
{
    if (STRINGS_LIMIT - tables->strings_used < NAME_LIMIT + sizeof "::")
        return NULL;
    char *string = tables->strings + tables->strings_used;
    string[0] = '\0';
    if (address && !source->read_string(source->context, address, string, NAME_LIMIT))
        return NULL;
    tables->strings_used += strlen(string) + 1;
    return string;
}

static bool add_entry(struct vm_tables *tables, const struct vm_source *source,
                      const struct table *table, const uint64_t *cells)
{
    struct vm_entry entry = {.kind = table->kind, .value = cells[COLUMN_VALUE]};
    entry.name = store_string(tables, source, cells[COLUMN_NAME]);
    if (!entry.name || tables->count == ENTRY_LIMIT)
        return false;
    if (table->kind == VM_ENTRY_FIELD) {
        memset(tables->strings + tables->strings_used++ - 1, ':', 2);
        if (!store_string(tables, source, cells[COLUMN_MEMBER]))
            return false;
        if ((uint32_t)cells[COLUMN_IS_STATIC]) {
            entry.kind = VM_ENTRY_STATIC;
            entry.value = cells[COLUMN_ADDRESS];
        }
    }
    if (table->narrow_values)
        entry.value = (uint64_t)(int64_t)(int32_t)entry.value;
    entry.type = store_string(tables, source, cells[COLUMN_TYPE]);
    if (!entry.type)
        return false;

    size_t slot = home_slot(entry.name, strlen(entry.name));
    while (tables->index[slot])
        slot = (slot + 1) % INDEX_SIZE;
    tables->entries[tables->count++] = entry;
    tables->index[slot] = (uint32_t)tables->count;
    return true;
}

static bool read_rows(struct vm_tables *tables, const struct vm_source *source,
                      const struct table *table, const struct geometry *geometry)
{
    uint8_t row[STRIDE_LIMIT + sizeof(uint64_t)] = {0};
    for (uint64_t address = geometry->rows;; address += geometry->stride) {
        if (!source->read(source->context, address, row, geometry->stride))
            return false;
        uint64_t cells[COLUMN_COUNT] = {0};
        for (size_t i = 0; i < COLUMN_COUNT; i++)
            if (table->columns[i])
                memcpy(&cells[i], row + geometry->columns[i], sizeof cells[i]);
        if (!cells[COLUMN_NAME])
            return true;
        if (!add_entry(tables, source, table, cells))
            return false;
    }
}

enum vm_tables_status vm_tables_read(struct vm_tables *tables, const struct vm_source *source,
                                     const char **culprit)
{
    *tables = (struct vm_tables){
        .entries = malloc(ENTRY_LIMIT * sizeof *tables->entries),
        .index = calloc(INDEX_SIZE, sizeof *tables->index),
        .strings = malloc(STRINGS_LIMIT),
    };
    *culprit = "memory for the tables";
    if (!tables->entries || !tables->index || !tables->strings)
        return VM_TABLES_DAMAGED;
    for (size_t i = 0; i < sizeof known_tables / sizeof known_tables[0]; i++) {
        struct geometry geometry = {0};
        enum vm_tables_status status = read_geometry(source, &known_tables[i], &geometry, culprit);
        if (status != VM_TABLES_READ)
            return status;
        *culprit = known_tables[i].rows;
        if (!read_rows(tables, source, &known_tables[i], &geometry))
            return VM_TABLES_DAMAGED;
    }
    return VM_TABLES_READ;
}

void vm_tables_free(struct vm_tables *tables)
{
    free(tables->entries);
    free(tables->index);
    free(tables->strings);
    *tables = (struct vm_tables){0};
}

const struct vm_entry *vm_tables_find(const struct vm_tables *tables, enum vm_entry_kind kind,
                                      const char *name, size_t length)
{
    if (!tables->count)
        return NULL;
    for (size_t slot = home_slot(name, length); tables->index[slot];
         slot = (slot + 1) % INDEX_SIZE) {
        const struct vm_entry *entry = &tables->entries[tables->index[slot] - 1];
        bool wanted =
            entry->kind == kind || (kind == VM_ENTRY_FIELD && entry->kind == VM_ENTRY_STATIC);
        if (wanted && strncmp(entry->name, name, length) == 0 && entry->name[length] == '\0')
            return entry;
    }
    return NULL;
}
