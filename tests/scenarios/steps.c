#include <jni.h>

JNIEXPORT jint JNICALL Java_Steps_inC(JNIEnv *env, jclass cls, jint value)
{
    static jmethodID callback;
    if (!callback)
        callback = (*env)->GetStaticMethodID(env, cls, "calledFromC", "(I)I");
    return (*env)->CallStaticIntMethod(env, cls, callback, value) + 1;
}
