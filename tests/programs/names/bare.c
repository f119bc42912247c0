/* Needs no C library, so it builds for any target. Without symbols and unwind tables, each of
 * these functions must be found in another way. */
#define KEPT __attribute__((noinline))

volatile long sink;

int imported(int value);

KEPT static void called(int count)
{
    for (int i = 0; i < count; i++) {
        sink += i;
    }
}

KEPT static long with_switch(long value)
{
    switch (value) {
    case 0:
        return sink * 3;
    case 1:
        return sink / 7;
    case 2:
        return sink ^ 9;
    case 3:
        return -sink;
    case 4:
        return sink % 11;
    case 5:
        return sink << sink;
    default:
        return sink + value;
    }
}

KEPT static long with_labels(long value)
{
    static void *const labels[] = {&&first, &&second, &&third};
    goto *labels[value];
first:
    return sink + 1;
second:
    return sink * 5;
third:
    return sink / 3;
}

KEPT static long pointed_to(long value)
{
    return value > sink ? value * 7 : sink / value;
}

long (*volatile pointer)(long) = pointed_to;

int entry(int count)
{
    called(count);
    return imported((int)(with_switch(count) + with_labels(count))) + 1;
}
