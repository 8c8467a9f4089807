// Lets containers of the same types grow from several places. Most of that happens in functions that are not inlined.
#include <map>
#include <string>
#include <vector>

struct Point {
    double x;
    double y;
};

#define SEPARATE extern "C" __attribute__((noinline))

static volatile std::size_t count = 1000;
static const void *volatile escaped;

SEPARATE void by_few()
{
    std::vector<Point> points;
    for (std::size_t i = 0; i < count; i++)
        points.push_back({1, 2});
    escaped = points.data();
}

SEPARATE void by_many()
{
    std::vector<Point> points;
    for (std::size_t i = 0; i < 4 * count; i++)
        points.push_back({1, 2});
    escaped = points.data();
}

SEPARATE void by_string()
{
    std::string text(count, 'x');
    escaped = text.data();
}

SEPARATE void by_map()
{
    std::map<std::size_t, long> table;
    for (std::size_t i = 0; i < count; i++)
        table[i] = 1;
}

SEPARATE char *by_element()
{
    char *block = new char[count];
    *block = 1;
    return block;
}

SEPARATE void by_inner(std::vector<Point> &points)
{
    points.resize(count);
    escaped = points.data();
}

// The vector calls this constructor, whose blocks are not the vector's.
class Element
{
  public:
    explicit Element(int)
    {
        std::vector<Point> points;
        by_inner(points);
        escaped = by_element();
        delete[] static_cast<const char *>(escaped);
    }

  private:
    volatile long written = 0;
};

SEPARATE void by_outer()
{
    std::vector<Element> elements;
    for (std::size_t i = 0; i < count / 250; i++)
        elements.emplace_back(1);
    escaped = elements.data();
}

int main()
{
    by_few();
    by_many();
    by_string();
    by_map();
    by_outer();
}
