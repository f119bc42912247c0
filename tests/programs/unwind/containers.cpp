// Allocation, virtual calls, streams and sorting, for ever.
#include <algorithm>
#include <csignal>
#include <functional>
#include <map>
#include <sstream>
#include <string>
#include <vector>

static std::string spell(int number)
{
    std::ostringstream text;
    text << "the number " << number * 0.37;
    return text.str();
}

int main()
{
    std::function<std::string(int)> name = spell;
    std::raise(SIGUSR2);
    for (;;) {
        std::map<std::string, int> numbers;
        std::vector<std::string> names;
        for (int i = 0; i < 200; i++) {
            names.push_back(name(i * 7919 % 200));
            numbers[names.back()] = i;
        }
        std::stable_sort(names.begin(), names.end());
    }
}
