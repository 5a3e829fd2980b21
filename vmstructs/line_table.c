#include "vmstructs/line_table.h"

enum {
    END_OF_TABLE = 0,
    LONG_FORM = 0xff
};

int line_table_find(struct unsigned5 table, int bci)
{
    uint32_t entry_bci = 0;
    uint32_t entry_line = 0;
    uint32_t best_bci = 0;
    uint32_t best_line = 0;
    /* Entries are in source order, so the nearest one before the bci may come anywhere. */
    for (uint8_t step; (step = unsigned5_byte(&table)) != END_OF_TABLE;) {
        entry_bci += step == LONG_FORM ? (uint32_t)unsigned5_next_signed(&table) : step >> 3U;
        entry_line += step == LONG_FORM ? (uint32_t)unsigned5_next_signed(&table) : step & 7U;
        if (entry_bci <= (uint32_t)bci && entry_bci >= best_bci) {
            best_bci = entry_bci;
            best_line = entry_line;
            if (entry_bci == (uint32_t)bci)
                break;
        }
    }
    return table.failed || best_line > UINT16_MAX ? 0 : (int)best_line;
}
