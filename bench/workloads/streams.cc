// The measured input of the C++ compilers: streams, futures, queues and random numbers. It is only compiled.
#include <deque>
#include <fstream>
#include <functional>
#include <future>
#include <iomanip>
#include <list>
#include <queue>
#include <random>
#include <set>
#include <sstream>

template <typename Number> static std::string describe(unsigned seed)
{
    std::mt19937 generator(seed);
    std::gamma_distribution<double> distribution(2, 3);
    std::priority_queue<Number, std::deque<Number>, std::greater<Number>> queue;
    std::set<Number> seen;
    std::list<Number> order;
    for (int i = 0; i < 1000; i++) {
        const auto value = static_cast<Number>(distribution(generator));
        if (seen.insert(value).second)
            queue.push(value);
        order.push_back(value);
    }
    order.sort();
    std::ostringstream text;
    for (; !queue.empty(); queue.pop())
        text << std::setw(8) << queue.top() - order.front() << '\n';
    return text.str();
}

void write_descriptions(const char *path, unsigned seed)
{
    std::ofstream file(path);
    for (const auto &task :
         std::list<std::function<std::string(unsigned)>>{describe<int>, describe<float>, describe<long>})
        file << std::async(std::launch::async, task, seed).get();
}
