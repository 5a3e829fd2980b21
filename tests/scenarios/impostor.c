/* Stands in for what is not HotSpot, as a program or as a library. The program waits for input. */
#ifdef NATIVE_IMAGE
__attribute__((section(".svm_heap"), used)) static char heap[16] = {1};
#endif

#ifdef __i386__
void _start(void)
{
    __asm__ volatile("int $0x80" : : "a"(4), "b"(1), "c"("READY\n"), "d"(6) : "memory"); /* write */
    for (int result;;)
        __asm__ volatile("int $0x80" : "=a"(result) : "a"(29)); /* pause */
}
#else
#include <unistd.h>

int main(void)
{
    char byte;
    return write(1, "READY\n", 6) < 0 || read(0, &byte, 1) < 0;
}
#endif
