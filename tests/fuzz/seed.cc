// The seed of the fuzz targets: in few bytes, a jump table, indirect calls, and each part of an exception table.
#include <cstdio>

namespace
{
struct announcer {
    ~announcer()
    {
        std::puts("leaving");
    }
};

__attribute__((noinline)) int choose(int choice)
{
    switch (choice) {
    case 0:
        throw 1.5;
    case 1:
        throw 1;
    case 2:
        return std::puts("two");
    case 3:
        return std::putchar('3') + 1;
    case 4:
        return std::printf("%d", choice) * 3;
    default:
        return -1;
    }
}

int (*volatile chooser)(int) = choose;
} // namespace

int main()
{
    int sum = 0;
    for (int choice = 0; choice < 6; choice++) {
        try {
            const announcer scope;
            sum += chooser(choice);
        } catch (int number) {
            sum += number;
        } catch (...) {
            sum--;
        }
    }
    return sum == 0;
}
