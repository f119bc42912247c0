/* The probes, and what they share. Private to the doctor. */
#ifndef LOOPSCOPE_CLI_DOCTOR_PROBES_H
#define LOOPSCOPE_CLI_DOCTOR_PROBES_H

#include "cli/doctor/trial.h"
#include "collect/engines/barrier.h"
#include "machine/host.h"

typedef enum {
    CHECK_OK,
    CHECK_LIMITED,  /* something is missing from recordings or reports */
    CHECK_FAILED,   /* it keeps an engine or a launcher from working */
    CHECK_UNTESTED, /* another failure is in the way */
} check_status;

typedef enum { BY_YOU, BY_ADMINISTRATOR } remedy_owner;

/* It owns its texts, which have no full stop. A limited or failed one has a remedy. */
typedef struct {
    check_status status;
    remedy_owner owner;
    char *text;
    const char *code; /* of the cause, for programs */
    char *remedy;
    char *value; /* the setting or version, or NULL */
} finding;

typedef struct {
    trial tried;
    barrier found;
} engine_state;

/* What is found out once, before the probes. */
typedef struct {
    host node;
    engine_state perf;
    engine_state ptrace;
    trial usual; /* with no options */
    const char *launcher;
} checkup;

typedef finding probe(const checkup *state);

probe probe_perf, probe_ptrace, probe_stack_reads, probe_faults, probe_counters;
probe probe_locked_memory, probe_descriptors, probe_sample_rate;
probe probe_paranoia, probe_yama, probe_seccomp;
probe probe_llvm_mca, probe_llvm_mc, probe_libpfm, probe_hwloc, probe_debug_files;
probe probe_calibration;
probe probe_launchers, probe_ranks;

/* A failure with the remedy for this barrier, or for what stopped this trial. */
finding finding_of_barrier(const barrier *found);
finding finding_of_trial(const trial *failed);

/* If `failure` tells of a resource limit, gives `found` the way to raise it. */
bool limits_add_remedy(finding *found, const char *failure);

#endif
