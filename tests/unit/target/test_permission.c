#include "../unit.h"

#include <linux/capability.h>

#include "target/proc/permission.h"

#define PTRACE (UINT64_C(1) << CAP_SYS_PTRACE)
#define READ_ANY (UINT64_C(1) << CAP_DAC_READ_SEARCH)

static struct procfs_status user(uid_t id, uint64_t capabilities)
{
    return (struct procfs_status){.uid = {id, id, id},
                                  .gid = {id, id, id},
                                  .permitted = capabilities,
                                  .effective = capabilities};
}

static struct permission_facts facts_of(struct procfs_status self, struct procfs_status target,
                                        int scope)
{
    return (struct permission_facts){
        .pid = 42, .self = self, .target = target, .dumpable = true, .ptrace_scope = scope};
}

static void check(struct permission_facts facts, const char *said, const char *unsaid)
{
    struct error error;
    explain_permission_facts(&facts, &error);
    if (!strstr(error.message, said) || strstr(error.message, unsaid))
        assert_string_equal(error.message, said);
}

static void names_the_identity_that_differs(void **state)
{
    (void)state;
    check(facts_of(user(1000, 0), user(33, 0), 0), "uid 33, and jpns as uid 1000", "ptrace_scope");
    check(facts_of(user(0, READ_ANY), user(33, 0), 0), "root without CAP_SYS_PTRACE", "sudo");
    check(facts_of(user(33, 0), user(33, 1 << CAP_NET_BIND_SERVICE), 0),
          "capabilities that jpns lacks", "uid");
    struct permission_facts facts = facts_of(user(33, 0), user(33, 0), 0);
    check(facts, "security module", "ptrace_scope");
    facts.self.gid[1] = 4;
    check(facts, "gid 33, and jpns with gid 4", "uid");
    facts.dumpable = false;
    check(facts, "not dumpable", "gid");
}

static void names_the_ptrace_scope(void **state)
{
    (void)state;
    check(facts_of(user(33, 0), user(33, 0), 1), "sysctl kernel.yama.ptrace_scope=0", "uid");
    check(facts_of(user(1000, 0), user(33, 0), 1), "ptrace_scope must also be 0", "sysctl");
    check(facts_of(user(1000, 0), user(33, 0), 2), "ptrace_scope is 2", "sudo");
    check(facts_of(user(0, PTRACE), user(0, 0), 3), "ptrace_scope is 3", "CAP_SYS_PTRACE");
}

static void says_when_the_capability_is_not_enough(void **state)
{
    (void)state;
    check(facts_of(user(1000, PTRACE), user(33, 0), 1), "CAP_DAC_READ_SEARCH", "ptrace_scope");
    struct permission_facts facts = facts_of(user(0, PTRACE | READ_ANY), user(33, 0), 2);
    check(facts, "security module", "ptrace_scope");
    facts.other_user_namespace = true;
    check(facts, "user namespace", "security module");
}

UNIT_GROUP(permission, cmocka_unit_test(names_the_identity_that_differs),
           cmocka_unit_test(names_the_ptrace_scope),
           cmocka_unit_test(says_when_the_capability_is_not_enough))
