/* Binaries are read through mappings, and `cp` over one cuts it short under us. Reading past the
 * new end would raise SIGBUS and end the recording. */
#ifndef LOOPSCOPE_COLLECT_SHRUNK_FILES_H
#define LOOPSCOPE_COLLECT_SHRUNK_FILES_H

/* From now on such a read by the calling thread gives zeros, which every reader takes for damage.
 */
void shrunk_files_tolerate(void);

#endif
