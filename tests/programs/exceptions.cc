/* Training takes one way through each function, and the run takes all, so throws cross hot and cold parts. */
#include "subject.h"

#include <exception>
#include <stdexcept>

class Guard
{
  public:
    explicit Guard(const char *text) : name(text)
    {
    }
    ~Guard()
    {
        printf("leaving %s%s\n", name, std::uncaught_exception() ? " by a throw" : "");
    }

  private:
    const char *name;
};

SEPARATE int thrower(int kind)
{
    const Guard guard("thrower");
    if (kind == 1)
        throw 7;
    if (kind == 2)
        throw std::out_of_range("range");
    if (kind == 3)
        throw 2.5;
    return kind;
}

SEPARATE int rethrower(int kind)
{
    const Guard guard("rethrower");
    try {
        return thrower(kind) + 1;
    } catch (int number) {
        printf("passing on %d\n", number);
        throw;
    } catch (const std::logic_error &error) {
        throw std::runtime_error(error.what());
    }
}

SEPARATE void catcher(int kind)
{
    try {
        const Guard guard("catcher");
        printf("returned %d\n", rethrower(kind));
    } catch (int number) {
        printf("caught %d\n", number);
    } catch (const std::exception &error) {
        printf("caught %s\n", error.what());
    } catch (...) {
        try {
            std::rethrow_exception(std::current_exception());
        } catch (double number) {
            printf("caught %g again\n", number);
        }
    }
}

int main(int count, char **words) // NOLINT(bugprone-exception-escape): `catcher` catches each type that is thrown
{
    const int kinds = has_argument(count, words, "train") ? 2 : 5;
    for (int kind = 0; kind < kinds; kind++)
        catcher(kind);
    return 0;
}
