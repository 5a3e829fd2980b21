/* Modules, ELF files, symbols and names, with damaged and hostile ones. */
#include "../unit.h"

#include <lzma.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "base/codec/decompressor.h"
#include "base/text.h"
#include "elf/file.h"
#include "elf/symbol_table.h"
#include "image_target.h"
#include "made_library.h"
#include "native/module_symbols.h"
#include "native/modules.h"
#include "native/symbols/demangle.h"
#include "native/symbols/describe.h"

static const struct made_function functions[] = {
    {"_ZN2os5sleepEl", BYTES("\x90\x90\x90\xc3"), BYTES("")},
    {"second", BYTES("\x90\xc3"), BYTES("")},
};

static const uint64_t first_function = IMAGE_BASE + MADE_CODE_ADDRESS;
static struct made_library library;
static struct native_description description;

static struct target *target_with_library(unsigned sources)
{
    return image_target_new(make_library(&library, EM_X86_64, functions, COUNT_OF(functions)),
                            sources);
}

static void memory_alone_and_the_file_alone_give_the_same(void **state)
{
    (void)state;
    static const unsigned sources[] = {IMAGE_IN_MEMORY, IMAGE_IN_FILE, IMAGE_AS_VDSO};
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        struct target *target = target_with_library(sources[i]);
        if (sources[i] == IMAGE_IN_MEMORY) /* as glibc's loader leaves it */
            for (size_t j = 0; j < 3; j++)
                library.dynamic[j].d_un.d_ptr += IMAGE_BASE;
        struct modules *modules = modules_new(target, &(struct native_options){0});
        struct module *module = modules_at(modules, first_function);
        uint64_t address;
        assert_true(module_find_export(module, "second", &address));
        assert_int_equal(address, first_function + MADE_FUNCTION_SPACING);
        assert_false(module_find_symbol(module, "secon", &address));
        assert_string_equal(module_build_id(module), "0102030405060708");

        native_describe(module, first_function + 4, true, &description);
        assert_string_equal(description.functions[0].name, "os::sleep(long)");
        assert_string_equal(description.functions[0].short_name, "os::sleep");
        assert_int_equal(description.offset, MADE_CODE_ADDRESS + 4);
        assert_int_equal(description.symbol_offset, 4);
        native_describe(module, first_function + 4, false, &description);
        assert_null(description.functions[0].name);
        modules_free(modules);
        target_close(target);
    }
}

static void only_loaded_code_becomes_a_module(void **state)
{
    (void)state;
    struct target *target = target_with_library(IMAGE_IN_MEMORY | IMAGE_IN_FILE);
    struct mapping loaded = target->mappings.items[0];
    for (uint64_t i = 1; i <= 20000; i++) {
        struct mapping mapping = loaded;
        mapping.start += i << 20;
        mapping.end += i << 20;
        mapping.executable = i == 101;
        mapping.path = i == 101 || i == 201 ? loaded.path : i % 2 ? "/data/segment" : "/data/index";
        VEC_PUSH(&target->mappings, mapping);
    }
    target->live = true;
    struct modules *modules = modules_new(target, &(struct native_options){0});
    assert_int_equal(modules_count(modules), 2);
    assert_int_equal(image_target_opens(target), 0);
    assert_null(modules_at(modules, IMAGE_BASE + (201 << 20)));

    struct module *second = modules_get(modules, 1);
    assert_false(modules_sync(modules));
    assert_ptr_equal(modules_at(modules, IMAGE_BASE + (101 << 20)), second);
    library.note.id[0]++; /* another build, from the same inode and at the same address */
    assert_true(modules_sync(modules));
    assert_ptr_not_equal(modules_get(modules, 1), second);
    target->mappings.count = 1;
    assert_true(modules_sync(modules));
    assert_null(modules_at(modules, module_start(second)));
    modules_free(modules);
    target_close(target);
}

