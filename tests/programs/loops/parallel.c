/* OpenMP loops, marked as in kernels.c. */

void spread(double *a, const double *b, int n)
{
#pragma omp parallel for
    for (int i = 0; i < n; i++) { // spread{
        a[i] = 2 * b[i] + a[i];   // }spread
    }                             // }spread
}

double reduce(const double *a, long n)
{
    double sum = 0;
    // clang-format off
#pragma omp parallel for reduction(+ : sum) \
    schedule(static)
    // clang-format on
    for (long i = 0; i < n; i++) { // reduce{
        double x = a[i];
        sum += x * x; // }reduce
    }                 // }reduce
    return sum;
}

void sweep(int n, int m, double *out, const double *in)
{
#pragma omp parallel
    {
        double weight = in[0] / n;
#pragma omp for
        for (int i = 1; i < n; i++) {                                        // sweep{
            for (int j = 0; j < m; j++) {                                    // across{
                out[i * m + j] = weight * in[i * m + j] + in[i * m + j - m]; // }across }sweep
            }                                                                // }across }sweep
        }                                                                    // }sweep
    }
}

void uneven(double *a, const double *b, int n)
{
#pragma omp parallel for schedule(dynamic, 16)
    for (int i = 0; i < n; i++) { // uneven{
        double x = b[i];
        a[i] = x / (1 + x); // }uneven
    }                       // }uneven
}

float lanes(const float *a, int n)
{
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < n; i++) { // lanes{
        sum += a[i] * a[i];       // }lanes
    }                             // }lanes
    return sum;
}

int main(void)
{
    return 0;
}
