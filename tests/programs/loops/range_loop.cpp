// Spins in a range loop over a vector.
#include <vector>

#include "spin.h"

__attribute__((noinline)) void damp(std::vector<double> &values)
{
    for (double &value : values) { // range loop
        value = value / 3 + 1;
    }
}

int main()
{
    std::vector<double> values(400000);
    REPEAT_FOR("damp", 0.15, damp(values));
    return 0;
}
