/* The native half of Outside.java. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <jni.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PLAIN,
    RECURSIVE,
    ROBUST,
    INHERITING,
    ABANDONED,
    OWN,
    MUTEXES
};

static pthread_mutex_t mutexes[MUTEXES];

__attribute__((constructor)) static void prepare(void)
{
    for (int i = 0; i < MUTEXES; i++) {
        pthread_mutexattr_t kind;
        pthread_mutexattr_init(&kind);
        if (i == RECURSIVE)
            pthread_mutexattr_settype(&kind, PTHREAD_MUTEX_RECURSIVE);
        if (i == ROBUST)
            pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
        if (i == INHERITING)
            pthread_mutexattr_setprotocol(&kind, PTHREAD_PRIO_INHERIT);
        pthread_mutex_init(&mutexes[i], &kind);
    }
}

JNIEXPORT void JNICALL Java_Outside_lock(JNIEnv *env, jclass class, jint mutex)
{
    pthread_mutex_lock(&mutexes[mutex]);
}

static void *want_own(void *unused)
{
    pthread_mutex_lock(&mutexes[OWN]);
    return unused;
}

JNIEXPORT void JNICALL Java_Outside_joinWhileHolding(JNIEnv *env, jclass class)
{
    pthread_t helper;
    pthread_attr_t unguarded;
    pthread_mutex_lock(&mutexes[OWN]);
    /* gcore writes zeros for a stack whose guard a newer glibc has made with madvise. */
    pthread_attr_init(&unguarded);
    pthread_attr_setguardsize(&unguarded, 0);
    pthread_create(&helper, &unguarded, want_own, NULL);
    pthread_setname_np(helper, "native-helper");
    pthread_join(helper, NULL);
}

JNIEXPORT void JNICALL Java_Outside_waitpid(JNIEnv *env, jclass class)
{
    pid_t child;
    posix_spawn_file_actions_t actions;
    /* Otherwise it would have the other children's pipes. */
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addclosefrom_np(&actions, 3);
    posix_spawnp(&child, "sleep", &actions, NULL, (char *[]){"sleep", "901", NULL}, environ);
    waitpid(child, NULL, 0);
}

JNIEXPORT void JNICALL Java_Outside_flock(JNIEnv *env, jclass class)
{
    flock(open("whole", O_RDONLY | O_CLOEXEC), LOCK_EX);
}
