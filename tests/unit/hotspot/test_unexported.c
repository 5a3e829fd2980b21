/* Offsets that no table gives, in made-up JVMs of builds and releases that the tests cannot run. */
#include "../unit.h"

#include "hotspot/code/stub_names.h"
#include "hotspot/threads/safepoint.h"
#include "vmstructs/unexported.h"

enum {
    BASE = 0x10000,
    THREAD = BASE,
    OTHER = BASE + 0x1000,
    TLAB = 0x110,
    SAVED_PC = 0x400,
    CODE = 0x70000,
    POLLING_PAGE = 0x90000,
};

static uint64_t memory[1024];

static uint64_t *word_at(uint64_t address)
{
    return &memory[(address - BASE) / 8];
}

static size_t read_memory(struct target *target, uint64_t address, void *buffer, size_t size)
{
    (void)target;
    if (address - BASE >= sizeof memory)
        return 0;
    size_t left = sizeof memory - (address - BASE);
    memcpy(buffer, (uint8_t *)memory + (address - BASE), size < left ? size : left);
    return size < left ? size : left;
}

static void close_nothing(struct target *target)
{
    (void)target;
}

static bool find_list(void *context, const char *name, uint64_t *address)
{
    (void)context, (void)name;
    *address = BASE;
    return true;
}

/* `state_gap` is how far the thread's state lies before its saved pc. */
static struct vm *made_up_vm(int release, uint64_t state_gap)
{
    static const struct target_operations operations = {.read = read_memory,
                                                        .close = close_nothing};
    static struct target target;
    target = (struct target){.operations = &operations};
    memset(memory, 0, sizeof memory);
    struct vm *vm = NEW(struct vm);
    vm->target = &target;
    vm->symbols.find_symbol = find_list;
    vm->code_heaps[vm->code_heap_count++] = (struct code_heap){.low = CODE, .limit = CODE + 4096};
    vm->layout.release = release;
    vm->layout.thread_tlab = field_at(TLAB, 8);
    vm->layout.thread_state = field_at(SAVED_PC - state_gap, 4);
    vm->layout.thread_saved_exception_pc = field_at(SAVED_PC, 8);
    vm_layout_add_unexported(&vm->layout);
    return vm;
}

static void close_vm(struct vm *vm)
{
    target_close(vm->target);
    vm_close(vm);
}

static void a_safepoint_state_may_have_a_vtable_and_no_more(void **state)
{
    (void)state;
    for (uint64_t shift = 0; shift <= 16; shift += 8) {
        struct vm *vm = made_up_vm(17, 32);
        *word_at(THREAD + SAVED_PC - 8) = OTHER;
        *word_at(OTHER + shift + 8) = THREAD;
        *word_at(OTHER + shift + 16) = 1;
        assert_int_equal(thread_arrival(vm, THREAD),
                         shift < 16 ? ARRIVAL_COUNTED : ARRIVAL_UNKNOWN);
        close_vm(vm);
    }
}

static void a_stub_description_may_have_a_vtable_and_no_more(void **state)
{
    (void)state;
    const struct blob blob = {.kind = BLOB_STUB_ROUTINES, .label = "unknown"};
    for (uint64_t shift = 0; shift <= 16; shift += 8) {
        struct vm *vm = made_up_vm(17, 32);
        *word_at(BASE) = OTHER;
        *word_at(OTHER + shift + 16) = OTHER + 256;
        *word_at(OTHER + shift + 24) = CODE;
        *word_at(OTHER + shift + 32) = CODE + 64;
        memcpy(word_at(OTHER + 256), "copy", sizeof "copy");
        assert_string_equal(stub_label(vm, &blob, CODE + 8),
                            shift < 16 ? "StubRoutines::copy" : "unknown");
        close_vm(vm);
    }
}

static void a_poll_is_armed_only_by_its_exact_value(void **state)
{
    (void)state;
    static const struct {
        int release;
        bool armed;
        uint64_t state_gap, offset, word, next_word;
    } cases[] = {
        {14, true, 16, TLAB - 8, POLLING_PAGE | 8, 0},
        {14, false, 16, TLAB - 8, POLLING_PAGE, 0},
        {14, false, 16, TLAB - 8, POLLING_PAGE | 0x18, 0},
        {16, true, 16, TLAB - 16, 1, POLLING_PAGE},
        {16, true, 32, SAVED_PC - 24, 1, POLLING_PAGE},
        {27, true, 12, 0x28, 1, POLLING_PAGE},
        {27, false, 12, 0x28, ~UINT64_C(1), POLLING_PAGE},
        {27, false, 12, 0x28, 1, 0},
        {8, false, 16, TLAB - 8, POLLING_PAGE | 8, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct vm *vm = made_up_vm(cases[i].release, cases[i].state_gap);
        *word_at(THREAD + cases[i].offset) = cases[i].word;
        *word_at(THREAD + cases[i].offset + 8) = cases[i].next_word;
        assert_int_equal(thread_poll_is_armed(vm, THREAD), cases[i].armed);
        close_vm(vm);
    }
}

UNIT_GROUP(unexported, cmocka_unit_test(a_safepoint_state_may_have_a_vtable_and_no_more),
           cmocka_unit_test(a_stub_description_may_have_a_vtable_and_no_more),
           cmocka_unit_test(a_poll_is_armed_only_by_its_exact_value))
