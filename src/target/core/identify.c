#include "target/core/identify.h"

#include "base/size.h"
#include "elf/file.h"

enum {
    SAMPLE_BYTES = 4096,
    ANYWHERE = -1
};

struct file_kind {
    const char *name;
    const char *advice;
};

static const char general_advice[] = "give a core file or the pid of a JVM";
static const char hs_err_advice[] =
    "it is text to read; its \"Core dump\" line says where the core went, if one was written";
static const char unpack_advice[] = "if it holds a core, unpack that first";

static const struct signature {
    int offset;
    const char *mark;
    struct file_kind kind;
} signatures[] = {
    {0,
     "JAVA PROFILE 1.0",
     {"a Java heap dump (hprof)", "open it with a heap analyser such as Eclipse MAT"}},
    {0, "FLR", {"a Java Flight Recorder file", "read it with `jfr print`"}},
    {0, "\xca\xfe\xba\xbe", {"a Java class file", general_advice}},
    {0, "\xca\xfe\xc0\xc0", {"a JVM's hsperfdata file", general_advice}},
    {0, "\xa2\xab\x0b\xf0", {"a CDS archive", general_advice}},
    {0, "PK\3\4", {"a zip or jar archive", unpack_advice}},
    {0, "BZh", {"compressed with bzip2", unpack_advice}},
    {0, "7z\xbc\xaf", {"a 7-Zip archive", unpack_advice}},
    {0, "\x02\x21\x4c\x18", {"compressed in lz4's legacy format", unpack_advice}},
    {257, "ustar", {"a tar archive", unpack_advice}},
    {0, "MDMP", {"a minidump", "jpns reads the ELF cores of Linux"}},
    {0, "\xcf\xfa\xed\xfe", {"a Mach-O file from macOS", "jpns reads the ELF cores of Linux"}},
    {0,
     "ProblemType: ",
     {"an apport crash report", "`apport-unpack FILE DIR` leaves the core in DIR/CoreDump"}},
    {ANYWHERE,
     "has been detected by the Java Runtime Environment",
     {"a HotSpot error log (hs_err)", hs_err_advice}},
    {ANYWHERE,
     "insufficient memory for the Java Runtime Environment",
     {"a HotSpot error log (hs_err)", hs_err_advice}},
    {ANYWHERE, "Full thread dump ", {"a Java thread dump", "it is text to read"}},
};

static bool has_signature(const uint8_t *bytes, size_t size, const struct signature *signature)
{
    size_t length = strlen(signature->mark);
    if (signature->offset == ANYWHERE)
        return memmem(bytes, size, signature->mark, length) != NULL;
    return (size_t)signature->offset + length <= size &&
           memcmp(bytes + signature->offset, signature->mark, length) == 0;
}

static struct file_kind foreign_kind(const uint8_t *bytes, size_t size)
{
    if (!size)
        return (struct file_kind){
            "empty", "if it should be one, check `ulimit -c` and the free space where it was made"};
    for (size_t i = 0; i < COUNT_OF(signatures); i++)
        if (has_signature(bytes, size, &signatures[i]))
            return signatures[i].kind;
    return (struct file_kind){memchr(bytes, 0, size) ? "data of an unknown kind" : "a text file",
                              general_advice};
}

static const char *elf_kind(const uint8_t *bytes, size_t size, const Elf64_Ehdr *header)
{
    if (header->e_type == ET_REL)
        return "an object file";
    if (header->e_type != ET_EXEC && header->e_type != ET_DYN)
        return "an ELF file of an unknown type";
    if (header->e_type == ET_EXEC)
        return "an executable";
    if (header->e_ident[EI_CLASS] != ELFCLASS64)
        return "an executable or a shared library";
    AUTO_ELF struct elf_file *head = elf_head_copy(bytes, size);
    return head && elf_segment_of_type(head->segments, PT_INTERP) ? "an executable"
                                                                  : "a shared library";
}

static const struct cpu *refuse(const struct core_input *input, struct file_kind kind,
                                struct error *error)
{
    if (input->compression)
        fail(error, ERROR_DAMAGED, "%s (unpacked with %s) is %s, not a core file: %s", input->path,
             input->compression, kind.name, kind.advice);
    else
        fail(error, ERROR_DAMAGED, "%s is %s, not a core file: %s", input->path, kind.name,
             kind.advice);
    return NULL;
}

static const struct cpu *core_cpu(const struct core_input *input, const Elf64_Ehdr *header,
                                  struct error *error)
{
    static const char supported[] = "jpns reads 64-bit cores from x86-64 and aarch64; try gdb";
    const struct cpu *cpu = cpu_for_machine(header->e_machine);
    if (header->e_ident[EI_CLASS] != ELFCLASS64)
        fail(error, ERROR_UNSUPPORTED, "%s is the core of a 32-bit process: %s", input->path,
             supported);
    else if (header->e_ident[EI_DATA] != ELFDATA2LSB)
        fail(error, ERROR_UNSUPPORTED, "%s is a core from a big-endian CPU: %s", input->path,
             supported);
    else if (!cpu)
        fail(error, ERROR_UNSUPPORTED, "%s is a core from another CPU (ELF machine %d): %s",
             input->path, header->e_machine, supported);
    else
        return cpu;
    return NULL;
}

const struct cpu *core_identify(struct core_input *input, struct error *error)
{
    uint8_t bytes[SAMPLE_BYTES];
    if (!core_input_reach(input, sizeof bytes, error))
        return NULL;
    size_t size = read_at(input->descriptor, 0, bytes, sizeof bytes);
    Elf64_Ehdr header;
    if (input->compression && (input->damaged || !size) && size < sizeof header) {
        fail(error, ERROR_DAMAGED, "%s is %s data that is %s: get another copy", input->path,
             input->compression, input->damaged ? "damaged" : "empty or cut short");
        return NULL;
    }
    if (size < SELFMAG || memcmp(bytes, ELFMAG, SELFMAG) != 0)
        return refuse(input, foreign_kind(bytes, size), error);
    if (size < sizeof header) {
        fail(error, ERROR_DAMAGED, "%s is an ELF file cut short after %s: get a whole copy",
             input->path, size_in_words(size).text);
        return NULL;
    }
    memcpy(&header, bytes, sizeof header);
    if (header.e_ident[EI_DATA] == ELFDATA2MSB)
        header.e_type = __builtin_bswap16(header.e_type);
    if (header.e_type != ET_CORE)
        return refuse(input, (struct file_kind){elf_kind(bytes, size, &header), general_advice},
                      error);
    return core_cpu(input, &header, error);
}
