#include "report/profile/label.h"

#include "base/escape.h"
#include "report/profile/stable_name.h"

/* Java is green and blue, native code warm, and what is inlined a lighter tint of its family. */
const struct shade_style shade_styles[SHADE_COUNT] = {
    [SHADE_INTERPRETED] = {"interpreted", "#d3e8a6"},
    [SHADE_C1] = {"C1", "#9bd37a"},
    [SHADE_C2] = {"C2", "#4dbb7f"},
    [SHADE_INLINED_JAVA] = {"inlined Java", "#86d8dc"},
    [SHADE_STUB] = {"stub", "#a9b8ee"},
    [SHADE_VM] = {"VM", "#ecd263"},
    [SHADE_NATIVE] = {"native", "#ee8577"},
    [SHADE_INLINED_NATIVE] = {"inlined native", "#f8c4b8"},
    [SHADE_KERNEL] = {"kernel", "#f2a040"},
    [SHADE_THREAD] = {"thread", "#d8dce2"},
    [SHADE_INCOMPLETE] = {"incomplete", "#a3a7ae"},
    [SHADE_JAVA] = {"Java", "#74c77c"},
};

enum shade frame_shade(const struct location *frame)
{
    switch (frame->kind) {
    case LOCATION_INTERPRETED:
        return SHADE_INTERPRETED;
    case LOCATION_COMPILED:
        if (frame->inlined)
            return SHADE_INLINED_JAVA;
        if (frame->tier == UNKNOWN_TIER)
            return frame->compiler ? SHADE_C1 : SHADE_JAVA;
        return frame->tier >= 1 && frame->tier <= 3 ? SHADE_C1 : SHADE_C2;
    case LOCATION_STUB:
        return SHADE_STUB;
    case LOCATION_KERNEL:
        return SHADE_KERNEL;
    default:
        if (is_java(frame))
            return SHADE_JAVA;
        if (frame->inlined)
            return SHADE_INLINED_NATIVE;
        return frame->in_vm ? SHADE_VM : SHADE_NATIVE;
    }
}

static void add_file_name(struct text *text, const char *path)
{
    const char *slash = strrchr(path, '/');
    text_add_printable(text, slash ? slash + 1 : path);
}

static void add_java_name(struct text *text, const struct location *frame, enum label_style style)
{
    size_t start = text->length;
    text_add_stable_class(text, frame->class_name ? frame->class_name : "[unknown class]");
    for (size_t i = start; style == LABEL_COLLAPSED && i < text->length; i++)
        if (text->data[i] == '.')
            text->data[i] = '/';
    text_add_char(text, '.');
    text_add_printable(text, frame->method_name ? frame->method_name : "[unknown method]");
}

static void add_library_offset(struct text *text, const struct location *frame)
{
    add_file_name(text, frame->library);
    text_add_char(text, '+');
    text_add_hex(text, frame->offset, 1);
}

static void add_name(struct text *text, const struct location *frame, enum label_style style)
{
    if (is_java(frame)) {
        add_java_name(text, frame, style);
    } else if (frame->short_symbol) {
        text_add_printable(text, frame->short_symbol);
    } else if (frame->library) {
        text_add_char(text, '[');
        add_file_name(text, frame->library);
        text_add_char(text, ']');
    } else {
        text_add(text, "[unknown]");
    }
}

void label_add_frame(struct text *text, const struct location *frame,
                     const struct profile_detail *detail, enum label_style style)
{
    static const char *const suffixes[SHADE_COUNT] = {
        [SHADE_INTERPRETED] = "_[0]",
        [SHADE_C1] = "_[1]",
        [SHADE_C2] = "_[j]",
        [SHADE_INLINED_JAVA] = "_[i]",
        [SHADE_INLINED_NATIVE] = "_[i]",
        [SHADE_KERNEL] = "_[k]",
    };
    bool with_offset = detail->by_offset && frame->library;
    if (with_offset && !frame->short_symbol) {
        add_library_offset(text, frame);
    } else {
        add_name(text, frame, style);
        if (detail->by_line && frame->line > 0) {
            text_add_char(text, ':');
            text_add_decimal(text, frame->line);
        }
        if (with_offset) {
            text_add(text, " [");
            add_library_offset(text, frame);
            text_add_char(text, ']');
        }
    }
    enum shade shade = frame_shade(frame);
    if (shade == SHADE_JAVA && frame->kind == LOCATION_COMPILED)
        shade = SHADE_C2; /* whose suffix is that of compiled code in general */
    if (style == LABEL_COLLAPSED && suffixes[shade])
        text_add(text, suffixes[shade]);
}

void label_add_position(struct text *text, const struct location *frame)
{
    if (frame->file) {
        add_file_name(text, frame->file);
        if (frame->line > 0) {
            text_add_char(text, ':');
            text_add_decimal(text, frame->line);
        }
    } else if (frame->library) {
        add_file_name(text, frame->library);
    }
}

bool label_add_class(struct text *text, const struct profile_stack *stack)
{
    if (!stack->class_name || !*stack->class_name || stack->jvm->mode == MODE_RSS)
        return false;
    text_add_stable_class(text, stack->class_name);
    return true;
}

bool label_add_jvm_root(struct text *text, const struct profile *profile,
                        const struct profile_stack *stack)
{
    if (profile->jvms.count < 2 || profile->detail.comparable)
        return false;
    text_add_char(text, '[');
    text_add_printable(text, stack->jvm->title);
    text_add_char(text, ']');
    return true;
}

bool label_add_thread_root(struct text *text, const struct profile_stack *stack)
{
    if (!stack->tid)
        return false;
    text_add_char(text, '[');
    text_add_printable(text, stack->thread);
    if (stack->tid != NO_TID)
        text_printf(text, " tid=%d", (int)stack->tid);
    text_add_char(text, ']');
    return true;
}

bool label_add_incomplete_root(struct text *text, const struct profile_stack *stack)
{
    if (!stack->incomplete_reason)
        return false;
    text_add(text, "[incomplete: ");
    text_add_printable(text, stack->incomplete_reason);
    text_add_char(text, ']');
    return true;
}
