#define _GNU_SOURCE
#include <jni.h>
#include <pthread.h>
#include <unistd.h>

static JavaVM *vm;
static jclass natives;

static jint bounce(JNIEnv *env, jint depth)
{
    jmethodID method = (*env)->GetStaticMethodID(env, natives, "bounce", "(I)I");
    return (*env)->CallStaticIntMethod(env, natives, method, depth);
}

static void *rest_unattached(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static void *attach_and_call(void *unused)
{
    JNIEnv *env;
    JavaVMAttachArgs arguments = {.version = JNI_VERSION_1_8, .name = "attached-from-native"};
    if ((*vm)->AttachCurrentThreadAsDaemon(vm, (void **)&env, &arguments) == JNI_OK)
        bounce(env, 0);
    return unused;
}

JNIEXPORT void JNICALL Java_Natives_startThreads(JNIEnv *env, jclass cls)
{
    (*env)->GetJavaVM(env, &vm);
    natives = (*env)->NewGlobalRef(env, cls);
    pthread_t thread;
    pthread_create(&thread, NULL, rest_unattached, NULL);
    pthread_setname_np(thread, "plain-native");
    pthread_create(&thread, NULL, attach_and_call, NULL);
}

JNIEXPORT jint JNICALL Java_Natives_cross(JNIEnv *env, jclass cls, jint depth)
{
    (void)cls;
    return bounce(env, depth) + 1;
}
