#include "../unit.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

#include "base/cleanup.h"
#include "target/proc/diagnosis.h"
#include "target/proc/maps.h"
#include "target/proc/procfs.h"
#include "target/proc/thread_probe.h"
#include "vitals/java_command.h"

static void stat_survives_any_name(void **state)
{
    (void)state;
    struct procfs_stat stat;
    assert_true(procfs_parse_stat(
        "7 (a) Z 1 (\n) S 3 7 7 0 -1 4194368 1 0 0 0 200 100 0 0 20 0 19 0 5\n", &stat));
    assert_string_equal(stat.name, "a) Z 1 (\n");
    assert_int_equal(stat.state, 'S');
    assert_int_equal(stat.parent, 3);
    assert_int_equal(stat.threads, 19);
    assert_int_equal(stat.cpu_ns, 3000000000);
    assert_false(stat.kernel_thread || stat.exiting);

    assert_true(
        procfs_parse_stat("2 (kthreadd) S 0 0 0 0 -1 2129984 0 0 0 0 0 0 0 0 20 0 1 0", &stat));
    struct error error;
    explain_no_memory(2, &stat, &error);
    assert_string_equal(error.message, "process 2 (kthreadd) is a kernel thread, not a JVM");
    assert_false(procfs_parse_stat("7 (cut) S 3 7", &stat));
    assert_false(procfs_parse_stat("7 )(", &stat));
    assert_false(procfs_parse_stat("", &stat));
}

static void status_gives_the_innermost_id(void **state)
{
    (void)state;
    struct procfs_status status;
    assert_true(procfs_parse_status(
        "Name:\t\\nUid:\t9\nTgid:\t40\nPid:\t41\nTracerPid:\t5\nUid:\t1\t2\t3\t4\nGid:"
        "\t5\t6\t7\t8\n"
        "NSpid:\t41\t12\t2\nCapPrm:\t00000000000000ff\nCapEff:\t0000000000080000\n"
        "voluntary_ctxt_switches:\t10\nnonvoluntary_ctxt_switches:\t3\n",
        &status));
    assert_int_equal(status.process, 40);
    assert_int_equal(status.tracer, 5);
    assert_int_equal(status.innermost_id, 2);
    assert_true(status.nested);
    assert_int_equal(status.uid[1], 2);
    assert_int_equal(status.gid[2], 7);
    assert_int_equal(status.permitted, 0xff);
    assert_int_equal(status.effective, 0x80000);
    assert_int_equal(status.switches, 13);

    assert_true(procfs_parse_status("\nPid:\t41\nUid:\t1\t2\t3\nGid:\t5\t6\t7\n", &status));
    assert_int_equal(status.innermost_id, 0);
    assert_false(status.nested);
    assert_false(procfs_parse_status("Name:\tx\n", &status));
}

static void positions_are_told_apart(void **state)
{
    (void)state;
    uint64_t sp;
    uint64_t pc;
    assert_int_equal(parse_position("202 0x1 0x2 0x3 0x4 0x5 0x6 0x7ffc10 0x7f0020\n", &sp, &pc),
                     POSITION_IN_SYSTEM_CALL);
    assert_int_equal(sp, 0x7ffc10);
    assert_int_equal(pc, 0x7f0020);
    assert_int_equal(parse_position("-1 0x10 0x20\n", &sp, &pc), POSITION_HALTED);
    assert_int_equal(parse_position("-1 0x0 0x0\n", &sp, &pc), POSITION_GONE);
    assert_int_equal(parse_position("running\n", &sp, &pc), POSITION_RUNNING);
    assert_int_equal(parse_position("", &sp, &pc), POSITION_HIDDEN);
}

static void map_lines_keep_odd_paths(void **state)
{
    (void)state;
    struct mapping mapping;
    char line[] = "7f00-8f00 r-xp 00001000 fe:1a 1234     /a b/\xc3\xa9\\012x.so (deleted)";
    assert_true(maps_parse_line(line, &mapping));
    assert_string_equal(mapping.path, "/a b/\xc3\xa9\nx.so");
    assert_true(mapping.deleted && mapping.executable);
    assert_int_equal(mapping.end, 0x8f00);
    assert_int_equal(mapping.file_offset, 0x1000);
    assert_int_equal(mapping.device, makedev(0xfe, 0x1a));
    assert_int_equal(mapping.inode, 1234);

    const char whole[] = "1000-2000 rw-p 00000000 00:00 0";
    for (size_t length = 0; length < sizeof whole; length++) {
        AUTO_FREE char *cut = strndup(whole, length);
        assert_int_equal(maps_parse_line(cut, &mapping), length == sizeof whole - 1);
    }
}

