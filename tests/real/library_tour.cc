// Uses much of the C++ library: a large input for the compiler, and a client of libstdc++ that throws through it.
#include <algorithm>
#include <future>
#include <iomanip>
#include <iostream>
#include <map>
#include <regex>
#include <sstream>
#include <vector>

namespace
{
std::map<std::string, int> count_words(const std::string &text)
{
    const std::regex word("[a-z]+");
    std::map<std::string, int> counts;
    for (std::sregex_iterator match(text.begin(), text.end(), word), end; match != end; ++match)
        counts[match->str()]++;
    return counts;
}

template <typename Action> void print_exception(Action action)
{
    try {
        action();
        std::cout << "nothing was thrown\n";
    } catch (const std::exception &error) {
        std::cout << "caught " << error.what() << '\n';
    }
}

void throw_from_the_library()
{
    print_exception([] { return std::string("short").substr(9); });
    print_exception([] { return std::vector<int>().at(1); });
    print_exception([] { return std::locale("missing"); });
    print_exception([] { return std::async(std::launch::async, [] { return std::stoi("text"); }).get(); });
    print_exception([] {
        std::istringstream input("text");
        input.exceptions(std::ios::failbit);
        double number = 0;
        input >> number;
    });
}

void tour()
{
    std::ostringstream text;
    text << std::cin.rdbuf();
    const auto counts = count_words(text.str());
    std::vector<std::pair<std::string, int>> ranking(counts.begin(), counts.end());
    std::stable_sort(ranking.begin(), ranking.end(), [](const auto &a, const auto &b) { return a.second > b.second; });
    for (const auto &entry : ranking)
        std::cout << std::setw(20) << entry.first << ' ' << std::scientific << entry.second / 7.0 << '\n';
    throw_from_the_library();
}
} // namespace

int main()
{
    print_exception(tour);
}
