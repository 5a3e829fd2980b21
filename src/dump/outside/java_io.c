#include "dump/outside/java_io.h"

#include <arpa/inet.h>

#include "hotspot/meta/method.h"
#include "hotspot/values/frame_values.h"
#include "model/activity.h"
#include "stack/symboliser.h"

enum {
    CALL_DEPTH = 14, /* how far below the top the call that began the wait can be */
    FAMILY_IPV4 = 1,
    UNIX_PATH_LIMIT = 108,
};

static bool has_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* It ends at the first frame that is not the JDK's. */
static bool next_jdk_call(const struct dump_thread *thread, struct java_cursor *cursor, int *depth)
{
    return (*depth)++ < CALL_DEPTH && next_java_location(thread, cursor) &&
           origin_of(cursor->location) == ORIGIN_JDK;
}

static bool is_static(const struct java_stack *stack, const struct java_cursor *cursor)
{
    return method_of(stack->builder->inspection, cursor->location)->access & ACCESS_STATIC;
}

static struct java_value local_at(const struct java_stack *stack, const struct java_cursor *cursor,
                                  uint32_t slot, char type)
{
    struct frame_view view = {stack->builder->inspection->vm, stack->snapshot,
                              capture_of(stack->builder, stack->thread)->frames, cursor->frame};
    return frame_local(&view, (uint32_t)cursor->depth, slot, type);
}

/* Null if it is unknown. */
static struct object receiver(const struct java_stack *stack, const struct java_cursor *cursor)
{
    if (is_static(stack, cursor))
        return (struct object){0};
    struct java_value value = local_at(stack, cursor, 0, TYPE_REFERENCE);
    return value.state == VALUE_KNOWN ? value.object : (struct object){0};
}

static bool is_process_class(const char *name)
{
    return strcmp(name, "java.lang.ProcessImpl") == 0 || strcmp(name, "java.lang.UNIXProcess") == 0;
}

pid_t awaited_child(const struct java_stack *stack)
{
    struct java_cursor cursor = {0};
    for (int depth = 0; next_jdk_call(stack->thread, &cursor, &depth);) {
        if (strcmp(cursor.location->method_name, "waitFor") != 0 ||
            !is_process_class(cursor.location->class_name))
            continue;
        struct object process = receiver(stack, &cursor);
        int64_t pid;
        if (process.klass && is_process_class(process.klass->name) &&
            object_integer(stack->builder->inspection->vm, process, "pid", &pid) && pid > 0)
            return (pid_t)pid;
    }
    return 0;
}

bool is_process_reaper(const struct dump_thread *thread)
{
    struct java_cursor top = {0};
    return next_java_location(thread, &top) &&
           has_prefix(top.location->method_name, "waitForProcessExit");
}

int polled_descriptor(const struct java_stack *stack)
{
    struct java_cursor cursor = {0};
    for (int depth = 0; next_jdk_call(stack->thread, &cursor, &depth);) {
        const struct location *location = cursor.location;
        if (!has_prefix(location->class_name, "sun.nio.ch.Poller") ||
            !has_prefix(location->method_name, "poll") || !has_prefix(location->signature, "(I"))
            continue;
        struct java_value value = local_at(stack, &cursor, !is_static(stack, &cursor), 'I');
        if (value.state == VALUE_KNOWN)
            return (int32_t)value.bits;
    }
    return -1;
}

enum io_action socket_action(const struct dump_thread *thread)
{
    static const struct {
        const char *word;
        enum io_action action;
    } words[] = {{"accept", IO_ACCEPT}, {"connect", IO_CONNECT}, {"read", IO_READ},
                 {"receive", IO_READ},  {"write", IO_WRITE},     {"send", IO_WRITE}};
    struct java_cursor cursor = {0};
    for (int depth = 0; next_jdk_call(thread, &cursor, &depth);) {
        const char *name = cursor.location->class_name;
        if (!strstr(name, "Socket") && !strstr(name, "Datagram"))
            continue;
        for (size_t i = 0; i < COUNT_OF(words); i++)
            if (strcasestr(cursor.location->method_name, words[i].word))
                return words[i].action;
    }
    return IO_OTHER;
}

static struct object member(struct vm *vm, struct object holder, const char *name)
{
    struct object value;
    return object_member(vm, holder, name, &value) ? value : (struct object){0};
}

/* Gives the length, or 0. */
static size_t read_bytes(struct vm *vm, struct object object, void *bytes, size_t limit)
{
    struct array array;
    return object_array(vm, object, &array) && array.element_size == 1 && array.length <= limit &&
                   target_read_cached(vm->target, array.elements, bytes, array.length)
               ? array.length
               : 0;
}

/* `holder` has the port, and an InetAddress in the field of this name. */
static const char *end_text(struct vm *vm, struct object holder, const char *name,
                            struct arena *arena)
{
    struct object address = member(vm, holder, name);
    struct object inner = member(vm, address, "holder");
    int64_t port, family, number;
    uint8_t bytes[16];
    if (!object_integer(vm, holder, "port", &port) || port <= 0 ||
        !object_integer(vm, inner, "family", &family))
        return NULL;
    if (family == FAMILY_IPV4 && object_integer(vm, inner, "address", &number))
        return socket_end_text(&(uint32_t){htonl((uint32_t)number)}, 4, (unsigned)port, arena);
    return read_bytes(vm, member(vm, member(vm, address, "holder6"), "ipaddress"), bytes,
                      sizeof bytes) == sizeof bytes
               ? socket_end_text(bytes, sizeof bytes, (unsigned)port, arena)
               : NULL;
}

/* Of a SocketAddress. */
static const char *address_text(struct vm *vm, struct object address, struct arena *arena)
{
    char path[UNIX_PATH_LIMIT];
    size_t length =
        read_bytes(vm, member(vm, member(vm, address, "path"), "path"), path, sizeof path);
    return length ? arena_string(arena, path, length)
                  : end_text(vm, member(vm, address, "holder"), "addr", arena);
}

bool read_socket_object(const struct java_stack *stack, struct outside_wait *wait)
{
    struct vm *vm = stack->builder->inspection->vm;
    struct arena *arena = &stack->builder->dump.arena;
    struct java_cursor cursor = {0};
    for (int depth = 0; next_jdk_call(stack->thread, &cursor, &depth);) {
        if (!strstr(cursor.location->class_name, "Socket"))
            continue;
        struct object socket = receiver(stack, &cursor);
        if (member(vm, socket, "impl").klass)
            socket = member(vm, socket, "impl");
        if (klass_extends(vm, socket.klass, "java.net.SocketImpl")) {
            /* Until it is connected, and for a listener, the fields mean something else. */
            if (wait->action == IO_READ || wait->action == IO_WRITE)
                wait->peer = end_text(vm, socket, "address", arena);
            return true;
        }
        if (klass_find_field(vm, socket.klass, "localAddress")) {
            wait->local = address_text(vm, member(vm, socket, "localAddress"), arena);
            wait->peer = address_text(vm, member(vm, socket, "remoteAddress"), arena);
            return true;
        }
    }
    return false;
}
