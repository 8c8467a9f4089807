// Threads that allocate, format, lock and recurse.
#include <algorithm>
#include <cstdio>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

static std::mutex lock;
static std::map<std::string, int> seen;

static void sort_words(int seed)
{
    std::vector<std::string> words;
    words.reserve(20000);
    for (int i = 0; i < 20000; i++)
        words.push_back(std::to_string(i * 7919 % 10007 * 0.37 + seed) + " and a tail that needs the heap");
    std::sort(words.begin(), words.end());
    for (const std::string &word : words) {
        std::lock_guard<std::mutex> guard(lock);
        seen[word]++;
    }
}

int main()
{
    std::thread threads[] = {std::thread(sort_words, 1), std::thread(sort_words, 2), std::thread(sort_words, 3)};
    for (std::thread &thread : threads)
        thread.join();
    std::printf("%zu\n", seen.size());
}
