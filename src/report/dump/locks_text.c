#include "report/dump/locks_text.h"

#include "base/escape.h"
#include "report/color.h"
#include "report/phrases.h"

#define UNDER_HEADER "   - "
#define UNDER_FRAME "       - "

/* Empties `words`. */
static void add_line(struct text *text, const char *indent, struct text *words, bool color)
{
    text_add(text, indent);
    color_begin(text, color, COLOR_LOCK);
    text_add_printable(text, text_string(words));
    color_end(text, color);
    text_add_char(text, '\n');
    words->length = 0;
}

void text_add_thread_locks(struct text *text, const struct dump_thread *thread, bool color)
{
    AUTO_TEXT struct text words = {0};
    if (thread->locks.wait) {
        text_add_wait(&words, thread->locks.wait);
        add_line(text, UNDER_HEADER, &words, color);
    }
    for (const struct other_lock *lock = thread->locks.others; lock; lock = lock->next) {
        text_add(&words, "holds ");
        text_add_lock_object(&words, &lock->object);
        text_add(&words, lock->shared ? " for reading" : "");
        add_line(text, UNDER_HEADER, &words, color);
    }
}

static bool add_lock_words(struct text *words, const struct frame_lock *lock)
{
    if (lock->state == LOCK_RELEASED)
        return false;
    text_add(words, lock->state == LOCK_HELD ? "locked " : "eliminated ");
    text_add_lock_object(words, &lock->object);
    return true;
}

void text_add_location_locks(struct text *text, const struct dump_thread *thread, size_t frame,
                             size_t depth, bool color)
{
    AUTO_TEXT struct text words = {0};
    size_t count;
    const struct frame_lock *locks = locks_at(&thread->locks, frame, depth, &count);
    for (size_t i = 0; i < count; i++)
        if (add_lock_words(&words, &locks[i]))
            add_line(text, UNDER_FRAME, &words, color);
}

void text_add_frame_locks(struct text *text, const struct dump_thread *thread, bool color)
{
    AUTO_TEXT struct text words = {0};
    for (size_t i = 0; i < thread->locks.count; i++) {
        const struct frame_lock *lock = &thread->locks.items[i];
        if (!add_lock_words(&words, lock))
            continue;
        text_add(&words, " in ");
        text_add_position(&words, &thread->sites[lock->frame]->locations[lock->depth]);
        add_line(text, UNDER_HEADER, &words, color);
    }
}
