/* The library of Plugins. Each build that is loaded takes the native methods over. */
#include <jni.h>
#include <unistd.h>

#define OPAQUE static __attribute__((noipa))

static volatile int resting;
static volatile int work;

static inline __attribute__((always_inline)) void doze(void)
{
    resting = 1;
    while (resting)
        pause();
}

OPAQUE int inner_step(int size)
{
    volatile char scratch[200];
    scratch[size] = 1;
    doze();
    return scratch[size + 1];
}

OPAQUE int outer_step(JNIEnv *env, jclass cls, int size)
{
    jmethodID callback = (*env)->GetStaticMethodID(env, cls, "callback", "(I)I");
    return (*env)->CallStaticIntMethod(env, cls, callback, size) + work;
}

JNIEXPORT jint JNICALL plugin_rest(JNIEnv *env, jclass cls, jint size)
{
    (void)env;
    (void)cls;
    return inner_step(size) + work;
}

JNIEXPORT jint JNICALL plugin_enter(JNIEnv *env, jclass cls, jint size)
{
    return outer_step(env, cls, size) + work;
}

static jboolean JNICALL is_resting(JNIEnv *env, jclass cls)
{
    (void)env;
    (void)cls;
    return resting != 0;
}

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *vm, void *reserved)
{
    (void)reserved;
    JNINativeMethod methods[] = {
        {"enter", "(I)I", (void *)plugin_enter},
        {"rest", "(I)I", (void *)plugin_rest},
        {"isResting", "()Z", (void *)is_resting},
    };
    JNIEnv *env;
    (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_6);
    (*env)->RegisterNatives(env, (*env)->FindClass(env, "Plugins"), methods, 3);
    return JNI_VERSION_1_6;
}
