/* What /proc says about a process. It may have ended, so every look-up can come back empty. */
#ifndef LOOPSCOPE_MACHINE_PROC_H
#define LOOPSCOPE_MACHINE_PROC_H

#include <stdint.h>
#include <sys/types.h>

#include "base/text.h"

/* False when /proc is missing or belongs to another pid namespace, whose numbers would mislead. */
bool proc_is_usable(void);

/* Appends the strings of a file such as "environ" or "cmdline". False if it cannot be read. */
bool proc_read_strings(pid_t pid, const char *file, text_list *strings);

/* The number on the line "KEY:" of a file such as "status", other than its first line. Or 0. */
long proc_number(pid_t pid, const char *file, const char *key, int base);

/* Opens a file of this one thread, where /proc/TID has the sums of its process. Or -1. */
int proc_open_thread_file(pid_t tid, const char *file);

/* 0 when unknown. */
pid_t proc_parent(pid_t pid);

/* The CPU time that the scheduler has charged to a thread, at most one tick behind. Or 0. */
uint64_t proc_thread_cpu_ns(pid_t pid, pid_t tid);

/* The path of the executable as a new string, or NULL. */
char *proc_program(pid_t pid);

/* The value in /proc/sys/kernel/NAME, or `fallback`. */
long proc_kernel_setting(const char *name, long fallback);

#endif
