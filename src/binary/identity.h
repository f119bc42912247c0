/* What tells one build of a module from every other. Cheap enough for the recorder. */
#ifndef LOOPSCOPE_BINARY_IDENTITY_H
#define LOOPSCOPE_BINARY_IDENTITY_H

/* The GNU build-id of the ELF file open on `fd`, in lower-case hexadecimal, as a new string.
 * NULL when it has none or is not ELF. Safe from several threads; the file position is kept. */
char *identity_build_id(int fd);

/* The build-id or, without one, "x" and a 128-bit hash of the content in hexadecimal.
 * NULL when the file cannot be read. */
char *identity_of_file(int fd);

#endif
