/*
 * Moves values between memory and one part of a pack. The same code describes both directions, so
 * a writer and a reader cannot disagree. The first failure sticks, and later values read as 0.
 */
#pragma once

#include "base/intern.h"
#include "base/span.h"
#include "base/text.h"
#include "base/vec.h"

/* What has been transferred once, and is from then on named by its number. */
struct shared {
    struct map numbers; /* while writing */
    VEC(const void *) items;
};

struct transfer {
    struct text *output; /* NULL while reading */
    struct span input;
    struct arena *arena;         /* for what is read */
    struct intern_pool *strings; /* equal strings that are read share an address */
    struct shared known_strings;
    bool failed;
};

void transfer_free(struct transfer *io);
void shared_free(struct shared *shared);

#define AUTO_TRANSFER __attribute__((cleanup(transfer_free)))

static inline bool is_reading(const struct transfer *io)
{
    return !io->output;
}

/* For what the users of the values rely on. Gives whether all is well so far. */
static inline bool require(struct transfer *io, bool condition)
{
    io->failed |= !condition && is_reading(io);
    return !io->failed;
}

/* These give the value: the one that was passed, or the one that was read. */
uint64_t transfer_number(struct transfer *io, uint64_t value);
uint64_t transfer_below(struct transfer *io, uint64_t value, uint64_t limit);
/* What is read points into the input. */
struct span transfer_bytes(struct transfer *io, struct span bytes);
const char *transfer_string(struct transfer *io, const char *string);
/* What is read is never NULL. */
const char *transfer_name(struct transfer *io, const char *name);
/* The same, but quicker where no other has its address: it is not looked up, nor interned. */
const char *transfer_lone_name(struct transfer *io, const char *name);
/* Words of jpns's own, which reports do not escape. What is read has no control character. */
const char *transfer_words(struct transfer *io, const char *words);
void transfer_characters(struct transfer *io, char *buffer, size_t size);

/* Transfers the count, and gives the items. While reading they are new, with one spare. */
void *transfer_array(struct transfer *io, const void *items, size_t *count, size_t item_size);
/* Transfers whether there is an item, and gives it. */
void *transfer_optional(struct transfer *io, const void *item, size_t size);
/* Gives the item if it is known. Otherwise transfer its contents, and call shared_add. */
const void *transfer_shared(struct transfer *io, struct shared *shared, const void *item);
void shared_add(struct transfer *io, struct shared *shared, const void *item);

#define NUMBER(io, field) ((field) = (__typeof__(field))transfer_number(io, (uint64_t)(field)))
#define BELOW(io, field, limit)                                                                    \
    ((field) = (__typeof__(field))transfer_below(io, (uint64_t)(field), limit))
#define STRING(io, field) ((field) = transfer_string(io, field))
#define NAME(io, field) ((field) = transfer_name(io, field))
#define WORDS(io, field) ((field) = transfer_words(io, field))

/* These two give a pointer that may be written through, whatever the field's own type. */
#define OPTIONAL(io, field) ((void *)((field) = transfer_optional(io, field, sizeof *(field))))
#define ARRAY(io, field, count)                                                                    \
    ((void *)((field) = transfer_array(io, field, &(count), sizeof *(field))))

/* Transfers a VEC's count, and loops over its items. It grows only as far as the input goes. */
#define EACH_ITEM(io, vec, item)                                                                   \
    for (size_t item##_count = transfer_number(io, (vec)->count), item##_at = 0;                   \
         item##_at < item##_count && !(io)->failed; item##_at++)                                   \
        for (__typeof__((vec)->items) item = is_reading(io)                                        \
                                                 ? memset(VEC_ADD(vec), 0, sizeof *(item))         \
                                                 : &(vec)->items[item##_at];                       \
             item; (item) = NULL)
