#include "vmstructs/resolve.h"

#include <string.h>

#include "vmstructs/unexported.h"

enum need {
    OPTIONAL,
    REQUIRED
};

/* No HotSpot structure comes near this size. It keeps sizes from the tables fit to allocate. */
enum {
    STRUCTURE_LIMIT = 1024 * 1024
};

static const char *without_qualifiers(const char *type)
{
    while (strncmp(type, "const ", 6) == 0 || strncmp(type, "volatile ", 9) == 0)
        type = strchr(type, ' ') + 1;
    return type;
}

static bool is_one_of(const char *word, const char *const *words)
{
    for (; *words; words++)
        if (strcmp(word, *words) == 0)
            return true;
    return false;
}

static void describe_type(const struct vm_tables *tables, const char *type, struct vm_field *field)
{
    static const char *const signed_types[] = {"int", "jint", "int16_t", "int32_t", "short", NULL};
    static const char *const four_byte_types[] = {"int",      "uint",     "int32_t",
                                                  "uint32_t", "ByteSize", NULL};
    type = without_qualifiers(type);
    const struct vm_entry *entry = vm_tables_find(tables, VM_ENTRY_TYPE, type, strlen(type));
    if (entry && (entry->value == 1 || entry->value == 2 || entry->value == 4))
        field->width = (uint8_t)entry->value;
    else
        field->width = is_one_of(type, four_byte_types) ? 4 : 8;
    field->is_signed = is_one_of(type, signed_types);
    field->is_handle = strcmp(type, "OopHandle") == 0;
}

static struct vm_field probe(const struct vm_tables *tables, enum vm_entry_kind kind,
                             const char *names)
{
    for (size_t length; *names; names += length + (names[length] == '|')) {
        length = strcspn(names, "|");
        const struct vm_entry *entry = vm_tables_find(tables, kind, names, length);
        if (!entry)
            continue;
        bool is_extent = entry->kind == VM_ENTRY_FIELD || entry->kind == VM_ENTRY_TYPE;
        if (is_extent && entry->value > STRUCTURE_LIMIT)
            break;
        struct vm_field field = field_at(entry->value, 8);
        field.is_static = entry->kind == VM_ENTRY_STATIC;
        if (kind == VM_ENTRY_FIELD)
            describe_type(tables, entry->type, &field);
        return field;
    }
    return (struct vm_field){0};
}

static void require(struct vm_layout *layout, bool present, const char *names)
{
    if (!present && layout->missing_count < MISSING_LIMIT)
        layout->missing[layout->missing_count++] = names;
}

/* The ways to find each part of a blob. The first whose fields all exist is taken. */
static const struct recipe {
    enum blob_part part;
    const char *base;
    const char *offsets[2];
} recipes[] = {
    {PART_CODE, "CodeBlob::_code_begin", {0}},
    {PART_CODE, NULL, {"CodeBlob::_code_offset"}},
    {PART_CODE_END, "CodeBlob::_code_end", {0}},
    {PART_CODE_END, NULL, {"CodeBlob::_data_offset"}},
    {PART_STUBS, NULL, {"nmethod::_stub_offset"}},
    {PART_EXCEPTION_HANDLER, NULL, {"nmethod::_exception_offset"}},
    {PART_DEOPT_HANDLER, "CompiledMethod::_deopt_handler_begin", {0}},
    {PART_DEOPT_HANDLER,
     NULL,
     {"nmethod::_deopt_handler_offset|nmethod::_deoptimize_offset|"
      "nmethod::_deopt_handler_entry_offset"}},
    {PART_DEOPT_MH_HANDLER, "CompiledMethod::_deopt_mh_handler_begin", {0}},
    {PART_DEOPT_MH_HANDLER,
     NULL,
     {"nmethod::_deopt_mh_handler_offset|nmethod::_deoptimize_mh_offset"}},
    {PART_OOPS, NULL, {"nmethod::_oops_offset"}},
    {PART_OOPS, NULL, {"CodeBlob::_data_offset"}},
    {PART_METADATA, "CodeBlob::_mutable_data", {"CodeBlob::_relocation_size"}},
    {PART_METADATA, NULL, {"nmethod::_metadata_offset"}},
    {PART_PC_DESCS, "nmethod::_immutable_data", {"nmethod::_scopes_pcs_offset"}},
    {PART_PC_DESCS, NULL, {"nmethod::_scopes_pcs_offset"}},
    {PART_PC_DESCS_END, "nmethod::_immutable_data", {"nmethod::_scopes_data_offset"}},
    {PART_PC_DESCS_END, NULL, {"nmethod::_dependencies_offset"}},
    {PART_SCOPES, "nmethod::_immutable_data", {"nmethod::_scopes_data_offset"}},
    {PART_SCOPES, "CompiledMethod::_scopes_data_begin", {0}},
    {PART_SCOPES, NULL, {"nmethod::_scopes_data_offset"}},
    {PART_SCOPES_END, "nmethod::_immutable_data", {"nmethod::_immutable_data_size"}},
    {PART_SCOPES_END, NULL, {"nmethod::_scopes_pcs_offset"}},
};

