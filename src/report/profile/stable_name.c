#include "report/profile/stable_name.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/escape.h"

#define DIGITS "0123456789"

/* A hidden class's name ends in its address or in a hash code, and for JFR in both. */
static void cut_address(char *name)
{
    char *start = NULL;
    for (char *at = name + strlen(name); at > name + 1 && strchr(DIGITS "abcdefx/.+", at[-1]); at--)
        if (strchr("/.+", at[-1]) && strspn(at, DIGITS) >= (at[0] == '0' && at[1] == 'x' ? 1 : 4))
            start = at - 1;
    if (start)
        *start = '\0';
}

/* The JDK numbers these in the order that it makes them. */
static void cut_counters(char *name)
{
    static const char *const counted[] = {
        "$$Lambda$",
        "$Proxy",
        "jdk.proxy",
        "GeneratedMethodAccessor",
        "GeneratedConstructorAccessor",
        "GeneratedSerializationConstructorAccessor",
        "LambdaForm$MH",
        "LambdaForm$DMH",
        "LambdaForm$BMH",
    };
    for (size_t i = 0; i < COUNT_OF(counted); i++) {
        char *end = strstr(name, counted[i]);
        end = end ? end + strlen(counted[i]) : NULL;
        char *rest = end ? end + strspn(end, DIGITS) : NULL;
        if (rest != end && (!*rest || *rest == '.'))
            memmove(end - (end[-1] == '$'), rest, strlen(rest) + 1);
    }
}

void text_add_stable_class(struct text *text, const char *name)
{
    char *stable = alloc_string(name);
    cut_address(stable);
    cut_counters(stable);
    text_add_printable(text, stable);
    free(stable);
}
