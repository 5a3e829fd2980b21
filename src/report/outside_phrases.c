#include "report/outside_phrases.h"

void text_add_process(struct text *text, const struct other_process *process)
{
    text_printf(text, "process %d", process->pid);
    if (process->command)
        text_printf(text, " (%s)", process->command);
}

static void add_socket(struct text *text, const struct outside_wait *wait)
{
    static const char *const words[] = {
        [IO_OTHER] = "waiting for ",
        [IO_READ] = "reading from ",
        [IO_WRITE] = "writing to ",
        [IO_CONNECT] = "connecting to ",
        [IO_ACCEPT] = "accepting connections on ",
        [IO_SELECT] = "waiting in a selector for ",
    };
    if (wait->action == IO_SELECT && !wait->peer) {
        text_add(text, "waiting in a selector");
        return;
    }
    text_add(text, words[wait->action]);
    if (wait->peer)
        text_add(text, wait->peer);
    else if (wait->local)
        text_printf(text, "%s%s", wait->action == IO_ACCEPT ? "" : "a socket on ", wait->local);
    else
        text_add(text, "a socket");
    if (wait->unsent && wait->action != IO_CONNECT)
        text_printf(text, ", which has yet to take %lu bytes", wait->unsent);
}

static const char *standard_name(int descriptor)
{
    static const char *const names[] = {"stdin", "stdout", "stderr"};
    return descriptor >= 0 && descriptor < 3 ? names[descriptor] : NULL;
}

static void add_pipe(struct text *text, const struct outside_wait *wait)
{
    bool writes = wait->action == IO_WRITE;
    text_add(text, writes ? "writing to " : "reading from ");
    if (standard_name(wait->descriptor))
        text_printf(text, "%s, ", standard_name(wait->descriptor));
    text_add(text, writes ? "a full pipe" : "a pipe");
    if (wait->path && *wait->path == '/')
        text_printf(text, " (%s)", wait->path);
    if (wait->ends_in_jvm)
        text_printf(text, " that only this JVM could %s", writes ? "read" : "write to");
    else if (wait->process)
        text_add(text, writes ? " that leads to " : " that comes from ");
}

static void add_file(struct text *text, const struct outside_wait *wait)
{
    const char *path = wait->path ? wait->path : "a file";
    if (wait->action == IO_OTHER)
        text_printf(text, "in uninterruptible I/O on %s", path);
    else
        text_printf(text, "%s %s%s", wait->action == IO_WRITE ? "writing to" : "reading from", path,
                    wait->uninterruptible ? ", uninterruptibly" : "");
}

/* It ends where the name of the wait's process belongs, if it has one. */
static void add_action(struct text *text, const struct outside_wait *wait)
{
    switch (wait->kind) {
    case WAIT_SOCKET:
        add_socket(text, wait);
        break;
    case WAIT_PIPE:
        add_pipe(text, wait);
        break;
    case WAIT_PROCESS:
        text_add(text, wait->process ? "waiting for the end of " : "waiting for a child process");
        break;
    case WAIT_FILE_LOCK:
        text_printf(text, "waiting for a lock on %s%s", wait->path ? wait->path : "a file",
                    wait->process ? ", held by " : "");
        break;
    case WAIT_MUTEX:
        if (wait->mutex_name)
            text_printf(text, "waiting for the VM's %s", wait->mutex_name);
        else
            text_printf(text, "waiting to lock <0x%016lx> (a pthread mutex)", wait->address);
        break;
    case WAIT_JOIN:
        text_add(text, "waiting in pthread_join");
        break;
    default:
        add_file(text, wait);
    }
}

static void add_timeout(struct text *text, const struct outside_wait *wait)
{
    /* A timed call is given what is left of the time, which is a moment less. */
    uint64_t tenths = (wait->timeout_ms + 50) / 100;
    if (wait->timeout_ms >= 950) {
        text_printf(text, ", with a timeout of %lu", tenths / 10);
        text_printf(text, tenths % 10 ? ".%lu s" : " s", tenths % 10);
    } else if (wait->timeout_ms) {
        text_printf(text, ", with a timeout of %lu ms", wait->timeout_ms);
    } else if (wait->has_no_timeout && wait->kind == WAIT_SOCKET &&
               (wait->action == IO_READ || wait->action == IO_WRITE)) {
        text_add(text, ", with no timeout");
    }
}

static const char *state_words(char state)
{
    switch (state) {
    case 'R':
        return "running";
    case 'S':
        return "asleep";
    case 'D':
        return "in uninterruptible I/O";
    case 'T':
        return "stopped";
    case 't':
        return "stopped by a debugger";
    case 'Z':
        return "a zombie";
    default:
        return NULL;
    }
}

void text_add_outside_wait(struct text *text, const struct outside_wait *wait)
{
    while (wait) {
        const struct other_process *process = wait->process;
        add_action(text, wait);
        if (process)
            text_add_process(text, process);
        else
            add_timeout(text, wait);
        wait = process ? process->wait : NULL;
        if (wait)
            text_add(text, ", which is ");
        else if (process && state_words(process->state))
            text_printf(text, ", which is %s", state_words(process->state));
    }
}
