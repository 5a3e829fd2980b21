/* A library that leaks, and one that only seems to. */
#include <jni.h>
#include <sys/mman.h>

enum {
    MB = 1 << 20,
    SMALLEST_PAGE = 4096,
};

static inline __attribute__((always_inline)) char *touch(size_t size)
{
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, size, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < size; at += SMALLEST_PAGE)
        ((volatile char *)memory)[at] = 1;
    return memory;
}

JNIEXPORT void JNICALL Java_Costs_leak(JNIEnv *env, jclass class, jint megabytes)
{
    touch((size_t)megabytes * MB);
}

JNIEXPORT void JNICALL Java_Costs_churn(JNIEnv *env, jclass class, jint megabytes)
{
    munmap(touch((size_t)megabytes * MB), (size_t)megabytes * MB);
}
