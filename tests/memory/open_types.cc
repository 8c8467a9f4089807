// Blocks that are larger than their pointer's type, and no arrays of it. One field far into each block is written.
#include <cstdlib>

struct Item {
    long key;
    volatile long value;
    char unused[48];
};

struct Flexible {
    long count;
    Item items[];
};

struct OldStyle {
    long length;
    volatile char text[1];
};

struct Base {
    virtual ~Base() = default;

  private:
    [[maybe_unused]] long identity;
};

struct Derived : Base {
    volatile long added[8 * 1000];
};

Flexible *flexible;
OldStyle *old_style;
Base *base;

int main()
{
    flexible = static_cast<Flexible *>(malloc(sizeof(Flexible) + 1000 * sizeof(Item)));
    old_style = static_cast<OldStyle *>(malloc(sizeof(OldStyle) + 1000L * 64));
    base = static_cast<Base *>(operator new(sizeof(Derived)));
    for (long i = 0; i < 1000; i++) {
        flexible->items[i].value = 1;
        old_style->text[64 * i] = 1;
        static_cast<Derived *>(base)->added[8 * i + 1] = 1;
    }
}