static bool probe_if_named(const struct vm_tables *tables, const char *names,
                           struct vm_field *field)
{
    *field = names ? probe(tables, VM_ENTRY_FIELD, names) : (struct vm_field){0};
    return !names || field->present;
}

static void resolve_parts(struct vm_layout *layout, const struct vm_tables *tables)
{
    const char *first_choice[PART_COUNT] = {0};
    for (size_t i = 0; i < sizeof recipes / sizeof recipes[0]; i++) {
        const struct recipe *recipe = &recipes[i];
        struct vm_part *part = &layout->parts[recipe->part];
        if (part->present)
            continue;
        part->present = probe_if_named(tables, recipe->base, &part->base) &&
                        probe_if_named(tables, recipe->offsets[0], &part->offsets[0]);
        if (!first_choice[recipe->part])
            first_choice[recipe->part] = recipe->offsets[0] ? recipe->offsets[0] : recipe->base;
    }
    for (int i = 0; i < PART_COUNT; i++)
        require(layout, layout->parts[i].present || i == PART_DEOPT_MH_HANDLER, first_choice[i]);

    /* Once the offset shrank to 16 bits, it counted from the data and not from the blob. */
    struct vm_part *metadata = &layout->parts[PART_METADATA];
    if (!metadata->base.present && metadata->offsets[0].width == 2)
        metadata->present = probe_if_named(tables, "CodeBlob::_data_offset", &metadata->offsets[1]);
}

static uint32_t mask_of(struct vm_field bit)
{
    return bit.present && bit.at < 32 ? UINT32_C(1) << bit.at : 0;
}

static void resolve_field_flags(struct vm_layout *layout)
{
    layout->field_flags = (struct field_flags){
        .injected = mask_of(layout->field_injected_bit),
        .flat = mask_of(layout->field_flat_bit),
        .optional_items = mask_of(layout->field_initialized_bit) |
                          mask_of(layout->field_generic_bit) |
                          mask_of(layout->field_contended_bit) | mask_of(layout->field_flat_bit) |
                          mask_of(layout->field_null_marker_bit),
    };
    require(layout, layout->klass_field_count.present || layout->field_injected_bit.present,
            "FieldInfo::FieldFlags::_ff_injected");
}

static int read_release(const struct vm_layout *layout, const struct vm_source *source)
{
    /* Through JDK 8 the number is HotSpot's own, and only those have a single code heap. */
    if (layout->code_heap.present)
        return 8;
    int32_t major = 0;
    if (layout->vm_major_version.present &&
        source->read(source->context, layout->vm_major_version.at, &major, sizeof major))
        return major;
    return 0;
}

void vm_layout_resolve(struct vm_layout *layout, const struct vm_tables *tables,
                       const struct vm_source *source)
{
    static const struct {
        size_t offset;
        enum vm_entry_kind kind;
        enum need need;
        const char *names;
    } schema[] = {
#define ROW(member, kind, need, names)                                                             \
    {offsetof(struct vm_layout, member), VM_ENTRY_##kind, need, names},
#define ZGC_ROW(member, ...) ROW(zgc.member, __VA_ARGS__)
#define OLDER_ZGC_ROW(member, ...) ROW(older_zgc.member, __VA_ARGS__)
        VM_SCHEMA(ROW) VM_SCHEMA_MEMORY(ROW) VM_SCHEMA_ZGC(ZGC_ROW, "Z")
            VM_SCHEMA_ZGC(OLDER_ZGC_ROW, "X")};

    *layout = (struct vm_layout){0};
    for (size_t i = 0; i < sizeof schema / sizeof schema[0]; i++) {
        struct vm_field field = probe(tables, schema[i].kind, schema[i].names);
        memcpy((char *)layout + schema[i].offset, &field, sizeof field);
        require(layout, field.present || schema[i].need == OPTIONAL, schema[i].names);
    }
    resolve_parts(layout, tables);
    require(layout, layout->code_heaps.present || layout->code_heap.present, "CodeCache::_heaps");
    require(layout,
            layout->thread_next.present ||
                (layout->thread_list_length.present && layout->thread_list_threads.present),
            "ThreadsList::_threads");
    require(layout, layout->pool_source_file.present || layout->klass_source_file.present,
            "ConstantPool::_source_file_name_index");
    resolve_field_flags(layout);
    layout->release = read_release(layout, source);
    layout->is_untested = layout->release > NEWEST_TESTED_RELEASE;
    vm_layout_add_unexported(layout);
}
