#include "report/dump/formats.h"
#include "report/dump/heap_note.h"
#include "report/findings/findings.h"

void write_why(struct writer *writer, const struct dump *dump, bool color)
{
    VEC_EACH(&dump->findings, finding) {
        text_add_finding(&writer->text, dump, finding, color);
        text_add_char(&writer->text, '\n');
    }
    text_add_heap_note(&writer->text, dump);
}
