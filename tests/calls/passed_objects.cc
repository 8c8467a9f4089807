// Calls C++ functions with `this`, references, and objects that are passed in registers or by a hidden pointer.
// NOLINTBEGIN(misc-non-private-member-variables-in-classes,performance-unnecessary-value-param)
#include <cstdio>

volatile long sink;

struct Plain {
    Plain(long a, long b) : first(a), second(b)
    {
    }
    Plain(const Plain &) = default;
    long first, second;
};

struct Owner {
    ~Owner()
    {
        sink = first;
    }
    long first, second;
};

struct Holder {
    Owner owner;
};

struct Empty {
};

struct Counter {
    __attribute__((noinline)) explicit Counter(int start);
    __attribute__((noinline)) int add(int step, const long &limit);
    int count;
};

Counter::Counter(int start) : count(start)
{
    sink = start;
}

int Counter::add(int step, const long &limit)
{
    sink = limit;
    return count += step;
}

extern "C" __attribute__((noinline)) long objects(Plain plain, int a, Holder holder, int b, Empty, int c)
{
    return sink = plain.second + a + holder.owner.first + b + c;
}

__attribute__((noinline)) Owner make_owner(long a)
{
    sink = a;
    return Owner{a, a};
}

template <typename... Types> __attribute__((noinline)) long sum(Types... numbers)
{
    const long all[] = {numbers...};
    return sink = all[0] + all[1];
}

int main(int count, char **)
{
    Counter counter(count + 4);
    long total = counter.add(count + 1, count);
    total += objects(Plain(10, 20), count, Holder{{30, 40}}, count + 1, Empty{}, count + 2);
    total += make_owner(count + 8).first + sum(count, count + 1L);
    std::printf("%ld\n", total);
}
// NOLINTEND(misc-non-private-member-variables-in-classes,performance-unnecessary-value-param)