static void data_files_that_a_core_lacks_are_not_missed(void **state)
{
    (void)state;
    struct target *target = target_with_library(0);
    VEC_PUSH(
        &target->mappings,
        {.start = IMAGE_BASE + 0x10000, .end = IMAGE_BASE + 0x11000, .path = "/made/up/LC_CTYPE"});
    VEC_PUSH(&target->mappings, {.start = IMAGE_BASE + 0x11000,
                                 .end = IMAGE_BASE + 0x12000,
                                 .path = "",
                                 .executable = true});
    VEC_PUSH(&target->mappings, {.start = IMAGE_BASE + 0x12000,
                                 .end = IMAGE_BASE + 0x13000,
                                 .path = "/made/up/classes.jsa",
                                 .executable = true});
    struct modules *modules = modules_new(target, &(struct native_options){0});
    assert_int_equal(modules_count(modules), 1);
    assert_int_equal(modules->context.gaps.count, 1);
    assert_non_null(strstr(modules->context.gaps.items[0], "libimage.so"));
    modules_free(modules);
    target_close(target);
}

static void a_vdso_with_wild_headers_is_no_module(void **state)
{
    (void)state;
    struct target *target = target_with_library(IMAGE_AS_VDSO);
    library.header.e_phoff = sizeof library;
    struct modules *modules = modules_new(target, &(struct native_options){0});
    assert_int_equal(modules_count(modules), 0);
    modules_free(modules);
    target_close(target);
}

static void program_headers_may_lie_in_a_later_segment(void **state)
{
    (void)state;
    struct span image = make_library(&library, EM_X86_64, functions, COUNT_OF(functions));
    library.segments[0].p_filesz = library.segments[0].p_memsz = MADE_CODE_ADDRESS;
    library.segments[3] = (Elf64_Phdr){PT_LOAD, PF_R, MADE_CODE_ADDRESS, 0x5000, 0, 1024, 1024, 0};
    memcpy(library.code[4], library.segments, sizeof library.segments);
    library.header.e_phoff = offsetof(struct made_library, code[4]);
    struct target *target = image_target_new(image, IMAGE_IN_MEMORY);
    struct modules *modules = modules_new(target, &(struct native_options){0});
    uint64_t address;
    assert_true(module_find_export(modules_get(modules, 0), "second", &address));
    assert_int_equal(module_end(modules_get(modules, 0)), IMAGE_BASE + 0x5000 + 1024);
    modules_free(modules);
    target_close(target);
}

static void a_file_truncated_while_mapped_gives_no_names(void **state)
{
    (void)state;
    struct target *target = target_with_library(IMAGE_IN_FILE);
    struct modules *modules = modules_new(target, &(struct native_options){0});
    struct module *module = modules_get(modules, 0);
    uint64_t address;
    assert_true(module_find_export(module, "second", &address));
    assert_int_equal(ftruncate(image_target_file(target), 0), 0);
    native_describe(module, address, false, &description);
    assert_null(description.functions[0].name);
    assert_false(module_find_export(module, "second", &address));
    modules_free(modules);
    target_close(target);
}

static const char *name_at(struct symbol_table *table, uint64_t address)
{
    static char name[32];
    struct symbol symbol;
    if (!symbol_table_at(table, address, &symbol))
        return "";
    memcpy(name, symbol.name.bytes, symbol.name.size);
    name[symbol.name.size] = '\0';
    return name;
}

