/* Built twice, with NAME set to two names of one length, so both builds load at one address. */
#include "spin.h"

#define QUOTE(name) #name
#define NAME_OF(name) QUOTE(name)

#ifndef NAME
#define NAME plugin
#endif

void NAME(double seconds)
{
    SPIN(NAME_OF(NAME), seconds);
}
