/* Sets a breakpoint on the first bytecode of Inspected.serve, as a debugger would. */
#include <jvmti.h>
#include <stdio.h>
#include <string.h>

static void JNICALL on_prepared(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jclass prepared)
{
    char *signature;
    jint count;
    jmethodID *methods;
    if ((*jvmti)->GetClassSignature(jvmti, prepared, &signature, NULL) ||
        strcmp(signature, "LInspected;") != 0 ||
        (*jvmti)->GetClassMethods(jvmti, prepared, &count, &methods))
        return;
    for (jint i = 0; i < count; i++) {
        char *name;
        if (!(*jvmti)->GetMethodName(jvmti, methods[i], &name, NULL, NULL) &&
            strcmp(name, "serve") == 0 && !(*jvmti)->SetBreakpoint(jvmti, methods[i], 0))
            fputs("breakpoint set\n", stderr);
    }
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved)
{
    jvmtiEnv *jvmti;
    jvmtiCapabilities capabilities = {.can_generate_breakpoint_events = 1};
    jvmtiEventCallbacks callbacks = {.ClassPrepare = on_prepared};
    return (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2) ||
           (*jvmti)->AddCapabilities(jvmti, &capabilities) ||
           (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks) ||
           (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_CLASS_PREPARE, NULL);
}
