// Throws through an import, and calls another from further down the stack on the way to the handler.
#include <stdexcept>
#include <string>
#include <unistd.h>

__attribute__((noinline)) static int deeper()
{
    volatile char room[4096];
    room[0] = static_cast<char>(getppid());
    return room[0];
}

struct cleanup {
    cleanup() = default;
    cleanup(const cleanup &) = delete;
    cleanup &operator=(const cleanup &) = delete;
    ~cleanup()
    {
        deeper();
    }
};

int main(int count, char **words)
{
    try {
        const cleanup on_the_way;
        return std::stoi(words[count - 1]);
    } catch (const std::invalid_argument &) {
        return 0;
    }
}
