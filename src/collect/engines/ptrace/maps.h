/* Keeps the recorder's idea of a process's code up to date. ptrace tells of no mapping, and to read
 * them all at each sample costs too much. But new code cannot run without a page fault; and after
 * one, a few cheap checks show whether anything that a sample refers to has changed. */
#ifndef LOOPSCOPE_COLLECT_ENGINES_PTRACE_MAPS_H
#define LOOPSCOPE_COLLECT_ENGINES_PTRACE_MAPS_H

#include "collect/engines/ptrace/ring.h"

typedef struct {
    process_address start;
    uint64_t length;
    file_offset offset;
    uint64_t inode;
    uint64_t path_hash; /* 0 for memory that cannot turn into another file unnoticed */
    uint64_t checked_in;
} told_mapping;

/* All zeros is a process of which the recorder knows nothing. */
typedef struct {
    ARRAY(told_mapping) told; /* by address */
    bool has_faulted;         /* the caller sets it */
    bool is_doubtful;         /* there have been faults since the last full reading */
    uint64_t fixed_pages;     /* those that are not writable, at that reading */
    uint64_t trusted_until_ns;
    uint64_t round; /* grows with each sample that follows a fault */
} process_maps;

/* Reads all mappings, and adds an EVENT_MAP for each that is new: the program's own first. */
void process_maps_read(process_maps *maps, pid_t pid, pid_t tid, event_ring *ring);

/* Whether those told may no longer hold for this sample. */
bool process_maps_are_stale(process_maps *maps, pid_t tid, const sample_event *sample);

process_maps process_maps_copy(const process_maps *maps);
void process_maps_free(process_maps *maps);

#endif
