/* refuse CALL[,CALL]... COMMAND...: runs a command under a seccomp filter, as containers do. */
#define _GNU_SOURCE
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static const struct {
    const char *name;
    unsigned number, error;
} calls[] = {
    {"process_vm_readv", SYS_process_vm_readv, EPERM},
    {"perf_event_open", SYS_perf_event_open, EPERM},
    {"madvise", SYS_madvise, EINVAL},
    {"get_robust_list", SYS_get_robust_list, EPERM},
    {"ptrace", SYS_ptrace, EPERM},
    {"ioctl", SYS_ioctl, ENOTTY}, /* what kernels before 6.11 answer to the queries of /proc */
};

int main(int argc, char **argv)
{
    struct sock_filter code[16] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
    };
    unsigned short length = 1;
    for (size_t i = 0; argc > 2 && i < sizeof calls / sizeof *calls; i++)
        if (strstr(argv[1], calls[i].name)) {
            code[length++] =
                (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[i].number, 0, 1);
            code[length++] =
                (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | calls[i].error);
        }
    code[length++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    if (length > 2 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){length, code}) == 0)
        execvp(argv[2], argv + 2);
    perror("refuse");
    return 127;
}
