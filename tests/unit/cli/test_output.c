#include "../unit.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "cli/io/output.h"

static char folder[32];
static int previous_folder;
static struct error error;

static int enter_new_folder(void **state)
{
    (void)state;
    snprintf(folder, sizeof folder, "/tmp/jpns-output-XXXXXX");
    previous_folder = open(".", O_PATH);
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static int remove_folder(void **state)
{
    (void)state;
    return fchdir(previous_folder) | close(previous_folder) |
           nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static bool write_result(const char *path, const char *content)
{
    struct output output;
    if (!output_open(&output, path, &error))
        return false;
    text_add(&output.writer.text, content);
    bool written = output_commit(&output, &error);
    output_close(&output);
    return written;
}

static const char *read_from(int descriptor)
{
    static char content[32];
    ssize_t length = read(descriptor, content, sizeof content - 1);
    assert_true(length >= 0);
    content[length] = '\0';
    return content;
}

static const char *content_of(const char *path)
{
    AUTO_CLOSE int file = open(path, O_RDONLY);
    return read_from(file);
}

static int entry_count(void)
{
    DIR *directory = opendir(".");
    int count = -2;
    while (readdir(directory))
        count++;
    closedir(directory);
    return count;
}

static void a_draft_is_invisible_until_committed(void **state)
{
    (void)state;
    assert_true(write_result("a", "old"));
    assert_int_equal(chmod("a", 0600), 0);
    AUTO_CLOSE int reader = open("a", O_RDONLY);
    struct output output;
    assert_true(output_open(&output, "a", &error));
    text_add(&output.writer.text, "dropped");
    assert_true(writer_flush(&output.writer));
    assert_int_equal(entry_count(), 1);
    output_close(&output);
    assert_string_equal(content_of("a"), "old");

    assert_true(write_result("a", "new"));
    assert_string_equal(content_of("a"), "new");
    assert_string_equal(read_from(reader), "old");
    assert_int_equal(entry_count(), 1);
    struct stat status;
    assert_int_equal(stat("a", &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
}

static void wrong_paths_fail_at_once(void **state)
{
    (void)state;
    assert_int_equal(symlink("loop", "loop"), 0);
    assert_true(write_result("file", ""));
    static const char *const cases[][2] = {
        {"missing/a", "cannot write to missing/a: No such file or directory"},
        {".", "cannot write to .: Is a directory"},
        {"./", "cannot write to ./: Is a directory"},
        {"file/a", "cannot write to file/a: Not a directory"},
        {"loop", "cannot write to loop: Too many levels of symbolic links"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct output output;
        assert_false(output_open(&output, cases[i][0], &error));
        assert_string_equal(error.message, cases[i][1]);
    }
}

static void pipes_are_written_in_place(void **state)
{
    (void)state;
    assert_int_equal(mkfifo("fifo", 0600), 0);
    AUTO_CLOSE int reader = open("fifo", O_RDONLY | O_NONBLOCK);
    assert_true(write_result("fifo", "named"));
    assert_string_equal(read_from(reader), "named");

    int ends[2];
    char path[32];
    assert_int_equal(pipe(ends), 0);
    snprintf(path, sizeof path, "/dev/fd/%d", ends[1]);
    assert_true(write_result(path, "nameless"));
    assert_string_equal(read_from(ends[0]), "nameless");
    close(ends[0]);
    close(ends[1]);
}

static void only_trusted_links_are_followed(void **state)
{
    (void)state;
    assert_int_equal(mkdir("real", 0700) | symlink("real", "way") | symlink("way/a", "link"), 0);
    assert_true(write_result("link", "mine"));
    assert_string_equal(content_of("real/a"), "mine");
    if (lchown("way", 12345, 12345) != 0) {
        print_message("only root can make a link of another user\n");
        skip();
    }
    assert_false(write_result("way/a", "redirected"));
    assert_false(write_result("link", "redirected"));
    assert_non_null(strstr(error.message, "way is a symbolic link of another user"));
    assert_int_equal(symlink("real/a", "last") | lchown("last", 12345, 12345), 0);
    assert_false(write_result("last", "redirected"));
    assert_string_equal(content_of("real/a"), "mine");
}

static void colour_needs_a_willing_terminal(void **state)
{
    (void)state;
    AUTO_CLOSE int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    struct options options = {.color = COLOR_AUTO};
    setenv("TERM", "xterm", 1);
    setenv("NO_COLOR", "", 1);
    assert_true(use_color(&options, terminal));
    assert_false(use_color(&options, previous_folder));
    setenv("TERM", "dumb", 1);
    assert_false(use_color(&options, terminal));
    setenv("TERM", "xterm", 1);
    setenv("NO_COLOR", "1", 1);
    assert_false(use_color(&options, terminal));
    options.color = COLOR_ALWAYS;
    assert_true(use_color(&options, previous_folder));
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_new_folder, remove_folder)

UNIT_GROUP(output, IN_FOLDER(a_draft_is_invisible_until_committed),
           IN_FOLDER(wrong_paths_fail_at_once), IN_FOLDER(pipes_are_written_in_place),
           IN_FOLDER(only_trusted_links_are_followed), IN_FOLDER(colour_needs_a_willing_terminal))
