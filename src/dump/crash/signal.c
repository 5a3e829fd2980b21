#include "dump/crash/signal.h"

#include <signal.h>

/* x86-64 and aarch64 share these numbers, so this machine's headers serve for either. */
static const char *const names[] = {
    [SIGQUIT] = "SIGQUIT", [SIGILL] = "SIGILL",   [SIGTRAP] = "SIGTRAP", [SIGABRT] = "SIGABRT",
    [SIGBUS] = "SIGBUS",   [SIGFPE] = "SIGFPE",   [SIGSEGV] = "SIGSEGV", [SIGXCPU] = "SIGXCPU",
    [SIGSYS] = "SIGSYS",   [SIGXFSZ] = "SIGXFSZ",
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
