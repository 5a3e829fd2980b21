/*
 * libunwind-ptrace finds the tables of a live process. Registers and stack come from the snapshot,
 * so nothing is attached or stopped.
 */
#include "native/unwind/libunwind_step.h"

#include <libunwind-ptrace.h>
#include <sys/stat.h>

#include "native/cfi.h"

/* libunwind exports this for remote unwinders, but declares it only in a private header. */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table,
                        unw_proc_info_t *info, int need_unwind_info, void *argument);

/* A build of libunwind knows one CPU. On these two, its register numbers are DWARF's. */
#if defined(UNW_TARGET_X86_64)
#define LIBUNWIND_MACHINE EM_X86_64
#elif defined(UNW_TARGET_AARCH64)
#define LIBUNWIND_MACHINE EM_AARCH64
#else
#define LIBUNWIND_MACHINE EM_NONE
#endif

/*
 * On aarch64, libunwind 1.8 looks at the frame pointer after every step: it fails if that is
 * unknown, and ends a frame early if it is 0. This value stands in for both. No memory is there, so
 * a step that really needs the frame pointer still fails.
 */
enum {
    FALSE_FP = 16
};

struct libunwind_state {
    unw_addr_space_t space;    /* NULL if libunwind cannot read this target */
    struct map ptrace_handles; /* by module, as each handle remembers only one file */
};

/* The step in progress. libunwind-ptrace passes its own handle to the accessors in our place. */
static struct attempt {
    struct libunwind_state *state;
    struct modules *modules;
    struct module *module;
    const struct snapshot *snapshot;
    const struct registers *registers;
    uint64_t pc;
    bool no_table, unknown_register, unreadable, guessed, gave_false_fp;
} current;

static bool read_module(uint64_t address, unw_word_t *value)
{
    struct module *module = modules_at(current.modules, address);
    if (!module)
        return false;
    uint64_t file_address = address - module->bias;
    const Elf64_Phdr *segment = elf_segment_at(module->segments, file_address);
    if (!segment || (segment->p_flags & PF_W))
        return target_read_cached(current.modules->context.target, address, value, sizeof *value) ||
               module_read(module, file_address, value, sizeof *value);
    /* libunwind reads whole words, even where a table ends its segment in the middle of one. */
    uint64_t left = segment->p_vaddr + segment->p_filesz - file_address;
    *value = 0;
    return module_read(module, file_address, value, left < sizeof *value ? left : sizeof *value);
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                         void *argument)
{
    (void)space, (void)argument;
    if (!write && snapshot_word(current.snapshot, address, value)) {
        if (LIBUNWIND_MACHINE == EM_AARCH64 && !*value)
            *value = FALSE_FP;
        return 0;
    }
    if (!write && read_module(address, value))
        return 0;
    current.unreadable = true;
    return -UNW_EINVAL;
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
                           int write, void *argument)
{
    (void)space, (void)argument;
    const struct cpu *cpu = current.modules->context.target->cpu;
    if (write)
        return -UNW_EREADONLYREG;
    if (number == cpu->register_count) { /* the pc comes after the general registers */
        *value = current.pc;
        return 0;
    }
    if (LIBUNWIND_MACHINE == EM_AARCH64 && number == cpu->fp &&
        !register_known(current.registers, number)) {
        current.gave_false_fp = true;
        *value = FALSE_FP;
        return 0;
    }
    if (!register_known(current.registers, number)) {
        current.unknown_register = true;
        return -UNW_EBADREG;
    }
    *value = current.registers->value[number];
    return 0;
}

/* libunwind-ptrace opens the path in the target's map as it is, wherever that leads on the host. */
static bool is_same_file_on_host(const struct module *module)
{
    struct stat status;
    const struct mapping *mapping = &module->mapping;
    return !mapping->deleted && lstat(mapping->path, &status) == 0 && S_ISREG(status.st_mode) &&
           status.st_ino == mapping->inode && status.st_dev == mapping->device;
}

static void *ptrace_handle(struct module *module)
{
    struct target *target = module->context->target;
    struct map *handles = &current.state->ptrace_handles;
    void *handle = map_get(handles, (uintptr_t)module);
    if (!handle && target->live && is_same_file_on_host(module)) {
        handle = _UPT_create(target->pid);
        if (handle)
            map_put(handles, (uintptr_t)module, handle);
    }
    return handle;
}

/* For what libunwind-ptrace cannot open: cores, containers, deleted files and the vDSO. */
static int search_index(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info, int need)
{
    struct module *module = current.module;
    const struct cfi_index *index = cfi_index_of(module);
    if (!index)
        return -UNW_ENOINFO;
    unw_dyn_info_t table = {
        .start_ip = module_start(module),
        .end_ip = module_end(module),
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti = {.segbase = module->bias + index->header_address,
                  .table_data = module->bias + index->table_address,
                  .table_len = index->table.size / sizeof(unw_word_t)},
    };
    return search_unwind_table(space, ip, &table, info, need, NULL);
}

static int find_procedure(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info, int need,
                          void *argument)
{
    (void)argument;
    bool in_module = ip >= module_start(current.module) && ip < module_end(current.module);
    void *handle = in_module ? ptrace_handle(current.module) : NULL;
    if ((handle && _UPT_find_proc_info(space, ip, info, need, handle) >= 0) ||
        (in_module && search_index(space, ip, info, need) >= 0))
        return 0;
    current.no_table = true;
    return -UNW_EINVAL; /* UNW_ENOINFO would make it guess by the frame pointer */
}

