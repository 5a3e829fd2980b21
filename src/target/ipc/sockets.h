/* What the kernel's tables say of a process's sockets. No host name is looked up. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "base/arena.h"
#include "base/map.h"

struct socket_info {
    const char *local, *peer; /* NULL if it has none */
    bool listens, connects;
    bool serves_anyone; /* a listener, or a UDP socket without a peer */
    bool queues_known;
    uint64_t unread, unsent;
};

enum {
    SOCKET_TABLES = 4
};

/* Each table is read once, and only as far as needed. A zeroed one is empty. */
struct socket_tables {
    struct map by_inode;
    FILE *files[SOCKET_TABLES];
    bool opened[SOCKET_TABLES];
};

/* `task` is a directory in /proc that has the socket as `descriptor`. NULL if it is unknown. */
const struct socket_info *socket_find(struct socket_tables *tables, int task, int descriptor,
                                      uint64_t inode, struct arena *arena);
void socket_tables_free(struct socket_tables *tables);

/* From 4 or 16 bytes in network order. An IPv4 address inside an IPv6 one is given as IPv4. */
const char *socket_end_text(const void *address, size_t size, unsigned port, struct arena *arena);
/* From a struct sockaddr. NULL for a family that is not known, and for a socket without a name. */
const char *socket_address_text(const void *address, size_t size, struct arena *arena);
