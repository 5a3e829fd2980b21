#include <jni.h>
#include <jvmti.h>
#include <semaphore.h>
#include <unistd.h>

static sem_t staying;

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *vm, void *reserved)
{
    (void)vm, (void)reserved;
    sem_init(&staying, 0, 0);
    return JNI_VERSION_1_8;
}

static void stay_if(jboolean stay)
{
    if (!stay)
        return;
    sem_post(&staying);
    for (;;)
        pause();
}

JNIEXPORT void JNICALL Java_Locks_awaitStay(JNIEnv *env, jclass cls)
{
    (void)env, (void)cls;
    while (sem_wait(&staying) != 0) {
    }
}

JNIEXPORT void JNICALL Java_Locks_00024Device_use(JNIEnv *env, jobject self, jboolean stay)
{
    (void)env, (void)self;
    stay_if(stay);
}

JNIEXPORT void JNICALL Java_Locks_00024Device_useAll(JNIEnv *env, jclass cls, jboolean stay)
{
    (void)env, (void)cls;
    stay_if(stay);
}

JNIEXPORT void JNICALL Java_Locks_enterAndStay(JNIEnv *env, jclass cls, jobject monitor)
{
    (void)cls;
    stay_if((*env)->MonitorEnter(env, monitor) == JNI_OK);
}

static jvmtiIterationControl JNICALL stay_at_object(jlong class_tag, jlong size, jlong *tag,
                                                    void *data)
{
    (void)class_tag, (void)size, (void)data;
    *tag = 0;
    stay_if(JNI_TRUE);
    return JVMTI_ITERATION_ABORT;
}

/* The VM thread runs the callback, inside a safepoint. */
JNIEXPORT void JNICALL Java_Stalls_walkHeapForEver(JNIEnv *env, jclass cls)
{
    (void)cls;
    JavaVM *vm;
    jvmtiEnv *jvmti;
    (*env)->GetJavaVM(env, &vm);
    (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2);
    (*jvmti)->AddCapabilities(jvmti, &(jvmtiCapabilities){.can_tag_objects = 1});
    (*jvmti)->IterateOverHeap(jvmti, JVMTI_HEAP_OBJECT_EITHER, stay_at_object, NULL);
}