static void print_mapping(const struct mapping *mapping, void *text)
{
    /* The vsyscall page is listed, but is no mapping of the process. */
    if ((mapping->inode || mapping->executable) && strcmp(mapping->path, "[vsyscall]") != 0)
        text_printf(text, "%lx-%lx %lx %lx %lu %d %d %s\n", mapping->start, mapping->end,
                    mapping->file_offset, mapping->device, mapping->inode, mapping->executable,
                    mapping->deleted, mapping->path);
}

static void queries_agree_with_the_text(void **state)
{
    (void)state;
    AUTO_CLOSE int file = memfd_create("odd \n name", 0);
    void *shared = mmap(NULL, 4096, PROT_READ, MAP_SHARED, file, 0);
    void *code = mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    AUTO_CLOSE int self = procfs_open_process(getpid());
    AUTO_TEXT struct text read = {0};
    AUTO_TEXT struct text queried = {0};
    assert_true(maps_read_text(self, print_mapping, &read));
    assert_true(maps_read_files_and_code(self, print_mapping, &queried));
    assert_string_equal(text_string(&read), text_string(&queried));
    assert_non_null(strstr(read.data, "0 1 /memfd:odd \n name\n"));
    munmap(shared, 4096);
    munmap(code, 4096);
}

/* "|" ends a word. */
static void check_main(const char *words, const char *java_command, const char *expected)
{
    AUTO_FREE char *line = alloc_string(words);
    for (char *bar = line; (bar = strchr(bar, '|')); bar++)
        *bar = '\0';
    AUTO_TEXT struct text text = {0};
    text_add_main_class(&text, line, strlen(words), java_command);
    assert_string_equal(text_string(&text), expected);
}

static void main_classes_have_short_names(void **state)
{
    (void)state;
    assert_int_equal(main_class_match("a.b.Main", "a.b.Main"), NAME_WHOLE);
    assert_int_equal(main_class_match("a.b.Main", "Main"), NAME_SHORT);
    assert_int_equal(main_class_match("app/a.Main", "a.Main"), NAME_SHORT);
    assert_int_equal(main_class_match("/opt/shop-1.2.jar", "shop-1.2"), NAME_SHORT);
    assert_int_equal(main_class_match("/opt/shop.jar", "jar"), NAME_OTHER);
    assert_int_equal(main_class_match("a.b.Main", "ain"), NAME_OTHER);
}

static void main_class_comes_without_arguments(void **state)
{
    (void)state;
    check_main("/jdk/bin/java|-cp|lib|-Dx=y|a.Main|secret|", NULL, "a.Main");
    check_main("java|--add-opens|a/b=c|-jar|my app.jar|secret|", "my app.jar secret", "my app.jar");
    check_main("java|-p|mods|-m|app/a.Main|", NULL, "app/a.Main");
    check_main("java|--module=app/a.Main|secret|", NULL, "app/a.Main");
    check_main("java|--source|21|Tool.java|", "jdk.compiler/x.Main Tool.java", "Tool.java");
    check_main("java|@options|secret|", "a.Main secret", "a.Main");
    check_main("java|@options|secret|", NULL, "[java]");
    check_main("/opt/bin/idea|secret|", NULL, "[idea]");
    check_main("/jdk/bin/jshell|", "jdk.jshell/a.Tool", "jdk.jshell/a.Tool");
    check_main("", NULL, "[?]");
}

UNIT_GROUP(procfs, cmocka_unit_test(stat_survives_any_name),
           cmocka_unit_test(status_gives_the_innermost_id),
           cmocka_unit_test(positions_are_told_apart), cmocka_unit_test(map_lines_keep_odd_paths),
           cmocka_unit_test(queries_agree_with_the_text),
           cmocka_unit_test(main_classes_have_short_names),
           cmocka_unit_test(main_class_comes_without_arguments))
