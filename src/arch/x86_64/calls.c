#include "arch/x86_64/calls.h"

#include <errno.h>

#include "arch/x86_64/registers.h"

/* The kernel's own results for a call that it will make again. */
enum {
    FIRST_RESTART = 512,
    LAST_RESTART = 516
};

const uint8_t x86_call_kinds[X86_CALL_COUNT] = {
    [0] = CALL_READ,            /* read */
    [1] = CALL_WRITE,           /* write */
    [2] = CALL_ON_PATH,         /* open */
    [4] = CALL_ON_PATH,         /* stat */
    [5] = CALL_ON_DESCRIPTOR,   /* fstat */
    [6] = CALL_ON_PATH,         /* lstat */
    [7] = CALL_POLL,            /* poll */
    [17] = CALL_READ,           /* pread64 */
    [18] = CALL_WRITE,          /* pwrite64 */
    [19] = CALL_READ,           /* readv */
    [20] = CALL_WRITE,          /* writev */
    [21] = CALL_ON_PATH,        /* access */
    [40] = CALL_WRITE,          /* sendfile */
    [42] = CALL_CONNECT,        /* connect */
    [43] = CALL_ACCEPT,         /* accept */
    [44] = CALL_SEND,           /* sendto */
    [45] = CALL_RECEIVE,        /* recvfrom */
    [46] = CALL_SEND,           /* sendmsg */
    [47] = CALL_RECEIVE,        /* recvmsg */
    [61] = CALL_WAIT4,          /* wait4 */
    [72] = CALL_FCNTL,          /* fcntl */
    [73] = CALL_FLOCK,          /* flock */
    [74] = CALL_ON_DESCRIPTOR,  /* fsync */
    [75] = CALL_ON_DESCRIPTOR,  /* fdatasync */
    [77] = CALL_ON_DESCRIPTOR,  /* ftruncate */
    [82] = CALL_ON_PATH,        /* rename */
    [83] = CALL_ON_PATH,        /* mkdir */
    [84] = CALL_ON_PATH,        /* rmdir */
    [87] = CALL_ON_PATH,        /* unlink */
    [89] = CALL_ON_PATH,        /* readlink */
    [137] = CALL_ON_PATH,       /* statfs */
    [202] = CALL_FUTEX,         /* futex */
    [217] = CALL_ON_DESCRIPTOR, /* getdents64 */
    [219] = CALL_RESTART,       /* restart_syscall */
    [232] = CALL_EPOLL,         /* epoll_wait */
    [247] = CALL_WAITID,        /* waitid */
    [257] = CALL_AT_PATH,       /* openat */
    [258] = CALL_AT_PATH,       /* mkdirat */
    [262] = CALL_AT_PATH,       /* newfstatat */
    [263] = CALL_AT_PATH,       /* unlinkat */
    [264] = CALL_AT_PATH,       /* renameat */
    [267] = CALL_AT_PATH,       /* readlinkat */
    [269] = CALL_AT_PATH,       /* faccessat */
    [271] = CALL_PPOLL,         /* ppoll */
    [281] = CALL_EPOLL,         /* epoll_pwait */
    [285] = CALL_ON_DESCRIPTOR, /* fallocate */
    [288] = CALL_ACCEPT,        /* accept4 */
    [295] = CALL_READ,          /* preadv */
    [296] = CALL_WRITE,         /* pwritev */
    [326] = CALL_ON_DESCRIPTOR, /* copy_file_range */
    [332] = CALL_AT_PATH,       /* statx */
};

bool x86_interrupted_call(const struct registers *registers, struct span code,
                          struct system_call *call)
{
    static const int order[CALL_ARGUMENTS] = {X86_RDI, X86_RSI, X86_RDX, X86_R10, X86_R8, X86_R9};
    (void)code;
    uint64_t error = -registers->value[X86_RAX];
    call->number = (int)(registers->call_entered - 1);
    for (size_t i = 0; i < CALL_ARGUMENTS; i++)
        call->arguments[i] = registers->value[order[i]];
    /* A write that has got rid of some bytes gives their number instead. */
    enum call_kind kind =
        (size_t)call->number < X86_CALL_COUNT ? x86_call_kinds[call->number] : CALL_OTHER;
    bool is_partial =
        (kind == CALL_WRITE || kind == CALL_SEND) && registers->value[X86_RAX] < call->arguments[2];
    return registers->call_entered &&
           (is_partial || error == EINTR || (error >= FIRST_RESTART && error <= LAST_RESTART));
}
