// Loops over library types, marked as in kernels.c.
#include <algorithm>
#include <map>
#include <numeric>
#include <stdexcept>
#include <vector>

struct particle {
    double position;
    double speed;
    void advance(double step)
    {
        position += step * speed;
    }
};

template <typename Body> static inline void each_index(long n, Body body)
{
    for (long i = 0; i < n; i++) { // each{
        body(i);                   // }each
    }                              // }each
}

extern "C" {

double range_sum(const std::vector<double> &values)
{
    double sum = 0;
    for (double value : values) { // range{
        sum += value * value;     // }range
    }                             // }range
    return sum;
}

void range_advance(std::vector<particle> &particles, double step)
{
    for (auto &each : particles) { // advance{
        each.advance(step);        // }advance
    }                              // }advance
}

void indexed(std::vector<float> &a, const std::vector<float> &b)
{
    for (std::size_t i = 0; i < a.size(); i++) { // indexed{
        a[i] = std::max(a[i], b[i]) * 3;         // }indexed
    }                                            // }indexed
}

double accumulated(const std::vector<double> &values)
{
    double start = values.front();
    double sum = std::accumulate(values.begin(), values.end(), start); // accumulate{ }accumulate
    return sum / start;
}

void transformed(std::vector<double> &values, double by)
{
    auto scale = [by](double value) { return value * by + 1; };
    std::transform(values.begin(), values.end(), values.begin(), scale); // transform{ }transform
}

void through_lambda(double *a, const double *b, long n)
{
    each_index(n, [=](long i) { a[i] += b[i] * b[i]; });
}

double mapped(const std::map<int, double> &table)
{
    double sum = 0;
    for (const auto &entry : table) { // mapped{
        sum += entry.second;          // }mapped
    }                                 // }mapped
    return sum;
}

void appended(std::vector<int> &out, const int *in, int n)
{
    for (int i = 0; i < n; i++) { // appended{
        out.push_back(in[i] * 3); // }appended
    }                             // }appended
}

double nested(const std::vector<std::vector<double>> &rows)
{
    double sum = 0;
    for (const auto &row : rows) {                     // outer{
        for (std::size_t i = 0; i < row.size(); ++i) { // inner{
            sum += row.at(i);                          // }inner }outer
        }                                              // }inner }outer
    }                                                  // }outer
    return sum;
}
}

int main()
{
    return 0;
}
