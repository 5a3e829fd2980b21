#include "../unit.h"

#include "base/alloc.h"
#include "repl/script.h"
#include "repl/syntax.h"

static void lines_split_into_a_name_and_an_argument(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"  bt\t5  # why", "bt", "5"},
        {"bt #why", "bt", ""},
        {"#1 a comment", "", ""},
        {"thread Timer  #1", "thread", "Timer  #1"},
        {"thread GC Thread#0 ", "thread", "GC Thread#0"},
        {"thread Bob's", "thread", "Bob's"},
        {"thread ' a # b' # c", "thread", " a # b"},
        {"x/4gx $sp", "x", "$sp"},
    };
    struct arena arena = {0};
    struct command_line line;
    struct error error;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(parse_command_line(cases[i][0], &arena, &line, &error));
        assert_string_equal(line.name, cases[i][1]);
        assert_string_equal(line.argument, cases[i][2]);
    }
    assert_string_equal(line.modifier, "4gx");
    assert_false(parse_command_line("thread \"main", &arena, &line, &error));
    assert_false(parse_command_line("thread 'a' b", &arena, &line, &error));
    arena_free(&arena);
}

static void numbers_may_be_pasted_from_anywhere(void **state)
{
    (void)state;
    uint64_t number;
    assert_true(parse_number("4096", &number) && number == 4096);
    assert_true(parse_number("0X1f", &number) && number == 0x1f);
    assert_true(parse_number("0000000700001000", &number) && number == 0x700001000);
    assert_true(parse_number("7f00", &number) && number == 0x7f00);
    static const char *const wrong[] = {"", "0x", "-1", "face", "0x10000000000000000", "1 ", "1g"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(parse_number(wrong[i], &number));

    struct arena arena = {0};
    assert_string_equal(split_offset("$sp-0x10", &arena, &number), "$sp");
    assert_int_equal(number + 16, 0);
    assert_string_equal(split_offset("libstdc++.so.6+8", &arena, &number), "libstdc++.so.6");
    assert_string_equal(split_offset("libstdc++.so.6", &arena, &number), "libstdc++.so.6");
    assert_int_equal(number, 0);
    arena_free(&arena);
}

static void paths_have_fields_and_indexes(void **state)
{
    (void)state;
    struct arena arena = {0};
    struct path path;
    struct error error;
    assert_true(parse_path("this$0.größe[ 010 ][0x10].b", &arena, &path, &error));
    assert_int_equal(path.count, 5);
    assert_string_equal(path.steps[1].name, "größe");
    assert_int_equal(path.steps[0].end, 6);
    assert_true(!path.steps[2].name && path.steps[2].index == 10 && path.steps[3].index == 16);
    static const char *const wrong[] = {"", ".a", "a.", "a[", "a[]", "a[-1]", "a[1]b", "a + b"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(parse_path(wrong[i], &arena, &path, &error));
    arena_free(&arena);
}

/* Gives each line followed by "|", and "?" for one that is no text. */
static void read_script(const char *bytes, size_t size, struct text *lines)
{
    struct script script = {.file = fmemopen((void *)bytes, size, "r")};
    AUTO_TEXT struct text line = {0};
    lines->length = 0;
    for (enum script_result result; (result = script_read_line(&script, &line)) != SCRIPT_END;)
        text_printf(lines, "%s|", result == SCRIPT_LINE ? text_string(&line) : "?");
    fclose(script.file);
}

static void scripts_come_in_any_encoding(void **state)
{
    (void)state;
    AUTO_TEXT struct text lines = {0};
#define EXPECT(bytes, expected)                                                                    \
    (read_script(bytes, sizeof(bytes) - 1, &lines),                                                \
     assert_string_equal(text_string(&lines), expected))
    EXPECT("up\r\n\r\nps\rx\n\nq", "up||ps|x||q|");
    EXPECT("\xef\xbb\xbfup\xc2\xa0!\n", " up !|");
    EXPECT("\xff\xfeu\0\xe9\0\r\0\n\0q\0", "ué|q|");
    EXPECT("\xfe\xff\0u\x01\x0a\0\n", "uĊ|");
    EXPECT("u\0p\nq\n", "?|q|");
}

static void random_lines_parse_or_fail_cleanly(void **state)
{
    (void)state;
    static const char alphabet[] = " \t\"'#/.[]+-$019xa\xff\xfe\xc2\xa0\r\n";
    uint64_t seed = 6, offset;
    AUTO_TEXT struct text lines = {0};
    for (int round = 0; round < 20000; round++) {
        char text[40] = "";
        size_t length = 1 + unit_random(&seed) % (sizeof text - 1);
        for (size_t i = 0; i < length; i++)
            text[i] = alphabet[unit_random(&seed) % (sizeof alphabet - 1)];
        struct arena arena = {0};
        struct command_line line;
        struct path path;
        struct error error = {0};
        if (parse_command_line(text, &arena, &line, &error))
            assert_true(strstr(text, line.name) && strstr(text, line.argument));
        else
            assert_true(error.message[0]);
        if (parse_path(text, &arena, &path, &error))
            assert_int_equal(path.steps[path.count - 1].end, length);
        assert_ptr_equal(strstr(text, split_offset(text, &arena, &offset)), text);
        read_script(text, length, &lines);
        assert_null(strpbrk(text_string(&lines), "\r\n"));
        arena_free(&arena);
    }
}

UNIT_GROUP(repl_syntax, cmocka_unit_test(lines_split_into_a_name_and_an_argument),
           cmocka_unit_test(numbers_may_be_pasted_from_anywhere),
           cmocka_unit_test(paths_have_fields_and_indexes),
           cmocka_unit_test(scripts_come_in_any_encoding),
           cmocka_unit_test(random_lines_parse_or_fail_cleanly))
