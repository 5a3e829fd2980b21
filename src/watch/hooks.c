#include "watch/hooks.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/escape.h"
#include "base/notice.h"

#define PATIENCE_NS (300 * NS_PER_SECOND)

enum {
    RUNNING_LIMIT = 8,
    /* A killed command can linger, as on a dead file server. */
    LINGERING_LIMIT = 2 * RUNNING_LIMIT,
};

typedef VEC(char *) variable_list;

static void set_variable(variable_list *variables, const char *name, const char *value)
{
    AUTO_TEXT struct text entry = {0};
    text_printf(&entry, "%s=", name);
    size_t kept = 0;
    VEC_EACH(variables, each) {
        if (strncmp(*each, entry.data, entry.length) == 0)
            free(*each);
        else
            variables->items[kept++] = *each;
    }
    variables->count = kept;
    text_add(&entry, value);
    VEC_PUSH(variables, alloc_string(text_string(&entry)));
}

/* Words from the target become one line, without control characters. */
static void set_printable(variable_list *variables, const char *name, const char *raw)
{
    AUTO_TEXT struct text value = {0};
    text_add_printable(&value, raw);
    set_variable(variables, name, text_string(&value));
}

static void build_environment(variable_list *variables, const struct incident *incident,
                              const char *path)
{
    for (char **entry = environ; *entry; entry++)
        VEC_PUSH(variables, alloc_string(*entry));
    AUTO_FREE char *pid = alloc_printf("%d", incident->dump->target.pid);
    AUTO_FREE char *absolute = realpath(path, NULL);
    AUTO_TEXT struct text time = {0};
    text_add_utc(&time, incident->unix_ns, false);
    set_variable(variables, "JPNS_INCIDENT", absolute ? absolute : path);
    set_variable(variables, "JPNS_KIND", incident_kind_name(incident->kind));
    set_variable(variables, "JPNS_PID", pid);
    set_variable(variables, "JPNS_TIME", text_string(&time));
    set_printable(variables, "JPNS_PROGRAM", incident->dump->vitals.program);
    set_printable(variables, "JPNS_SUMMARY", incident->summary);
    VEC_PUSH(variables, NULL);
}

/* Gives an errno value, or 0. */
static int spawn_shell(const char *command, char **environment, pid_t *pid)
{
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    const char *words[] = {"sh", "-c", command, NULL};
    int cause = posix_spawn(pid, "/bin/sh", &actions, &attributes, (char **)words, environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return cause;
}

void hook_start(hook_list *hooks, const char *command, const struct incident *incident,
                const char *path)
{
    /* Commands that hang must not keep the next alarm from being raised. */
    if (hooks->count >= RUNNING_LIMIT)
        hooks->items[hooks->count - RUNNING_LIMIT].deadline_ns = 0;
    hooks_tend(hooks);
    struct hook hook = {.deadline_ns = monotonic_ns() + PATIENCE_NS};
    variable_list variables = {0};
    build_environment(&variables, incident, path);
    int cause =
        hooks->count < LINGERING_LIMIT ? spawn_shell(command, variables.items, &hook.pid) : EAGAIN;
    if (cause)
        notice("cannot run the --exec command: %s", strerror(cause));
    else
        VEC_PUSH(hooks, hook);
    VEC_EACH(&variables, variable)
        free(*variable);
    VEC_FREE(&variables);
}

static bool goes_on(struct hook *hook)
{
    int status = 0;
    if (waitpid(hook->pid, &status, WNOHANG) != 0) {
        if (WIFSIGNALED(status) && !hook->was_killed)
            notice("the --exec command was ended by signal %d", WTERMSIG(status));
        else if (WIFEXITED(status) && WEXITSTATUS(status))
            notice("the --exec command failed with status %d", WEXITSTATUS(status));
        return false;
    }
    if (!hook->was_killed && monotonic_ns() >= hook->deadline_ns) {
        notice("the --exec command has not finished in time, and is killed");
        kill(-hook->pid, SIGKILL);
        hook->was_killed = true;
    }
    return true;
}

void hooks_tend(hook_list *hooks)
{
    size_t kept = 0;
    VEC_EACH(hooks, hook)
        if (goes_on(hook))
            hooks->items[kept++] = *hook;
    hooks->count = kept;
}

void hooks_hurry(hook_list *hooks, uint64_t deadline_ns)
{
    VEC_EACH(hooks, hook)
        hook->deadline_ns = MIN(hook->deadline_ns, deadline_ns);
}
