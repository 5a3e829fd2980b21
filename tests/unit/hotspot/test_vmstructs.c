#include "../unit.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/text.h"
#include "vmstructs/field_info.h"
#include "vmstructs/line_table.h"
#include "vmstructs/resolve.h"
#include "vmstructs/scope.h"

static void encode(struct text *out, uint8_t excluded, uint32_t value)
{
    uint32_t low_codes = 192U - excluded;
    for (int i = 0; i < 4 && value >= low_codes; i++) {
        value -= low_codes;
        text_add_char(out, (char)(192 + value % 64));
        value /= 64;
    }
    text_add_char(out, (char)(value + excluded));
}

static void encode_signed(struct text *out, uint8_t excluded, int32_t value)
{
    encode(out, excluded, (uint32_t)value << 1 ^ (uint32_t)(value >> 31));
}

static struct unsigned5 stream_of(const struct text *text, uint8_t excluded)
{
    return (struct unsigned5){
        .bytes = (const uint8_t *)text->data, .size = text->length, .excluded = excluded};
}

static void numbers_survive_both_encodings(void **state)
{
    (void)state;
    uint64_t seed = 5;
    for (int round = 0; round < 200000; round++) {
        AUTO_TEXT struct text bytes = {0};
        uint8_t excluded = round & 1;
        uint32_t value = (uint32_t)(unit_random(&seed) >> (32 + unit_random(&seed) % 32));
        encode(&bytes, excluded, value);
        encode_signed(&bytes, excluded, (int32_t)~value);
        struct unsigned5 stream = stream_of(&bytes, excluded);
        assert_int_equal(unsigned5_next(&stream), value);
        assert_int_equal(unsigned5_next_signed(&stream), (int32_t)~value);
        assert_false(stream.failed);
        unsigned5_next(&stream);
        assert_true(stream.failed);
    }
}

static void a_line_is_that_of_the_nearest_entry_before(void **state)
{
    (void)state;
    uint64_t seed = 6;
    for (int round = 0; round < 2000; round++) {
        AUTO_TEXT struct text table = {0};
        int lines[200] = {0};
        int bci = 0;
        int line = 0;
        for (int entry = 0; entry < 20; entry++) {
            int next_bci = (int)(unit_random(&seed) % COUNT_OF(lines));
            int next_line =
                unit_random(&seed) % 2 ? line + 1 : 1 + (int)(unit_random(&seed) % 9000);
            int step = (next_bci - bci) * 8 + next_line - line;
            if (lines[next_bci])
                continue;
            if (next_line == line + 1 && step > 0 && step < 255) {
                text_add_char(&table, (char)step);
            } else {
                text_add_char(&table, (char)255);
                encode_signed(&table, 1, next_bci - bci);
                encode_signed(&table, 1, next_line - line);
            }
            lines[bci = next_bci] = line = next_line;
        }
        text_add_char(&table, 0);
        int expected = 0;
        for (int at = 0; at < (int)COUNT_OF(lines); at++) {
            expected = lines[at] ? lines[at] : expected;
            assert_int_equal(line_table_find(stream_of(&table, 1), at), expected);
        }
        table.length--;
        assert_int_equal(line_table_find(stream_of(&table, 1), COUNT_OF(lines)), 0);
    }
}

static void a_scope_counts_its_bci_from_minus_one(void **state)
{
    (void)state;
    static const uint32_t numbers[] = {700, 3, 0, 12, 0, 70000};
    AUTO_TEXT struct text bytes = {0};
    struct scope scope;
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        encode(&bytes, 0, numbers[i]);
    struct unsigned5 stream = stream_of(&bytes, 0);
    assert_true(scope_decode(&stream, &scope));
    assert_memory_equal(&scope, &((struct scope){700, 3, -1, 12, 0, 70000}), sizeof scope);
    bytes.length--;
    stream = stream_of(&bytes, 0);
    assert_false(scope_decode(&stream, &scope));
}

static void expect_two_fields(struct field_reader *reader)
{
    struct field_info field;
    assert_true(field_reader_next(reader, &field));
    assert_true(field.name_index == 5 && field.signature_index == 6 && !field.injected);
    assert_int_equal(field.offset, 70000);
    assert_true(field_reader_next(reader, &field));
    assert_true(field.name_index == 7 && field.offset == 12 && field.injected);
    assert_false(field_reader_next(reader, &field));
}

static void both_field_encodings_skip_generic_signatures(void **state)
{
    (void)state;
    static const uint16_t packed[] = {
        0x800, 5, 6, 0, (70000 << 2 | 1) & 0xffff, 70000 >> 14, 0, 7, 8, 0, 12 << 2 | 1, 0, 99};
    static const uint32_t streamed[] = {1, 1, 5, 6, 70000, 0, 1 << 2, 99, 7, 8, 12, 0, 1 << 1};
    struct field_reader reader;
    AUTO_TEXT struct text bytes = {0};
    field_reader_open_packed(&reader, (const uint8_t *)packed, sizeof packed, 1);
    expect_two_fields(&reader);
    for (size_t i = 0; i < COUNT_OF(streamed); i++)
        encode(&bytes, 1, streamed[i]);
    field_reader_open_stream(&reader, stream_of(&bytes, 1),
                             (struct field_flags){.injected = 1 << 1, .optional_items = 1 << 2});
    expect_two_fields(&reader);
}

