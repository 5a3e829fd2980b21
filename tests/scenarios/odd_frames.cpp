/* cflags: -fno-optimize-sibling-calls -lrt */
#include <alloca.h>
#include <jni.h>
#include <link.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define OPAQUE __attribute__((noipa))
#define INLINED inline __attribute__((always_inline))

static int resting;
static volatile int work;
static timer_t timer;

/* Calls libc directly, so that no frame above the caller's saves the frame pointer. */
static INLINED void rest_here()
{
    __atomic_add_fetch(&resting, 1, __ATOMIC_SEQ_CST);
    while (work >= 0)
        pause();
}

namespace shapes
{
template <typename T> struct Box {
    INLINED void wait(T)
    {
        rest_here();
    }

    OPAQUE void open(T value, const char *)
    {
        auto lambda = [this](T inner) OPAQUE { wait(inner); };
        lambda(value);
    }
};
} // namespace shapes

extern "C" {

static OPAQUE void on_signal(int, siginfo_t *, void *)
{
    rest_here();
}

static OPAQUE void on_tick(int, siginfo_t *, void *context)
{
#ifdef __x86_64__
    unsigned long pc = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
#else
    unsigned long pc = ((ucontext_t *)context)->uc_mcontext.pc;
#endif
    unsigned long vdso = getauxval(AT_SYSINFO_EHDR);
    if (pc - vdso < ((ElfW(Ehdr) *)vdso)->e_shoff) {
        timer_delete(timer);
        rest_here();
    }
}

static void handle(int number, void (*handler)(int, siginfo_t *, void *), int flags)
{
    struct sigaction action = {};
    action.sa_sigaction = handler;
    action.sa_flags = SA_SIGINFO | flags;
    sigaction(number, &action, NULL);
}

static OPAQUE void take_signal(int number, int flags)
{
    handle(number, on_signal, flags);
    raise(number);
}

static OPAQUE void read_clock_until_caught()
{
    handle(SIGRTMIN + 7, on_tick, 0);
    struct sigevent event = {};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = SIGRTMIN + 7;
    event._sigev_un._tid = syscall(SYS_gettid);
    struct itimerspec often = {{0, 200000}, {0, 200000}};
    timer_create(CLOCK_MONOTONIC, &event, &timer);
    timer_settime(timer, 0, &often, NULL);
    for (struct timespec now; work >= 0;)
        clock_gettime(CLOCK_MONOTONIC, &now);
}

/* Leaves return addresses of direct and indirect calls where the next frames will lie. */
static OPAQUE void litter(int depth)
{
    void (*volatile indirectly)(int) = litter;
    if (depth % 2)
        litter(depth - 1);
    else if (depth)
        indirectly(depth - 1);
}

/* On both CPUs the return address lies above the saved frame pointer. */
static OPAQUE void zero_own_return_address()
{
    ((void *volatile *)__builtin_frame_address(0))[1] = nullptr;
    rest_here();
}

static OPAQUE void use(void *)
{
}

static OPAQUE void with_alloca(size_t size)
{
    use(alloca(size));
    rest_here();
}

static OPAQUE void with_alignment(size_t size, long, long, long, long, long, long on_stack)
{
    alignas(128) char aligned[128];
    use(aligned);
    use(alloca(size));
    rest_here();
    work = on_stack;
}

static OPAQUE __attribute__((optimize("no-omit-frame-pointer"))) void with_frame_pointer()
{
    char buffer[1000];
    use(buffer);
    rest_here();
}

static OPAQUE void dispatch(const char *kind)
{
    litter(300);
    if (!strcmp(kind, "altstack")) {
        stack_t other = {};
        other.ss_size = 100000;
        other.ss_sp = malloc(other.ss_size);
        sigaltstack(&other, NULL);
        take_signal(SIGRTMIN + 6, SA_ONSTACK);
    } else if (!strcmp(kind, "signal")) {
        take_signal(SIGRTMIN + 5, 0);
    } else if (!strcmp(kind, "vdso")) {
        read_clock_until_caught();
    } else if (!strcmp(kind, "alloca")) {
        with_alloca(2000);
    } else if (!strcmp(kind, "aligned")) {
        with_alignment(2000, 1, 2, 3, 4, 5, 6);
    } else if (!strcmp(kind, "framed")) {
        with_frame_pointer();
    } else if (!strcmp(kind, "zeroed")) {
        zero_own_return_address();
    } else {
        shapes::Box<long>().open(1, kind);
    }
}

JNIEXPORT void JNICALL Java_OddFrames_rest(JNIEnv *env, jclass, jstring kind)
{
    dispatch(env->GetStringUTFChars(kind, NULL));
}

JNIEXPORT jint JNICALL Java_OddFrames_resting(JNIEnv *, jclass)
{
    return __atomic_load_n(&resting, __ATOMIC_SEQ_CST);
}
}
