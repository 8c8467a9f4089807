// The C++ part of tour.c: virtual calls, casts, containers, and exceptions that pass destructors and are thrown again.
#include <cstdint>
#include <exception>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#define OUT_OF_LINE __attribute__((noinline))

namespace
{

struct Shape {
    virtual ~Shape() = default;
    virtual uint32_t area(uint32_t size) const = 0;
};

struct Square : Shape {
    uint32_t area(uint32_t size) const override
    {
        return size * size;
    }
};

struct Triangle : Shape {
    uint32_t area(uint32_t size) const override
    {
        if (size % 11 == 0)
            throw std::domain_error("flat");
        return size * size / 2;
    }
};

class Counted
{
    uint32_t *count;

  public:
    explicit Counted(uint32_t *count) : count(count)
    {
    }
    ~Counted()
    {
        ++*count;
    }
};

OUT_OF_LINE const Shape &shape_for(uint32_t kind)
{
    static const Square square;
    static const Triangle triangle;
    if (kind < 4)
        return square;
    return triangle;
}

OUT_OF_LINE uint32_t count_digits(uint32_t value)
{
    std::map<char, uint32_t> counts;
    for (const char digit : std::to_string(value))
        counts[digit]++;
    return counts.size() + counts.at('1');
}

OUT_OF_LINE uint32_t step(uint32_t kind, uint32_t value)
{
    switch (kind) {
    case 0:
    case 4:
        return shape_for(kind).area(value);
    case 1:
        return dynamic_cast<const Square *>(&shape_for(value % 8)) ? 5 : 9;
    case 2:
        if (value % 5 == 0)
            throw std::runtime_error("small");
        return value + 2;
    case 3:
        return std::vector<uint32_t>(value % 9, value).at(4);
    case 5:
        return count_digits(value);
    case 6:
        throw uint32_t{value};
    default:
        std::rethrow_exception(std::make_exception_ptr(std::length_error("kept")));
    }
}

OUT_OF_LINE uint32_t descend(uint32_t depth, uint32_t kind, uint32_t value, uint32_t *cleaned)
{
    const Counted counted(cleaned);
    try {
        return depth ? descend(depth - 1, kind, value, cleaned) * 3 : step(kind, value);
    } catch (const std::domain_error &) {
        if (depth < 2)
            throw;
        throw std::runtime_error("translated");
    }
}

} // namespace

extern "C" uint32_t cxx_step(uint32_t kind, uint32_t value, uint32_t *caught, uint32_t *cleaned)
{
    try {
        return descend(value % 5, kind, value, cleaned);
    } catch (const std::runtime_error &error) {
        ++*caught;
        return error.what()[0];
    } catch (const std::exception &) {
        ++*caught;
        return 1;
    } catch (uint32_t thrown) {
        ++*caught;
        return thrown;
    }
}
