/* Tells builds that would run alike, so that only one of them is timed. */
#ifndef LOOPSCOPE_STUDY_TUNE_CODE_HASH_H
#define LOOPSCOPE_STUDY_TUNE_CODE_HASH_H

/* A new string from the code and data of the programs and libraries under the directory, without
 * their debug information. Where there are none, as with scripts, all files count. NULL for a
 * directory with no files. */
char *code_hash_of(const char *directory);

#endif
