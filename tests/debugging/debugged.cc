// Lines that are marked are where the tests set breakpoints. With an argument, it crashes.
#include <cstdio>
#include <cstdlib>

namespace shop
{
volatile int sink;

__attribute__((always_inline)) inline int taxed(int price)
{
    sink = price; // in an inlined function
    return price + price / 5;
}

// So short that Graft inlines it.
__attribute__((noinline)) int rounded(int price)
{
    sink = price * 3; // in a leaf
    return price & ~1;
}

struct till {
    __attribute__((noinline)) static int ring(int price, const volatile int *receipt)
    {
        if (price % 100 == 99) {
            std::puts("rare"); // in a cold block
            sink = *receipt;   // the crash
        }
        return rounded(taxed(price)) + 1; // the call
    }
};

// Its second line, and an inlined call, start within five bytes of its entry.
__attribute__((noinline)) int through_pointer(int price)
{
    const int total = taxed(price);
    return std::printf("%d\n", total) + total; // behind the entry
}
} // namespace shop

int (*volatile pointer)(int) = shop::through_pointer;

int main(int count, char **)
{
    int sum = 0;
    for (int price = 0; price < (std::getenv("TRAINING") ? 99 : 120); price++)
        sum += shop::till::ring(price, count > 1 ? nullptr : &shop::sink); // the caller
    return pointer(sum) < 0;
}
