#include "../unit.h"

#include "arch/aarch64/registers.h"
#include "arch/x86_64/registers.h"
#include "hotspot/walk/emulator.h"

enum {
    CODE = 0x10000,
    STACK = 0x80000,
    STACK_WORDS = 64,
    MARK = 0x5000, /* stack word N holds MARK + N */
};

struct machine {
    struct target target;
    struct vm vm;
    struct snapshot snapshot;
    struct emulator emulator;
    uint8_t code[4096];
};

static size_t read_code(struct target *target, uint64_t address, void *buffer, size_t size)
{
    struct machine *machine = (struct machine *)target;
    if (address != CODE || size > sizeof machine->code)
        return 0;
    memcpy(buffer, machine->code, size);
    return size;
}

static void close_machine(struct target *target)
{
    snapshot_free(&((struct machine *)target)->snapshot);
    free(target);
}

/* Runs to the first return, with sp at the stack's first word and fp at its ninth. */
static struct machine *run(const struct cpu *cpu, const void *code, size_t size)
{
    static const struct target_operations operations = {.read = read_code, .close = close_machine};
    struct machine *machine = NEW(struct machine);
    machine->target = (struct target){.operations = &operations, .cpu = cpu};
    machine->vm = (struct vm){.target = &machine->target, .cpu = vm_cpu_for(cpu)};
    memcpy(machine->code, code, size);
    machine->snapshot.stack_address = STACK;
    uint8_t *stack = snapshot_resize_stack(&machine->snapshot, sizeof(uint64_t[STACK_WORDS]));
    for (uint64_t word = MARK; word < MARK + STACK_WORDS; word++, stack += sizeof word)
        memcpy(stack, &word, sizeof word);
    struct registers registers = {.pc = CODE};
    register_set(&registers, cpu->sp, STACK);
    register_set(&registers, cpu->fp, STACK + 64);
    emulator_start(&machine->emulator, &machine->vm, &machine->snapshot, &registers, CODE,
                   CODE + size, 100);
    for (enum flow stop; (stop = emulator_run(&machine->emulator)) != FLOW_RETURN;)
        assert_true(emulator_resume(&machine->emulator, stop));
    return machine;
}

static void expect(struct machine *machine, int reg, uint64_t value)
{
    assert_true(register_known(&machine->emulator.registers, reg));
    assert_int_equal(machine->emulator.registers.value[reg], value);
}

static void x86_finds_the_return_past_a_trap_a_loop_and_a_call(void **state)
{
    (void)state;
    static const char code[] = "\x55"                              /* push rbp */
                               "\x48\x83\xec\x20"                  /* sub rsp, 32 */
                               "\x74\x01\xf4"                      /* je +1; hlt */
                               "\x75\x02\xeb\xfe"                  /* jne +2; jmp . */
                               "\x62\xf1\xfe\x48\x7f\x44\x24\x01"  /* vmovdqu64 [rsp+64], zmm0 */
                               "\xc4\xe3\x7d\x39\xc0\x01"          /* vextracti128 xmm0, ymm0, 1 */
                               "\x66\xc7\x00\xc3\xc3"              /* mov word [rax], 0xc3c3 */
                               "\x48\xbd\xc3\xc3\xc3\xc3\0\0\0\0"  /* movabs rbp, 0xc3c3c3c3 */
                               "\xe8\0\0\x10\0"                    /* call */
                               "\x48\x83\xc4\x20\x5d\x41\x5d\xc3"; /* add; pop rbp; pop r13; ret */
    struct machine *machine = run(&cpu_x86_64, code, sizeof code - 1);
    expect(machine, X86_RBP, STACK + 64);
    expect(machine, X86_R13, MARK);
    expect(machine, X86_RSP, STACK + 8);
    target_close(&machine->target);
}

static void x86_leaves_a_realigned_frame(void **state)
{
    (void)state;
    static const char code[] = "\x48\x83\xe4\xc0\x9c\xc9\xc3"; /* and rsp, -64; pushf; leave; ret */
    struct machine *machine = run(&cpu_x86_64, code, sizeof code - 1);
    expect(machine, X86_RBP, MARK + 8);
    expect(machine, X86_RSP, STACK + 72);
    target_close(&machine->target);
}

static void aarch64_follows_spills_and_signed_return_addresses(void **state)
{
    (void)state;
    static const uint32_t code[] = {
        0xd10083ff, /* sub sp, sp, 32 */
        0xb27bebe8, /* mov x8, -32 */
        0x0c882ffc, /* st1 {v28.1d-v31.1d}, [sp], x8 */
        0xa9bf7bfd, /* stp x29, x30, [sp, -16]! */
        0x94040000, /* bl */
        0xf84107f3, /* ldr x19, [sp], 16 */
        0x0cdf2fe0, /* ld1 {v0.1d-v3.1d}, [sp], 32 */
        0xacc107e0, /* ldp q0, q1, [sp], 32 */
        0xa9417bfd, /* ldp x29, x30, [sp, 16] */
        0xdac113be, /* autia x30, x29 */
        0x910083ff, /* add sp, sp, 32 */
        0xd65f03c0, /* ret */
    };
    struct machine *machine = run(&cpu_aarch64, code, sizeof code);
    expect(machine, 19, STACK + 64);
    expect(machine, AARCH64_FP, MARK + 2);
    expect(machine, AARCH64_LR, MARK + 3);
    expect(machine, AARCH64_SP, STACK + 32);
    target_close(&machine->target);
}

UNIT_GROUP(emulator, cmocka_unit_test(x86_finds_the_return_past_a_trap_a_loop_and_a_call),
           cmocka_unit_test(x86_leaves_a_realigned_frame),
           cmocka_unit_test(aarch64_follows_spills_and_signed_return_addresses))
