#include "arch/cpu.h"

#include "base/alloc.h"

const struct cpu *cpu_for_machine(uint16_t elf_machine)
{
    static const struct cpu *const supported[] = {&cpu_x86_64, &cpu_aarch64};
    for (size_t i = 0; i < COUNT_OF(supported); i++)
        if (supported[i]->elf_machine == elf_machine)
            return supported[i];
    return NULL;
}
