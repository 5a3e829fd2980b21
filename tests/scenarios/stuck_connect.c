/* Preloaded, it keeps libcurl from returning, as a name server that does not answer can. */
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

int connect(int socket, const struct sockaddr *address, socklen_t size)
{
    (void)socket, (void)address, (void)size;
    fputs("stuck in connect\n", stderr);
    for (;;)
        pause();
}
