/* Single native steps in made-up libraries, for both CPUs. */
#include "../unit.h"

#include "arch/aarch64/registers.h"
#include "arch/x86_64/registers.h"
#include "image_target.h"
#include "made_library.h"
#include "native/unwind/unwind.h"

#define STACK UINT64_C(0x7ffc00000000)
#define SIGNED_POINTER UINT64_C(0x002a000000000000)
#define WORDS(...)                                                                                 \
    {                                                                                              \
        (const uint8_t *)(const uint32_t[]){__VA_ARGS__}, sizeof((const uint32_t[]){__VA_ARGS__})  \
    }

struct scene {
    struct made_library library;
    struct target *target;
    struct modules *modules;
    uint64_t stack[128];
    struct snapshot snapshot;
    struct cursor cursor;
};

static struct scene scene;

static int clear_scene(void **state)
{
    (void)state;
    modules_free(scene.modules);
    target_close(scene.target);
    memset(&scene, 0, sizeof scene);
    return 0;
}

static void load(uint16_t machine, const struct made_function *functions, size_t count)
{
    struct span image = make_library(&scene.library, machine, functions, count);
    scene.target = image_target_new(image, IMAGE_IN_MEMORY);
    scene.modules = modules_new(scene.target, &(struct native_options){0});
    assert_int_equal(modules_count(scene.modules), 1);
    scene.snapshot = (struct snapshot){
        .stack_address = STACK, .stack = (uint8_t *)scene.stack, .stack_size = sizeof scene.stack};
}

static uint64_t in(size_t function, uint64_t offset)
{
    return IMAGE_BASE + MADE_CODE_ADDRESS + function * MADE_FUNCTION_SPACING + offset;
}

static uint64_t slot(size_t index)
{
    return STACK + 8 * index;
}

static void stand_at(uint64_t pc, bool interrupted)
{
    scene.cursor = (struct cursor){.registers.pc = pc, .interrupted = interrupted};
    register_set(&scene.cursor.registers, scene.target->cpu->sp, STACK);
}

static enum native_step step(void)
{
    struct cursor before = scene.cursor;
    enum native_step outcome =
        native_step(scene.modules, modules_get(scene.modules, 0), &scene.snapshot, &scene.cursor);
    if (outcome >= NATIVE_ROOT) {
        assert_int_equal(scene.cursor.registers.pc, before.registers.pc);
        assert_int_equal(scene.cursor.registers.known, before.registers.known);
        assert_memory_equal(scene.cursor.registers.value, before.registers.value,
                            sizeof before.registers.value);
    }
    return outcome;
}

#define assert_register(number, expected)                                                          \
    (assert_true(register_known(&scene.cursor.registers, number)),                                 \
     assert_int_equal(scene.cursor.registers.value[number], expected))

static void assert_at(uint64_t pc, size_t sp_slot)
{
    assert_int_equal(scene.cursor.registers.pc, pc);
    assert_register(scene.target->cpu->sp, slot(sp_slot));
}

enum {
    FRAMED,
    CALLER,
    ALLOCATING,
    PLT,
    BARE,
    CLONE,
    RESTORER,
    ENDLESS
};

#define PUSH_RBP_CFI "\x41\x0e\x10\x86\x02\x43\x0d\x06"

static const struct made_function x86_64[] = {
    /* push %rbp; mov %rsp,%rbp; push %rbx; sub $24,%rsp; call *%rax; leave; ret */
    [FRAMED] = {"framed", BYTES("\x55\x48\x89\xe5\x53\x48\x83\xec\x18\xff\xd0\xc9\xc3"),
                BYTES(PUSH_RBP_CFI "\x41\x83\x03")},
    /* call framed; call allocating; call bare; call *%rax; hlt, in a thread's first frame */
    [CALLER] = {"caller", BYTES("\xe8\x7b\xff\xff\xff\xe8\x76\0\0\0\xe8\x71\x01\0\0\xff\xd0\xf4"),
                BYTES("\x07\x10")},
    /* push %rbp; mov %rsp,%rbp; sub %rdi,%rsp; call *%rax; leave; ret */
    [ALLOCATING] = {"allocating", BYTES("\x55\x48\x89\xe5\x48\x29\xfc\xff\xd0\xc9\xc3"),
                    BYTES(PUSH_RBP_CFI)},
    /* The linker's expression: rsp + 8, and 8 more from byte 11 of each entry. */
    [PLT] = {NULL, BYTES("\xff\x25\0\0\0\0\x68\0\0\0\0\xe9\0\0\0\0"),
             BYTES("\x0f\x0b\x77\x08\x80\x00\x3f\x1a\x3b\x2a\x33\x24\x22")},
    /* push %r12; sub $16,%rsp; call *%rax; hlt */
    [BARE] = {NULL, BYTES("\x41\x54\x48\x83\xec\x10\xff\xd0\xf4"), {0}},
    /* syscall; test %eax,%eax; jnz; xor %ebp,%ebp; pop %rdi; call *%r9; exit, as musl has it */
    [CLONE] = {NULL,
               BYTES("\x0f\x05\x85\xc0\x75\x0f\x31\xed\x5f\x41\xff\xd1\x89\xc7\x31\xc0\xb0\x3c\x0f"
                     "\x05\xf4\xc3"),
               {0}},
    [RESTORER] = {NULL, BYTES("\x48\xc7\xc0\x0f\0\0\0\x0f\x05"), {0}},
    /* An expression that skips back to itself. */
    [ENDLESS] = {NULL, BYTES("\x90\x90"), BYTES("\x0f\x03\x2f\xfd\xff")},
};

