/* Whole commands on a pack. */
#include "fuzz.h"

#include "base/cleanup.h"
#include "cli/commands/commands.h"
#include "pack/format/container.h"

static void run_on(struct span file, uint64_t choice)
{
    static const char script[] =
        "pss\nfindings\nwhy\nbt full\nrewalk\nregisters\nlocks\nprint this\nup 6\ninfo frame\n"
        "bytecode\nlist\nlocals\nprint slot0\ndisassemble\nx $sp 32\npns $sp $fp $pc\nlibraries\n"
        "thread mounted\nrewalk\nthread parked-0\nrewalk\nthread signal\nup 4\nregisters\nrewalk";
    AUTO_CLOSE int descriptor = fuzz_file(file);
    AUTO_FREE char *path = alloc_printf("/proc/self/fd/%d", descriptor);
    switch (choice % 6) {
    case 0:
        fuzz_command(command_dump, (const char *[]){"jpns", "--locals", "--group", path, NULL});
        break;
    case 1:
        fuzz_command(command_why, (const char *[]){"jpns", "why", path, NULL});
        fuzz_command(command_why, (const char *[]){"jpns", "why", "-fjson", path, NULL});
        break;
    case 2:
        fuzz_command(command_dump,
                     (const char *[]){"jpns", "-fjson", "--locals", "--virtual", path, NULL});
        break;
    case 3:
        fuzz_command(command_dump, (const char *[]){"jpns", "-fjstack", "--virtual", path, NULL});
        break;
    case 4:
        fuzz_command(command_repl,
                     (const char *[]){"jpns", "repl", "--virtual", "-c", script, path, NULL});
        break;
    default:
        fuzz_command(command_pack, (const char *[]){"jpns", "pack", "-o/dev/null", path, NULL});
    }
}

FUZZ_TARGET(pack_file)
{
    run_on(input, input.size);
}

/* A byte that picks the command, then each part's kind, size and unpacked bytes. */
FUZZ_TARGET(pack)
{
    uint64_t choice = fuzz_take_number(&input, 1);
    part_list parts = {0};
    while (input.size) {
        enum part_kind kind = (enum part_kind)fuzz_take_number(&input, 1);
        struct span bytes = fuzz_take(&input, fuzz_take_number(&input, 4));
        text_add_bytes(parts_add(&parts, kind), bytes.bytes, bytes.size);
    }
    AUTO_TEXT struct text file = {0};
    struct error error;
    if (container_write(&parts, false, &file, &error))
        run_on((struct span){(const uint8_t *)file.data, file.length}, choice);
    parts_free(&parts);
}
