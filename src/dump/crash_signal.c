#include "dump/crash_signal.h"

#include <signal.h>

/* x86-64 and aarch64 share these numbers, so this machine's headers serve for either. */
static const char *const names[] = {
    [SIGQUIT] = "SIGQUIT", [SIGILL] = "SIGILL",   [SIGTRAP] = "SIGTRAP", [SIGABRT] = "SIGABRT",
    [SIGBUS] = "SIGBUS",   [SIGFPE] = "SIGFPE",   [SIGSEGV] = "SIGSEGV", [SIGXCPU] = "SIGXCPU",
    [SIGSYS] = "SIGSYS",   [SIGXFSZ] = "SIGXFSZ",
};

static const struct {
    int number, code;
    const char *words;
} causes[] = {
    {SIGSEGV, SEGV_MAPERR, "SEGV_MAPERR: nothing is mapped there"},
    {SIGSEGV, SEGV_ACCERR, "SEGV_ACCERR: the page forbids that access"},
    {SIGSEGV, SI_KERNEL, "SI_KERNEL: usually a pointer that is no valid address"},
    {SIGBUS, BUS_ADRALN, "BUS_ADRALN: a misaligned access"},
    {SIGBUS, BUS_ADRERR, "BUS_ADRERR: a mapped file was truncated, or its disk is full"},
    {SIGBUS, BUS_OBJERR, "BUS_OBJERR: a hardware error"},
    {SIGBUS, BUS_MCEERR_AR, "BUS_MCEERR_AR: a hardware memory error"},
    {SIGILL, ILL_ILLOPC, "ILL_ILLOPC: an instruction that this CPU lacks"},
    {SIGILL, ILL_ILLOPN, "ILL_ILLOPN: a deliberate trap, or an instruction that this CPU lacks"},
    {SIGFPE, FPE_INTDIV, "FPE_INTDIV: integer division by zero"},
    {SIGFPE, FPE_INTOVF, "FPE_INTOVF: integer overflow"},
    {SIGFPE, FPE_FLTDIV, "FPE_FLTDIV: floating-point division by zero"},
    {SIGFPE, FPE_FLTINV, "FPE_FLTINV: an invalid floating-point operation"},
    {SIGSYS, 1, "SYS_SECCOMP: a seccomp filter forbids the system call"},
    {SIGXCPU, SI_KERNEL, "the limit on CPU time was reached"},
};

const char *crash_signal_name(int number)
{
    return number > 0 && (size_t)number < COUNT_OF(names) ? names[number] : NULL;
}

bool signal_is_fault(const struct signal_info *signal)
{
    return signal->code > 0 &&
           (signal->number == SIGSEGV || signal->number == SIGBUS || signal->number == SIGILL ||
            signal->number == SIGFPE || signal->number == SIGTRAP);
}

bool signal_has_address(const struct signal_info *signal)
{
    return signal_is_fault(signal) && signal->code != SI_KERNEL;
}

const char *signal_cause(const struct signal_info *signal)
{
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        if (causes[i].number == signal->number && causes[i].code == signal->code)
            return causes[i].words;
    return NULL;
}

bool interrupted_registers(const struct cpu *cpu, const struct snapshot *snapshot,
                           uint64_t signal_info, struct registers *registers)
{
    uint64_t frame = signal_info - cpu->signal_info_offset;
    const uint8_t *words =
        snapshot_bytes(snapshot, frame + cpu->signal_registers_offset, cpu->signal_registers_size);
    if (words)
        cpu->decode_signal_registers(words, registers);
    return words != NULL;
}
