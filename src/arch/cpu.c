#include "arch/cpu.h"

#include "base/alloc.h"

const struct cpu *cpu_for_machine(uint16_t elf_machine)
{
    static const struct cpu *const supported[] = {EACH_CPU(&CPU_NAMED)};
    for (size_t i = 0; i < COUNT_OF(supported); i++)
        if (supported[i]->elf_machine == elf_machine)
            return supported[i];
    return NULL;
}
