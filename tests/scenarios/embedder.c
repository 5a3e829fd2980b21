/*
 * embedder LIBJVM CLASS primordial|orphan OPTION...: a launcher of its own, as IDEs and daemons
 * have. The JVM runs on the primordial thread, or on another while the primordial one has exited.
 */
/* cflags: -ldl */
#include <dlfcn.h>
#include <jni.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static __attribute__((noinline)) void *run_java(void *argument)
{
    char **argv = argument;
    JavaVMOption options[32];
    JavaVMInitArgs arguments = {.version = JNI_VERSION_1_8, .options = options};
    for (char **word = argv + 4; *word && arguments.nOptions < 32; word++)
        options[arguments.nOptions++] = (JavaVMOption){*word};
    jint (*create)(JavaVM **, JNIEnv **, void *) =
        dlsym(dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL), "JNI_CreateJavaVM");
    JavaVM *vm;
    JNIEnv *env;
    if (!create || create(&vm, &env, &arguments) != JNI_OK)
        exit(1);
    jclass type = (*env)->FindClass(env, argv[2]);
    jmethodID main = (*env)->GetStaticMethodID(env, type, "main", "([Ljava/lang/String;)V");
    (*env)->CallStaticVoidMethod(env, type, main, NULL);
    (*env)->ExceptionDescribe(env);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    if (strcmp(argv[3], "orphan") == 0 && pthread_create(&thread, NULL, run_java, argv) == 0)
        pthread_exit(NULL);
    run_java(argv);
    return 1;
}
