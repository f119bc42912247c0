/* Small loops with known work. KERNELS in tests/corpus.py says what one iteration of each does. */

typedef struct {
    double re, im;
} pair;

typedef struct {
    double x, y, z;
} point;

typedef struct node {
    const struct node *next;
} node;

void copy(long n, double *restrict a, const double *restrict b)
{
    for (long i = 0; i < n; i++) {
        a[i] = b[i];
    }
}

void fill(long n, float *restrict a, float s)
{
    for (long i = 0; i < n; i++) {
        a[i] = s;
    }
}

void scaled(long n, double *restrict a, const double *restrict b, double s)
{
    for (long i = 0; i < n; i++) {
        a[i] = s * b[i];
    }
}

void add_float(long n, float *restrict a, const float *restrict b, const float *restrict c)
{
    for (long i = 0; i < n; i++) {
        a[i] = b[i] + c[i];
    }
}

void triad(long n, double *restrict a, const double *restrict b, const double *restrict c, double s)
{
    for (long i = 0; i < n; i++) {
        a[i] = b[i] + s * c[i];
    }
}

void axpy_float(long n, float *restrict a, const float *restrict b, float s)
{
    for (long i = 0; i < n; i++) {
        a[i] += s * b[i];
    }
}

void may_overlap(long n, double *a, const double *b, double s)
{
    for (long i = 0; i < n; i++) {
        a[i] = b[i] + s;
    }
}

void horner(long n, double *restrict a, const double *restrict b, double s, double t)
{
    for (long i = 0; i < n; i++) {
        a[i] = ((b[i] + s) * b[i] + t) * b[i] + s;
    }
}

void two_results(long n, double *restrict a, double *restrict b, const double *restrict c,
                 const double *restrict d)
{
    for (long i = 0; i < n; i++) {
        a[i] = c[i] + d[i];
        b[i] = c[i] * d[i];
    }
}

double total(long n, const double *restrict a)
{
    double s = 0;
    for (long i = 0; i < n; i++) {
        s += a[i];
    }
    return s;
}

double dot(long n, const double *restrict a, const double *restrict b)
{
    double s = 0;
    for (long i = 0; i < n; i++) {
        s += a[i] * b[i];
    }
    return s;
}

float norm_float(long n, const float *restrict a)
{
    float s = 0;
    for (long i = 0; i < n; i++) {
        s += a[i] * a[i];
    }
    return s;
}

int total_int(long n, const int *restrict a)
{
    int s = 0;
    for (long i = 0; i < n; i++) {
        s += a[i];
    }
    return s;
}

double sparse_dot(long n, const double *restrict a, const double *restrict b,
                  const int *restrict at)
{
    double s = 0;
    for (long i = 0; i < n; i++) {
        s += a[i] * b[at[i]];
    }
    return s;
}

void stencil3(long n, double *restrict a, const double *restrict b, double s)
{
    for (long i = 0; i < n; i++) {
        a[i] = s * (b[i - 1] + b[i] + b[i + 1]);
    }
}

void difference_float(long n, float *restrict a, const float *restrict b)
{
    for (long i = 0; i < n; i++) {
        a[i] = b[i + 1] - b[i];
    }
}

void stencil5(long n, double *restrict a, const double *restrict b, long m)
{
    for (long j = 1; j < n - 1; j++) {
        for (long i = 1; i < m - 1; i++) {
            long at = j * m + i;
            a[at] = b[at - 1] + b[at + 1] + b[at - m] + b[at + m];
        }
    }
}

void stride2(long n, double *restrict a, const double *restrict b, double s)
{
    for (long i = 0; i < n; i++) {
        a[i] = s * b[2 * i];
    }
}

void stride5_store(long n, float *restrict a, const float *restrict b, float s)
{
    for (long i = 0; i < n; i++) {
        a[5 * i] = s * b[i];
    }
}

void column(long n, double *restrict a, const double (*restrict b)[100], double s)
{
    for (long i = 0; i < n; i++) {
        a[i] = s + b[i][7];
    }
}

void column_of_any(long n, double *restrict a, const double *restrict b, long m, double s)
{
    for (long i = 0; i < n; i++) {
        a[i] = s + b[i * m];
    }
}

void reverse(long n, double *restrict a, const double *restrict b, double s)
{
    for (long i = 0; i < n; i++) {
        a[i] = s * b[n - 1 - i];
    }
}

