// Heavy with debug information, as C++ codes are. The benchmark links many renamed copies.
#include <algorithm>
#include <functional>
#include <map>
#include <regex>
#include <sstream>
#include <unordered_map>
#include <vector>

extern "C" size_t part(int rounds)
{
    std::map<std::string, std::vector<double>> lists;
    std::unordered_map<size_t, std::function<size_t(size_t)>> steps;
    const std::regex word("[a-z]+([0-9]*)");
    size_t total = 0;
    for (int round = 0; round < rounds; round++) {
        std::ostringstream name;
        name << "item" << round % 97;
        std::vector<double> &list = lists[std::regex_replace(name.str(), word, "$1")];
        list.push_back(round * 7919 % 1009);
        std::stable_sort(list.begin(), list.end());
        steps[list.size()] = [round](size_t value) { return value + static_cast<size_t>(round); };
        total = steps.begin()->second(total);
    }
    return total;
}
