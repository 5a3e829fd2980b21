#include "../unit.h"

#include <string.h>

#include "vmstructs/local_table.h"
#include "vmstructs/scope_value.h"

static const struct scope_dialect dialect = {.narrow_oop_type = 9, .objects_have_flag = true};

static void pool_defines_objects_at_any_depth(void **state)
{
    (void)state;
    /* One merge, 7, of a pointer and the object 8, whose only field is the int -2. */
    static const uint8_t bytes[] = {0, 1, 9, 7, 1, 0, 0, 32 + 9, 1, 5, 8, 1, 2, 3, 1, 1, 3};
    struct unsigned5 stream = {.bytes = bytes, .size = sizeof bytes};
    struct scope_value value;
    assert_true(scope_pool_find(stream, dialect, 1, 7, &value));
    assert_int_equal(value.kind, SCOPE_MERGE);
    assert_false(scope_pool_find(stream, dialect, 1, 6, &value));
    assert_true(scope_pool_find(stream, dialect, 1, 8, &value));
    assert_int_equal(scope_list_open(&stream, value.list), 1);
    assert_true(scope_value_decode(&stream, dialect, &value));
    assert_int_equal((int32_t)value.number, -2);
    for (stream.size = 0; stream.size < sizeof bytes; stream.size++)
        assert_false(scope_pool_find(stream, dialect, 1, 7, &value));
}

static void endless_nesting_is_refused(void **state)
{
    (void)state;
    static uint8_t bytes[1 << 20];
    memset(bytes, 5, sizeof bytes);
    struct unsigned5 stream = {.bytes = bytes, .size = sizeof bytes};
    struct scope_value value;
    assert_false(scope_value_decode(&stream, dialect, &value));
}

static void tables_stay_inside_their_bytes(void **state)
{
    (void)state;
    static const uint8_t bytes[] = {2, 0, 9, 0, 5, 0, 6, 0, 0, 0, 3, 0, 1, 0};
    struct local_tables tables;
    assert_true(local_tables_open(bytes, sizeof bytes, 4, &tables));
    assert_int_equal(tables.variable_count, 1);
    assert_int_equal(local_tables_variable(&tables, 0).slot, 3);
    assert_false(local_tables_open(bytes + 1, sizeof bytes - 1, 4, &tables));
    assert_int_equal(tables.variable_count, 0);
}

UNIT_GROUP(values, cmocka_unit_test(pool_defines_objects_at_any_depth),
           cmocka_unit_test(endless_nesting_is_refused),
           cmocka_unit_test(tables_stay_inside_their_bytes))
