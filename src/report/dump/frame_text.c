#include "report/dump/frame_text.h"

#include "base/escape.h"
#include "report/color.h"

enum {
    ADDRESS_DIGITS = 16
};

static void add_method(struct text *text, const struct location *location, bool with_bci,
                       bool color)
{
    color_begin(text, color, COLOR_JAVA);
    text_add_printable(text, location->class_name);
    text_add_char(text, '.');
    text_add_printable(text, location->method_name);
    color_end(text, color);
    text_add_printable(text, location->signature);
    if (with_bci && location->bci != UNKNOWN_BCI) {
        text_add_char(text, '+');
        text_add_decimal(text, location->bci);
    }
    if (location->module) {
        text_add_char(text, ' ');
        text_add_printable(text, location->module);
    }
    if (location->module && location->module_version) {
        text_add_char(text, '@');
        text_add_printable(text, location->module_version);
    }
}

static void add_compiled(struct text *text, const struct location *location, bool color)
{
    text_printf(text, "J %d%s %s ", location->compile_id, location->osr ? "%" : "",
                location->compiler ? location->compiler : "");
    add_method(text, location, false, color);
    text_add_char(text, ' ');
    color_begin(text, color, COLOR_DETAIL);
    text_printf(text, "(%d bytes) @ 0x%016lx [0x%016lx+0x%016lx]", location->bytecode_size,
                location->pc, location->code_begin, location->pc - location->code_begin);
    color_end(text, color);
}

static void add_colored(struct text *text, const char *name, const char *code, bool color)
{
    color_begin(text, color, code);
    text_add_printable(text, name ? name : "??");
    color_end(text, color);
}

static void add_native(struct text *text, const struct location *location, bool color)
{
    const char *code = location->in_vm ? COLOR_VM : COLOR_NATIVE;
    if (location->inlined) {
        add_colored(text, location->symbol, code, color);
        return;
    }
    text_add(text, location->in_vm ? "V  " : "C  ");
    if (!location->library) {
        text_add_hex(text, location->pc, ADDRESS_DIGITS);
        return;
    }
    const char *library = basename(location->library);
    text_add_char(text, '[');
    text_add_printable(text, strcmp(library, "[vdso]") == 0 ? "linux-vdso.so.1" : library);
    text_add_char(text, '+');
    text_add_hex(text, location->offset, 1);
    text_add_char(text, ']');
    if (location->symbol) {
        text_add(text, "  ");
        add_colored(text, location->symbol, code, color);
        text_add_char(text, '+');
        text_add_hex(text, location->symbol_offset, 1);
    }
}

static void add_position(struct text *text, const struct location *location, bool color)
{
    if (location->line) {
        text_add(text, "  (");
        text_add_printable(text, location->file ? basename(location->file) : "Unknown Source");
        text_add_char(text, ':');
        text_add_decimal(text, location->line);
        text_add_char(text, ')');
    }
    if (location->deoptimised && !location->inlined)
        add_colored(text, "  [deoptimised]", COLOR_DETAIL, color);
    if (location->approximate)
        add_colored(text, "  [approximate]", COLOR_DETAIL, color);
}

void text_add_location(struct text *text, const struct location *location, bool color)
{
    if (location->inlined)
        text_add(text, "     inlined ");
    switch (location->kind) {
    case LOCATION_INTERPRETED:
        text_add(text, "j  ");
        add_method(text, location, true, color);
        break;
    case LOCATION_COMPILED:
        if (location->inlined)
            add_method(text, location, true, color);
        else
            add_compiled(text, location, color);
        break;
    case LOCATION_NATIVE:
        add_native(text, location, color);
        break;
    case LOCATION_STUB:
    case LOCATION_KERNEL:
    case LOCATION_UNKNOWN:
        text_add(text, location->kind == LOCATION_STUB ? "v  ~" : "K  ");
        add_colored(text, location->symbol, COLOR_STUB, color);
        text_add_char(text, ' ');
        text_add_hex(text, location->pc, ADDRESS_DIGITS);
        break;
    }
    add_position(text, location, color);
}
