/* A second library, so that a stack can cross between two as often as a test needs. */
int relay(int (*function)(int), int crossings);

int relay(int (*function)(int), int crossings)
{
    return function(crossings - 1) + 1;
}
