#include "cli/limits.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>
#include <unistd.h>

#include "base/alloc.h"

enum {
    SPARE_DESCRIPTORS = 13,
    SPARE_MEGABYTES = 8,
    STACK_BYTES = 2 << 20,
    GUARD_BYTES = 256 << 10,
};

static int missing_descriptors(void)
{
    int copies[SPARE_DESCRIPTORS];
    int count = 0;
    while (count < SPARE_DESCRIPTORS &&
           (copies[count] = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)) >= 0)
        count++;
    for (int i = 0; i < count; i++)
        close(copies[i]);
    return SPARE_DESCRIPTORS - count;
}

bool limits_suffice(struct error *error)
{
    struct rlimit limit = {0};
    int missing = missing_descriptors();
    if (missing && getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0)
        missing = missing_descriptors();
    if (missing)
        return fail(error, ERROR_LIMIT,
                    "too few file descriptors: `ulimit -n` allows %lu, and jpns needs at least %lu",
                    limit.rlim_max, limit.rlim_max + (rlim_t)missing);
    return memory_has_room(SPARE_MEGABYTES << 20) || fail(error, ERROR_LIMIT, OUT_OF_MEMORY);
}

/* Not in a thread, which the limit on processes may forbid. A launched command keeps the limit. */
void call_with_ample_stack(void (*function)(void))
{
    struct rlimit limit;
    ucontext_t caller;
    ucontext_t callee;
    char *stack = MAP_FAILED;
    if (getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur < STACK_BYTES)
        stack = mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED) {
        function();
        return;
    }
    mprotect(stack, GUARD_BYTES, PROT_NONE);
    getcontext(&callee);
    callee.uc_stack = (stack_t){.ss_sp = stack + GUARD_BYTES, .ss_size = STACK_BYTES};
    callee.uc_link = &caller;
    makecontext(&callee, function, 0);
    swapcontext(&caller, &callee);
}