static int load_x86_64(void **state)
{
    (void)state;
    load(EM_X86_64, x86_64, COUNT_OF(x86_64));
    return 0;
}

static void a_step_keeps_only_what_the_callee_preserves(void **state)
{
    (void)state;
    stand_at(in(FRAMED, 11), false);
    register_set(&scene.cursor.registers, X86_RBP, slot(4));
    register_set(&scene.cursor.registers, X86_R12, 12);
    register_set(&scene.cursor.registers, X86_RAX, 1);
    memcpy(&scene.stack[3], (uint64_t[]){0xb, 0xf, in(CALLER, 5)}, 24);
    assert_int_equal(step(), NATIVE_STEPPED);
    assert_at(in(CALLER, 5), 6);
    assert_register(X86_RBX, 0xb);
    assert_register(X86_RBP, 0xf);
    assert_register(X86_R12, 12);
    assert_int_equal(__builtin_popcount(scene.cursor.registers.known), 4);
    assert_int_equal(step(), NATIVE_ROOT);
}

static void a_stack_that_was_not_copied_fails_the_step(void **state)
{
    (void)state;
    stand_at(in(FRAMED, 11), false);
    scene.snapshot.stack_size = 40;
    assert_int_equal(step(), NATIVE_STACK_NOT_COPIED);
    register_set(&scene.cursor.registers, X86_RBP, slot(4));
    assert_int_equal(step(), NATIVE_STACK_NOT_COPIED);
}

static void a_missing_frame_pointer_follows_from_the_code(void **state)
{
    (void)state;
    stand_at(in(FRAMED, 11), false);
    assert_int_equal(step(), NATIVE_UNKNOWN_REGISTER);
    memcpy(&scene.stack[1], (uint64_t[]){in(CALLER, 17), 0, 0xb, 0xf, in(CALLER, 5)}, 40);
    assert_int_equal(step(), NATIVE_STEPPED);
    assert_at(in(CALLER, 5), 6);
    assert_register(X86_RBX, 0xb);
    assert_register(X86_RBP, 0xf);
}

static void a_scan_passes_stale_return_addresses(void **state)
{
    (void)state;
    stand_at(in(ALLOCATING, 9), false);
    scene.stack[1] = in(CALLER, 5);  /* of a call to another function */
    scene.stack[3] = in(CALLER, 17); /* of an indirect call */
    scene.stack[5] = in(CALLER, 9);  /* of no call */
    scene.stack[8] = 0xf;
    scene.stack[9] = in(CALLER, 10);
    assert_int_equal(step(), NATIVE_STEPPED_BY_GUESS);
    assert_at(in(CALLER, 10), 10);
    assert_register(X86_RBP, 0xf);
}

static void a_plt_entry_is_unwound_by_its_expression(void **state)
{
    (void)state;
    memcpy(scene.stack, (uint64_t[]){0x100, 0x200}, 16);
    stand_at(in(PLT, 6), true);
    assert_int_equal(step(), NATIVE_STEPPED);
    assert_at(0x100, 1);
    stand_at(in(PLT, 11), true);
    assert_int_equal(step(), NATIVE_STEPPED);
    assert_at(0x200, 2);
}

static void code_without_tables_or_symbols_is_guessed_or_refused(void **state)
{
    (void)state;
    stand_at(in(BARE, 8), false);
    register_set(&scene.cursor.registers, X86_RBX, 1);
    scene.stack[0] = in(CALLER, 15); /* the right call at the wrong depth */
    assert_int_equal(step(), NATIVE_NO_UNWIND_DATA);
    scene.stack[2] = 12;
    scene.stack[3] = in(CALLER, 15);
    assert_int_equal(step(), NATIVE_STEPPED_BY_GUESS);
    assert_at(in(CALLER, 15), 4);
    assert_register(X86_R12, 12);
    assert_false(register_known(&scene.cursor.registers, X86_RBX));

    stand_at(in(ENDLESS, 0), true);
    assert_int_equal(step(), NATIVE_NO_UNWIND_DATA);
}

