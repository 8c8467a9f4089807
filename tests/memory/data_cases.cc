// Allocates with each form of `new`, and in a container. Each block is written once.
#include <cstdint>
#include <new>
#include <vector>

struct Base {
    uint64_t inherited;
};

struct Particle : Base {
    double mass;
    char unused[48];
};

struct alignas(256) Aligned {
    uint64_t first;
};

template <typename T> __attribute__((noipa)) static T *touch(T *block)
{
    *reinterpret_cast<volatile uint64_t *>(block) = 1;
    return block;
}

#define CASE(name, statement)                                                                                          \
    extern "C" __attribute__((noipa)) void name()                                                                      \
    {                                                                                                                  \
        statement;                                                                                                     \
    }

CASE(by_new, delete touch(new Particle))
CASE(by_array, delete[] touch(new Particle[9]))
CASE(by_nothrow, delete touch(new (std::nothrow) Particle))
CASE(by_aligned, delete touch(new Aligned))
CASE(by_large, delete[] touch(new Particle[1 << 15]))

static volatile std::size_t too_much = SIZE_MAX / 4;

// The call that throws never returns, and the next one lies deeper in the stack.
CASE(
    by_failure, try { delete[] touch(new char[too_much]); } catch (const std::bad_alloc &) { by_new(); })

extern "C" __attribute__((noipa)) void by_vector()
{
    std::vector<Particle> particles;
    particles.reserve(4096);
    volatile Particle *all = particles.data();
    for (std::size_t i = 0; i < 4096; i++)
        all[i].mass = 1;
}

int main()
{
    by_failure();
    by_array();
    by_nothrow();
    by_aligned();
    by_large();
    by_vector();
}
