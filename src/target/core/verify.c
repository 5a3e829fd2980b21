#include "target/core/verify.h"

#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/cleanup.h"

enum {
    BLOCK_BYTES = 64 * 1024,
    LARGEST_PAGE = 64 * 1024,
    /* Data that the process may have written is compared in this many blocks of each mapping. */
    SAMPLED_BLOCKS = 256,
    ENOUGH_WORDS = 64,
    AGREEING_PERCENT = 75,
};

struct comparison {
    const struct core_image *image;
    int descriptor;
    uint8_t in_core[BLOCK_BYTES];
    uint8_t in_file[BLOCK_BYTES];
};

struct elf_file *head_in_core(const struct core_image *image, struct mapped_ranges ranges)
{
    return ranges.items->file_offset ? NULL : core_image_head(image, ranges.items->start);
}

const Elf64_Phdr *segment_of_range(const struct elf_file *head, struct mapped_ranges ranges,
                                   const struct file_range *range)
{
    uint64_t bias = elf_load_bias(head->segments, ranges.items->start);
    /* Where two segments share a page, the later one was mapped over the earlier. */
    for (size_t i = head->segments.count; i-- > 0;) {
        const Elf64_Phdr *segment = &head->segments.items[i];
        uint64_t address = bias + segment->p_vaddr;
        if (segment->p_type == PT_LOAD &&
            address - segment->p_offset == range->start - range->file_offset &&
            address < range->end && range->start < address + segment->p_filesz)
            return segment;
    }
    return NULL;
}

static enum verdict refuse(struct error *reason, const char *words)
{
    fail(reason, ERROR_DAMAGED, "%s", words);
    return VERDICT_REFUSED;
}

/* Loads the block at `address` from both sides, and gives the length that both hold. */
static size_t load_block(struct comparison *comparison, const struct file_range *range,
                         uint64_t address)
{
    size_t size = core_image_read(comparison->image, address, comparison->in_core,
                                  MIN((uint64_t)BLOCK_BYTES, range->end - address));
    return read_at(comparison->descriptor, range->file_offset + (address - range->start),
                   comparison->in_file, size);
}

static bool range_is_equal(struct comparison *comparison, const struct file_range *range,
                           struct error *reason)
{
    size_t size;
    for (uint64_t address = range->start; (size = load_block(comparison, range, address));
         address += size) {
        if (memcmp(comparison->in_core, comparison->in_file, size) == 0)
            continue;
        size_t at = 0;
        while (comparison->in_core[at] == comparison->in_file[at])
            at++;
        return fail(reason, ERROR_DAMAGED,
                    "differs from the file that was mapped: it has no build id, and at offset "
                    "0x%" PRIx64 " it holds 0x%02x where the core has 0x%02x",
                    range->file_offset + (address - range->start) + at, comparison->in_file[at],
                    comparison->in_core[at]);
    }
    return true;
}

static bool holds_all_segments(int descriptor, const struct elf_file *head)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return false;
    VEC_EACH(&head->segments, segment)
        if (segment->p_offset + segment->p_filesz > (uint64_t)status.st_size)
            return false;
    return true;
}

static enum verdict verify_library(struct comparison *comparison, struct mapped_ranges ranges,
                                   const struct elf_file *expected, struct error *reason)
{
    AUTO_ELF struct elf_file *found = elf_head_read(comparison->descriptor);
    if (!found)
        return refuse(reason, "differs from the file that was mapped: it is no 64-bit ELF file");
    AUTO_FREE char *found_id = build_id_text(elf_file_build_id(found));
    AUTO_FREE char *expected_id = build_id_text(elf_file_build_id(expected));
    if (strcmp(found_id, expected_id) != 0) {
        fail(reason, ERROR_DAMAGED,
             "differs from the file that was mapped: it has %s%s, and %s%s was expected",
             *found_id ? "build id " : "no build id", found_id, *expected_id ? "build id " : "none",
             expected_id);
        return VERDICT_REFUSED;
    }
    /* A debug file has the build id too, but none of the code. */
    if (!elf_segments_equal(found->segments, expected->segments))
        return refuse(reason, "differs from the file that was mapped: its program headers are not "
                              "those in the core");
    if (!holds_all_segments(comparison->descriptor, found))
        return refuse(reason, "differs from the file that was mapped: it is cut short");
    for (size_t i = 0; !*found_id && i < ranges.count; i++) {
        const Elf64_Phdr *segment = segment_of_range(expected, ranges, &ranges.items[i]);
        if (segment && !(segment->p_flags & PF_W) &&
            !range_is_equal(comparison, &ranges.items[i], reason))
            return VERDICT_REFUSED;
    }
    return VERDICT_SAME;
}

static uint64_t page_size_of(struct mapped_ranges ranges)
{
    uint64_t bits = LARGEST_PAGE;
    for (size_t i = 0; i < ranges.count; i++)
        bits |= ranges.items[i].start | ranges.items[i].end;
    return bits & -bits;
}