static void absurd_register_numbers_never_reach_libdw(void **state)
{
    (void)state;
    static const struct made_function functions[] = {
        {NULL, BYTES("\x90\xc3"), BYTES("\x05\xff\x03\x01")},         /* register 511 */
        {NULL, BYTES("\x90\xc3"), BYTES("\x05\xff\xff\xff\x1f\x01")}, /* 67 million */
    };
    load(EM_X86_64, functions, COUNT_OF(functions));
    scene.stack[0] = 0x100;
    stand_at(in(0, 1), true);
    assert_int_equal(step(), NATIVE_STEPPED);
    stand_at(in(1, 1), true);
    assert_int_equal(step(), NATIVE_NO_UNWIND_DATA);
}

static void clone_and_signal_frames_need_no_tables(void **state)
{
    (void)state;
    stand_at(in(CLONE, 12), false);
    assert_int_equal(step(), NATIVE_ROOT);
    stand_at(in(CLONE, 2), true);
    register_set(&scene.cursor.registers, X86_RAX, 0);
    assert_int_equal(step(), NATIVE_ROOT);

    for (size_t i = 0; i < 17; i++)
        scene.stack[5 + i] = 100 + i;
    stand_at(in(RESTORER, 0), false);
    assert_int_equal(step(), NATIVE_STEPPED_SIGNAL);
    assert_true(scene.cursor.interrupted);
    assert_register(X86_R8, 100);
    assert_register(X86_RBP, 110);
    assert_register(X86_RSP, 115);
    assert_int_equal(scene.cursor.registers.pc, 116);

    for (uint64_t offset = 7; offset <= 9; offset += 2) { /* at the system call, and inside it */
        stand_at(in(RESTORER, offset), true);
        assert_int_equal(step(), NATIVE_STEPPED_SIGNAL);
        assert_int_equal(scene.cursor.registers.pc, 116);
    }
}

enum {
    LEAF,
    MIDDLE,
    OUTER,
    SIGRETURN,
    THREAD_START,
    STUBS,
    ATOMIC
};

static int load_aarch64(void **state)
{
    (void)state;
    const struct made_function aarch64[] = {
        /* svc 0; ret */
        [LEAF] = {"leaf", WORDS(0xd4000001, 0xd65f03c0), BYTES("")},
        /* paciasp; stp x29, x30, [sp, #-32]!; mov x29, sp; bl sigreturn; bl leaf; brk */
        [MIDDLE] = {"middle",
                    WORDS(0xd503233f, 0xa9be7bfd, 0x910003fd, 0x9400003d, 0x97ffffdc, 0xd4200000),
                    BYTES("\x44\x2d\x44\x0e\x20\x9d\x04\x9e\x03")},
        /* bl middle; blr x1; brk, in a thread's first frame */
        [OUTER] = {"outer", WORDS(0x97ffffe0, 0xd63f0020, 0xd4200000), BYTES("\x07\x1e")},
        /* mov x8, #139; svc 0 */
        [SIGRETURN] = {NULL, WORDS(0xd2801168, 0xd4000001), {0}},
        /* blr x1; mov x8, #93; svc 0 */
        [THREAD_START] = {NULL, WORDS(0xd63f0020, 0xd2800ba8, 0xd4000001), {0}},
        /* The PLT's first entry; one with bti c; ldr x16, adr x17, add and br in a veneer */
        [STUBS] = {NULL,
                   WORDS(0xa9bf7bf0, 0x90000010, 0xf9400211, 0x91000210, 0xd61f0220, 0xd503245f,
                         0x90000010, 0xf9400611, 0x91002210, 0xd61f0220, 0x58000090, 0x10000011,
                         0x8b110210, 0xd61f0200),
                   {0}},
        /* ldxr w3, [x0]; cmp w3, w1; b.ne; stxr w8, w2, [x0]; cbnz w8; mov w0, w3; ret */
        [ATOMIC] = {NULL,
                    WORDS(0x885f7c03, 0x6b01007f, 0x54000061, 0x88087c02, 0x35ffff88, 0x2a0303e0,
                          0xd65f03c0),
                    {0}},
    };
    load(EM_AARCH64, aarch64, COUNT_OF(aarch64));
    return 0;
}

