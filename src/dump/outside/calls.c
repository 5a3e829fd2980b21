#include "dump/outside/calls.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/clock.h"

static bool read_memory(const struct caller *caller, uint64_t address, void *buffer, size_t size)
{
    return caller->memory && target_read(caller->memory, address, buffer, size);
}

static bool is_uninterruptible(const struct caller *caller)
{
    char path[48], line[1024];
    struct procfs_stat stat;
    snprintf(path, sizeof path, "task/%d/stat", caller->tid);
    return caller->directory >= 0 && procfs_read(caller->directory, path, line, sizeof line) &&
           procfs_parse_stat(line, &stat) && stat.state == 'D';
}

static bool read_file(const struct caller *caller, int descriptor, struct call_wait *found)
{
    found->wait.descriptor = descriptor;
    if (caller->directory < 0 || !descriptor_read(caller->directory, descriptor, &found->file))
        return false;
    if (found->file.type != FILE_SOCKET)
        found->wait.path = arena_printf(caller->around->arena, "%s", found->file.path);
    return true;
}

static void read_socket(const struct caller *caller, struct call_wait *found)
{
    struct outside_wait *wait = &found->wait;
    const struct socket_info *info =
        socket_find(&caller->around->sockets, caller->directory, wait->descriptor,
                    found->file.inode, caller->around->arena);
    wait->kind = WAIT_SOCKET;
    if (!info)
        return;
    if (wait->action != IO_SELECT && (info->listens || info->connects))
        wait->action = info->listens ? IO_ACCEPT : IO_CONNECT;
    wait->local = info->local;
    wait->peer = info->peer;
    wait->queues_known = info->queues_known;
    wait->unread = info->unread;
    wait->unsent = info->unsent;
    found->listening |= info->serves_anyone && wait->action != IO_WRITE;
}

bool read_descriptor(const struct caller *caller, int descriptor, struct call_wait *found)
{
    struct outside_wait *wait = &found->wait;
    if (!read_file(caller, descriptor, found))
        return false;
    found->listening |= descriptor == 0 && wait->action == IO_READ;
    switch (found->file.type) {
    case FILE_SOCKET:
        read_socket(caller, found);
        break;
    case FILE_PIPE:
        wait->kind = WAIT_PIPE;
        wait->inode = found->file.inode;
        break;
    case FILE_EVENTS:
        wait->kind = WAIT_IO;
        found->listening = true;
        break;
    case FILE_OTHER:
        wait->kind = WAIT_IO;
        wait->uninterruptible = is_uninterruptible(caller);
    }
    return true;
}

/* Only sockets take these calls, so even a core tells that much. */
static bool read_socket_call(const struct caller *caller, int descriptor, enum io_action action,
                             struct call_wait *found)
{
    found->wait.action = action;
    found->listening = action == IO_ACCEPT;
    if (!read_descriptor(caller, descriptor, found))
        found->wait.kind = WAIT_SOCKET;
    return true;
}

static void take_timeout(struct call_wait *found, int64_t ms)
{
    found->timed = ms >= 0;
    found->wait.has_no_timeout = ms < 0;
    found->wait.timeout_ms = ms > 0 ? (uint64_t)ms : 0;
}

static bool read_selector(struct call_wait *found)
{
    found->wait.kind = WAIT_SOCKET;
    found->wait.action = IO_SELECT;
    found->listening = true;
    return true;
}

static bool read_poll(const struct caller *caller, const uint64_t *arguments,
                      struct call_wait *found)
{
    struct pollfd entry;
    if (arguments[1] != 1)
        return arguments[1] && read_selector(found);
    if (!read_memory(caller, arguments[0], &entry, sizeof entry))
        return false;
    found->wait.action = entry.events & POLLOUT ? IO_WRITE : IO_READ;
    return read_descriptor(caller, entry.fd, found);
}

static bool read_ppoll(const struct caller *caller, const uint64_t *arguments,
                       struct call_wait *found)
{
    struct timespec time;
    if (!arguments[2])
        take_timeout(found, -1);
    else if (read_memory(caller, arguments[2], &time, sizeof time) && time.tv_sec >= 0 &&
             time.tv_sec < INT32_MAX)
        take_timeout(found, time.tv_sec * 1000 + time.tv_nsec / (long)NS_PER_MS);
    found->timed = arguments[2] != 0;
    return read_poll(caller, arguments, found);
}