static void aliases_give_way_to_the_familiar_name(void **state)
{
    (void)state;
    static const char names[] = "\0__libc_read\0read@@V2\0read_impl\0$x\0big\0inner\0mark\0cut";
    const uint8_t global = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC);
    const uint8_t local = ELF64_ST_INFO(STB_LOCAL, STT_FUNC);
    const Elf64_Sym entries[] = {
        {0},
        {1, global, 0, 1, 0x100, 16},
        {22, local, 0, 1, 0x100, 16},
        {13, ELF64_ST_INFO(STB_WEAK, STT_FUNC), 0, 1, 0x100, 16},
        {32, ELF64_ST_INFO(STB_LOCAL, STT_NOTYPE), 0, 1, 0x104, 0},
        {35, local, 0, 1, 0x1000, 0x100000},
        {39, local, 0, 1, 0x2000, 8},
        {45, local, 0, 1, 0x200, 0},
        {50, local, 0, 1, 0x300, 8},
        {9999, local, 0, 1, 0x400, 8},
        {35, global, 0, SHN_UNDEF, 0x500, 8},
    };
    struct symbol_table table = {.entries = {(const uint8_t *)entries, sizeof entries},
                                 .names = BYTES(names)};
    static const struct {
        uint64_t address;
        const char *name;
    } cases[] = {
        {0xff, ""},        {0x100, "read"}, {0x104, "read"},   {0x10f, "read"}, {0x110, ""},
        {0x200, "mark"},   {0x201, ""},     {0x300, ""},       {0x400, ""},     {0x500, ""},
        {0x2007, "inner"}, {0x2008, "big"}, {0x100fff, "big"}, {0x101000, ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(name_at(&table, cases[i].address), cases[i].name);
    symbol_table_free(&table);
}

static void both_symbol_indexes_find_every_symbol(void **state)
{
    (void)state;
    static Elf64_Sym entries[3000];
    AUTO_TEXT struct text names = {0};
    text_add_char(&names, '\0');
    uint64_t seed = 7;
    for (size_t i = 1, address = 0; i < COUNT_OF(entries); i++) {
        uint64_t size = 1 + unit_random(&seed) % (i % 50 ? 300 : 70000);
        entries[i * 7 % COUNT_OF(entries)] =
            (Elf64_Sym){(uint32_t)names.length, STT_FUNC, 0, 1, address, size};
        text_printf(&names, "%.*s%zu%c", (int)(i % 21), "_ZN11SafepointSynchronize", i, '\0');
        address += size + 1;
    }
    struct symbol_table table = {.entries = {(const uint8_t *)entries, sizeof entries},
                                 .names = {(const uint8_t *)names.data, names.length}};
    for (size_t i = 1; i < COUNT_OF(entries); i++) {
        const char *name = names.data + entries[i].st_name;
        uint64_t address;
        assert_true(symbol_table_find(&table, name, &address));
        assert_int_equal(address, entries[i].st_value);
        assert_string_equal(name_at(&table, address + entries[i].st_size - 1), name);
        assert_string_equal(name_at(&table, address + entries[i].st_size), "");
    }
    symbol_table_free(&table);
}

static void assert_demangled(const char *symbol, const char *expected)
{
    struct arena arena = {0};
    struct native_function function;
    demangle_into(&function, symbol, &arena);
    assert_string_equal(function.name, expected ? expected : symbol);
    arena_free(&arena);
}

/* Each template argument holds the one before it twice. */
static void assert_explosion_is_refused(const char *start)
{
    AUTO_TEXT struct text symbol = {0};
    text_printf(&symbol, "%s1AI", start);
    for (int i = 0; i < 34; i++)
        text_add(&symbol, "S_I");
    text_add(&symbol, "iE");
    for (int i = 0; i < 34; i++)
        text_printf(&symbol, "S%c_E", i < 10 ? '0' + i : 'A' + i - 10);
    assert_demangled(text_string(&symbol), NULL);
}

static void names_are_demangled_within_bounds(void **state)
{
    (void)state;
    assert_demangled("_ZN7Monitor4waitEl.part.0", "Monitor::wait(long) [clone .part.0]");
    assert_demangled("_Z1fIJiiEEvDpT_", "void f<int, int>(int, int)");
    assert_demangled("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write");
    assert_demangled("_RNvCs1234_7mycrate3run", "mycrate::run");
    assert_demangled("_RNvC0u6f_5gaa", "::f\xc3\xb8\xc3\xb8");
    assert_demangled("i", NULL);
    assert_demangled("_Z", NULL);
    assert_explosion_is_refused("_Z1f");
    assert_explosion_is_refused("_Z1fDp");
    assert_demangled("_RNvC1a1bINvC1a1bFGzzzzzzzzz_EuE", NULL);
}

struct packed_file {
    Elf64_Ehdr header;
    Elf64_Shdr sections[2];
    Elf64_Chdr how;
    uint8_t packed[200];
};

static size_t inflated_size(struct packed_file contents)
{
    uint8_t *bytes = memcpy(alloc_bytes(sizeof contents), &contents, sizeof contents);
    struct elf_file *file = elf_file_adopt(bytes, sizeof contents);
    Elf64_Shdr section;
    size_t size = elf_section_at(file, 1, &section) ? elf_section_contents(file, &section).size : 0;
    elf_file_close(file);
    return size;
}

static void sections_inflate_only_to_their_stated_size(void **state)
{
    (void)state;
    static const uint8_t zeros[10000];
    struct packed_file file = {
        .header = {.e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB},
                   .e_shoff = offsetof(struct packed_file, sections),
                   .e_shentsize = sizeof(Elf64_Shdr),
                   .e_shnum = 2},
        .sections[1] = {.sh_flags = SHF_COMPRESSED, .sh_offset = offsetof(struct packed_file, how)},
    };
    for (uint32_t type = 1; type <= 2; type++) {
        uLongf size = sizeof file.packed;
        if (type == ELFCOMPRESS_ZLIB)
            compress(file.packed, &size, zeros, sizeof zeros);
        else
            size = ZSTD_compress(file.packed, size, zeros, sizeof zeros, 1);
        file.sections[1].sh_size = sizeof file.how + size;
        static const uint64_t claims[] = {10000, 9999, 10001, 0, 1 << 30, UINT64_MAX};
        for (size_t i = 0; i < COUNT_OF(claims); i++) {
            file.how = (Elf64_Chdr){.ch_type = type, .ch_size = claims[i]};
            assert_int_equal(inflated_size(file), i == 0 ? sizeof zeros : 0);
        }
    }
    file.sections[1] = (Elf64_Shdr){.sh_offset = 8, .sh_size = UINT64_MAX - 4};
    assert_int_equal(inflated_size(file), 0);
}

