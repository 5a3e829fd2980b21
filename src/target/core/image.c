#include "target/core/image.h"

#include <sys/param.h>

#include "base/cleanup.h"
#include "base/size.h"
#include "target/core/identify.h"

enum {
    SEGMENT_LIMIT = 4 * 1024 * 1024,
    HEADER_BATCH = 256,
    NOTE_BYTES_LIMIT = 1 << 30, /* a thread's notes take up to 12 KiB */
    TRAILER_BYTES = 1 << 20,    /* enough to reach the checksum of compressed data */
};

typedef VEC(Elf64_Phdr) header_list;

static uint64_t saturating_sum(uint64_t a, uint64_t b)
{
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

static uint64_t bytes_held(const struct core_image *image, const Elf64_Phdr *header)
{
    uint64_t size = image->input.size;
    return header->p_offset < size ? MIN(header->p_filesz, size - header->p_offset) : 0;
}

/*
 * Beyond 65,534 segments the count is in a section header at the end of the file, which a cut
 * core lacks. But the table ends where the first segment's data starts.
 */
static bool read_headers(struct core_image *image, const Elf64_Ehdr *elf, header_list *headers,
                         struct error *error)
{
    bool uncounted = elf->e_phnum == PN_XNUM;
    size_t count = uncounted ? SEGMENT_LIMIT : elf->e_phnum;
    while (headers->count < count) {
        Elf64_Phdr batch[HEADER_BATCH];
        uint64_t offset = elf->e_phoff + headers->count * sizeof *batch;
        if (!core_input_reach(&image->input, offset + sizeof batch, error))
            return false;
        size_t got = read_at(image->input.descriptor, offset, batch, sizeof batch) / sizeof *batch;
        if (!got)
            return fail(error, ERROR_DAMAGED,
                        "%s is a core cut short after %s, inside its table of contents, so "
                        "nothing survives: raise `ulimit -c` for the next one",
                        image->input.path, size_in_words(image->input.size).text);
        for (size_t i = 0; i < got && headers->count < count; i++) {
            VEC_PUSH(headers, batch[i]);
            if (uncounted && batch[i].p_filesz && batch[i].p_offset > elf->e_phoff)
                count = MIN(count, (batch[i].p_offset - elf->e_phoff) / sizeof *batch);
        }
    }
    return true;
}

static int by_start(const void *left, const void *right)
{
    uint64_t a = ((const Elf64_Phdr *)left)->p_vaddr;
    uint64_t b = ((const Elf64_Phdr *)right)->p_vaddr;
    return (a > b) - (a < b);
}

static void collect_segments(struct core_image *image, header_list *headers)
{
    if (headers->count)
        qsort(headers->items, headers->count, sizeof *headers->items, by_start);
    uint64_t reached = 0;
    VEC_EACH(headers, header) {
        if (header->p_type != PT_LOAD || !header->p_memsz || header->p_vaddr < reached ||
            header->p_memsz > UINT64_MAX - header->p_vaddr)
            continue;
        reached = header->p_vaddr + header->p_memsz;
        VEC_PUSH(&image->segments, {.start = header->p_vaddr,
                                    .end = reached,
                                    .offset = header->p_offset,
                                    .written = MIN(header->p_filesz, header->p_memsz),
                                    .held = MIN(bytes_held(image, header), header->p_memsz),
                                    .flags = header->p_flags});
    }
}

static void read_notes(struct core_image *image, header_list *headers)
{
    uint64_t budget = NOTE_BYTES_LIMIT;
    image->notes_intact = true;
    VEC_EACH(headers, header) {
        if (header->p_type != PT_NOTE)
            continue;
        /* The kernel writes its notes first, and gdb after the memory. */
        if (image->segments.count && header->p_offset > image->segments.items->offset)
            image->notes.summary.from_debugger = true;
        size_t size = MIN(bytes_held(image, header), budget);
        budget -= size;
        AUTO_FREE uint8_t *bytes = alloc_bytes(size + 1);
        size = read_at(image->input.descriptor, header->p_offset, bytes, size);
        if (!core_notes_parse(&image->notes, image->cpu, (struct span){bytes, size}) ||
            size < header->p_filesz)
            image->notes_intact = false;
    }
    core_notes_sort(&image->notes);
}

static bool load(struct core_image *image, header_list *headers, struct error *error)
{
    struct core_input *input = &image->input;
    Elf64_Ehdr elf;
    if (read_at(input->descriptor, 0, &elf, sizeof elf) != sizeof elf ||
        elf.e_phentsize != sizeof(Elf64_Phdr) || !elf.e_phnum || elf.e_phoff > UINT32_MAX)
        return fail(error, ERROR_DAMAGED,
                    "%s is a core with a damaged ELF header: get another copy", input->path);
    if (!read_headers(image, &elf, headers, error))
        return false;
    VEC_EACH(headers, header)
        if (header->p_filesz && (header->p_type == PT_LOAD || header->p_type == PT_NOTE))
            image->whole_size =
                MAX(image->whole_size, saturating_sum(header->p_offset, header->p_filesz));
    uint64_t trailer = TRAILER_BYTES + headers->count * sizeof(Elf64_Shdr);
    if (!core_input_reach(input, saturating_sum(image->whole_size, trailer), error))
        return false;
    core_input_finish(input);
    collect_segments(image, headers);
    read_notes(image, headers);
    image->notes.summary.missing_bytes = image->whole_size - MIN(image->whole_size, input->size);
    return true;
}

bool core_image_open(struct core_image *image, struct error *error)
{
    image->cpu = core_identify(&image->input, error);
    header_list headers = {0};
    bool loaded = image->cpu && load(image, &headers, error);
    VEC_FREE(&headers);
    return loaded;
}

void core_image_close(struct core_image *image)
{
    core_input_close(&image->input);
    VEC_FREE(&image->segments);
    core_notes_free(&image->notes);
}

const struct core_segment *core_segment_from(const struct core_image *image, uint64_t address)
{
    size_t first = 0;
    for (size_t count = image->segments.count; count > 0;) {
        size_t half = count / 2;
        bool before = image->segments.items[first + half].end <= address;
        first += before ? half + 1 : 0;
        count = before ? count - half - 1 : half;
    }
    return first < image->segments.count ? &image->segments.items[first] : NULL;
}

const struct core_segment *core_segment_at(const struct core_image *image, uint64_t address)
{
    const struct core_segment *segment = core_segment_from(image, address);
    return segment && segment->start <= address ? segment : NULL;
}

size_t core_image_read(const struct core_image *image, uint64_t address, void *buffer, size_t size)
{
    size_t done = 0;
    while (done < size) {
        const struct core_segment *segment = core_segment_at(image, address + done);
        uint64_t inside = segment ? address + done - segment->start : 0;
        if (!segment || inside >= segment->held)
            break;
        size_t wanted = MIN(size - done, segment->held - inside);
        size_t got = read_at(image->input.descriptor, segment->offset + inside,
                             (uint8_t *)buffer + done, wanted);
        done += got;
        if (got < wanted)
            break;
    }
    return done;
}

struct elf_file *core_image_head(const struct core_image *image, uint64_t address)
{
    uint8_t page[ELF_HEAD_BYTES];
    return elf_head_copy(page, core_image_read(image, address, page, sizeof page));
}
