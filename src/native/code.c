#include "native/code.h"

#include "native/cfi.h"
#include "native/module_symbols.h"

enum {
    ENTRY_INSTRUCTION_LIMIT = 32
};

/* Without a module, the code is generated. */
static bool code_read(struct target *target, struct module *module, uint64_t address, void *buffer,
                      size_t size)
{
    return module ? module_read(module, address - module->bias, buffer, size)
                  : target_read_cached(target, address, buffer, size);
}

static void read_window(struct target *target, struct module *module, uint64_t address,
                        struct code_window *window)
{
    uint8_t *middle = window->storage + CODE_WINDOW;
    size_t before = CODE_WINDOW;
    size_t after = CODE_WINDOW;
    while (before && !code_read(target, module, address - before, middle - before, before))
        before--;
    while (after && !code_read(target, module, address, middle, after))
        after--;
    window->address = address;
    window->before = (struct span){middle - before, before};
    window->after = (struct span){middle, after};
}

bool code_is_signal_return(struct modules *modules, uint64_t address)
{
    struct code_window window;
    read_window(modules->context.target, modules_at(modules, address), address, &window);
    return modules->context.target->cpu->signal_return_size(window.after) != 0;
}

uint64_t code_signal_return_at(struct module *module, uint64_t pc, bool interrupted)
{
    struct code_window window;
    read_window(module->context->target, module, pc, &window);
    for (size_t back = 0; back <= (interrupted ? window.before.size : 0); back++) {
        struct span code = {window.after.bytes - back, window.after.size + back};
        size_t size = module->context->target->cpu->signal_return_size(code);
        /* While the kernel runs the system call, the pc is already past the trampoline's end. */
        struct function_bounds next;
        if (back < size || (size && back == size && !code_function_at(module, pc, &next)))
            return pc - back;
    }
    return 0;
}

bool code_is_linker_stub(struct module *module, uint64_t address, int32_t *pushed)
{
    struct target *target = module->context->target;
    struct code_window window;
    read_window(target, module, address, &window);
    return target->cpu->is_linker_stub && target->cpu->is_linker_stub(&window, pushed);
}

bool code_is_newborn(struct modules *modules, const struct registers *registers)
{
    struct code_window window;
    read_window(modules->context.target, modules_at(modules, registers->pc), registers->pc,
                &window);
    return modules->context.target->cpu->is_newborn(&window, registers);
}

bool code_returns_by_link(struct module *module, uint64_t pc)
{
    enum {
        INSTRUCTION_LIMIT = 32
    };
    const struct cpu *cpu = module->context->target->cpu;
    struct instruction next;
    for (int count = 0; count < INSTRUCTION_LIMIT && code_instruction_in(module, pc, &next);
         count++, pc += next.size) {
        if (next.flow != FLOW_NEXT && next.flow != FLOW_BRANCH)
            return next.flow == FLOW_RETURN && next.reg == cpu->link;
        for (unsigned i = 0; i < next.effect_count; i++) {
            int changed = next.effects[i].kind == EFFECT_STORE ? NO_REGISTER : next.effects[i].reg;
            if (changed == cpu->sp || changed == cpu->fp || changed == cpu->link)
                return false;
        }
    }
    return false;
}

bool code_is_executable(struct modules *modules, uint64_t address)
{
    const struct module *module = modules_at(modules, address);
    if (module && module->segments.count) {
        const Elf64_Phdr *segment = elf_segment_at(module->segments, address - module->bias);
        return segment && (segment->p_flags & PF_X);
    }
    const struct mapping *mapping = target_mapping_at(modules->context.target, address);
    return mapping && mapping->executable;
}

bool code_call_before(struct modules *modules, uint64_t address, struct instruction *call)
{
    if (!code_is_executable(modules, address - 1))
        return false;
    struct code_window window;
    read_window(modules->context.target, modules_at(modules, address - 1), address, &window);
    return modules->context.target->cpu->call_before(window.before, address, call);
}

bool code_instruction_in(struct module *module, uint64_t address, struct instruction *instruction)
{
    uint8_t bytes[INSTRUCTION_SIZE_LIMIT];
    size_t size = sizeof bytes;
    while (size && !module_read(module, address - module->bias, bytes, size))
        size--;
    return module->context->target->cpu->decode((struct span){bytes, size}, address, instruction);
}

uint64_t code_target_of(struct modules *modules, const struct instruction *instruction)
{
    uint64_t target = instruction->target;
    if (instruction->target_pointer &&
        !target_read_cached(modules->context.target, instruction->target_pointer, &target,
                            sizeof target))
        return 0;
    return target & modules->context.target->cpu->address_mask;
}

bool code_function_at(struct module *module, uint64_t address, struct function_bounds *bounds)
{
    uint64_t file_address = address - module->bias;
    if (!cfi_function_at(module, file_address, &bounds->start, &bounds->end)) {
        struct symbol symbol;
        if (!module_symbol_at(module, file_address, &symbol) || !symbol.size)
            return false;
        *bounds = (struct function_bounds){symbol.start, symbol.start + symbol.size};
    }
    bounds->start += module->bias;
    bounds->end += module->bias;
    return true;
}

/* A program's entry point runs straight to one call, which never returns. */
static bool follows_entry_call(struct module *module, uint64_t address)
{
    if (module->header.e_type != ET_EXEC && !elf_segment_of_type(module->segments, PT_INTERP))
        return false;
    uint64_t at = module->bias + module->header.e_entry;
    struct instruction instruction = {0};
    for (int i = 0; i < ENTRY_INSTRUCTION_LIMIT && instruction.flow != FLOW_CALL; i++) {
        if (!code_instruction_in(module, at, &instruction) ||
            (instruction.flow != FLOW_NEXT && instruction.flow != FLOW_JUMP &&
             instruction.flow != FLOW_CALL))
            return false;
        at = instruction.flow == FLOW_JUMP ? instruction.target : at + instruction.size;
    }
    return instruction.flow == FLOW_CALL && at == address;
}

bool code_is_first_frame(struct module *module, uint64_t address)
{
    struct code_window window;
    read_window(module->context->target, module, address, &window);
    return module->context->target->cpu->is_thread_start(&window) ||
           follows_entry_call(module, address);
}
