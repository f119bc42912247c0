#include "cli/commands.h"

int main(int count, char **arguments)
{
    (void)count;
    return command_main(arguments);
}