static void signed_return_addresses_are_stripped(void **state)
{
    (void)state;
    stand_at(in(LEAF, 4), true);
    register_set(&scene.cursor.registers, AARCH64_LR, in(MIDDLE, 20));
    memcpy(scene.stack, (uint64_t[]){0xf, in(OUTER, 4) | SIGNED_POINTER}, 16);
    assert_int_equal(step(), NATIVE_STEPPED);
    assert_at(in(MIDDLE, 20), 0);
    assert_false(register_known(&scene.cursor.registers, AARCH64_LR));
    assert_int_equal(step(), NATIVE_STEPPED);
    assert_at(in(OUTER, 4), 4);
    assert_register(AARCH64_FP, 0xf);
    assert_int_equal(step(), NATIVE_ROOT);
}

static void a_missing_link_follows_from_the_callers_caller(void **state)
{
    (void)state;
    stand_at(in(LEAF, 4), true);
    assert_int_equal(step(), NATIVE_UNKNOWN_REGISTER);
    scene.stack[1] = in(OUTER, 4) | SIGNED_POINTER;
    assert_int_equal(step(), NATIVE_STEPPED_BY_GUESS);
    assert_at(in(MIDDLE, 20), 0);
}

static void a_leaf_without_tables_keeps_its_caller(void **state)
{
    (void)state;
    scene.library.index.table[LEAF][0] += 8; /* its entry now covers none of its code */
    scene.stack[1] = in(OUTER, 4);
    stand_at(in(LEAF, 4), true);
    assert_int_equal(step(), NATIVE_STEPPED_BY_GUESS);
    assert_at(in(MIDDLE, 20), 0);
    assert_int_equal(step(), NATIVE_STEPPED);
}

static void a_leaf_without_tables_returns_to_an_indirect_call(void **state)
{
    (void)state;
    scene.stack[3] = in(OUTER, 4); /* in an outer frame's record */
    stand_at(in(ATOMIC, 4), true);
    register_set(&scene.cursor.registers, AARCH64_LR, in(OUTER, 8));
    register_set(&scene.cursor.registers, AARCH64_FP, slot(2));
    assert_int_equal(step(), NATIVE_STEPPED_BY_GUESS);
    assert_at(in(OUTER, 8), 0);
    assert_register(AARCH64_FP, slot(2));
}

static void every_instruction_of_a_linker_stub_returns_by_the_link(void **state)
{
    (void)state;
    for (uint64_t i = 0; i < 14; i++) {
        stand_at(in(STUBS, 4 * i), true);
        register_set(&scene.cursor.registers, AARCH64_LR, in(MIDDLE, 20));
        register_set(&scene.cursor.registers, 19, 19);
        assert_int_equal(step(), NATIVE_STEPPED);
        assert_at(in(MIDDLE, 20), i >= 1 && i <= 4 ? 2 : 0);
        assert_register(19, 19);
    }
}

static void aarch64_clone_and_signal_frames_need_no_tables(void **state)
{
    (void)state;
    stand_at(in(THREAD_START, 4), false);
    assert_int_equal(step(), NATIVE_ROOT);
    for (size_t i = 0; i < 33; i++)
        scene.stack[39 + i] = 100 + i;
    stand_at(in(SIGRETURN, 0), false);
    assert_int_equal(step(), NATIVE_STEPPED_SIGNAL);
    assert_register(AARCH64_LR, 130);
    assert_register(AARCH64_SP, 131);
    assert_int_equal(scene.cursor.registers.pc, 132);
    stand_at(in(SIGRETURN, 8), true);
    assert_int_equal(step(), NATIVE_STEPPED_SIGNAL);
}

#define ON_X86_64(test) cmocka_unit_test_setup_teardown(test, load_x86_64, clear_scene)
#define ON_AARCH64(test) cmocka_unit_test_setup_teardown(test, load_aarch64, clear_scene)

UNIT_GROUP(native_unwind, ON_X86_64(a_step_keeps_only_what_the_callee_preserves),
           ON_X86_64(a_stack_that_was_not_copied_fails_the_step),
           ON_X86_64(a_missing_frame_pointer_follows_from_the_code),
           ON_X86_64(a_scan_passes_stale_return_addresses),
           ON_X86_64(a_plt_entry_is_unwound_by_its_expression),
           ON_X86_64(code_without_tables_or_symbols_is_guessed_or_refused),
           cmocka_unit_test_teardown(absurd_register_numbers_never_reach_libdw, clear_scene),
           ON_X86_64(clone_and_signal_frames_need_no_tables),
           ON_AARCH64(signed_return_addresses_are_stripped),
           ON_AARCH64(a_missing_link_follows_from_the_callers_caller),
           ON_AARCH64(a_leaf_without_tables_keeps_its_caller),
           ON_AARCH64(a_leaf_without_tables_returns_to_an_indirect_call),
           ON_AARCH64(every_instruction_of_a_linker_stub_returns_by_the_link),
           ON_AARCH64(aarch64_clone_and_signal_frames_need_no_tables))
