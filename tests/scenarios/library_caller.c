/* Loads a build of short_lived.c, runs it and unloads it, so that the next takes its address. */
/* cflags: -ldl */
#include <dlfcn.h>
#include <jni.h>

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
