#include "config.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/notice.h"
#include "cli/commands/commands.h"
#include "cli/io/output.h"
#include "cli/jvm/by_name.h"
#include "cli/limits.h"
#include "cli/options/formats.h"
#include "cli/options/help.h"
#include "cli/options/parse.h"
#include "cli/options/table.h"

/*
 * Were a standard descriptor left closed, the next file opened would take its number and get our
 * output. Opened the wrong way round, it still fails when used.
 */
static void occupy_closed_descriptors(void)
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0 &&
            open("/dev/null", (descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC) < 0)
            return;
}

static void do_nothing(int number)
{
    (void)number;
}

/* Makes the write fail instead. Unlike SIG_IGN, a handler does not pass to a launched command. */
static void survive_write_signal(int number)
{
    struct sigaction action = {.sa_handler = do_nothing, .sa_flags = SA_RESTART}, inherited;
    if (sigaction(number, NULL, &inherited) == 0 && inherited.sa_handler == SIG_DFL)
        sigaction(number, &action, NULL);
}

static int describe_program(const struct options *options)
{
    struct output output;
    if (!output_begin(&output, NULL))
        return EXIT_FAILED;
    if (options->help)
        text_add_help(&output.writer.text, options);
    else
        text_add(&output.writer.text, PACKAGE_STRING "\n");
    return output_finish(&output);
}

/* It is no error: one command line may serve machines that do not all have the folder. */
static void report_missing_debug_dirs(const struct options *options)
{
    struct stat status;
    VEC_EACH(&options->debug_dirs, folder) {
        if (stat(*folder, &status) != 0)
            notice("--debug-dir %s: %s", *folder, strerror(errno));
        else if (!S_ISDIR(status.st_mode))
            notice("--debug-dir %s: %s", *folder, strerror(ENOTDIR));
    }
}

static int (*const runners[])(const struct options *options) = {
#define COMMAND(id, name, ...) command_##name,
#include "cli/options/command_rows.h"
};

static int run(const struct options *options)
{
    if (options->help || options->version)
        return describe_program(options);
    struct error error;
    if (!limits_suffice(&error)) {
        notice("%s", error.message);
        return EXIT_FAILED;
    }
    report_missing_debug_dirs(options);
    VEC_EACH(&options->choices, choice)
        warn_of_misleading_suffix(options->command, choice->format, choice->path);
    return runners[options->command](options);
}

/* The message may quote a misplaced URL, of which any part can be a secret. */
static void report_without_urls(const char *message)
{
    AUTO_TEXT struct text line = {0};
    for (const char *url; (url = strstr(message, "://"));) {
        text_printf(&line, "%.*s://...", (int)(url - message), message);
        message = url + strcspn(url, " ");
        message -= message[-1] == ';' || message[-1] == ',';
        message -= message[-1] == '\'';
    }
    notice("%s%s", text_string(&line), message);
}

static int refuse(const struct options *options, const struct error *error)
{
    report_without_urls(error->message);
    if (options->command_named)
        notice("try `jpns %s --help`", command_specs[options->command].name);
    else
        notice("try `jpns --help`");
    return EXIT_USAGE;
}

static struct {
    int argc;
    char **argv;
    int status;
} program;

static void parse_and_run(void)
{
    struct options options;
    struct error error;
    program.status = options_parse(&options, program.argc, program.argv, find_jvm_named, &error)
                         ? run(&options)
                         : refuse(&options, &error);
    options_free(&options);
}

int main(int argc, char **argv)
{
    occupy_closed_descriptors();
    survive_write_signal(SIGPIPE);
    survive_write_signal(SIGXFSZ);
    program.argc = argc;
    program.argv = argv;
    call_with_ample_stack(parse_and_run);
    return program.status;
}
