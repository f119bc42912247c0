/* --gc-sections drops `unused`, whose debug information then spans the addresses of `main`. */
volatile long sink;

#define TEN(statement)                                                                             \
    statement statement statement statement statement statement statement statement statement      \
        statement

static inline __attribute__((always_inline)) void step(void)
{
    sink = sink * 3 + 1;
}

void unused(void)
{
    TEN(TEN(TEN(step();)))
}

int main(void) /* declares main */
{
    sink = sink / 7 + sink % 11;
    return (int)sink;
}
