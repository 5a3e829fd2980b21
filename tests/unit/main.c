/* unit-tests [GROUP] */
#include "unit.h"

#include <string.h>

#include "base/vec.h"

struct group {
    const char *name;
    const struct CMUnitTest *tests;
    size_t count;
};

static VEC(struct group) groups;

void unit_register(const char *name, const struct CMUnitTest *tests, size_t count)
{
    VEC_PUSH(&groups, {name, tests, count});
}

int main(int argc, char **argv)
{
    int failed = 0;
    VEC_EACH(&groups, group)
        if (argc < 2 || strcmp(argv[1], group->name) == 0)
            failed += _cmocka_run_group_tests(group->name, group->tests, group->count, NULL, NULL);
    return failed != 0;
}
