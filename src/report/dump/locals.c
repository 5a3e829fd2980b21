#include "report/dump/locals.h"

#include "base/escape.h"
#include "dump/locals.h"
#include "hotspot/values/value_text.h"
#include "report/color.h"
#include "report/frame_json.h"

void text_add_locals(struct text *text, const struct dump_thread *thread, size_t frame,
                     size_t depth, bool color)
{
    const struct local_list *locals = thread_locals(thread, frame, depth);
    if (!locals)
        return;
    VEC_EACH(locals, local) {
        bool dim = color && local->value.state != VALUE_KNOWN;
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

void json_add_locals(struct text *text, const struct dump_thread *thread, size_t frame,
                     size_t depth)
{
    const struct local_list *locals = thread_locals(thread, frame, depth);
    if (!locals)
        return;
    json_add_key(text, "locals");
    text_add_char(text, '[');
    VEC_EACH(locals, local) {
        text_add(text, local == locals->items ? "{\"name\":" : ",{\"name\":");
        text_add_json(text, local->name);
        json_add_string(text, "type", local->type);
        json_add_string(text, "value", local->text);
        json_add_number(text, "slot", local->slot);
        if (local->value.object.address)
            json_add_address(text, "address", local->value.object.address);
        json_add_string(text, "unavailable", value_state_name(local->value.state));
        text_add_char(text, '}');
    }
    text_add_char(text, ']');
}

void key_add_locals(struct text *key, const struct dump_thread *thread)
{
    for (size_t frame = 0; thread->locals && frame < thread->frame_count; frame++)
        for (size_t depth = 0; depth < thread->sites[frame]->count; depth++)
            text_add_locals(key, thread, frame, depth, false);
}
