/* Loops as scientific codes write them. `NAME{` marks a loop's first line, and `}NAME` each line
 * that may be its last with code. */
#include <math.h>
#include <stdlib.h>

typedef struct node {
    struct node *next;
    double weight;
} node;

void triad(double *a, const double *b, const double *c, double s, int n)
{
    for (int i = 0; i < n; i++) { // triad{
        a[i] = b[i] + s * c[i];   // }triad
    }                             // }triad
}

double dot(const double *a, const double *b, long n)
{
    double sum = 0;
    long i;

    for (i = 0; i < n; i++) { // dot{
        double x = a[i];
        double y = b[i];
        sum += x * y; // }dot
    }                 // }dot

    return sum;
}

void multiply(int n, double *restrict c, const double *restrict a, const double *restrict b)
{
    for (int i = 0; i < n; i++) { // rows{
        double *row = c + (long)i * n;
        for (int j = 0; j < n; j++) { // columns{
            double sum = 0;
            for (int k = 0; k < n; k++) {           // terms{
                sum += a[i * n + k] * b[k * n + j]; // }terms
            }                                       // }terms
            row[j] = sum;                           // }columns }rows
        }                                           // }columns }rows
    }                                               // }rows
}

void stencil(int n, int m, float *out, const float *in)
{
    const float weight = 0.25F;
    for (int i = 1; i < n - 1; i++) {     // plane{
        for (int j = 1; j < m - 1; j++) { // line{
            float across = in[i * m + j - 1] + in[i * m + j + 1];
            float along = in[(i - 1) * m + j] + in[(i + 1) * m + j];
            out[i * m + j] = weight * (across + along); // }line }plane
        }                                               // }line }plane
    }                                                   // }plane
}

void sparse(int n, const int *starts, const int *columns, const double *values, const double *x,
            double *y)
{
    for (int row = 0; row < n; row++) { // sparse_rows{
        double sum = 0;
        int end = starts[row + 1];
        for (int k = starts[row]; k < end; k++) { // entries{
            sum += values[k] * x[columns[k]];     // }entries
        }                                         // }entries
        y[row] = sum;                             // }sparse_rows
    }                                             // }sparse_rows
}

static inline double distance(const double *a, const double *b, int dimensions)
{
    double sum = 0;
    for (int d = 0; d < dimensions; d++) { // distance{
        double difference = a[d] - b[d];
        sum += difference * difference; // }distance
    }                                   // }distance
    return sqrt(sum);
}

static inline double square(double x);

int nearest(const double *point, const double *centres, int count, int dimensions)
{
    int best = 0;
    double least = INFINITY;
    for (int c = 0; c < count; c++) { // centres{
        double far = square(distance(point, centres + (long)c * dimensions, dimensions));
        if (far < least) { // }centres
            least = far;   // }centres
            best = c;      // }centres
        }                  // }centres
    }                      // }centres
    return best;
}

static inline double square(double x)
{
    return x * x;
}

double walk(const node *list)
{
    double total = 0;
    const node *at = list;
    while (at) { // walk{
        total += square(at->weight);
        at = at->next; // }walk
    }                  // }walk
    return total;
}

double newton(double target)
{
    double x = target;
    double change;
    do { // newton{
        change = (x * x - target) / (2 * x);
        x -= change;
    } while (fabs(change) > 1e-12); // }newton
    return x;
}

long search(const int *keys, long n, int wanted)
{
    long skipped = 0;
    for (long i = 0; i < n; i++) { // search{
        if (keys[i] < 0) {
            skipped += keys[i];
            continue;
        }
        if (keys[i] == wanted) { // }search
            return i;            // }search
        }                        // }search
    }                            // }search
    return skipped;
}

int escape(double real, double imaginary)
{
    double x = 0;
    double y = 0;
    int steps = 0;
    for (;;) { // escape{
        double next = x * x - y * y + real;
        y = 2 * x * y + imaginary;
        x = next;
        if (x * x + y * y > 4) { // }escape
            break;
        }
        steps++; // }escape
    }            // }escape
    return steps;
}

void scale_or_shift(float *a, int n, int scales, float by)
{
    for (int i = 0; i < n; i++) { // either{
        if (scales) {             // }either
            a[i] *= by;
        } else {
            a[i] += by; // }either
        }               // }either
    }                   // }either
}

void forces(int n, const int *counts, int *const *neighbours, const double (*x)[3], double (*f)[3],
            double cutoff)
{
    int i;
    int j;
    double dx;
    double dy;
    double dz;
    double energy = 0;
    for (i = 0; i < n; i++) { // atoms{
        const int *list = neighbours[i];
        double xi = x[i][0];
        double yi = x[i][1];
        double zi = x[i][2];
        for (int k = 0; k < counts[i]; k++) { // pairs{
            j = list[k];
            dx = xi - x[j][0];
            dy = yi - x[j][1];
            dz = zi - x[j][2];
            double r2 = dx * dx + dy * dy + dz * dz;
            if (r2 < cutoff) {
                double force = exp(-r2) / r2;
                f[i][0] += dx * force;
                f[j][1] -= dy * force;
                f[j][2] -= dz * force;
                energy += force; // }pairs }atoms
            }                    // }pairs }atoms
        }                        // }pairs }atoms
    }                            // }atoms
    f[0][0] = energy;
}

unsigned two_passes(unsigned *a, int n)
{
    unsigned state = 1;
    for (int i = 0; i < n; i++) { // fill{
        state = state * 1664525 + 1013904223;
        a[i] = state; // }fill
    }                 // }fill
    unsigned sum = 0;
    for (int i = n - 1; i >= 0; i--) { // fold{
        sum += a[i] >> 3;              // }fold
    }                                  // }fold
    return sum + state;
}

static inline int is_marked(const unsigned long *bits, unsigned long count, unsigned long index)
{
    return index / 64 < count && (bits[index / 64] >> (index % 64) & 1);
}

unsigned long run_end(const unsigned long *bits, unsigned long count, unsigned long index)
{
    while (is_marked(bits, count, index)) { // run{ }run
        index++;                            // }run
    }                                       // }run
    return index;
}

double long_head(const double *first_of_the_values, const double *end_of_the_values)
{
    double largest = 0;
    for (const double *value = first_of_the_values; // head{
         value != end_of_the_values; value++) {
        largest = largest / 2 + *value; // }head
    }                                   // }head
    return largest;
}

int main(void)
{
    return EXIT_SUCCESS;
}
