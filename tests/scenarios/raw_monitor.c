/* One JVMTI raw monitor, which is entered and never left. */
#include <jvmti.h>

static jvmtiEnv *jvmti;
static jrawMonitorID monitor;

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *vm, void *reserved)
{
    (void)reserved;
    (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2);
    (*jvmti)->CreateRawMonitor(jvmti, "raw", &monitor);
    return JNI_VERSION_1_8;
}

JNIEXPORT void JNICALL Java_Variants_enterRawMonitor(JNIEnv *env, jclass cls)
{
    (void)env, (void)cls;
    (*jvmti)->RawMonitorEnter(jvmti, monitor);
}
