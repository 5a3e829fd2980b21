#include "cli/jvm/by_name.h"

#include <stdio.h>

#include "base/cleanup.h"
#include "stack/inspection.h"
#include "target/proc/jvm_search.h"
#include "vitals/java_command.h"
#include "vitals/jvm.h"

enum {
    COMMAND_LINE_LIMIT = 4 << 20,
    MATCHES_SHOWN = 8,
};

bool look_inside(pid_t pid, struct jvm_inside *inside, struct error *error)
{
    struct native_options native = {.debuginfo = DEBUGINFO_NONE};
    struct inspection *inspection = inspection_of_pid(pid, &native, error);
    if (!inspection)
        return false;
    if (inspection->java_version)
        snprintf(inside->version, sizeof inside->version, "%s", inspection->java_version);
    if (inspection->vm)
        read_java_command(inspection->vm, inside->command, sizeof inside->command);
    inspection_close(inspection);
    return true;
}

void text_add_main_of(struct text *text, int thread, const struct jvm_inside *inside)
{
    AUTO_TEXT struct text words = {0};
    procfs_read_all(thread, "cmdline", &words, COMMAND_LINE_LIMIT);
    text_add_main_class(text, text_string(&words), words.length,
                        inside && inside->command[0] ? inside->command : NULL);
}

/* Its memory is read only where its command line does not tell. */
static void add_main(struct text *text, pid_t pid)
{
    AUTO_CLOSE int process = procfs_open_process(pid);
    pid_t tid;
    AUTO_CLOSE int thread = procfs_open_living_thread(process, pid, &tid);
    struct jvm_inside inside = {0};
    struct error ignored;
    text_add_main_of(text, thread, NULL);
    if (*text_string(text) == '[' && look_inside(pid, &inside, &ignored)) {
        text->length = 0;
        text_add_main_of(text, thread, &inside);
    }
}

bool find_jvm_named(const char *name, pid_t *pid, struct error *error)
{
    pid_list jvms = {0};
    AUTO_TEXT struct text program = {0}, choices = {0};
    enum name_match best = NAME_SHORT;
    size_t count = 0;
    *pid = 0;
    find_jvms(&jvms);
    VEC_EACH(&jvms, jvm) {
        program.length = 0;
        add_main(&program, *jvm);
        enum name_match match = main_class_match(text_string(&program), name);
        if (match < best)
            continue;
        if (match > best)
            count = choices.length = 0;
        best = match;
        *pid = *jvm;
        if (count++ < MATCHES_SHOWN)
            text_printf(&choices, "%s%d (%s)", count > 1 ? ", " : "", *jvm, text_string(&program));
    }
    VEC_FREE(&jvms);
    return count <= 1 ||
           fail(error, ERROR_USAGE, "%zu JVMs run '%s'; choose one by its pid: %s%s", count, name,
                text_string(&choices), count > MATCHES_SHOWN ? "..." : "");
}
