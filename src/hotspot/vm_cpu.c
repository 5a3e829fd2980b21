#include "hotspot/vm_cpu.h"

#include <stdlib.h>

#include "base/alloc.h"

const struct vm_cpu *vm_cpu_for(const struct cpu *cpu)
{
    static const struct cpu *const cpus[] = {EACH_CPU(&CPU_NAMED)};
    static const struct vm_cpu *const ports[] = {EACH_CPU(&VM_CPU_NAMED)};
    for (size_t i = 0; i < COUNT_OF(cpus); i++)
        if (cpus[i] == cpu)
            return ports[i];
    abort(); /* no target opens with a CPU that is not in the list */
}
