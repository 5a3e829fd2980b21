#include "config.h"

#include "arch/disassembler.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"

#ifdef HAVE_CAPSTONE_CAPSTONE_H
#include <capstone/capstone.h>

struct disassembler {
    const struct cpu *cpu;
    void *library;
    csh handle;
    __typeof__(cs_open) *open;
    __typeof__(cs_close) *close;
    __typeof__(cs_disasm) *decode;
    __typeof__(cs_free) *release;
};

/* The layout of an instruction changes with the major version, so only the header's will do. */
static bool load_capstone(struct disassembler *disassembler, struct error *error)
{
    char name[32];
    snprintf(name, sizeof name, "libcapstone.so.%d", CS_API_MAJOR);
    void *library = disassembler->library = dlopen(name, RTLD_LAZY);
    if (library && (disassembler->open = dlsym(library, "cs_open")) &&
        (disassembler->close = dlsym(library, "cs_close")) &&
        (disassembler->decode = dlsym(library, "cs_disasm")) &&
        (disassembler->release = dlsym(library, "cs_free")))
        return true;
    return fail(error, ERROR_UNSUPPORTED,
                "cannot load %s: install libcapstone%d (Debian, Ubuntu) or capstone (Fedora, RHEL)",
                name, CS_API_MAJOR);
}

static bool choose_cpu(struct disassembler *disassembler, const struct cpu *cpu,
                       struct error *error)
{
    disassembler->cpu = cpu;
    return disassembler->open((cs_arch)cpu->capstone_architecture, (cs_mode)cpu->capstone_mode,
                              &disassembler->handle) == CS_ERR_OK ||
           fail(error, ERROR_UNSUPPORTED, "this build of Capstone does not know %s", cpu->name);
}

struct disassembler *disassembler_open(const struct cpu *cpu, struct error *error)
{
    struct disassembler *disassembler = NEW(struct disassembler);
    if (load_capstone(disassembler, error) && choose_cpu(disassembler, cpu, error))
        return disassembler;
    disassembler_close(disassembler);
    return NULL;
}

void disassembler_close(struct disassembler *disassembler)
{
    if (disassembler && disassembler->handle)
        disassembler->close(&disassembler->handle);
    if (disassembler && disassembler->library)
        dlclose(disassembler->library);
    free(disassembler);
}

void disassemble_one(struct disassembler *disassembler, const uint8_t *code, size_t size,
                     uint64_t address, struct machine_instruction *instruction)
{
    *instruction =
        (struct machine_instruction){disassembler->cpu->instruction_alignment, "(bad)", 0};
    cs_insn *decoded;
    if (disassembler->decode(disassembler->handle, code, size, address, 1, &decoded) != 1)
        return;
    instruction->size = decoded->size;
    snprintf(instruction->text, sizeof instruction->text, decoded->op_str[0] ? "%-7s %s" : "%s%s",
             decoded->mnemonic, decoded->op_str);
    instruction->reference = disassembler->cpu->operand_address(decoded->mnemonic, decoded->op_str,
                                                                address + decoded->size);
    disassembler->release(decoded, 1);
}

#else

struct disassembler *disassembler_open(const struct cpu *cpu, struct error *error)
{
    (void)cpu;
    fail(error, ERROR_UNSUPPORTED,
         "this jpns was built without Capstone: install libcapstone-dev (Debian, Ubuntu) or "
         "capstone-devel (Fedora, RHEL), and build it again");
    return NULL;
}

void disassembler_close(struct disassembler *disassembler)
{
    (void)disassembler;
}

void disassemble_one(struct disassembler *disassembler, const uint8_t *code, size_t size,
                     uint64_t address, struct machine_instruction *instruction)
{
    (void)disassembler, (void)code, (void)size, (void)address, (void)instruction;
    abort();
}

#endif