static bool read_epoll(const struct caller *caller, const uint64_t *arguments,
                       struct call_wait *found)
{
    int socket =
        caller->directory >= 0 ? epoll_only_socket(caller->directory, (int)arguments[0]) : -1;
    take_timeout(found, (int32_t)arguments[3]);
    read_selector(found);
    if (socket >= 0 && read_file(caller, socket, found) && found->file.type == FILE_SOCKET)
        read_socket(caller, found);
    return true;
}

static bool read_connect(const struct caller *caller, const uint64_t *arguments,
                         struct call_wait *found)
{
    struct sockaddr_storage address;
    size_t size = (uint32_t)arguments[2];
    read_socket_call(caller, (int)arguments[0], IO_CONNECT, found);
    if (!found->wait.peer && size <= sizeof address &&
        read_memory(caller, arguments[1], &address, size))
        found->wait.peer = socket_address_text(&address, size, caller->around->arena);
    return true;
}

static bool read_file_lock(const struct caller *caller, int descriptor, struct call_wait *found)
{
    found->wait.kind = WAIT_FILE_LOCK;
    found->wait.has_no_timeout = true;
    read_file(caller, descriptor, found);
    return true;
}

static bool read_child(pid_t child, struct call_wait *found)
{
    found->wait.kind = WAIT_PROCESS;
    found->wait.has_no_timeout = true;
    found->child = child > 0 ? child : -1;
    return true;
}

/* Any call can meet a disk or a server that does not answer. `path` is its address, or 0. */
static bool read_stalled(const struct caller *caller, int descriptor, uint64_t path,
                         struct call_wait *found)
{
    if (!is_uninterruptible(caller))
        return false;
    found->wait.kind = WAIT_IO;
    found->wait.uninterruptible = true;
    if (path && caller->memory &&
        target_read_string(caller->memory, path, found->file.path, sizeof found->file.path) &&
        *found->file.path)
        found->wait.path = arena_printf(caller->around->arena, "%s", found->file.path);
    else if (descriptor >= 0)
        read_file(caller, descriptor, found);
    return found->wait.path != NULL;
}

bool read_call(const struct caller *caller, const struct system_call *call, struct call_wait *found)
{
    const uint64_t *arguments = call->arguments;
    int first = (int)arguments[0];
    enum call_kind kind = cpu_call_kind(caller->around->target->cpu, call->number);
    switch (kind) {
    case CALL_READ:
    case CALL_WRITE:
        found->wait.action = kind == CALL_READ ? IO_READ : IO_WRITE;
        return read_descriptor(caller, first, found);
    case CALL_RECEIVE:
    case CALL_SEND:
        return read_socket_call(caller, first, kind == CALL_SEND ? IO_WRITE : IO_READ, found);
    case CALL_ACCEPT:
        return read_socket_call(caller, first, IO_ACCEPT, found);
    case CALL_CONNECT:
        return read_connect(caller, arguments, found);
    case CALL_RESTART:
    case CALL_POLL:
        /* No other call that is restarted so has an address first, and then a 1. */
        if (kind == CALL_RESTART && (arguments[1] != 1 || arguments[0] <= UINT16_MAX))
            return false;
        take_timeout(found, (int32_t)arguments[2]);
        return read_poll(caller, arguments, found);
    case CALL_PPOLL:
        return read_ppoll(caller, arguments, found);
    case CALL_EPOLL:
        return read_epoll(caller, arguments, found);
    case CALL_FCNTL:
        return ((int)arguments[1] == F_SETLKW || (int)arguments[1] == F_OFD_SETLKW) &&
               read_file_lock(caller, first, found);
    case CALL_FLOCK:
        return read_file_lock(caller, first, found);
    case CALL_WAIT4:
        return read_child(first, found);
    case CALL_WAITID:
        return read_child(first == P_PID ? (pid_t)arguments[1] : -1, found);
    case CALL_ON_DESCRIPTOR:
        return read_stalled(caller, first, 0, found);
    case CALL_ON_PATH:
        return read_stalled(caller, -1, arguments[0], found);
    case CALL_AT_PATH:
        return read_stalled(caller, first, arguments[1], found);
    default:
        return false;
    }
}
