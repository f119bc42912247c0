// C++ names and scopes in a file small enough to mutate.
namespace grid
{
template <typename T, int N> struct [[gnu::abi_tag("v2")]] row
{
    T cells[N];

    template <typename F> __attribute__((noinline)) T fold(F step) const
    {
        T sum = 0;
        for (T cell : cells) {
            sum = step(sum, cell);
        }
        return sum;
    }
    T operator*(const row &other) const
    {
        return fold([&](T sum, T cell) { return sum + cell * other.cells[0]; });
    }
};
} // namespace grid

double square(const grid::row<double, 64> &own)
{
    return own * own;
}
