#include "arch/aarch64/calls.h"

#include "base/bytes.h"

#define SVC_0 0xd4000001

enum {
    NUMBER_REGISTER = 8
};

const uint8_t aarch64_call_kinds[AARCH64_CALL_COUNT] = {
    [22] = CALL_EPOLL,          /* epoll_pwait */
    [25] = CALL_FCNTL,          /* fcntl */
    [32] = CALL_FLOCK,          /* flock */
    [34] = CALL_AT_PATH,        /* mkdirat */
    [35] = CALL_AT_PATH,        /* unlinkat */
    [38] = CALL_AT_PATH,        /* renameat */
    [43] = CALL_ON_PATH,        /* statfs */
    [46] = CALL_ON_DESCRIPTOR,  /* ftruncate */
    [47] = CALL_ON_DESCRIPTOR,  /* fallocate */
    [48] = CALL_AT_PATH,        /* faccessat */
    [56] = CALL_AT_PATH,        /* openat */
    [61] = CALL_ON_DESCRIPTOR,  /* getdents64 */
    [63] = CALL_READ,           /* read */
    [64] = CALL_WRITE,          /* write */
    [65] = CALL_READ,           /* readv */
    [66] = CALL_WRITE,          /* writev */
    [67] = CALL_READ,           /* pread64 */
    [68] = CALL_WRITE,          /* pwrite64 */
    [69] = CALL_READ,           /* preadv */
    [70] = CALL_WRITE,          /* pwritev */
    [71] = CALL_WRITE,          /* sendfile */
    [73] = CALL_PPOLL,          /* ppoll */
    [78] = CALL_AT_PATH,        /* readlinkat */
    [79] = CALL_AT_PATH,        /* newfstatat */
    [80] = CALL_ON_DESCRIPTOR,  /* fstat */
    [82] = CALL_ON_DESCRIPTOR,  /* fsync */
    [83] = CALL_ON_DESCRIPTOR,  /* fdatasync */
    [95] = CALL_WAITID,         /* waitid */
    [98] = CALL_FUTEX,          /* futex */
    [202] = CALL_ACCEPT,        /* accept */
    [203] = CALL_CONNECT,       /* connect */
    [206] = CALL_SEND,          /* sendto */
    [207] = CALL_RECEIVE,       /* recvfrom */
    [211] = CALL_SEND,          /* sendmsg */
    [212] = CALL_RECEIVE,       /* recvmsg */
    [242] = CALL_ACCEPT,        /* accept4 */
    [260] = CALL_WAIT4,         /* wait4 */
    [285] = CALL_ON_DESCRIPTOR, /* copy_file_range */
    [291] = CALL_AT_PATH,       /* statx */
};

/* The kernel has put the pc back to the call, and its first argument back into x0. */
bool aarch64_interrupted_call(const struct registers *registers, struct span code,
                              struct system_call *call)
{
    call->number = (int)registers->value[NUMBER_REGISTER];
    for (size_t i = 0; i < CALL_ARGUMENTS; i++)
        call->arguments[i] = registers->value[i];
    return code.size >= 4 && load_u32(code.bytes) == SVC_0;
}
