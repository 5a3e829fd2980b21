#include "../unit.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "target/proc/open_in_root.h"

static char folder[64];
static int root;

static void write_file(const char *path, const char *content)
{
    AUTO_CLOSE int file = openat(root, path, O_WRONLY | O_CREAT, 0600);
    assert_int_equal(write(file, content, strlen(content)), strlen(content));
}

static int make_tree(void **state)
{
    (void)state;
    snprintf(folder, sizeof folder, "/tmp/jpns-root-XXXXXX");
    AUTO_CLOSE int outside = open(mkdtemp(folder), O_PATH);
    assert_int_equal(mkdirat(outside, "root", 0700), 0);
    root = openat(outside, "root", O_PATH);
    assert_int_equal(mkdirat(root, "lib", 0700), 0);
    write_file("../file", "outside");
    write_file("file", "inside");
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int remove_tree(void **state)
{
    (void)state;
    close(root);
    return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void link_to(const char *destination, const char *path)
{
    assert_int_equal(symlinkat(destination, root, path), 0);
}

static void check_inside(const char *path)
{
    char content[16] = "";
    AUTO_CLOSE int file = open_in_root(root, path);
    assert_true(read(file, content, sizeof content - 1) > 0);
    assert_string_equal(content, "inside");
}

static void check_refused(int directory, const char *path, int cause)
{
    assert_int_equal(open_in_root(directory, path), -1);
    assert_int_equal(errno, cause);
}

static void nothing_leads_out_of_the_root(void **state)
{
    (void)state;
    link_to("/file", "lib/absolute");
    link_to("../../../file", "lib/relative");
    link_to("../..", "lib/up");
    AUTO_FREE char *host_path = alloc_printf("%s/file", folder);
    link_to(host_path, "host");
    check_inside("/file");
    check_inside("//lib/./../../file");
    check_inside("/lib/absolute");
    check_inside("lib/relative");
    check_inside("/lib/up/lib/up/../file");
    check_refused(root, "/host", ENOENT);
}

static void only_regular_files_are_opened(void **state)
{
    (void)state;
    assert_int_equal(mkfifoat(root, "fifo", 0600), 0);
    link_to("fifo", "to-fifo");
    check_refused(root, "/fifo", EINVAL);
    check_refused(root, "/to-fifo", EINVAL);
    check_refused(root, "/lib", EINVAL);
    check_refused(root, "", EINVAL);
    AUTO_CLOSE int host = open("/", O_PATH);
    check_refused(host, "/dev/null", EINVAL);
    check_refused(host, "/proc/self/status", EINVAL);
}

static void loops_and_long_paths_end(void **state)
{
    (void)state;
    link_to("loop", "loop");
    check_refused(root, "/loop", ELOOP);
    AUTO_TEXT struct text path = {0};
    while (path.length < PATH_MAX - 100)
        text_add(&path, "growing/");
    link_to(text_string(&path), "growing");
    check_refused(root, "/growing", ENAMETOOLONG);
    while (path.length < PATH_MAX + 100)
        text_add_char(&path, 'x');
    check_refused(root, text_string(&path), ENAMETOOLONG);
}

#define IN_TREE(test) cmocka_unit_test_setup_teardown(test, make_tree, remove_tree)

UNIT_GROUP(paths_in_root, IN_TREE(nothing_leads_out_of_the_root),
           IN_TREE(only_regular_files_are_opened), IN_TREE(loops_and_long_paths_end))
