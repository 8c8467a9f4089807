// Functions, templates and lambdas that are inlined into one another.
#include <cstdio>
#include <cstdlib>

namespace shapes
{
template <typename Number> __attribute__((always_inline)) inline Number square(Number value)
{
    std::printf("squaring %d\n", int(value));
    return value * value;
}

struct box {
    int side; // NOLINT(misc-non-private-member-variables-in-classes): an aggregate
    __attribute__((always_inline)) int area() const
    {
        return square(side) + std::rand();
    }
};

__attribute__((noinline)) int measure(int count)
{
    int sum = 0;
    auto add = [&sum](int side) { sum += side % 3 ? box{side}.area() : int(square(side * 0.5)); };
    for (int side = 0; side < count; side++)
        add(side);
    return sum;
}
} // namespace shapes

__attribute__((noinline)) static int local_helper(int value)
{
    return shapes::square(value) + shapes::measure(value + 2);
}

int main(int count, char **)
{
    return local_helper(count) == -1;
}
