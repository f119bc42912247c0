// The hot loop has a name of over 4,000 characters, and lies below direct and mutual recursion.
template <class Left, class Right> struct pair_with_a_long_name {
};

template <int Depth> struct nest {
    using inner = typename nest<Depth - 1>::type;
    using type = pair_with_a_long_name<inner, inner>;
};

template <> struct nest<0> {
    using type = int;
};

template <class Tag> struct kernel {
    __attribute__((noinline)) double operator()(long count) const
    {
        double sum = 0;
        for (long i = 1; i < count; i++) {
            sum += 1.0 / static_cast<double>(i);
        }
        return sum;
    }
};

double pong(int depth);

__attribute__((noinline)) double ping(int depth)
{
    return depth ? pong(depth - 1) + 1 : kernel<nest<8>::type>()(100000000);
}

__attribute__((noinline)) double pong(int depth)
{
    return ping(depth) * 2;
}

__attribute__((noinline)) double descend(int depth)
{
    return depth ? descend(depth - 1) + 1 : ping(15);
}

int main()
{
    return descend(100) < 0;
}