/* Whether some mapping starts, and some mapping ends, just where the segment would. */
static bool is_mapped_exactly(const struct elf_file *head, const Elf64_Phdr *segment,
                              struct mapped_ranges ranges)
{
    uint64_t page_mask = page_size_of(ranges) - 1;
    uint64_t address = elf_load_bias(head->segments, ranges.items->start) + segment->p_vaddr;
    bool starts = false;
    bool ends = false;
    VEC_EACH(&ranges, range) {
        starts |= range->start == (address & ~page_mask) &&
                  range->file_offset == (segment->p_offset & ~page_mask);
        ends |= range->end == ((address + segment->p_filesz + page_mask) & ~page_mask);
    }
    return starts && ends;
}

/* All that a cut core may have left of a library is the sizes of its mappings. */
static enum verdict verify_layout(int descriptor, struct mapped_ranges ranges,
                                  const struct elf_file *head, struct error *reason)
{
    bool fits = holds_all_segments(descriptor, head);
    VEC_EACH(&head->segments, segment)
        if (fits && segment->p_type == PT_LOAD && segment->p_filesz)
            fits = is_mapped_exactly(head, segment, ranges);
    return fits ? VERDICT_PLAUSIBLE
                : refuse(reason, "differs from the file that was mapped: its segments do not "
                                 "have the sizes that the core lists");
}

struct tally {
    uint64_t absent_start, absent_end; /* the largest mapping that the core left out */
    uint64_t words, agreeing;
    uint64_t moved; /* words that point into that mapping on both sides, but to different places */
};

static void tally_word(struct tally *tally, uint64_t in_file, uint64_t in_core)
{
    uint64_t absent_size = tally->absent_end - tally->absent_start;
    /* Zeros agree by chance, and are what the VM fills in. */
    tally->words += in_file != 0;
    tally->agreeing += in_file != 0 && in_file == in_core;
    tally->moved += in_file != in_core && in_file - tally->absent_start < absent_size &&
                    in_core - tally->absent_start < absent_size;
}

static void tally_range(struct comparison *comparison, const struct file_range *range,
                        struct tally *tally)
{
    uint64_t length = range->end - range->start;
    uint64_t stride = (length / BLOCK_BYTES / SAMPLED_BLOCKS + 1) * BLOCK_BYTES;
    for (uint64_t block = 0; block <= (length - 1) / stride; block++) {
        size_t size = load_block(comparison, range, range->start + block * stride);
        for (size_t at = 0; at + sizeof(uint64_t) <= size; at += sizeof(uint64_t))
            tally_word(tally, load_u64(comparison->in_file + at),
                       load_u64(comparison->in_core + at));
    }
}

static void find_largest_absent(const struct core_image *image, struct mapped_ranges ranges,
                                struct tally *tally)
{
    VEC_EACH(&ranges, range) {
        const struct core_segment *segment = core_segment_at(image, range->start);
        if ((!segment || !segment->written) &&
            range->end - range->start > tally->absent_end - tally->absent_start) {
            tally->absent_start = range->start;
            tally->absent_end = range->end;
        }
    }
}

/*
 * A core holds those regions of a CDS archive that the VM wrote to. It changes a few percent of
 * their words, but never aims a pointer into the read-only region somewhere else in that region.
 */
static enum verdict verify_data(struct comparison *comparison, struct mapped_ranges ranges,
                                struct error *reason)
{
    struct tally tally = {0};
    find_largest_absent(comparison->image, ranges, &tally);
    for (size_t i = 0; i < ranges.count; i++)
        tally_range(comparison, &ranges.items[i], &tally);
    if (tally.words < ENOUGH_WORDS)
        return refuse(reason, "cannot be checked: the core holds too few of its bytes");
    if (tally.agreeing * 100 < tally.words * AGREEING_PERCENT)
        fail(reason, ERROR_DAMAGED,
             "differs from the file that was mapped: of the bytes that the core holds too, %d%% "
             "agree, and at least %d%% were expected",
             (int)(tally.agreeing * 100 / tally.words), AGREEING_PERCENT);
    else if (tally.moved)
        fail(reason, ERROR_DAMAGED,
             "differs from the file that was mapped: %" PRIu64 " of its pointers are not those in "
             "the core",
             tally.moved);
    else
        return VERDICT_SAME;
    return VERDICT_REFUSED;
}

enum verdict core_verify(const struct core_image *image, struct mapped_ranges ranges,
                         int descriptor, struct error *reason)
{
    struct comparison comparison = {.image = image, .descriptor = descriptor};
    AUTO_ELF struct elf_file *expected = head_in_core(image, ranges);
    if (expected)
        return verify_library(&comparison, ranges, expected, reason);
    AUTO_ELF struct elf_file *found = ranges.items->file_offset ? NULL : elf_head_read(descriptor);
    if (found)
        return verify_layout(descriptor, ranges, found, reason);
    return verify_data(&comparison, ranges, reason);
}
