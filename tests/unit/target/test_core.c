/* Cores built byte by byte: the shapes that this machine's kernel cannot be made to write. */
#include "../unit.h"

#include <elf.h>
#include <stdio.h>
#include <sys/mman.h>

#include "arch/aarch64/registers.h"
#include "arch/x86_64/registers.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "target/core/core.h"
#include "target/core/notes.h"

enum {
    PAGE = 4096,
    TID = 77,
    BASE = 0x100000,
};

struct builder {
    uint16_t machine;
    struct text notes;
    struct text memory;
    VEC(Elf64_Phdr) segments;
};

static void add_note(struct text *notes, uint32_t type, const void *data, size_t size)
{
    Elf64_Nhdr header = {5, (uint32_t)size, type};
    text_add_bytes(notes, &header, sizeof header);
    text_add_bytes(notes, "CORE\0\0\0", 8);
    text_add_bytes(notes, data, size);
    text_add_bytes(notes, "\0\0\0", -size % 4);
}

/* Word N of the register set holds `first` + 8 N. */
static void add_thread(struct text *notes, uint32_t tid, uint64_t first)
{
    uint64_t status[49] = {[1] = UINT64_C(11) << 32, [4] = tid};
    for (uint64_t i = 0; i < 34; i++)
        status[14 + i] = first + 8 * i;
    add_note(notes, NT_PRSTATUS, status, sizeof status);
}

static void add_file(struct text *notes, uint64_t start, uint64_t end, const char *path)
{
    AUTO_TEXT struct text list = {0};
    uint64_t words[] = {1, PAGE, start, end, 0};
    text_add_bytes(&list, words, sizeof words);
    text_add_bytes(&list, path, strlen(path) + 1);
    add_note(notes, NT_FILE, list.data, list.length);
}

static void add_segment(struct builder *builder, uint64_t address, uint64_t size, size_t written,
                        int fill)
{
    VEC_PUSH(&builder->segments,
             {PT_LOAD, PF_R | PF_W, builder->memory.length, address, 0, written, size, PAGE});
    memset(text_reserve(&builder->memory, written), fill, written);
    builder->memory.length += written;
}

static int file_of(const void *bytes, size_t size, char path[static 32])
{
    int descriptor = memfd_create("core", MFD_CLOEXEC);
    assert_int_equal(write(descriptor, bytes, size), size);
    snprintf(path, 32, "/proc/self/fd/%d", descriptor);
    return descriptor;
}

static struct text lay_out(struct builder *builder)
{
    size_t count = builder->segments.count + 1;
    size_t notes = sizeof(Elf64_Ehdr) + count * sizeof(Elf64_Phdr);
    Elf64_Ehdr header = {.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                         .e_type = ET_CORE,
                         .e_machine = builder->machine ? builder->machine : EM_X86_64,
                         .e_phoff = sizeof header,
                         .e_phentsize = sizeof(Elf64_Phdr),
                         .e_phnum = count < PN_XNUM ? (uint16_t)count : PN_XNUM};
    Elf64_Phdr note = {.p_type = PT_NOTE, .p_offset = notes, .p_filesz = builder->notes.length};
    struct text file = {0};
    text_add_bytes(&file, &header, sizeof header);
    text_add_bytes(&file, &note, sizeof note);
    VEC_EACH(&builder->segments, segment) {
        segment->p_offset += notes + builder->notes.length;
        text_add_bytes(&file, segment, sizeof *segment);
    }
    text_add_bytes(&file, builder->notes.data, builder->notes.length);
    text_add_bytes(&file, builder->memory.data, builder->memory.length);
    text_free(&builder->notes);
    text_free(&builder->memory);
    VEC_FREE(&builder->segments);
    return file;
}

static struct target *open_bytes(const void *bytes, size_t size, struct error *error)
{
    char path[32];
    AUTO_CLOSE int descriptor = file_of(bytes, size, path);
    return core_open(path, &(struct core_options){0}, error);
}

static struct target *open_built(struct builder *builder, size_t cut)
{
    AUTO_TEXT struct text file = lay_out(builder);
    struct error error;
    struct target *target = open_bytes(file.data, file.length - cut, &error);
    assert_non_null(target);
    return target;
}

static struct snapshot capture_thread(struct target *target, struct capture_request request)
{
    struct snapshot snapshot = {0};
    target->operations->capture(target, &request, &snapshot, 1);
    return snapshot;
}

