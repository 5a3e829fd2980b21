#include "report/dump/locals.h"

#include "base/escape.h"
#include "report/color.h"

void text_add_locals(struct text *text, const struct dump_thread *thread, size_t frame,
                     size_t depth, bool color)
{
    const struct local_list *locals = thread_locals(thread, frame, depth);
    if (!locals)
        return;
    VEC_EACH(locals, local) {
        bool dim = color && local->unavailable;
        text_add(text, "         ");
        if (local->type) {
            color_begin(text, color, COLOR_DETAIL);
            text_add_printable(text, local->type);
            color_end(text, color);
            text_add_char(text, ' ');
        }
        text_add_printable(text, local->name);
        text_add(text, " = ");
        color_begin(text, dim, COLOR_DETAIL);
        text_add_printable(text, local->text);
        color_end(text, dim);
        text_add_char(text, '\n');
    }
}

void key_add_locals(struct text *key, const struct dump_thread *thread)
{
    for (size_t frame = 0; thread->locals && frame < thread->frame_count; frame++)
        for (size_t depth = 0; depth < thread->sites[frame]->count; depth++)
            text_add_locals(key, thread, frame, depth, false);
}
