#include "target/ipc/sockets.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/un.h>
#include <sys/xattr.h>

#include "base/bytes.h"
#include "base/cleanup.h"

static const struct {
    const char *protocol, *path;
} table_files[SOCKET_TABLES] = {
    {"TCPv6", "net/tcp6"}, {"TCP", "net/tcp"}, {"UDPv6", "net/udp6"}, {"UDP", "net/udp"}};

const char *socket_end_text(const void *address, size_t size, unsigned port, struct arena *arena)
{
    static const uint8_t mapped[12] = {[10] = 0xff, 0xff};
    char host[INET6_ADDRSTRLEN];
    if (size == 16 && memcmp(address, mapped, sizeof mapped) != 0)
        return arena_printf(arena, "[%s]:%u", inet_ntop(AF_INET6, address, host, sizeof host),
                            port);
    inet_ntop(AF_INET, (const uint8_t *)address + size - 4, host, sizeof host);
    return arena_printf(arena, "%s:%u", host, port);
}

/* A name in the abstract namespace begins with a NUL, which is shown as ss shows it. */
static const char *unix_name(const char *name, size_t size, struct arena *arena)
{
    if (!size)
        return NULL;
    size_t skipped = !*name;
    return arena_printf(arena, "%s%.*s", skipped ? "@" : "", (int)(size - skipped), name + skipped);
}

const char *socket_address_text(const void *address, size_t size, struct arena *arena)
{
    union {
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local;
    } copy = {.local = {0}};
    size = size < sizeof copy.local ? size : sizeof copy.local;
    memcpy(&copy, address, size);
    switch (copy.local.sun_family) {
    case AF_INET:
        return socket_end_text(&copy.v4.sin_addr, 4, ntohs(copy.v4.sin_port), arena);
    case AF_INET6:
        return socket_end_text(&copy.v6.sin6_addr, 16, ntohs(copy.v6.sin6_port), arena);
    case AF_UNIX:
        return size > sizeof(sa_family_t)
                   ? unix_name(copy.local.sun_path, size - sizeof(sa_family_t), arena)
                   : NULL;
    default:
        return NULL;
    }
}

/* "0100007F:1F90": words in the CPU's byte order, and a port. NULL for port 0. */
static const char *parse_end(const char *field, struct arena *arena)
{
    uint32_t words[4];
    size_t count = strcspn(field, ":") / 8;
    if ((count != 1 && count != 4) || field[count * 8] != ':')
        return NULL;
    for (size_t i = 0; i < count; i++) {
        char digits[9] = "";
        memcpy(digits, field + i * 8, 8);
        words[i] = (uint32_t)strtoul(digits, NULL, 16);
    }
    unsigned port = (unsigned)strtoul(field + count * 8 + 1, NULL, 16);
    return port ? socket_end_text(words, count * 4, port, arena) : NULL;
}

static void add_row(struct socket_tables *tables, char *line, struct arena *arena)
{
    enum {
        LOCAL = 1,
        PEER,
        STATE,
        QUEUES,
        INODE = 9
    };
    char *fields[INODE + 1];
    char *rest;
    for (size_t i = 0; i <= INODE; i++)
        if (!(fields[i] = strtok_r(i ? NULL : line, " ", &rest)))
            return;
    uint64_t inode = strtoull(fields[INODE], NULL, 10);
    unsigned long state = strtoul(fields[STATE], NULL, 16);
    uint64_t unsent = strtoull(fields[QUEUES], &rest, 16);
    if (!inode || *rest != ':')
        return;
    struct socket_info info = {parse_end(fields[LOCAL], arena), parse_end(fields[PEER], arena),
                               .listens = state == TCP_LISTEN, .connects = state == TCP_SYN_SENT};
    info.serves_anyone = !info.peer;
    info.queues_known = !info.listens && !info.connects;
    if (info.queues_known) {
        info.unread = strtoull(rest + 1, NULL, 16);
        info.unsent = unsent;
    }
    map_put(&tables->by_inode, inode, arena_copy(arena, &info, sizeof info));
}

