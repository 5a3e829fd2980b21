#include "hotspot/vm_cpu.h"

const struct vm_cpu *vm_cpu_for(const struct cpu *cpu)
{
    return cpu == &cpu_x86_64 ? &vm_cpu_x86_64 : &vm_cpu_aarch64;
}