static void registers_follow_the_cores_cpu(void **state)
{
    (void)state;
    static const struct {
        uint16_t machine;
        int sp;
        uint64_t sp_word, pc_word;
    } cpus[] = {{EM_X86_64, X86_RSP, 19, 16}, {EM_AARCH64, AARCH64_SP, 31, 32}};
    for (size_t i = 0; i < COUNT_OF(cpus); i++) {
        struct builder builder = {.machine = cpus[i].machine};
        add_thread(&builder.notes, TID, BASE);
        add_segment(&builder, BASE, PAGE, PAGE, 1);
        struct target *target = open_built(&builder, 0);
        struct snapshot snapshot = capture_thread(target, (struct capture_request){.tid = TID});
        uint64_t sp = BASE + 8 * cpus[i].sp_word;
        assert_int_equal(target->cpu->elf_machine, cpus[i].machine);
        assert_int_equal(snapshot.registers.pc, BASE + 8 * cpus[i].pc_word);
        assert_int_equal(snapshot.registers.value[cpus[i].sp], sp);
        assert_int_equal(snapshot.stack_address, sp - target->cpu->red_zone);
        assert_int_equal(snapshot.stack_address + snapshot.stack_size, BASE + PAGE);
        snapshot_free(&snapshot);
        target_close(target);
    }
}

static void more_segments_than_the_header_can_count(void **state)
{
    (void)state;
    const uint64_t count = 70000;
    struct builder builder = {0};
    add_thread(&builder.notes, TID, BASE);
    for (uint64_t i = 0; i < count; i++)
        add_segment(&builder, BASE + i * PAGE, PAGE, 1, (int)(i % 251));
    struct target *target = open_built(&builder, 0);
    uint8_t byte;
    assert_int_equal(target->mappings.count, count);
    assert_true(target_read(target, BASE + (count - 1) * PAGE, &byte, 1));
    assert_int_equal(byte, (count - 1) % 251);
    target_close(target);
}

static void absent_bytes_are_never_zeros(void **state)
{
    (void)state;
    struct builder builder = {0};
    add_thread(&builder.notes, TID, BASE);
    add_segment(&builder, BASE, PAGE, PAGE, 1);
    add_segment(&builder, BASE + PAGE, PAGE, 100, 2);
    add_segment(&builder, BASE + 2 * PAGE, PAGE, PAGE, 3);
    struct target *target = open_built(&builder, 96);
    uint8_t bytes[3 * PAGE];
    assert_int_equal(target->operations->read(target, BASE, bytes, sizeof bytes), PAGE + 100);
    assert_int_equal(bytes[PAGE + 99], 2);
    assert_int_equal(target->operations->read(target, BASE + 2 * PAGE, bytes, PAGE), PAGE - 96);
    assert_false(target_read(target, BASE - 1, bytes, 1));
    assert_false(target_read(target, UINT64_MAX, bytes, 2));
    assert_int_equal(core_summary(target)->missing_bytes, 96);
    target_close(target);
}

/* The core holds the first page of a mapping of two, or was cut before the second. */
static bool second_page_is_read(int in_file, bool cut)
{
    uint8_t contents[2 * PAGE];
    memset(contents, in_file, PAGE);
    memset(contents + PAGE, 9, PAGE);
    char path[32];
    AUTO_CLOSE int descriptor = file_of(contents, sizeof contents, path);
    struct builder builder = {0};
    add_thread(&builder.notes, TID, BASE);
    add_file(&builder.notes, BASE, BASE + sizeof contents, path);
    add_segment(&builder, BASE, sizeof contents, cut ? sizeof contents : PAGE, 1);
    struct target *target = open_built(&builder, cut ? PAGE : 0);
    uint8_t byte = 0;
    bool read = target_read(target, BASE + PAGE, &byte, 1);
    assert_int_equal(byte, read ? 9 : 0);
    target_close(target);
    return read;
}

static void only_the_right_file_fills_only_what_was_left_out(void **state)
{
    (void)state;
    assert_true(second_page_is_read(1, false));
    assert_false(second_page_is_read(2, false));
    assert_false(second_page_is_read(1, true));
}

static void a_stack_is_found_above_an_absent_guard(void **state)
{
    (void)state;
    struct builder builder = {0};
    add_thread(&builder.notes, TID, BASE);
    add_segment(&builder, BASE, PAGE, 0, 0);
    add_segment(&builder, BASE + PAGE, PAGE, PAGE, 1);
    add_segment(&builder, BASE + 2 * PAGE, PAGE, PAGE, 2);
    struct target *target = open_built(&builder, 0);
    struct snapshot snapshot = capture_thread(
        target,
        (struct capture_request){.tid = TID, .stack_low = BASE, .stack_high = BASE + 3 * PAGE});
    assert_int_equal(snapshot.stack_address, BASE + PAGE);
    assert_int_equal(snapshot.stack_size, 2 * PAGE);
    snapshot_free(&snapshot);
    target_close(target);
}

