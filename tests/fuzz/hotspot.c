/* The VMStructs tables and HotSpot's encodings. */
#include "fuzz.h"

#include "hotspot/meta/bytecode.h"
#include "vmstructs/field_info.h"
#include "vmstructs/line_table.h"
#include "vmstructs/resolve.h"
#include "vmstructs/scope.h"

/* The input is memory from address 0. It starts with the exports, in the order they are asked for.
 */
struct made_vm {
    struct span memory;
    uint64_t next_export;
};

static bool read_bytes(void *context, uint64_t address, void *buffer, size_t size)
{
    return span_copy(((struct made_vm *)context)->memory, address, buffer, size);
}

static bool read_string(void *context, uint64_t address, char *buffer, size_t size)
{
    struct span string = span_string(((struct made_vm *)context)->memory, address, size);
    return string.bytes && read_bytes(context, address, buffer, string.size + 1);
}

static bool find_export(void *context, const char *name, uint64_t *address)
{
    (void)name;
    struct made_vm *vm = context;
    *address = 8 * vm->next_export++;
    return *address < vm->memory.size;
}

FUZZ_TARGET(vmstructs)
{
    struct made_vm vm = {input, 0};
    struct vm_source source = {&vm, read_bytes, read_string, find_export};
    struct vm_tables tables;
    const char *culprit;
    if (vm_tables_read(&tables, &source, &culprit) == VM_TABLES_READ) {
        static struct vm_layout layout;
        vm_layout_resolve(&layout, &tables, &source);
        FUZZ_CHECK(layout.missing_count <= MISSING_LIMIT);
    } else {
        fuzz_touch(culprit);
    }
    vm_tables_free(&tables);
}

static struct unsigned5 take_stream(struct span *input)
{
    uint8_t excluded = fuzz_take_number(input, 1) & 1;
    return (struct unsigned5){.bytes = input->bytes, .size = input->size, .excluded = excluded};
}

FUZZ_TARGET(scopes)
{
    struct unsigned5 stream = take_stream(&input);
    for (struct scope scope; scope_decode(&stream, &scope);)
        FUZZ_CHECK(stream.position <= stream.size && !stream.failed);
}

FUZZ_TARGET(line_table)
{
    int bci = (int)fuzz_take_number(&input, 2) - 1;
    FUZZ_CHECK(line_table_find(take_stream(&input), bci) >= 0);
}

static void read_fields(struct field_reader *reader, size_t size)
{
    struct field_info field;
    for (size_t count = 0; field_reader_next(reader, &field); count++)
        FUZZ_CHECK(count < size);
}

FUZZ_TARGET(fields)
{
    uint32_t declared = (uint32_t)fuzz_take_number(&input, 2);
    struct field_reader reader;
    field_reader_open_stream(&reader, take_stream(&input), (struct field_flags){2, 8, 0x1d});
    read_fields(&reader, input.size);
    field_reader_open_packed(&reader, input.bytes, input.size, declared);
    read_fields(&reader, input.size);
}

FUZZ_TARGET(bytecode)
{
    AUTO_TEXT struct text text = {0};
    struct bytecode instruction;
    for (size_t bci = 0;
         bci < input.size && bytecode_decode(input.bytes, input.size, bci, &instruction, &text);
         bci += instruction.length)
        FUZZ_CHECK(instruction.length > 0 && instruction.length <= input.size - bci);
}