/* Listeners come first, so a server at rest costs no walk through all connections. */
static void read_table_until(struct socket_tables *tables, size_t index, int task, uint64_t inode,
                             struct arena *arena)
{
    if (!tables->opened[index]) {
        AUTO_CLOSE int file = openat(task, table_files[index].path, O_RDONLY | O_CLOEXEC);
        tables->opened[index] = true;
        if (file >= 0 && (tables->files[index] = fdopen(file, "r")))
            take_descriptor(&file);
    }
    char line[512];
    while (tables->files[index] && !map_get(&tables->by_inode, inode) &&
           fgets(line, sizeof line, tables->files[index]))
        add_row(tables, line, arena);
}

/* Only sock_diag links a Unix socket with its peer. It knows jpns's own network namespace alone. */
static bool ask_for_unix_socket(uint64_t inode, struct socket_info *info, uint32_t *peer,
                                struct arena *arena)
{
    struct {
        struct nlmsghdr header;
        struct unix_diag_req body;
    } request = {{sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST, 0, 0},
                 {.sdiag_family = AF_UNIX,
                  .udiag_ino = (uint32_t)inode,
                  .udiag_show = UDIAG_SHOW_NAME | UDIAG_SHOW_PEER | UDIAG_SHOW_RQLEN,
                  .udiag_cookie = {UINT32_MAX, UINT32_MAX}}};
    struct {
        struct nlmsghdr header;
        struct unix_diag_msg body;
        uint8_t attributes[512];
    } reply;
    AUTO_CLOSE int link = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    ssize_t size = link < 0 || send(link, &request, sizeof request, 0) < 0
                       ? -1
                       : recv(link, &reply, sizeof reply, MSG_DONTWAIT);
    ssize_t left = size - (ssize_t)(sizeof reply - sizeof reply.attributes);
    if (left < 0 || reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY)
        return false;
    info->serves_anyone = info->listens = reply.body.udiag_state == TCP_LISTEN;
    for (const uint8_t *at = reply.attributes;
         at + sizeof(struct rtattr) <= reply.attributes + left;) {
        struct rtattr attribute;
        memcpy(&attribute, at, sizeof attribute);
        const uint8_t *data = at + sizeof attribute;
        if (attribute.rta_len < sizeof attribute ||
            at + attribute.rta_len > reply.attributes + left)
            break;
        if (attribute.rta_type == UNIX_DIAG_NAME)
            info->local =
                unix_name((const char *)data, attribute.rta_len - sizeof attribute, arena);
        if (attribute.rta_type == UNIX_DIAG_PEER)
            *peer = load_u32(data);
        /* What it has sent is counted with the kernel's overhead, so that is left out. */
        if (attribute.rta_type == UNIX_DIAG_RQLEN && !info->listens)
            info->unread = load_u32(data);
        at += RTA_ALIGN(attribute.rta_len);
    }
    return true;
}

static void add_unix_socket(struct socket_tables *tables, uint64_t inode, struct arena *arena)
{
    struct socket_info info = {0}, other = {0};
    uint32_t peer = 0;
    if (!ask_for_unix_socket(inode, &info, &peer, arena))
        return;
    if (peer && ask_for_unix_socket(peer, &other, &peer, arena)) {
        info.peer = other.local;
        info.unsent = other.unread;
        info.queues_known = true;
    }
    map_put(&tables->by_inode, inode, arena_copy(arena, &info, sizeof info));
}

const struct socket_info *socket_find(struct socket_tables *tables, int task, int descriptor,
                                      uint64_t inode, struct arena *arena)
{
    if (map_get(&tables->by_inode, inode))
        return map_get(&tables->by_inode, inode);
    char path[64], protocol[32] = "";
    snprintf(path, sizeof path, "/proc/self/fd/%d/fd/%d", task, descriptor);
    getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
    if (strncmp(protocol, "UNIX", strlen("UNIX")) == 0)
        add_unix_socket(tables, inode, arena);
    for (size_t i = 0; i < SOCKET_TABLES; i++)
        if (strcmp(protocol, table_files[i].protocol) == 0)
            read_table_until(tables, i, task, inode, arena);
    return map_get(&tables->by_inode, inode);
}

void socket_tables_free(struct socket_tables *tables)
{
    for (size_t i = 0; i < SOCKET_TABLES; i++)
        if (tables->files[i])
            fclose(tables->files[i]);
    map_free(&tables->by_inode);
    *tables = (struct socket_tables){0};
}
