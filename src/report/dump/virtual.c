#include "report/dump/virtual.h"

#include "base/escape.h"
#include "dump/mounted.h"
#include "report/color.h"

void text_add_mount(struct text *text, const struct dump *dump, const struct dump_thread *thread,
                    bool color)
{
    const struct dump_thread *partner = dump_partner(dump, thread);
    if (!partner)
        return;
    text_add(text, thread->thread.is_virtual ? "   mounted on \"" : "   carries virtual thread \"");
    text_add_printable(text, partner->thread.name ? partner->thread.name : "");
    text_add_char(text, '"');
    if (partner->thread.object)
        text_printf(text, " #%ld", partner->thread.java_id);
    if (thread->pinned) {
        text_add(text, ", ");
        color_begin(text, color, COLOR_ALERT);
        text_printf(text, "pinned: %s", thread->pinned);
        color_end(text, color);
    }
    text_add_char(text, '\n');
}
