/*
 * late_launcher LIBJVM CLASS_PATH CLASS: a launcher of its own, with the JVM on the process's first
 * thread. It prints LOADED once libjvm is mapped, and waits for a line before it creates the JVM.
 */
/* cflags: -ldl */
#include <dlfcn.h>
#include <jni.h>
#include <stdio.h>

typedef jint create_function(JavaVM **, void **, void *);

__attribute__((noinline)) static int run_main(JNIEnv *env, const char *class_name)
{
    jclass cls = (*env)->FindClass(env, class_name);
    if (cls) {
        jmethodID method = (*env)->GetStaticMethodID(env, cls, "main", "([Ljava/lang/String;)V");
        (*env)->CallStaticVoidMethod(env, cls, method, NULL);
    }
    (*env)->ExceptionDescribe(env);
    return 1;
}

int main(int argc, char **argv)
{
    void *libjvm = argc == 4 ? dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL) : NULL;
    if (!libjvm) {
        fprintf(stderr, "late_launcher: %s\n", argc == 4 ? dlerror() : "LIBJVM CLASS_PATH CLASS");
        return 2;
    }
    puts("LOADED");
    fflush(stdout);
    getchar();

    char class_path[4096];
    snprintf(class_path, sizeof class_path, "-Djava.class.path=%s", argv[2]);
    JavaVMOption options[] = {{class_path, NULL}, {"-Xmx64m", NULL}};
    JavaVMInitArgs arguments = {JNI_VERSION_1_8, 2, options, JNI_FALSE};
    create_function *create = (create_function *)dlsym(libjvm, "JNI_CreateJavaVM");
    JavaVM *vm;
    JNIEnv *env;
    if (create(&vm, (void **)&env, &arguments) != JNI_OK)
        return 1;
    return run_main(env, argv[3]) ? 1 : 0;
}
