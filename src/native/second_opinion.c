#include "native/second_opinion.h"

void second_opinion_free(struct second_opinion *opinion)
{
    free(opinion);
}
