/* The names of functions, from their debug entries. */
#ifndef LOOPSCOPE_BINARY_DWARF_NAMES_H
#define LOOPSCOPE_BINARY_DWARF_NAMES_H

#include "binary/dwarf_units.h"

/* The entry that declares a function: the end of its chain of origins and specifications. */
Dwarf_Die dwarf_entry_declaration(Dwarf_Die entry);

bool dwarf_entry_is_fortran(dwarf_units *set, Dwarf_Die entry);

/* The linkage name of a function or inlined call, or else its plain name; or NULL. */
const char *dwarf_entry_symbol(Dwarf_Die entry);

/* Its readable name, kept in `set`; or NULL. An OpenMP body gives the compiler's name for it. */
const char *dwarf_entry_name(dwarf_units *set, Dwarf_Die entry);

/* The readable name of the user's function that the entry is nested in, or NULL. */
const char *dwarf_entry_host_name(dwarf_units *set, Dwarf_Die entry);

#endif
