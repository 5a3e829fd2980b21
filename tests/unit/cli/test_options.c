#include "../unit.h"

#include <stdio.h>

#include "base/clock.h"
#include "cli/options/parse.h"

static struct options options;
static struct error error;

static bool parse(const char *line)
{
    static char words[256];
    static char *argv[32];
    int argc = 0;
    snprintf(words, sizeof words, "jpns %s", line);
    for (char *word = strtok(words, " "); word; word = strtok(NULL, " "))
        argv[argc++] = word;
    argv[argc] = NULL;
    options_free(&options);
    return options_parse(&options, argc, argv, NULL, &error);
}

static void the_command_and_target_are_recognised(void **state)
{
    (void)state;
    assert_true(parse("") && options.command == COMMAND_LIST);
    assert_true(parse("--color never") && options.command == COMMAND_LIST);
    assert_true(parse("42") && options.command == COMMAND_DUMP && options.pid == 42);
    assert_true(parse("--never-stop top 42 -t a -tb") && options.command == COMMAND_TOP);
    assert_true(options.never_stop && options.threads.count == 2 && options.rate == 99);
    assert_true(parse("repl ./42") && !options.pid);
    assert_string_equal(options.core, "./42");
    assert_true(parse("dump -- -core"));
    assert_string_equal(options.core, "-core");
    assert_true(parse("-t -- 42") && options.pid == 42);
    assert_true(parse("sample --threads -- java --help -- x") && !options.help);
    assert_true(options.by_thread && !options.threads.count);
    assert_string_equal(options.launch[1], "--help");
    assert_null(options.launch[4]);
}

static void choices_map_to_their_enums(void **state)
{
    (void)state;
    assert_true(parse("1") && options.debuginfo == DEBUGINFO_AUTO);
    assert_true(parse("core.1") && options.debuginfo == DEBUGINFO_FULL);
    assert_true(parse("core.1 --debuginfo auto") && options.debuginfo == DEBUGINFO_AUTO);
    assert_true(parse("1 --debuginfo=none") && options.debuginfo == DEBUGINFO_NONE);
    assert_true(parse("1 --unwinder libunwind") && options.unwinder == UNWINDER_LIBUNWIND);
    assert_true(parse("1 --color always") && options.color == COLOR_ALWAYS);
    assert_true(parse("top 1 --engine perf -m wall") && options.engine == ENGINE_PERF);
    assert_true(options.mode == MODE_WALL);
}

static void times_have_units(void **state)
{
    (void)state;
    assert_true(parse("sample 1 -d 30") && options.duration_ns == 30 * NS_PER_SECOND);
    assert_true(parse("sample 1 -d 1sec") && options.duration_ns == NS_PER_SECOND);
    assert_true(parse("sample 1 -d 2MIN") && options.duration_ns == 120 * NS_PER_SECOND);
    assert_true(parse("sample 1 -d 1m30s") && options.duration_ns == 90 * NS_PER_SECOND);
    assert_false(parse("sample 1 -d 1m30") || parse("sample 1 -d 1s1s") || parse("sample 1 -d s"));
    assert_true(parse("sample 1 -r 1k") && options.rate == 1000);
    assert_true(parse("sample 1 -r 2.5kHz") && options.rate == 2500);
    assert_false(parse("sample 1 -r 11k") || parse("sample 1 -r k"));
    assert_true(parse("sample 1 -m WALL -f JSON") && options.format == FORMAT_JSON);
    assert_int_equal(options.mode, MODE_WALL);
    assert_true(parse("sample 1 -d 500ms") && options.duration_ns == 500 * NS_PER_MS);
    assert_true(parse("sample 1 -d 1.5m") && options.duration_ns == 90 * NS_PER_SECOND);
    assert_true(parse("sample 1 --loop 1h") && options.loop_ns == 3600 * NS_PER_SECOND);
}

static void the_suffix_picks_the_format_unless_it_is_named(void **state)
{
    (void)state;
    static const struct {
        const char *line;
        enum format format;
    } cases[] = {
        {"1", FORMAT_TEXT},
        {"1 -o a.JSON", FORMAT_JSON},
        {"1 -o a.log", FORMAT_TEXT},
        {"1 -o a.svg -f jstack", FORMAT_JSTACK},
        {"sample 1", FORMAT_HTML},
        {"sample 1 -o a.txt", FORMAT_COLLAPSED},
        {"sample 1 -o a.json", FORMAT_JSON},
        {"sample 1 -o a.speedscope.json", FORMAT_SPEEDSCOPE},
        {"sample 1 -o a.pb.gz", FORMAT_PPROF},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(parse(cases[i].line));
        assert_int_equal(options.format, cases[i].format);
    }
}

static void wrong_lines_name_their_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"0", "not a possible pid"},
        {"99999999999999999999999", "not a possible pid"},
        {"1 2", "one target"},
        {"list 1", "no target"},
        {"--locals", "needs a pid"},
        {"frobnicate 1", "unknown command"},
        {"top core.1", "pid of a running JVM"},
        {"sample --", "must follow"},
        {"sample 1 -- java", "not both"},
        {"1 -t", "needs a value"},
        {"1 --thread=", "empty"},
        {"1 --group=yes", "takes no value"},
        {"1 -f svg", "text|json|jstack"},
        {"1 --color alway", "auto|always|never"},
        {"1 -o a.jstack --group", "no place for --group"},
        {"1 --threads", "only of sample"},
        {"1 --freeze --never-stop", "forbids"},
        {"top 1 --engine ptrace --never-stop", "forbids"},
        {"core.1 --never-stop", "for a running JVM"},
        {"/dev/null -o /dev/../dev/null", "overwrite the core"},
        {"sample 1 -d 0", "too short"},
        {"sample 1 -d 99999999999h", "too long"},
        {"sample 1 -d -1", "not a time"},
        {"sample 1 -d 1e3", "not a time"},
        {"sample 1 -d inf", "not a time"},
        {"sample 1 -r nan", "not a number"},
        {"sample 1 -r 0", "not a number"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(parse(cases[i][0]));
        if (!strstr(error.message, cases[i][1]))
            assert_string_equal(error.message, cases[i][1]);
    }
}

UNIT_GROUP(options, cmocka_unit_test(the_command_and_target_are_recognised),
           cmocka_unit_test(choices_map_to_their_enums), cmocka_unit_test(times_have_units),
           cmocka_unit_test(the_suffix_picks_the_format_unless_it_is_named),
           cmocka_unit_test(wrong_lines_name_their_cause))
