/* Gets hold of the very file that a process has mapped, though its path may by now lead to another
 * build, or lie on a mount that only the process sees. */
#ifndef LOOPSCOPE_COLLECT_MAPPED_FILE_H
#define LOOPSCOPE_COLLECT_MAPPED_FILE_H

#include "collect/event.h"

/* A descriptor for the file of an EVENT_MAP, or -1. Never one for a different file. */
int mapped_file_open(const event *mapped);

/* The vDSO has no file. This gives our own, which every 64-bit process shares, as one. Or -1. */
int mapped_file_open_vdso(void);

/* Hands over an EVENT_MAP for each executable mapping that the process has now. */
bool mapped_file_scan(pid_t pid, event_handler *handle, void *context);

#endif
