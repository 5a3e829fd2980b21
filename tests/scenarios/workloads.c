/* The native methods of Workloads. */
/* cflags: -ldl -fno-stack-clash-protection */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <jni.h>
#include <pthread.h>

static void *spin_in_sparse_frame(void *unused)
{
    volatile char buffer[40000];
    pthread_setname_np(pthread_self(), "sparse-native");
    for (buffer[0] = 0; !buffer[0];)
        continue;
    return unused;
}

/* Never returns. A thread of its own leaves pages of a frame untouched: the JVM's touch ahead. */
JNIEXPORT void JNICALL Java_Workloads_sparseFrame(JNIEnv *env, jclass cls)
{
    (void)env;
    (void)cls;
    pthread_t thread;
    pthread_create(&thread, NULL, spin_in_sparse_frame, NULL);
    pthread_join(thread, NULL);
}

/* Loads a build of short_lived.c, runs it and unloads it, so that the next takes its address. */
JNIEXPORT void JNICALL Java_Workloads_callLibrary(JNIEnv *env, jclass cls, jstring path)
{
    (void)cls;
    const char *characters = (*env)->GetStringUTFChars(env, path, NULL);
    void *library = dlopen(characters, RTLD_NOW);
    (*env)->ReleaseStringUTFChars(env, path, characters);
    void (*entry)(void) = (void (*)(void))dlsym(library, "entry");
    entry();
    dlclose(library);
}
