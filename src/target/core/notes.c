#include "target/core/notes.h"

#include "elf/file.h"

/* These structures are laid out alike on every 64-bit CPU that jpns reads. */
enum {
    PRSTATUS_SIGNAL = 12,
    PRSTATUS_TID = 32,
    PRSTATUS_REGISTERS = 112,
    PRPSINFO_NICE = 3,
    PRPSINFO_PID = 24,
    PRPSINFO_PROGRAM = 40,
    PRPSINFO_ARGUMENTS = 56,
    PRPSINFO_SIZE = 136,
    FILE_HEADER_SIZE = 16,
    FILE_ENTRY_SIZE = 24,
};

static bool parse_thread(struct core_notes *notes, const struct cpu *cpu,
                         const struct elf_note *note)
{
    if (note->data.size < PRSTATUS_REGISTERS + cpu->register_set_size)
        return false;
    struct core_thread thread = {.tid = (pid_t)load_u32(note->data.bytes + PRSTATUS_TID)};
    if (thread.tid <= 0)
        return false;
    cpu->decode_register_set(note->data.bytes + PRSTATUS_REGISTERS, &thread.registers);
    if (!notes->threads.count) {
        notes->summary.signalled_tid = thread.tid;
        notes->summary.signal.number = load_u16(note->data.bytes + PRSTATUS_SIGNAL);
    }
    VEC_PUSH(&notes->threads, thread);
    return true;
}

static bool parse_process(struct core_notes *notes, const struct elf_note *note)
{
    struct core_summary *summary = &notes->summary;
    if (note->data.size < PRPSINFO_SIZE)
        return false;
    notes->pid = (pid_t)load_u32(note->data.bytes + PRPSINFO_PID);
    summary->nice = (int)(int8_t)note->data.bytes[PRPSINFO_NICE];
    memcpy(summary->program, note->data.bytes + PRPSINFO_PROGRAM, sizeof summary->program - 1);
    memcpy(summary->arguments, note->data.bytes + PRPSINFO_ARGUMENTS,
           sizeof summary->arguments - 1);
    for (size_t end = strlen(summary->arguments); end && summary->arguments[end - 1] == ' '; end--)
        summary->arguments[end - 1] = '\0';
    return true;
}

static bool parse_signal(struct core_notes *notes, const struct elf_note *note)
{
    if (note->data.size < SIGNAL_INFO_BYTES)
        return false;
    /* gdb writes one after each thread, and leaves it stale where the thread had no signal. */
    struct signal_info signal = signal_info_decode(note->data.bytes);
    if (notes->threads.count == 1 && signal.number == notes->summary.signal.number) {
        notes->summary.signal = signal;
        notes->summary.signal_detailed = true;
    }
    return true;
}

static void parse_auxiliary_vector(struct core_notes *notes, const struct elf_note *note)
{
    for (size_t at = 0; at + sizeof(Elf64_auxv_t) <= note->data.size; at += sizeof(Elf64_auxv_t)) {
        uint64_t type = load_u64(note->data.bytes + at);
        if (type == AT_SYSINFO_EHDR)
            notes->vdso = load_u64(note->data.bytes + at + 8);
        else if (type == AT_PAGESZ)
            notes->page_size = load_u64(note->data.bytes + at + 8);
    }
}

static void name_range(struct core_notes *notes, struct file_range *range, const char *path,
                       size_t length)
{
    static const char suffix[] = " (deleted)";
    size_t suffix_length = sizeof suffix - 1;
    range->deleted = length > suffix_length && strcmp(path + length - suffix_length, suffix) == 0;
    range->path = arena_string(&notes->arena, path, length - (range->deleted ? suffix_length : 0));
}

static bool parse_files(struct core_notes *notes, const struct elf_note *note)
{
    if (note->data.size < FILE_HEADER_SIZE)
        return false;
    uint64_t count = load_u64(note->data.bytes);
    uint64_t page_size = load_u64(note->data.bytes + 8);
    if (count > (note->data.size - FILE_HEADER_SIZE) / FILE_ENTRY_SIZE)
        return false;
    const uint8_t *entry = note->data.bytes + FILE_HEADER_SIZE;
    const char *path = (const char *)entry + count * FILE_ENTRY_SIZE;
    const char *end = (const char *)note->data.bytes + note->data.size;
    for (; count > 0; count--, entry += FILE_ENTRY_SIZE) {
        size_t length = strnlen(path, (size_t)(end - path));
        struct file_range range = {.start = load_u64(entry), .end = load_u64(entry + 8)};
        if (path + length == end || range.start >= range.end ||
            __builtin_mul_overflow(load_u64(entry + 16), page_size, &range.file_offset) ||
            range.file_offset > UINT64_MAX - (range.end - range.start))
            return false;
        name_range(notes, &range, path, length);
        VEC_PUSH(&notes->files, range);
        path += length + 1;
    }
    return true;
}

static bool parse_note(struct core_notes *notes, const struct cpu *cpu, const struct elf_note *note)
{
    switch (note->type) {
    case NT_PRSTATUS:
        return parse_thread(notes, cpu, note);
    case NT_PRPSINFO:
        return parse_process(notes, note);
    case NT_SIGINFO:
        return parse_signal(notes, note);
    case NT_FILE:
        return parse_files(notes, note);
    case NT_AUXV:
        parse_auxiliary_vector(notes, note);
        return true;
    default:
        return true;
    }
}

bool core_notes_parse(struct core_notes *notes, const struct cpu *cpu, struct span bytes)
{
    bool intact = true;
    struct elf_note note;
    while (elf_note_next(&bytes, 4, &note)) {
        if (span_has_string(note.owner, 0, "GDB"))
            notes->summary.from_debugger = true;
        else if (span_has_string(note.owner, 0, "CORE") && !parse_note(notes, cpu, &note))
            intact = false;
    }
    return intact && bytes.size == 0;
}

static int by_tid(const void *left, const void *right)
{
    return ((const struct core_thread *)left)->tid - ((const struct core_thread *)right)->tid;
}

static int by_start(const void *left, const void *right)
{
    const struct file_range *a = left;
    const struct file_range *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

void core_notes_sort(struct core_notes *notes)
{
    if (notes->threads.count)
        qsort(notes->threads.items, notes->threads.count, sizeof *notes->threads.items, by_tid);
    size_t kept = 0;
    VEC_EACH(&notes->threads, thread)
        if (!kept || thread->tid != notes->threads.items[kept - 1].tid)
            notes->threads.items[kept++] = *thread;
    notes->threads.count = kept;

    if (notes->files.count)
        qsort(notes->files.items, notes->files.count, sizeof *notes->files.items, by_start);
    kept = 0;
    VEC_EACH(&notes->files, range)
        if (!kept || range->start >= notes->files.items[kept - 1].end)
            notes->files.items[kept++] = *range;
    notes->files.count = kept;
}

void core_notes_free(struct core_notes *notes)
{
    VEC_FREE(&notes->threads);
    VEC_FREE(&notes->files);
    arena_free(&notes->arena);
}