static void xz_stops_at_its_limit(void **state)
{
    (void)state;
    static const uint8_t zeros[300000];
    uint8_t packed[1000];
    size_t packed_size = 0;
    assert_int_equal(lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, NULL, zeros, sizeof zeros, packed,
                                             &packed_size, sizeof packed),
                     LZMA_OK);
    size_t size;
    uint8_t *bytes = decompress(COMPRESSION_XZ, (struct span){packed, packed_size}, 1 << 20, &size);
    assert_int_equal(size, sizeof zeros);
    assert_memory_equal(bytes, zeros, size);
    free(bytes);
    assert_null(
        decompress(COMPRESSION_XZ, (struct span){packed, packed_size}, sizeof zeros - 1, &size));
    assert_null(decompress(COMPRESSION_XZ, (struct span){packed, packed_size / 2}, 1 << 20, &size));
}

UNIT_GROUP(native_files, cmocka_unit_test(memory_alone_and_the_file_alone_give_the_same),
           cmocka_unit_test(only_loaded_code_becomes_a_module),
           cmocka_unit_test(data_files_that_a_core_lacks_are_not_missed),
           cmocka_unit_test(a_vdso_with_wild_headers_is_no_module),
           cmocka_unit_test(program_headers_may_lie_in_a_later_segment),
           cmocka_unit_test(a_file_truncated_while_mapped_gives_no_names),
           cmocka_unit_test(aliases_give_way_to_the_familiar_name),
           cmocka_unit_test(both_symbol_indexes_find_every_symbol),
           cmocka_unit_test(names_are_demangled_within_bounds),
           cmocka_unit_test(sections_inflate_only_to_their_stated_size),
           cmocka_unit_test(xz_stops_at_its_limit))
