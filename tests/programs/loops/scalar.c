/* Scalar loops that compilers build with packed logic, shuffles and conversions. */
#include <math.h>

double signs(const double *a, const int *b, int n)
{
    double x = 0;
    for (int i = 0; i < n; i++) {
        x = -fabs(x * a[i]) / copysign(b[i], x);
    }
    return x;
}

double from_unsigned(const unsigned long *a, int n)
{
    double x = 0;
    for (int i = 0; i < n; i++) {
        x = x / 3 + (double)a[i];
    }
    return x;
}

int main(void)
{
    return 0;
}
