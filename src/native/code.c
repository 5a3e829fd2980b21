#include "native/code.h"

#include "native/cfi.h"

enum {
    ENTRY_CODE_SIZE = 64
};

static bool code_read(struct modules *modules, uint64_t address, void *buffer, size_t size)
{
    struct module *module = modules_at(modules, address);
    if (module && module_read(module, address - module->bias, buffer, size))
        return true;
    return !module && target_read_cached(modules->target, address, buffer, size);
}

static void read_window(struct modules *modules, uint64_t address, struct code_window *window)
{
    uint8_t *middle = window->storage + CODE_WINDOW;
    size_t before = CODE_WINDOW;
    size_t after = CODE_WINDOW;
    while (before && !code_read(modules, address - before, middle - before, before))
        before--;
    while (after && !code_read(modules, address, middle, after))
        after--;
    window->address = address;
    window->before = (struct span){middle - before, before};
    window->after = (struct span){middle, after};
}

bool code_is_signal_return(struct modules *modules, uint64_t address)
{
    struct code_window window;
    read_window(modules, address, &window);
    return modules->machine->is_signal_return(&window);
}

bool code_is_first_frame(struct module *module, uint64_t address)
{
    struct code_window window;
    read_window(module->modules, address, &window);
    return module->modules->machine->is_thread_start(&window);
}
