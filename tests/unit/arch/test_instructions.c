#include "../unit.h"

#include <dlfcn.h>

#include "arch/disassembler.h"
#include "base/alloc.h"
#include "base/cleanup.h"
#include "hotspot/meta/bytecode.h"

static void rewritten_bytecodes_get_their_java_names_back(void **state)
{
    (void)state;
    /* fast_iaccess_0, fast_igetfield, invokedynamic, wide iinc, goto */
    static const uint8_t code[] = {221, 208, 2, 1, 186, 252, 255, 255, 255,
                                   196, 132, 1, 0, 255, 254, 167, 255, 241};
    AUTO_TEXT struct text text = {0};
    struct bytecode instruction;
    for (size_t bci = 0; bytecode_decode(code, sizeof code, bci, &instruction, &text);) {
        text_printf(&text, instruction.table ? " #%u; " : "; ", instruction.index);
        bci += instruction.length;
    }
    assert_string_equal(text_string(&text),
                        "aload_0; getfield #258; invokedynamic #3; iinc_w 256, -2; goto 0; ");
}

static void random_bytecodes_stay_in_bounds(void **state)
{
    (void)state;
    uint64_t seed = 7;
    AUTO_TEXT struct text text = {0};
    for (int round = 0; round < 5000; round++) {
        size_t size = 1 + unit_random(&seed) % 40;
        AUTO_FREE uint8_t *code = alloc_bytes(size);
        for (size_t i = 0; i < size; i++)
            code[i] = (uint8_t)(unit_random(&seed) % 3 ? 0 : unit_random(&seed));
        for (size_t bci = 0; bci < size; bci++) {
            struct bytecode instruction;
            text.length = 0;
            if (bytecode_decode(code, size, bci, &instruction, &text))
                assert_in_range(instruction.length, 1, size - bci);
            else
                assert_int_equal(text.length, 0);
        }
    }
}

/* Found without the code under test. CI has everything, so there it must be present. */
static bool has_capstone(void)
{
    const char *required = getenv("JPNS_REQUIRE_JDKS");
    if (required && *required && strcmp(required, "0") != 0)
        return true;
#if __has_include(<capstone/capstone.h>)
    return dlopen("libcapstone.so", RTLD_LAZY) != NULL;
#else
    return false;
#endif
}

static void expect_machine_code(const struct cpu *cpu, const char *code, size_t size,
                                const char *mnemonic, uint64_t reference)
{
    if (!has_capstone()) {
        print_message("Capstone is missing\n");
        skip();
    }
    struct error error;
    struct disassembler *disassembler = disassembler_open(cpu, &error);
    if (!disassembler)
        print_error("%s\n", error.message);
    assert_non_null(disassembler);
    struct machine_instruction instruction;
    disassemble_one(disassembler, (const uint8_t *)code, size, 0x1000, &instruction);
    disassembler_close(disassembler);
    assert_int_equal(instruction.size, size);
    assert_memory_equal(instruction.text, mnemonic, strlen(mnemonic));
    assert_int_equal(instruction.reference, reference);
}

static void machine_code_names_the_addresses_it_uses(void **state)
{
    (void)state;
    expect_machine_code(&cpu_x86_64, "\xe8\x10\0\0\0", 5, "call", 0x1015);
    expect_machine_code(&cpu_x86_64, "\x48\x8b\x05\xf0\xff\xff\xff", 7, "mov", 0xff7);
    expect_machine_code(&cpu_x86_64, "\xff\xd0", 2, "call", 0);
    expect_machine_code(&cpu_x86_64, "\xe8", 1, "(bad)", 0);
    expect_machine_code(&cpu_aarch64, "\x04\0\0\x94", 4, "bl", 0x1010);
    expect_machine_code(&cpu_aarch64, "\x20\x04\x40\xf9", 4, "ldr", 0);
}

UNIT_GROUP(instructions, cmocka_unit_test(rewritten_bytecodes_get_their_java_names_back),
           cmocka_unit_test(random_bytecodes_stay_in_bounds),
           cmocka_unit_test(machine_code_names_the_addresses_it_uses))
