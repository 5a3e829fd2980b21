/* The ways in which native code kills a JVM. Tests find a faulting line by its comment. */
#undef NDEBUG
#include <assert.h>
#include <dlfcn.h>
#include <jni.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define SEPARATE static __attribute__((noinline))

static volatile int zero;
static int *volatile unmapped = (int *)0x12340;
static void (*volatile no_function)(void);

SEPARATE int recurse(int depth)
{
    volatile char padding[200];
    padding[0] = (char)depth;
    return zero ? 0 : recurse(depth + 1) + padding[0];
}

SEPARATE void *write_wildly(void *unused)
{
    *unmapped = 1; /* wild write */
    return unused;
}

SEPARATE void give_up(void)
{
    abort(); /* abort */
}

SEPARATE void insist(void)
{
    assert(zero == 42); /* assertion */
}

static void fault_in_handler(int number)
{
    (void)number;
    write_wildly(NULL);
    zero = 0;
}

static void fault_on_own_thread(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, write_wildly, NULL) == 0)
        pthread_join(thread, NULL);
}

static int (*relay)(int (*function)(int), int crossings);

SEPARATE int cross(int crossings)
{
    return crossings ? relay(cross, crossings) + 1 : *unmapped;
}

JNIEXPORT void JNICALL Java_Crash_inNative(JNIEnv *env, jclass cls, jstring name)
{
    (void)cls;
    const char *kind = (*env)->GetStringUTFChars(env, name, NULL);
    if (strcmp(kind, "libjvm") == 0)
        (*env)->GetArrayLength(env, (jarray)unmapped); /* bad handle */
    else if (strcmp(kind, "overflow") == 0)
        recurse(0);
    else if (strcmp(kind, "abort") == 0)
        give_up();
    else if (strcmp(kind, "assert") == 0)
        insist();
    else if (strcmp(kind, "fatal") == 0)
        (*env)->FatalError(env, "beyond repair"); /* fatal error */
    else if (strcmp(kind, "null-call") == 0)
        no_function(); /* null call */
    else if (kind[0] == '/' && (relay = dlsym(dlopen(kind, RTLD_NOW), "relay")))
        zero = cross(6);
    else if (strcmp(kind, "own-thread") == 0)
        fault_on_own_thread();
    else if (strcmp(kind, "in-handler") == 0 && signal(SIGUSR1, fault_in_handler) != SIG_ERR)
        raise(SIGUSR1);
    else if (strcmp(kind, "unhandled") == 0 && signal(SIGSEGV, SIG_DFL) != SIG_ERR)
        write_wildly(NULL);
    zero = 0;
}
