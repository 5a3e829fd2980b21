#include "target/proc/permission.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sys/stat.h>

#define GRANT "as root with CAP_SYS_PTRACE (docker: --cap-add SYS_PTRACE)"

static bool can(const struct procfs_status *status, int capability)
{
    return status->effective >> capability & 1;
}

static bool all_are(const unsigned ids[3], unsigned id)
{
    return ids[0] == id && ids[1] == id && ids[2] == id;
}

static void explain_with_capability(const struct permission_facts *facts, struct text *text)
{
    const struct procfs_status *self = &facts->self;
    uid_t owner = facts->dumpable ? facts->target.uid[1] : 0;
    if (facts->other_user_namespace)
        text_add(text, "CAP_SYS_PTRACE counts only inside the user namespace that jpns is in. "
                       "Run jpns in the JVM's user namespace, or on the host");
    else if (self->uid[1] != owner && !can(self, CAP_DAC_READ_SEARCH) &&
             !can(self, CAP_DAC_OVERRIDE))
        text_printf(text,
                    "jpns has CAP_SYS_PTRACE, but the process's files in /proc belong to uid %u. "
                    "Run jpns as that uid, or add CAP_DAC_READ_SEARCH",
                    owner);
    else
        text_add(text, "jpns has CAP_SYS_PTRACE, so a security module (SELinux, AppArmor) "
                       "refuses. See the audit log");
}

/* The kernel's own checks come first, so that no remedy is named that would not be enough. */
static bool explain_identity(const struct permission_facts *facts, struct text *text)
{
    const struct procfs_status *self = &facts->self;
    const struct procfs_status *target = &facts->target;
    if (!all_are(target->uid, target->uid[1]) || !all_are(target->gid, target->gid[1]) ||
        !facts->dumpable)
        text_add(text, "it is not dumpable (it changed its user, or its program is setuid or has "
                       "file capabilities). Run jpns " GRANT);
    else if (target->uid[1] != self->uid[1] && self->uid[1] == 0)
        text_printf(text,
                    "it runs as uid %u, and jpns is root without CAP_SYS_PTRACE. Add that "
                    "capability (docker: --cap-add SYS_PTRACE), or run jpns as uid %u",
                    target->uid[1], target->uid[1]);
    else if (target->uid[1] != self->uid[1])
        text_printf(text,
                    "it runs as uid %u, and jpns as uid %u. Run jpns as that user "
                    "(sudo -u '#%u'), or " GRANT,
                    target->uid[1], self->uid[1], target->uid[1]);
    else if (target->gid[1] != self->gid[1])
        text_printf(text,
                    "it runs with gid %u, and jpns with gid %u. Run jpns with that group "
                    "(sudo -g '#%u'), or " GRANT,
                    target->gid[1], self->gid[1], target->gid[1]);
    else if (target->permitted & ~self->effective)
        text_add(text, "it has capabilities that jpns lacks. Run jpns " GRANT);
    else
        return false;
    return true;
}

static void explain_without_capability(const struct permission_facts *facts, struct text *text)
{
    if (facts->ptrace_scope == 2) {
        text_add(text,
                 "kernel.yama.ptrace_scope is 2, which demands CAP_SYS_PTRACE. Run jpns " GRANT);
    } else if (explain_identity(facts, text)) {
        if (facts->ptrace_scope == 1)
            text_add(text, ". Without that capability, kernel.yama.ptrace_scope must also be 0, "
                           "and it is 1");
    } else if (facts->ptrace_scope == 1) {
        text_add(text, "kernel.yama.ptrace_scope is 1, which lets a user inspect only descendants. "
                       "Run jpns " GRANT ", or set it to 0 (sysctl kernel.yama.ptrace_scope=0)");
    } else {
        text_add(text, "the uid is right, so it is in another user namespace, or a security "
                       "module (SELinux, AppArmor) refuses. Run jpns " GRANT);
    }
}

void explain_permission_facts(const struct permission_facts *facts, struct error *error)
{
    AUTO_TEXT struct text text = {0};
    if (facts->ptrace_scope >= 3)
        text_add(&text, "kernel.yama.ptrace_scope is 3, which forbids it to everyone, root "
                        "included. Only a reboot with a lower value changes that");
    else if (can(&facts->self, CAP_SYS_PTRACE))
        explain_with_capability(facts, &text);
    else
        explain_without_capability(facts, &text);
    fail(error, ERROR_PERMISSION, "no permission to read process %d: %s", facts->pid,
         text_string(&text));
}

bool explain_no_permission(int directory, pid_t pid, struct error *error)
{
    struct permission_facts facts = {.pid = pid};
    struct stat memory;
    if (!procfs_read_status(AT_FDCWD, "/proc/self/status", &facts.self) ||
        !procfs_read_status(directory, "status", &facts.target) ||
        fstatat(directory, "mem", &memory, 0) < 0)
        return fail_errno(error, "cannot read process %d", pid);
    /* The files of a process that is not dumpable belong to root. */
    facts.dumpable = memory.st_uid == facts.target.uid[1];
    char line[128];
    if (procfs_read(AT_FDCWD, "/proc/sys/kernel/yama/ptrace_scope", line, sizeof line))
        facts.ptrace_scope = (int)strtol(line, NULL, 10);
    facts.other_user_namespace = procfs_read(AT_FDCWD, "/proc/self/uid_map", line, sizeof line) &&
                                 !strstr(line, " 4294967295");
    explain_permission_facts(&facts, error);
    return false;
}
