#include "native/cfi_check.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum {
    REGISTER_NUMBER_LIMIT = 512,
    REMEMBERED_LIMIT = 256,
    COMMON_ENTRY_SIZE_LIMIT = 1024,
};

/* After the opcode. r: a register; n: a number; b: a block; a: an address; 1 to 8: fixed bytes. */
static const char *const operands[] = {
    [DW_CFA_set_loc] = "a",
    [DW_CFA_advance_loc1] = "1",
    [DW_CFA_advance_loc2] = "2",
    [DW_CFA_advance_loc4] = "4",
    [DW_CFA_offset_extended] = "rn",
    [DW_CFA_restore_extended] = "r",
    [DW_CFA_undefined] = "r",
    [DW_CFA_same_value] = "r",
    [DW_CFA_register] = "rn",
    [DW_CFA_def_cfa] = "nn",
    [DW_CFA_def_cfa_register] = "n",
    [DW_CFA_def_cfa_offset] = "n",
    [DW_CFA_def_cfa_expression] = "b",
    [DW_CFA_expression] = "rb",
    [DW_CFA_offset_extended_sf] = "rn",
    [DW_CFA_def_cfa_sf] = "nn",
    [DW_CFA_def_cfa_offset_sf] = "n",
    [DW_CFA_val_offset] = "rn",
    [DW_CFA_val_offset_sf] = "rn",
    [DW_CFA_val_expression] = "rb",
    [DW_CFA_MIPS_advance_loc8] = "8",
    [DW_CFA_GNU_args_size] = "n",
    [DW_CFA_GNU_negative_offset_extended] = "rn",
    [DW_CFA_high_user] = "",
};

/* Taking too much leaves no bytes. */
static uint64_t take_number(struct span *rest)
{
    uint64_t number = 0;
    for (size_t i = 0; i < rest->size && i < 10; i++) {
        number |= (uint64_t)(rest->bytes[i] & 0x7f) << 7 * i;
        if (rest->bytes[i] < 0x80) {
            *rest = span_from(*rest, i + 1);
            return number;
        }
    }
    *rest = (struct span){0};
    return 0;
}

static void skip_block(struct span *rest)
{
    uint64_t size = take_number(rest);
    *rest = span_from(*rest, size);
}

static bool take_operand(struct span *rest, char kind, size_t address_size)
{
    if (kind == 'r')
        return take_number(rest) < REGISTER_NUMBER_LIMIT;
    if (kind == 'n')
        take_number(rest);
    else if (kind == 'b')
        skip_block(rest);
    else
        *rest = span_from(*rest, kind == 'a' ? address_size : (size_t)(kind - '0'));
    return true;
}

static bool are_modest(struct span rest, size_t address_size)
{
    for (size_t remembered = 0; rest.size;) {
        uint8_t opcode = rest.bytes[0];
        rest = span_from(rest, 1);
        remembered += opcode == DW_CFA_remember_state;
        remembered -= opcode == DW_CFA_restore_state && remembered;
        const char *kinds = (opcode & 0xc0) == DW_CFA_offset ? "n" : NULL;
        if (opcode <= DW_CFA_high_user)
            kinds = operands[opcode];
        for (; kinds && *kinds; kinds++)
            if (!take_operand(&rest, *kinds, address_size))
                return false;
        if (remembered > REMEMBERED_LIMIT)
            return false;
    }
    return rest.bytes != NULL;
}

/* 0 for the encodings of varying size, which no toolchain uses for addresses. */
static size_t encoded_size(uint8_t encoding)
{
    static const uint8_t sizes[8] = {
        [DW_EH_PE_absptr] = 8, [DW_EH_PE_udata2] = 2, [DW_EH_PE_udata4] = 4, [DW_EH_PE_udata8] = 8};
    return (encoding & 0x70) >= DW_EH_PE_aligned ? 0 : sizes[encoding & 7];
}

static size_t address_size_of(const Dwarf_CIE *common)
{
    const char *letters = common->augmentation;
    if (letters[0] != 'z')
        return letters[strspn(letters, "S")] ? 0 : sizeof(uint64_t);
    size_t size = sizeof(uint64_t);
    struct span data = {common->augmentation_data, common->augmentation_data_size};
    while (*++letters) {
        if (strchr("SBG", *letters))
            continue;
        if (!data.size || !strchr("LPR", *letters) ||
            (*letters == 'P' && !encoded_size(data.bytes[0])))
            return 0;
        if (*letters == 'R')
            size = encoded_size(data.bytes[0]);
        data = span_from(data, 1 + (*letters == 'P' ? encoded_size(data.bytes[0]) : 0));
    }
    return size;
}

static int read_entry(struct cfi_section section, uint64_t offset, Dwarf_Off *next,
                      Dwarf_CFI_Entry *entry)
{
    static const unsigned char ident[EI_NIDENT] = {
        [EI_CLASS] = ELFCLASS64, [EI_DATA] = ELFDATA2LSB};
    Elf_Data data = {.d_buf = (void *)section.bytes.bytes, .d_size = section.bytes.size};
    *next = offset;
    return offset < data.d_size
               ? dwarf_next_cfi(ident, &data, section.is_eh_frame, offset, next, entry)
               : 1;
}

static struct span between(const uint8_t *start, const uint8_t *end)
{
    return start <= end ? (struct span){start, (size_t)(end - start)} : (struct span){0};
}

static bool is_modest(struct cfi_section section, const Dwarf_FDE *entry)
{
    Dwarf_CFI_Entry found;
    Dwarf_Off next;
    if (read_entry(section, entry->CIE_pointer, &next, &found) != 0 || !dwarf_cfi_cie_p(&found) ||
        next - entry->CIE_pointer > COMMON_ENTRY_SIZE_LIMIT)
        return false;
    const Dwarf_CIE *common = &found.cie;
    size_t address_size = address_size_of(common);
    struct span instructions = span_from(between(entry->start, entry->end), 2 * address_size);
    if (common->augmentation[0] == 'z')
        skip_block(&instructions);
    return address_size && are_modest(instructions, address_size) &&
           are_modest(between(common->initial_instructions, common->initial_instructions_end),
                      address_size);
}

bool cfi_entry_is_modest(struct cfi_section section, uint64_t offset)
{
    Dwarf_CFI_Entry entry;
    Dwarf_Off next;
    return read_entry(section, offset, &next, &entry) == 0 && !dwarf_cfi_cie_p(&entry) &&
           is_modest(section, &entry.fde);
}

bool cfi_section_is_modest(struct cfi_section section)
{
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off offset = 0, next;; offset = next) {
        int status = read_entry(section, offset, &next, &entry);
        if (status > 0)
            return true;
        if (status < 0 || (!dwarf_cfi_cie_p(&entry) && !is_modest(section, &entry.fde)))
            return false;
    }
}
