/* Bare `jpns`: the JVMs in sight. */
#include <pwd.h>
#include <stdio.h>

#include "base/cleanup.h"
#include "base/escape.h"
#include "base/notice.h"
#include "cli/commands/commands.h"
#include "cli/io/output.h"
#include "cli/jvm/by_name.h"
#include "target/proc/jvm_search.h"

enum column {
    COLUMN_PID,
    COLUMN_USER,
    COLUMN_JDK,
    COLUMN_MAIN,
    COLUMN_COUNT,
};

struct row {
    struct text cells[COLUMN_COUNT];
};

struct listing {
    VEC(struct row) rows;
    struct error first_refusal;
    size_t refusals;
};

static void add_user(struct text *text, uid_t uid)
{
    const struct passwd *user = getpwuid(uid);
    if (user)
        text_add(text, user->pw_name);
    else
        text_add_decimal(text, uid);
}

static void add_jvm(struct listing *listing, pid_t pid)
{
    struct jvm_inside inside = {.version = "?"};
    struct error error;
    bool readable = look_inside(pid, &inside, &error);

    AUTO_CLOSE int process = procfs_open_process(pid);
    pid_t tid;
    AUTO_CLOSE int thread = procfs_open_living_thread(process, pid, &tid);
    struct procfs_status status;
    if (!procfs_read_status(thread, "status", &status))
        return; /* it has just exited */
    if (!readable && !listing->refusals++)
        listing->first_refusal = error;

    struct row row = {0};
    text_add_decimal(&row.cells[COLUMN_PID], pid);
    add_user(&row.cells[COLUMN_USER], status.uid[1]);
    text_add(&row.cells[COLUMN_JDK], inside.version);
    text_add_main_of(&row.cells[COLUMN_MAIN], thread, &inside);
    VEC_PUSH(&listing->rows, row);
}

static void add_heading(struct listing *listing)
{
    static const char *const titles[COLUMN_COUNT] = {"PID", "USER", "JDK", "MAIN"};
    struct row row = {0};
    for (int i = 0; i < COLUMN_COUNT; i++)
        text_add(&row.cells[i], titles[i]);
    VEC_PUSH(&listing->rows, row);
}

static void add_table(struct text *text, struct listing *listing)
{
    size_t widths[COLUMN_COUNT] = {0};
    VEC_EACH(&listing->rows, row)
        for (int i = 0; i < COLUMN_MAIN; i++)
            if (row->cells[i].length + 2 > widths[i])
                widths[i] = row->cells[i].length + 2;
    VEC_EACH(&listing->rows, row) {
        for (int i = 0; i < COLUMN_COUNT; i++) {
            text_add_printable(text, text_string(&row->cells[i]));
            for (size_t used = row->cells[i].length; used < widths[i]; used++)
                text_add_char(text, ' ');
        }
        text_add_char(text, '\n');
    }
}

static void listing_free(struct listing *listing)
{
    VEC_EACH(&listing->rows, row)
        for (int i = 0; i < COLUMN_COUNT; i++)
            text_free(&row->cells[i]);
    VEC_FREE(&listing->rows);
}

int command_list(const struct options *options)
{
    struct error error;
    if (!procfs_is_usable(&error)) {
        notice("%s", error.message);
        return EXIT_FAILED;
    }
    struct output output;
    if (!output_begin(&output, options->output))
        return EXIT_FAILED;
    struct listing listing = {0};
    add_heading(&listing);
    pid_list pids = {0};
    find_jvms(&pids);
    VEC_EACH(&pids, pid)
        add_jvm(&listing, *pid);
    VEC_FREE(&pids);

    if (listing.rows.count > 1)
        add_table(&output.writer.text, &listing);
    else
        notice("no HotSpot JVM is in sight; `jpns --help` lists the commands");
    int status = output_finish(&output);
    if (listing.refusals == 1)
        notice("%s", listing.first_refusal.message);
    else if (listing.refusals)
        notice("%zu of these cannot be read; the first: %s", listing.refusals,
               listing.first_refusal.message);
    listing_free(&listing);
    return status;
}
