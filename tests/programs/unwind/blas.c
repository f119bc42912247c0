/* A few small calls into OpenBLAS's assembly kernels, between two SIGUSR2. */
#include <signal.h>

enum { SIZE = 7, COLUMN_MAJOR = 102, PLAIN = 111, LEFT = 141, LOWER = 122, UNIT = 132 };

void cblas_dgemm(int, int, int, int, int, int, double, const double *, int, const double *, int,
                 double, double *, int);
void cblas_dtrsm(int, int, int, int, int, int, int, double, const double *, int, double *, int);
double cblas_ddot(int, const double *, int, const double *, int);

static void compute(void)
{
    static double a[SIZE * SIZE];
    static double b[SIZE * SIZE];
    static double c[SIZE * SIZE];
    cblas_dgemm(COLUMN_MAJOR, PLAIN, PLAIN, SIZE, SIZE, SIZE, 1, a, SIZE, b, SIZE, 2, c, SIZE);
    cblas_dtrsm(COLUMN_MAJOR, LEFT, LOWER, PLAIN, UNIT, SIZE, SIZE, 1, a, SIZE, b, SIZE);
    c[0] = cblas_ddot(SIZE * SIZE, a, 1, b, 1);
}

int main(void)
{
    compute();
    raise(SIGUSR2);
    compute();
    raise(SIGUSR2);
    return 0;
}
