#include "../unit.h"

#include <stdbool.h>

#include "base/escape.h"
#include "base/intern.h"
#include "base/map.h"
#include "base/unicode.h"

static void map_agrees_with_an_array(void **state)
{
    (void)state;
    static char present[512];
    struct map map = {0};
    uint64_t seed = 1;
    for (int round = 0; round < 100000; round++) {
        uint64_t key = unit_random(&seed) % sizeof present;
        assert_ptr_equal(map_get(&map, key << 12), present[key] ? &present[key] : NULL);
        present[key] = (char)(unit_random(&seed) & 1);
        if (present[key])
            map_put(&map, key << 12, &present[key]);
        else
            map_remove(&map, key << 12);
    }
    map_free(&map);
}

static void equal_strings_share_one_copy(void **state)
{
    (void)state;
    struct intern_pool pool = {0};
    const char *first = intern_string(&pool, "run");
    assert_int_equal(intern_number(intern_string(&pool, "")), 1);
    assert_ptr_equal(intern_bytes(&pool, "running", 3), first);
    assert_int_equal(intern_count(&pool), 2);
    intern_free(&pool);
}

static void modified_utf8_becomes_utf8(void **state)
{
    (void)state;
    AUTO_TEXT struct text text = {0};
    static const uint8_t name[] = "\xc3\xa9\xed\xa0\xbd\xed\xb8\x80\xed\xa0\xbd!\xe2\x82";
    text_add_modified_utf8(&text, name, sizeof name - 1);
    assert_string_equal(text_string(&text), "é😀\ufffd!\ufffd\ufffd");
}

static void control_characters_are_escaped(void **state)
{
    (void)state;
    static const char name[] = "a\"\\\n\x1b[2J\xc0\x80\xc2\x9b\xff名";
    AUTO_TEXT struct text line = {0};
    AUTO_TEXT struct text json = {0};
    text_add_printable(&line, name);
    text_add_json(&json, name);
    assert_string_equal(text_string(&line), "a\"\\\\n\\x1b[2J\\x00\\x9b\ufffd名");
    assert_string_equal(text_string(&json), "\"a\\\"\\\\\\n\\u001b[2J\\u0000\\u009b\ufffd名\"");
}

static void every_codepoint_survives_utf8(void **state)
{
    (void)state;
    AUTO_TEXT struct text text = {0};
    for (uint32_t codepoint = 0; codepoint <= 0x10ffff; codepoint++) {
        text.length = 0;
        text_add_codepoint(&text, codepoint);
        const char *cursor = text_string(&text);
        bool surrogate = codepoint >= 0xd800 && codepoint <= 0xdfff;
        assert_int_equal(utf8_next(&cursor), surrogate ? UNICODE_REPLACEMENT : codepoint);
        assert_int_equal(*cursor, '\0');
    }
}

UNIT_GROUP(base, cmocka_unit_test(map_agrees_with_an_array),
           cmocka_unit_test(equal_strings_share_one_copy),
           cmocka_unit_test(modified_utf8_becomes_utf8),
           cmocka_unit_test(control_characters_are_escaped),
           cmocka_unit_test(every_codepoint_survives_utf8))