static void a_core_without_memory_still_has_registers(void **state)
{
    (void)state;
    struct builder builder = {0};
    add_thread(&builder.notes, TID, BASE);
    struct target *target = open_built(&builder, 0);
    struct snapshot snapshot = capture_thread(
        target, (struct capture_request){.tid = TID, .stack_low = PAGE, .stack_high = BASE});
    assert_int_equal(snapshot.method, CAPTURE_CORE);
    assert_int_equal(snapshot.stack_size + snapshot.home_stack_size, 0);
    snapshot_free(&snapshot);
    target_close(target);
}

static void notes_give_threads_in_order_and_the_first_ones_signal(void **state)
{
    (void)state;
    AUTO_TEXT struct text bytes = {0};
    uint32_t signal[32] = {11, 0, 1, 0, 0x1234};
    add_thread(&bytes, 9, 0);
    add_note(&bytes, NT_SIGINFO, signal, sizeof signal);
    add_thread(&bytes, 3, 0);
    add_thread(&bytes, 9, 0);
    add_file(&bytes, BASE, BASE + PAGE, "/lib/a b.so (deleted)");
    struct core_notes notes = {0};
    assert_true(
        core_notes_parse(&notes, &cpu_x86_64, (struct span){(uint8_t *)bytes.data, bytes.length}));
    core_notes_sort(&notes);
    assert_int_equal(notes.threads.count, 2);
    assert_int_equal(notes.threads.items[0].tid, 3);
    assert_int_equal(notes.summary.signalled_tid, 9);
    assert_int_equal(notes.summary.signal.address, 0x1234);
    assert_string_equal(notes.files.items[0].path, "/lib/a b.so");
    assert_true(notes.files.items[0].deleted);
    core_notes_free(&notes);
}

static void assert_sane(struct target *target)
{
    uint64_t reached = 0;
    VEC_EACH(&target->mappings, mapping) {
        uint8_t bytes[64];
        assert_true(reached <= mapping->start && mapping->start < mapping->end);
        assert_true(target->operations->read(target, mapping->start, bytes, sizeof bytes) <= 64);
        reached = mapping->end;
    }
    struct snapshot snapshot = capture_thread(target, (struct capture_request){.tid = TID});
    snapshot_free(&snapshot);
}

static void mangled_cores_open_or_fail_with_words(void **state)
{
    (void)state;
    struct builder builder = {0};
    add_thread(&builder.notes, TID, BASE);
    add_file(&builder.notes, BASE + PAGE, BASE + 2 * PAGE, "no-such-file");
    for (uint64_t i = 0; i < 3; i++)
        add_segment(&builder, BASE + i * PAGE, PAGE, 8, 1);
    AUTO_TEXT struct text file = lay_out(&builder);
    AUTO_FREE uint8_t *copy = alloc_bytes(file.length);
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        memcpy(copy, file.data, file.length);
        for (int i = 0; i < 4; i++)
            copy[unit_random(&seed) % file.length] = (uint8_t)unit_random(&seed);
        struct error error = {0};
        size_t size = round % 8 ? file.length : unit_random(&seed) % file.length;
        struct target *target = open_bytes(copy, size, &error);
        if (target)
            assert_sane(target);
        else
            assert_non_null(strstr(error.message, "/proc/self/fd/"));
        target_close(target);
    }
}

/* Notices of cut cores and missing files are expected here. */
static int silence(void **state)
{
    static int saved;
    AUTO_CLOSE int sink = memfd_create("notices", MFD_CLOEXEC);
    saved = dup(STDERR_FILENO);
    *state = &saved;
    return dup2(sink, STDERR_FILENO) < 0;
}

static int restore(void **state)
{
    AUTO_CLOSE int saved = *(int *)*state;
    return dup2(saved, STDERR_FILENO) < 0;
}

#define QUIET(test) cmocka_unit_test_setup_teardown(test, silence, restore)

UNIT_GROUP(core, cmocka_unit_test(registers_follow_the_cores_cpu),
           cmocka_unit_test(more_segments_than_the_header_can_count),
           QUIET(absent_bytes_are_never_zeros),
           QUIET(only_the_right_file_fills_only_what_was_left_out),
           cmocka_unit_test(a_stack_is_found_above_an_absent_guard),
           cmocka_unit_test(a_core_without_memory_still_has_registers),
           cmocka_unit_test(notes_give_threads_in_order_and_the_first_ones_signal),
           QUIET(mangled_cores_open_or_fail_with_words))
