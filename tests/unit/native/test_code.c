/* The instruction decoders and the route search, against encodings and against the C library's CFI.
 */
#include "../unit.h"

#include <unistd.h>

#include "arch/aarch64/registers.h"
#include "arch/x86_64/registers.h"
#include "native/cfi.h"
#include "native/code.h"
#include "native/unwind/control_flow.h"
#include "native/unwind/rule.h"
#include "target/live/live.h"

#define CODE(literal)                                                                              \
    {                                                                                              \
        (const uint8_t *)(literal), sizeof(literal) - 1                                            \
    }

enum {
    UNFORESEEN = INT32_MAX
};

/* By how much the instruction raises a register over `base`. */
static int64_t change_of(const struct instruction *instruction, int reg, int base)
{
    for (unsigned i = 0; i < instruction->effect_count; i++) {
        const struct effect *effect = &instruction->effects[i];
        if (effect->kind != EFFECT_STORE && effect->reg == reg)
            return effect->kind == EFFECT_SET && effect->base == base ? effect->offset : UNFORESEEN;
    }
    return 0;
}

static void expect_effect(struct effect effect, enum effect_kind kind, int reg, int base,
                          int64_t offset)
{
    assert_int_equal(effect.kind, kind);
    assert_int_equal(effect.reg, reg);
    assert_int_equal(effect.base, base);
    assert_int_equal(effect.offset, offset);
}

static struct instruction x86(struct span code)
{
    struct instruction instruction;
    assert_false(cpu_x86_64.decode(span_part(code, 0, code.size - 1), 0x1000, &instruction));
    assert_true(cpu_x86_64.decode(code, 0x1000, &instruction));
    assert_int_equal(instruction.size, code.size);
    return instruction;
}

static void x86_instructions_have_their_sizes_and_effects(void **state)
{
    (void)state;
    static const struct {
        struct span code;
        enum flow flow;
        int64_t sp_change;
    } cases[] = {
        {CODE("\xf3\x0f\x1e\xfa"), FLOW_NEXT, 0},             /* endbr64 */
        {CODE("\x41\x57"), FLOW_NEXT, -8},                    /* push %r15 */
        {CODE("\xff\x74\x24\x08"), FLOW_NEXT, -8},            /* push 8(%rsp) */
        {CODE("\x48\x81\xec\x00\x01\0\0"), FLOW_NEXT, -256},  /* sub $256, %rsp */
        {CODE("\x48\x83\xc4\x80"), FLOW_NEXT, -128},          /* add $-128, %rsp */
        {CODE("\x49\x83\xec\x08"), FLOW_NEXT, 0},             /* sub $8, %r12 */
        {CODE("\x48\x29\xc4"), FLOW_NEXT, UNFORESEEN},        /* sub %rax, %rsp */
        {CODE("\x48\x83\xe4\xe0"), FLOW_NEXT, UNFORESEEN},    /* and $-32, %rsp */
        {CODE("\x48\x39\xc4"), FLOW_NEXT, 0},                 /* cmp %rax, %rsp */
        {CODE("\x48\xb8\1\2\3\4\5\6\7\x08"), FLOW_NEXT, 0},   /* movabs */
        {CODE("\x66\xf7\x07\x01\x02"), FLOW_NEXT, 0},         /* testw */
        {CODE("\xc5\xf8\x77"), FLOW_NEXT, 0},                 /* vzeroupper */
        {CODE("\x62\xf3\x7d\x20\x3f\x07\x00"), FLOW_NEXT, 0}, /* vpcmpeqb */
        {CODE("\x0f\x84\0\0\0\0"), FLOW_BRANCH, 0},           /* je */
        {CODE("\x3e\xff\xe0"), FLOW_JUMP_REGISTER, 0},        /* notrack jmp */
        {CODE("\x41\xff\x54\x24\x08"), FLOW_CALL, 0},         /* call *8(%r12) */
        {CODE("\xf3\xc3"), FLOW_RETURN, 0},                   /* repz ret */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct instruction instruction = x86(cases[i].code);
        assert_int_equal(instruction.flow, cases[i].flow);
        assert_int_equal(change_of(&instruction, X86_RSP, X86_RSP), cases[i].sp_change);
    }
    struct instruction move = x86((struct span)CODE("\x48\x89\xe5")); /* mov %rsp, %rbp */
    assert_int_equal(move.effect_count, 1);
    expect_effect(move.effects[0], EFFECT_SET, X86_RBP, X86_RSP, 0);
    move = x86((struct span)CODE("\x48\x8d\x65\xd8")); /* lea -40(%rbp), %rsp */
    assert_int_equal(change_of(&move, X86_RSP, X86_RBP), -40);
}

static struct instruction aarch64(uint32_t word)
{
    struct instruction instruction;
    assert_true(cpu_aarch64.decode((struct span){(const uint8_t *)&word, 4}, 0x1000, &instruction));
    return instruction;
}

static int64_t aarch64_sp_change(uint32_t word)
{
    struct instruction instruction = aarch64(word);
    return change_of(&instruction, AARCH64_SP, AARCH64_SP);
}

