#define _GNU_SOURCE
#include <alloca.h>
#include <errno.h>
#include <jni.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <unistd.h>

#define OWN_SIGNAL (SIGRTMIN + 4)
#define OUTSIDE_SIGNAL (SIGRTMIN + 5)

static atomic_long sent, received, from_outside, interruptions;

static void count(int signal)
{
    atomic_fetch_add(signal == OWN_SIGNAL ? &received : &from_outside, 1);
}

static void block_all_signals(void)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
}

JNIEXPORT void Java_Witness_install(JNIEnv *env, jclass type)
{
    struct sigaction action = {.sa_handler = count, .sa_flags = SA_RESTART};
    sigaction(OWN_SIGNAL, &action, NULL);
    sigaction(OUTSIDE_SIGNAL, &action, NULL);
}

JNIEXPORT void Java_Witness_signalSelf(JNIEnv *env, jclass type)
{
    for (int i = 0; i < 8; i++)
        sent += pthread_sigqueue(pthread_self(), OWN_SIGNAL, (union sigval){0}) == 0;
}

JNIEXPORT void Java_Witness_waitInEpoll(JNIEnv *env, jclass type)
{
    block_all_signals();
    struct epoll_event event;
    for (int poller = epoll_create1(EPOLL_CLOEXEC);;)
        interruptions += epoll_wait(poller, &event, 1, 3600 * 1000) < 0 && errno == EINTR;
}

JNIEXPORT void Java_Witness_waitForVforkChild(JNIEnv *env, jclass type)
{
    block_all_signals();
    if (vfork() == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        for (;;)
            pause();
    }
    for (;;)
        pause();
}

static void wait_in_handler(int signal)
{
    for (;;)
        pause();
}

JNIEXPORT void Java_Witness_waitOnSignalStack(JNIEnv *env, jclass type)
{
    enum {
        SIZE = 64 << 10
    };
    sigaltstack(&(stack_t){.ss_sp = malloc(SIZE), .ss_size = SIZE}, NULL);
    sigaction(SIGRTMIN + 6,
              &(struct sigaction){.sa_handler = wait_in_handler, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGRTMIN + 6);
    abort();
}

/* One frame of any size, which costs no memory as it is never touched. */
JNIEXPORT void Java_Witness_waitBelow(JNIEnv *env, jclass type, jlong bytes)
{
    volatile char *space = alloca(bytes);
    for (space[0] = 0;; space[0]++)
        pause();
}

JNIEXPORT void Java_Witness_exec(JNIEnv *env, jclass type)
{
    execl("/bin/sh", "sh", "-c", "exit 7", NULL);
}

JNIEXPORT jstring Java_Witness_counts(JNIEnv *env, jclass type)
{
    char text[96];
    snprintf(text, sizeof text, "%ld %ld %ld %ld", sent, received, from_outside, interruptions);
    return (*env)->NewStringUTF(env, text);
}
