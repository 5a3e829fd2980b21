#include "stack/selector.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

struct selector *selectors_new(const char *const *words, size_t count,
                               enum selector_reading reading)
{
    struct selector *selectors = alloc_zeroed(count, sizeof *selectors);
    for (size_t i = 0; i < count; i++)
        selectors[i] = (struct selector){words[i], reading};
    return selectors;
}

/* A long name reaches the kernel as its start, or from newer VMs as "start..end". */
static bool may_be_cut_from(const char *name, const char *selector)
{
    size_t literal = strcspn(selector, "*?[");
    const char *dots = strstr(name, "..");
    size_t start = dots ? (size_t)(dots - name) : KERNEL_NAME_LENGTH;
    if (strlen(name) != KERNEL_NAME_LENGTH || literal < start ||
        strncmp(selector, name, start) != 0)
        return false;
    return !dots || selector[literal] ||
           (literal > KERNEL_NAME_LENGTH &&
            strcmp(selector + literal - strlen(dots + 2), dots + 2) == 0);
}

/* 0 if the word is no id. */
static long long id_in(const char *word)
{
    char *end;
    long long id = strtoll(word, &end, strncasecmp(word, "0x", 2) == 0 ? 16 : 10);
    return *end == '\0' && id > 0 ? id : 0;
}

static bool matches_selector(const struct thread *thread, struct selector selector)
{
    const char *text = selector.text, *name = thread->name;
    long long id = id_in(text);
    if (id && id == (strncasecmp(text, "0x", 2) == 0 ? thread->nid : thread->tid))
        return true;
    if (*text == '#' && thread->java_id && id_in(text + 1) == thread->java_id)
        return true;
    /* Names such as "pool[1]" must match themselves too. */
    if (!name || strcmp(text, name) == 0)
        return name != NULL;
    if (selector.reading >= AS_GLOB &&
        (fnmatch(text, name, 0) == 0 || (thread->heap_unknown && may_be_cut_from(name, text))))
        return true;
    return selector.reading == AS_PART_OF_NAME && !id &&
           (strcasestr(name, text) || fnmatch(text, name, FNM_CASEFOLD) == 0);
}

bool thread_matches(const struct thread *thread, const struct selector *selectors, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (matches_selector(thread, selectors[i]))
            return true;
    return count == 0;
}
