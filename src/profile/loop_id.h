/* A loop's id: letters from its module's identity, then the address of its header. */
#ifndef LOOPSCOPE_PROFILE_LOOP_ID_H
#define LOOPSCOPE_PROFILE_LOOP_ID_H

#include "base/address.h"

/* More are used only where two modules of one run would share an id. */
enum { LOOP_ID_LETTERS = 3 };

/* A new string. */
char *loop_id_make(const char *identity, elf_address header, int letters);

#endif
