#include "native/section_view.h"

#include <stdlib.h>

#include "base/alloc.h"

enum {
    VIEWED_LIMIT = 16,
    NAME_SIZE = 32,
    FIRST_VIEWED = 2, /* after the null section and the names */
};

struct view_image {
    Elf64_Ehdr header;
    Elf64_Shdr sections[FIRST_VIEWED + VIEWED_LIMIT];
    char names[1 + VIEWED_LIMIT][NAME_SIZE];
};

static struct view_image *new_image(uint16_t elf_machine)
{
    struct view_image *image = NEW(struct view_image);
    image->header = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_machine = elf_machine,
        .e_version = EV_CURRENT,
        .e_shoff = offsetof(struct view_image, sections),
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = FIRST_VIEWED,
        .e_shstrndx = 1,
    };
    image->sections[1] = (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                      .sh_offset = offsetof(struct view_image, names),
                                      .sh_size = sizeof image->names};
    return image;
}

static bool point_at(Elf_Data *data, struct span contents)
{
    if (data) {
        data->d_buf = (void *)contents.bytes;
        data->d_size = contents.size;
    }
    return data != NULL;
}

bool section_view_open(struct section_view *view, uint16_t elf_machine,
                       const struct viewed_section *sections, size_t count)
{
    struct view_image *image = new_image(elf_machine);
    struct span contents[VIEWED_LIMIT];
    size_t shown = 0;
    for (size_t i = 0; i < count && shown < VIEWED_LIMIT; i++) {
        if (!sections[i].contents.size)
            continue;
        contents[shown++] = sections[i].contents;
        strncpy(image->names[shown], sections[i].name, NAME_SIZE - 1);
        /* One byte of the header stands in until the data is pointed at the real contents. */
        image->sections[image->header.e_shnum++] =
            (Elf64_Shdr){.sh_name = (uint32_t)(shown * NAME_SIZE),
                         .sh_type = SHT_PROGBITS,
                         .sh_addr = sections[i].file_address,
                         .sh_size = 1};
    }
    elf_version(EV_CURRENT);
    *view = (struct section_view){elf_memory((char *)image, sizeof *image), image};
    bool done = view->elf != NULL;
    for (size_t i = 0; done && i < shown; i++) {
        Elf_Scn *section = elf_getscn(view->elf, FIRST_VIEWED + i);
        done = point_at(elf_getdata(section, NULL), contents[i]) &&
               point_at(elf_rawdata(section, NULL), contents[i]);
    }
    if (!done)
        section_view_close(view);
    return done;
}

void section_view_close(struct section_view *view)
{
    elf_end(view->elf);
    free(view->image);
    *view = (struct section_view){0};
}
