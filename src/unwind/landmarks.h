/* Code of the kernel, the linker and the C library that no call leads to in the ordinary way, and
 * whose unwind data is missing or misleading. Each function fills `rule` if it knows the code. */
#ifndef LOOPSCOPE_UNWIND_LANDMARKS_H
#define LOOPSCOPE_UNWIND_LANDMARKS_H

#include "binary/elf_file.h"
#include "unwind/rule.h"

/* Signal trampolines, the bottom of a makecontext() stack, and the instructions after `clone`.
 * These outrank unwind data. `site` is as unwind_frame_site(). */
bool landmarks_find_overriding(const elf_file *file, elf_address site, bool is_interrupted,
                               frame_rule *rule);

/* The entry point of a program or of ld.so, and PLT stubs. */
bool landmarks_find_undescribed(const elf_file *file, elf_address site, frame_rule *rule);

/* Whether the address lies in a PLT. */
bool landmarks_is_stub(const elf_file *file, elf_address address);

#endif
