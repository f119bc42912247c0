// As rate_kernels.c, with containers, algorithms and lambdas, which end up inside their driver.
#include <algorithm>
#include <cstdio>
#include <ctime>
#include <numeric>
#include <string>
#include <vector>

namespace
{

using numbers = std::vector<double>;

struct matrix {
    std::size_t size;
    numbers cells;

    explicit matrix(std::size_t n) : size(n), cells(n * n, 0.5)
    {
    }

    double &operator()(std::size_t i, std::size_t j)
    {
        return cells[i * size + j];
    }
};

volatile double sink;

double cpu_seconds()
{
    return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

template <typename Kernel> __attribute__((noinline)) void repeat(long times, Kernel &kernel)
{
    for (long r = 0; r < times; r++) {
        kernel();
        __asm__ volatile("" ::: "memory");
    }
}

template <typename Kernel> void drive(double seconds, double flops, Kernel kernel)
{
    double start = cpu_seconds();
    long trial = static_cast<long>(4e6 / flops) + 1;
    repeat(trial, kernel);
    long times =
        static_cast<long>(seconds * static_cast<double>(trial) / (cpu_seconds() - start)) + 1;
    repeat(times, kernel);
    std::printf("%.0f %f\n", static_cast<double>(trial + times) * flops, cpu_seconds() - start);
}

__attribute__((noinline)) void multiply(matrix &m, const numbers &x, numbers &y)
{
    for (std::size_t i = 0; i < y.size(); i++) {
        double sum = 0;
        for (std::size_t j = 0; j < x.size(); j++) {
            sum += m(i, j) * x[j];
        }
        y[i] = sum;
    }
}

} // namespace

int main(int count, char **words)
{
    if (count < 3) {
        std::puts(
            "transform\ninner_product\nrange_for\nmatrix_vector\nswapped_stencil\nnested_vectors");
        return 0;
    }
    std::string name = words[1];
    double seconds = std::strtod(words[2], nullptr);
    const std::size_t n = name == "matrix_vector" ? 300 : 1600;
    numbers x(n, 0.5);
    numbers y(n, 0.25);
    const auto size = static_cast<double>(n);
    if (name == "transform") {
        drive(seconds, 2 * size, [&] {
            std::transform(x.begin(), x.end(), y.begin(), y.begin(),
                           [](double left, double right) { return left + 0.5 * right; });
        });
    } else if (name == "inner_product") {
        drive(seconds, 2 * size,
              [&] { sink = std::inner_product(x.begin(), x.end(), y.begin(), 0.0); });
    } else if (name == "range_for") {
        drive(seconds, 2 * size, [&] {
            for (double &value : x) {
                value = 0.75 * value + 1;
            }
        });
    } else if (name == "matrix_vector") {
        matrix m(n);
        drive(seconds, 2 * size * size, [&] { multiply(m, x, y); });
    } else if (name == "swapped_stencil") {
        drive(seconds, 2 * (size - 2), [&] {
            for (std::size_t i = 1; i + 1 < n; i++) {
                y[i] = 0.5 * (x[i - 1] + x[i + 1]);
            }
            x.swap(y);
        });
    } else {
        std::vector<numbers> rows(100, x);
        drive(seconds, 100 * 2 * size, [&] {
            for (std::size_t i = 0; i < rows.size(); i++) {
                for (std::size_t j = 0; j < n; j++) {
                    rows[i][j] = 0.5 * rows[i][j] + y[j];
                }
            }
        });
    }
    return 0;
}