/* A libjvm in this program's own memory. Every table has rows of this one shape. */
struct row {
    const char *name, *member, *type;
    uint64_t value, is_static;
};

static const struct row fields[] = {
    {"CodeBlob", "_frame_size", "const volatile int16_t", 44, 0},
    {"JavaThread", "_osthread", "OSThread*", 792, 0},
    {"JavaThread", "_threadObj", "OopHandle", 896, 0},
    {"JavaThread", "_anchor", NULL, UINT64_C(1) << 40, 0},
    {"Threads", "_number_of_threads", "int", UINT64_C(1) << 40, 1},
    {0},
};
static const struct row types[] = {{"int16_t", NULL, NULL, 2, 0}, {0}};
static const struct row constants[] = {{"InvocationEntryBci", NULL, NULL, UINT32_MAX, 0}, {0}};
static const struct row nothing[] = {{0}};
static uint64_t stride = sizeof(struct row);

static bool find_export(void *context, const char *name, uint64_t *address)
{
    static const struct {
        const char *suffix;
        uint64_t value;
    } variables[] = {
        {"VMStructs", (uintptr_t)fields},
        {"VMTypes", (uintptr_t)types},
        {"IntConstants", (uintptr_t)constants},
        {"LongConstants", (uintptr_t)nothing},
        {"FieldNameOffset", 8},
        {"SuperclassNameOffset", 16},
        {"TypeStringOffset", 16},
        {"NameOffset", 0},
        {"IsStaticOffset", 32},
        {"Offset", 24},
    };
    *address = (uintptr_t)&stride;
    for (size_t i = COUNT_OF(variables); i-- > 0;)
        if (strstr(name, variables[i].suffix))
            *address = (uintptr_t)&variables[i].value;
    return !context || strcmp(name, context) != 0;
}

static bool read_own(void *context, uint64_t address, void *buffer, size_t size)
{
    (void)context;
    memcpy(buffer, (const void *)address, size);
    return true;
}

static bool read_own_string(void *context, uint64_t address, char *buffer, size_t size)
{
    (void)context;
    return (size_t)snprintf(buffer, size, "%s", (const char *)address) < size;
}

static void a_layout_has_widths_and_names_what_it_lacks(void **state)
{
    (void)state;
    struct vm_source source = {NULL, read_own, read_own_string, find_export};
    struct vm_tables tables;
    struct vm_layout layout;
    const char *culprit;
    assert_int_equal(vm_tables_read(&tables, &source, &culprit), VM_TABLES_READ);
    vm_layout_resolve(&layout, &tables, &source);
    assert_true(layout.blob_frame_size.width == 2 && layout.blob_frame_size.is_signed);
    assert_true(layout.thread_os_thread.at == 792 && layout.thread_os_thread.width == 8);
    assert_true(layout.thread_object.is_handle);
    assert_true(layout.thread_count.present && layout.thread_count.width == 4);
    assert_false(layout.thread_anchor.present);
    assert_int_equal(vm_tables_find(&tables, VM_ENTRY_CONSTANT, "InvocationEntryBci", 18)->value,
                     -1);
    assert_string_equal(layout.missing[0], "Abstract_VM_Version::_vm_major_version");
    vm_tables_free(&tables);
}

static void unusable_tables_say_why(void **state)
{
    (void)state;
    static char absent[] = "gHotSpotVMTypes";
    static const struct {
        uint64_t stride;
        enum vm_tables_status status;
    } cases[] = {{0, VM_TABLES_NOT_FILLED},
                 {16, VM_TABLES_DAMAGED},
                 {1 << 20, VM_TABLES_DAMAGED},
                 {sizeof(struct row), VM_TABLES_NOT_EXPORTED}};
    struct vm_source source = {absent, read_own, read_own_string, find_export};
    const char *culprit = NULL;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct vm_tables tables;
        stride = cases[i].stride;
        assert_int_equal(vm_tables_read(&tables, &source, &culprit), cases[i].status);
        vm_tables_free(&tables);
    }
    assert_string_equal(culprit, absent);
}

UNIT_GROUP(vmstructs, cmocka_unit_test(numbers_survive_both_encodings),
           cmocka_unit_test(a_line_is_that_of_the_nearest_entry_before),
           cmocka_unit_test(a_scope_counts_its_bci_from_minus_one),
           cmocka_unit_test(both_field_encodings_skip_generic_signatures),
           cmocka_unit_test(a_layout_has_widths_and_names_what_it_lacks),
           cmocka_unit_test(unusable_tables_say_why))