static void aarch64_instructions_have_their_effects(void **state)
{
    (void)state;
    struct instruction record = aarch64(0xa9bd7bfd); /* stp x29, x30, [sp, #-48]! */
    assert_int_equal(record.effect_count, 3);
    expect_effect(record.effects[1], EFFECT_STORE, AARCH64_LR, AARCH64_SP, -40);
    expect_effect(record.effects[2], EFFECT_SET, AARCH64_SP, AARCH64_SP, -48);
    /* stp x19, x20, [sp, #16]; mov x29, sp; mov sp, x29 */
    expect_effect(aarch64(0xa90153f3).effects[0], EFFECT_STORE, 19, AARCH64_SP, 16);
    expect_effect(aarch64(0x910003fd).effects[0], EFFECT_SET, AARCH64_FP, AARCH64_SP, 0);
    expect_effect(aarch64(0x910003bf).effects[0], EFFECT_SET, AARCH64_SP, AARCH64_FP, 0);
    assert_int_equal(aarch64(0x6dbe27e8).effect_count, 1);       /* stp d8, d9, [sp, #-32]! */
    assert_int_equal(aarch64_sp_change(0xa8c37bfd), 48);         /* ldp x29, x30, [sp], #48 */
    assert_int_equal(aarch64_sp_change(0xf81f0ffe), -16);        /* str x30, [sp, #-16]! */
    assert_int_equal(aarch64_sp_change(0xd14007ff), -4096);      /* sub sp, sp, #1, lsl 12 */
    assert_int_equal(aarch64_sp_change(0xcb2063ff), UNFORESEEN); /* sub sp, sp, x0 */
    assert_int_equal(aarch64_sp_change(0x043f57ff), UNFORESEEN); /* addvl sp, sp, #-1 */
    assert_int_equal(aarch64(0x97fffffe).target, 0x1000 - 8);    /* bl .-8 */
    assert_int_equal(aarch64(0xb4000040).target, 0x1000 + 8);    /* cbz x0, .+8 */
    assert_int_equal(aarch64(0xd63f0020).flow, FLOW_CALL);       /* blr x1 */
    assert_int_equal(aarch64(0xd65f0bff).flow, FLOW_RETURN);     /* retaa */

    const uint32_t large[] = {0xd282080c, 0xcb2c63ff}; /* mov x12, #4160; sub sp, sp, x12 */
    assert_true(
        cpu_aarch64.decode((struct span){(const uint8_t *)large, sizeof large}, 0, &record));
    assert_int_equal(change_of(&record, AARCH64_SP, AARCH64_SP), -4160);
}

struct agreement {
    size_t agreed, disagreed;
};

static void compare_function(struct modules *modules, struct module *module, uint64_t start,
                             struct agreement *agreement)
{
    const struct cpu *cpu = module->context->target->cpu;
    int pushed = cpu->link == NO_REGISTER ? 8 : 0;
    const struct rule *at_entry = module_rule(module, start, true);
    if (at_entry->kind != RULE_OFFSETS || at_entry->cfa_register != cpu->sp ||
        at_entry->cfa_offset != pushed)
        return; /* a cold part, which is not entered by a call */
    routes_renew(modules);
    uint64_t calls[4];
    size_t count = direct_calls_of(modules, start, calls, COUNT_OF(calls));
    for (size_t i = 0; i < count; i++) {
        if (modules_at(modules, calls[i]) != module)
            continue;
        const struct rule *rule = module_rule(module, calls[i], false);
        const struct route *route = route_to(modules, start, calls[i], false);
        if (rule->kind != RULE_OFFSETS || route->reaches != VERDICT_YES)
            continue;
        int32_t depth = rule->cfa_register == cpu->sp ? route->shape.sp : route->shape.fp;
        bool same = depth + pushed == rule->cfa_offset;
        for (size_t j = 0; j < rule->saved_count; j++)
            same &= route->shape.saved[rule->saved[j].number] + pushed == -rule->saved[j].offset;
        agreement->agreed += same;
        agreement->disagreed += !same;
    }
}

static void followed_frames_agree_with_the_compilers_tables(void **state)
{
    (void)state;
    struct error error;
    struct target *target = live_open(getpid(), &error);
    assert_non_null(target);
    struct modules *modules = modules_new(target, &(struct native_options){0});
    struct module *libc = modules_get(modules, 0);
    for (size_t i = 0; i < modules_count(modules); i++)
        if (strstr(module_path(modules_get(modules, i)), "/libc.so"))
            libc = modules_get(modules, i);
    const struct cfi_index *index = cfi_index_of(libc);
    assert_non_null(index);
    struct agreement agreement = {0};
    for (size_t at = 0; at < index->table.size; at += 8 * (size_t)3) {
        int32_t offset = (int32_t)load_u32(index->table.bytes + at);
        compare_function(modules, libc,
                         libc->bias + index->header_address + (uint64_t)(int64_t)offset,
                         &agreement);
    }
    assert_true(agreement.agreed > 1000);
    /* Calls that never return, and assembly that keeps its frame in another register. */
    assert_true(agreement.disagreed * 100 < agreement.agreed);
    modules_free(modules);
    target_close(target);
}

UNIT_GROUP(native_code, cmocka_unit_test(x86_instructions_have_their_sizes_and_effects),
           cmocka_unit_test(aarch64_instructions_have_their_effects),
           cmocka_unit_test(followed_frames_agree_with_the_compilers_tables))
