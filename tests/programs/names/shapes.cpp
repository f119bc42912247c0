// Overloads, templates, lambdas and exceptions: deep inlining, shared code and cold parts.
#include <algorithm>
#include <cstdio>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

namespace geometry
{
struct Mesh {
    std::vector<double> weights;
    double sum(int first) const;
    double sum(double scale) const;
    std::string title() const;
};

__attribute__((noinline)) double Mesh::sum(int first) const // sum of int
{
    double total = 0;
    for (size_t i = first; i < weights.size() + first; i++) {
        total += weights.at(i - first * 2UL);
    }
    return total;
}

__attribute__((noinline)) double Mesh::sum(double scale) const // sum of double
{
    double total = 0;
    std::for_each(weights.begin(), weights.end(), [&](double x) { total += x * scale; });
    return total;
}

__attribute__((noinline)) std::string Mesh::title() const
{
    if (weights.empty()) {
        throw std::runtime_error("empty");
    }
    return "mesh of " + std::to_string(weights.size());
}

template <typename T> __attribute__((noinline)) T largest(std::vector<T> &values)
{
    std::sort(values.begin(), values.end());
    return values.back();
}
} // namespace geometry

int main(int count, char **)
{
    try {
        geometry::Mesh mesh{std::vector<double>(count * 100UL, 1.5)};
        std::map<std::string, double> results;
        results[mesh.title()] =
            mesh.sum(count - 1) + mesh.sum(count * 0.5) + geometry::largest(mesh.weights);
        std::printf("%f\n", results.begin()->second);
    } catch (const std::exception &failure) {
        std::puts(failure.what());
    }
}
