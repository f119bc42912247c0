/* One ELF executable or library with its debug information: functions, names and source lines.
 * The file is untrusted. Work is done on demand, so code with no samples costs next to nothing.
 * Returned pointers stay valid until binary_close(). One binary serves one thread at a time, and
 * different binaries share nothing. */
#ifndef LOOPSCOPE_BINARY_BINARY_H
#define LOOPSCOPE_BINARY_BINARY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/address.h"
#include "base/error.h"
#include "base/text.h"
#include "isa/instruction.h"

typedef struct binary binary;

typedef struct {
    const char *path;             /* the file to read, often a copy kept in an experiment */
    const char *original_path;    /* where it ran: the debug-file search starts there. Or NULL */
    const char *name;             /* MODULE in `MODULE+0xSTART`; NULL for the base name of `path` */
    const char *kept_debug_path;  /* a debug file to try before any search, or NULL */
    const char *kept_shared_path; /* likewise for the file from dwz */
    const text_list *debug_roots; /* `--debug-dir`, searched before /usr/lib/debug. Or NULL */
} binary_options;

/* Returns NULL and fills `err` on failure. Missing or bad debug information is no failure. */
binary *binary_open(const binary_options *options, error *err);
void binary_close(binary *module);

/* For code and functions alone: labels, lines and notes must not be asked for. It reads no debug
 * information, and does not keep `fd`. NULL on failure. */
binary *binary_open_bare(int fd);

/* How much of the file the first question about a function will read. */
size_t binary_index_bytes(const binary *module);

/* ISA_OTHER, as for a 32-bit program, still has functions and lines, but no loops. */
isa_kind binary_isa(const binary *module);

/* False when no loadable segment holds the offset. */
bool binary_address_of(const binary *module, file_offset offset, elf_address *address);

/* The file's bytes from `address` to the end of their segment, with their number; or NULL. */
const uint8_t *binary_bytes_at(const binary *module, elf_address address, size_t *size);

/* The pointer stored at `address` after relative relocations, as in a table of labels.
 * False when the file does not settle its value. */
bool binary_pointer_at(binary *module, elf_address address, elf_address *value);

/* The separate debug file in use, or NULL. */
const char *binary_debug_path(binary *module);

/* Likewise the file that dwz moved a part of it to, once lines have been asked for. */
const char *binary_shared_debug_path(const binary *module);

/* What could not be read so far, each as a sentence with cause and remedy. */
const text_list *binary_warnings(const binary *module);

/* Functions never overlap, and there is one object for each, so pointers can be compared.
 * A cold part belongs to the function it was split from, stripped or not. */
typedef struct {
    elf_address entry;
    const elf_range *ranges; /* by address; the entry need not lie in the first */
    size_t range_count;
    const char *symbol; /* as the linker knows it, without a version; NULL when stripped */
} binary_function;

/* The function that holds `address`, or NULL. Never merely the nearest one. */
const binary_function *binary_function_at(binary *module, elf_address address);

/* The function with the lowest entry at or above `address`, or NULL. */
const binary_function *binary_function_from(binary *module, elf_address address);

/* The function that a global symbol of this binary starts, or NULL. */
const binary_function *binary_function_named(binary *module, const char *symbol);

/* The symbol that a PLT stub at `address` leads to, or that the GOT slot at `address` is bound
 * to. NULL for any other address. */
const char *binary_import_at(binary *module, elf_address address);

typedef struct {
    const char *file; /* joined to the compilation directory; NULL when unknown */
    uint32_t line;    /* 0 when unknown */
} source_position;

typedef struct {
    /* For people: demangled, with no clone suffix, or `MODULE+0xSTART`. Clones of one source
     * function have the same name and position. Different source functions differ in name or
     * position; two OpenMP regions of one function differ in name. */
    const char *name;
    /* The declaration or, for an OpenMP region, its directive. */
    source_position position;
    /* Made by the compiler from the same source function as others: `.isra`, `.constprop`... */
    bool is_clone;
} function_label;

function_label binary_function_label(binary *module, const binary_function *function);

typedef struct {
    const char *function;     /* the readable name, or NULL */
    source_position position; /* of the instruction in frame 0, of the inlined call in the rest */
    uint32_t column;          /* 0 when unknown */
    uint64_t instance; /* tells apart two inlined calls of one function; unique in a binary */
} source_frame;

typedef ARRAY(source_frame) source_frames;

/* Replaces the content of `frames` with the inlining chain at `address`: the innermost inlined
 * function first, the function that holds the code last. Empty without debug information. */
void binary_frames_at(binary *module, elf_address address, source_frames *frames);

typedef enum { CHECKSUM_ABSENT, CHECKSUM_EQUAL, CHECKSUM_DIFFERENT } checksum_verdict;

/* Compares the content of a file, which a position has named, with its MD5 in DWARF 5. */
checksum_verdict binary_check_source(binary *module, const char *file, const char *content,
                                     size_t size);

/* What the compiler noted about its work. Any member may be NULL. */
typedef struct {
    const char *producer; /* of the debug information's unit: a name, a version, perhaps flags */
    const char *unit;     /* its main source file */
    /* From .comment, which lists the compilers of all linked objects. Those of the C library's
     * start-up files are gcc's, so another compiler's entry is preferred. */
    const char *comment;
} build_notes;

build_notes binary_build_notes(binary *module, elf_address address);

#endif
