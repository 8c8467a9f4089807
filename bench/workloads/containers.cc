// The training input of the C++ compilers: containers, algorithms and a regular expression. It is only compiled.
#include <algorithm>
#include <map>
#include <regex>
#include <string>
#include <unordered_map>
#include <vector>

std::vector<std::string> rank_words(const std::string &text)
{
    std::unordered_map<std::string, int> counts;
    const std::regex word("[a-z]+");
    for (std::sregex_iterator match(text.begin(), text.end(), word), end; match != end; ++match)
        counts[match->str()]++;
    std::multimap<int, std::string> by_count;
    for (const auto &entry : counts)
        by_count.emplace(entry.second, entry.first);
    std::vector<std::string> words;
    words.reserve(by_count.size());
    for (const auto &entry : by_count)
        words.push_back(entry.second);
    std::stable_sort(words.begin(), words.end(), [](const auto &a, const auto &b) { return a.size() < b.size(); });
    return words;
}
