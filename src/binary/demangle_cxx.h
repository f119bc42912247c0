/* C++ symbols. */
#ifndef LOOPSCOPE_BINARY_DEMANGLE_CXX_H
#define LOOPSCOPE_BINARY_DEMANGLE_CXX_H

/* The name with its parameter list, without return type and ABI tags, as a new string.
 * NULL when the symbol is not C++, or too long. */
char *demangle_cxx(const char *symbol);

#endif
