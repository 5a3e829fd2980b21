/* Built with -DSPIN=NAME. Names of one length give libraries with the same layout. */
#ifndef SPIN
#define SPIN spin
#endif

static volatile unsigned work;

static __attribute__((noipa)) void SPIN(void)
{
    for (unsigned i = 0; i < 30000000; i++)
        work = work * 31 + i;
}

void entry(void);

void entry(void)
{
    SPIN();
    work++;
}