void backwards_float(long n, float *restrict a, const float *restrict b)
{
    for (long i = n - 1; i >= 0; i--) {
        a[i] += b[i];
    }
}

void gather(long n, double *restrict a, const double *restrict b, const int *restrict at, double s)
{
    for (long i = 0; i < n; i++) {
        a[i] = s * b[at[i]];
    }
}

void scatter_float(long n, float *restrict a, const float *restrict b, const int *restrict at,
                   float s)
{
    for (long i = 0; i < n; i++) {
        a[at[i]] = s * b[i];
    }
}

void histogram(long n, double *restrict a, const double *restrict b, const int *restrict at)
{
    for (long i = 0; i < n; i++) {
        a[at[i]] += b[i];
    }
}

void divide(long n, double *restrict a, const double *restrict b, const double *restrict c)
{
    for (long i = 0; i < n; i++) {
        a[i] = b[i] / c[i];
    }
}

void root(long n, double *restrict a, const double *restrict b)
{
    for (long i = 0; i < n; i++) {
        a[i] = __builtin_sqrt(b[i]);
    }
}

void widen(long n, double *restrict a, const float *restrict b, double s)
{
    for (long i = 0; i < n; i++) {
        a[i] = s * b[i];
    }
}

void narrow(long n, float *restrict a, const double *restrict b, double s)
{
    for (long i = 0; i < n; i++) {
        a[i] = (float)(s + b[i]);
    }
}

void from_int(long n, float *restrict a, const int *restrict b)
{
    for (long i = 0; i < n; i++) {
        a[i] = (float)b[i];
    }
}

void add_int(long n, int *restrict a, const int *restrict b, const int *restrict c)
{
    for (long i = 0; i < n; i++) {
        a[i] = b[i] + c[i];
    }
}

void xor_bytes(long n, unsigned char *restrict a, const unsigned char *restrict b)
{
    for (long i = 0; i < n; i++) {
        a[i] ^= b[i];
    }
}

void complex_product(long n, pair *restrict a, const pair *restrict b, const pair *restrict c)
{
    for (long i = 0; i < n; i++) {
        a[i].re = b[i].re * c[i].re - b[i].im * c[i].im;
        a[i].im = b[i].re * c[i].im + b[i].im * c[i].re;
    }
}

void lengths(long n, double *restrict a, const point *restrict b)
{
    for (long i = 0; i < n; i++) {
        a[i] = b[i].x * b[i].x + b[i].y * b[i].y + b[i].z * b[i].z;
    }
}

void one_field(long n, double *restrict a, const point *restrict b, double s)
{
    for (long i = 0; i < n; i++) {
        a[i] = s * b[i].y;
    }
}

void clamp(long n, double *restrict a, const double *restrict b, double s)
{
    for (long i = 0; i < n; i++) {
        a[i] = b[i] < s ? b[i] : s;
    }
}

void conditional(long n, double *restrict a, const double *restrict b, double s)
{
    for (long i = 0; i < n; i++) {
        if (b[i] > 0) {
            a[i] = s * b[i];
        }
    }
}

void recurrence(long n, double *restrict a, const double *restrict b, double s)
{
    for (long i = 0; i < n; i++) {
        a[i] = s * a[i - 1] + b[i];
    }
}

void matrix_vector(long n, double *restrict a, const double *restrict b, const double *restrict c,
                   long m)
{
    for (long j = 0; j < n; j++) {
        double s = 0;
        for (long i = 0; i < m; i++) {
            s += b[j * m + i] * c[i];
        }
        a[j] = s;
    }
}

void add_wide(long n, long *restrict a, const int *restrict b)
{
    for (long i = 0; i < n; i++) {
        a[i] += b[i];
    }
}

void far_apart(long n, double *restrict a, double s)
{
    for (long i = 0; i < n; i++) {
        a[i * 10000] += s;
    }
}

void two_of_four(long n, float *restrict a, const float (*restrict b)[4])
{
    for (long i = 0; i < n; i++) {
        a[i] = b[i][0] * b[i][1];
    }
}

void move_points(long n, point *restrict a, const point *restrict b)
{
    for (long i = 0; i < n; i++) {
        a[i].x += b[i].x;
        a[i].y += b[i].y;
        a[i].z += b[i].z;
    }
}

const node *chase(const node *at)
{
    while (at->next) {
        at = at->next;
    }
    return at;
}