static int find_no_registered_code(unw_addr_space_t space, unw_word_t *list, void *argument)
{
    (void)space, (void)argument;
    *list = 0;
    return -UNW_ENOINFO;
}

static int access_no_float_register(unw_addr_space_t space, unw_regnum_t number, unw_fpreg_t *value,
                                    int write, void *argument)
{
    (void)space, (void)number, (void)write, (void)argument;
    memset(value, 0, sizeof *value);
    return -UNW_EBADREG;
}

/* On aarch64, libunwind 1.8 asks when the tables have failed and it is about to guess. */
static int find_no_name(unw_addr_space_t space, unw_word_t ip, char *name, size_t size,
                        unw_word_t *offset, void *argument)
{
    (void)space, (void)ip, (void)argument;
    current.guessed = true;
    memset(name, 0, size);
    *offset = 0;
    return -UNW_ENOINFO;
}

/* libunwind itself frees what its table search gave. */
static void release_nothing(unw_addr_space_t space, unw_proc_info_t *info, void *argument)
{
    (void)space, (void)info, (void)argument;
}

static void free_state(void *data)
{
    struct libunwind_state *state = data;
    MAP_EACH(&state->ptrace_handles, entry)
        _UPT_destroy(entry->value);
    map_free(&state->ptrace_handles);
    if (state->space)
        unw_destroy_addr_space(state->space);
    free(state);
}

static struct libunwind_state *new_state(struct modules *modules)
{
    /* libunwind 1.8 has more callbacks than 1.6 under the same soname, and copies them all. */
    struct {
        unw_accessors_t known;
        void *later[16];
    } accessors = {.known = {
                       .find_proc_info = find_procedure,
                       .put_unwind_info = release_nothing,
                       .get_dyn_info_list_addr = find_no_registered_code,
                       .access_mem = access_memory,
                       .access_reg = access_register,
                       .access_fpreg = access_no_float_register,
                       .get_proc_name = find_no_name,
                   }};
    struct libunwind_state *state = NEW(struct libunwind_state);
    if (modules->context.target->cpu->elf_machine == LIBUNWIND_MACHINE)
        state->space = unw_create_addr_space(&accessors.known, 0);
    if (state->space)
        unw_set_caching_policy(state->space, UNW_CACHE_GLOBAL);
    else
        native_add_gap(&modules->context,
                       "this build's libunwind cannot unwind %s code: leave out --unwinder",
                       modules->context.target->cpu->name);
    return state;
}

static enum native_step failure(void)
{
    if (current.no_table)
        return NATIVE_NO_UNWIND_DATA;
    if (current.unknown_register || (current.gave_false_fp && current.unreadable))
        return NATIVE_UNKNOWN_REGISTER;
    return current.unreadable ? NATIVE_STACK_NOT_COPIED : NATIVE_NO_UNWIND_DATA;
}

static enum native_step take_caller(unw_cursor_t *unwinder, bool signal, struct cursor *cursor)
{
    const struct cpu *cpu = current.modules->context.target->cpu;
    struct cursor caller = {.interrupted = signal};
    unw_word_t value;
    if (unw_get_reg(unwinder, UNW_REG_IP, &value) < 0)
        return failure();
    caller.registers.pc = value & cpu->address_mask;
    if (caller.registers.pc <= FALSE_FP && !signal)
        return NATIVE_ROOT;
    for (int i = 0; i < cpu->register_count; i++)
        if ((signal || i == cpu->sp || (cpu->callee_saved >> i & 1)) &&
            unw_get_reg(unwinder, i, &value) == 0 &&
            (LIBUNWIND_MACHINE != EM_AARCH64 || value != FALSE_FP))
            register_set(&caller.registers, i, value);
    *cursor = caller;
    return signal ? NATIVE_STEPPED_SIGNAL : NATIVE_STEPPED;
}

enum native_step libunwind_step(struct modules *modules, struct module *module,
                                const struct snapshot *snapshot, struct cursor *cursor)
{
    if (!modules->libunwind.data)
        modules->libunwind = (struct lazy){new_state(modules), free_state};
    struct libunwind_state *state = modules->libunwind.data;
    unw_addr_space_t space = state->space;
    if (!space)
        return NATIVE_NO_UNWIND_DATA;
    current = (struct attempt){
        .state = state,
        .modules = modules,
        .module = module,
        .snapshot = snapshot,
        .registers = &cursor->registers,
        .pc = cursor->registers.pc,
    };

    /* On aarch64 libunwind knows a signal frame by its code, and on x86-64 after the step. */
    unw_cursor_t unwinder;
    if (unw_init_remote(&unwinder, space, &current) < 0)
        return failure();
    bool signal = unw_is_signal_frame(&unwinder) > 0;
    current.unreadable = false;
    /* A fresh cursor takes its pc for an interrupted one, so point a return address into its call.
     */
    current.pc -= !signal && !cursor->interrupted;
    if (unw_init_remote(&unwinder, space, &current) < 0)
        return failure();
    int status = unw_step(&unwinder);
    if (status < 0 || current.no_table || current.unknown_register || current.guessed)
        return failure();
    signal |= LIBUNWIND_MACHINE == EM_X86_64 && unw_is_signal_frame(&unwinder) > 0;
    return status == 0 && !signal ? NATIVE_ROOT : take_caller(&unwinder, signal, cursor);
}
