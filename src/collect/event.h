/* What an engine sees the program do. Pointers are valid only while the event is handled. */
#ifndef LOOPSCOPE_COLLECT_EVENT_H
#define LOOPSCOPE_COLLECT_EVENT_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "base/bytes.h"
#include "store/record.h"
#include "unwind/unwind.h"

#ifdef __aarch64__
#define ISA_NATIVE ISA_AARCH64
#else
#define ISA_NATIVE ISA_X86_64
#endif

typedef enum {
    EVENT_SAMPLE,
    EVENT_COUNT,    /* of an event that `--event` named */
    EVENT_COVERAGE, /* of such an event, in the slice that is about to end */
    EVENT_MAP,
    EVENT_FORK, /* a new thread, or a new process when `pid` is not the parent's */
    EVENT_EXEC,
    EVENT_RENAME,
    EVENT_EXIT,
    EVENT_SWITCH_IN,
    EVENT_SWITCH_OUT,
    EVENT_GAP,  /* from here on, events of this CPU may be missing for a while */
    EVENT_LOST, /* how many were */
    EVENT_THROTTLE,
    EVENT_USAGE, /* in the place of switches, from an engine that sees none */
    EVENT_NOTE,  /* a warning for the user */
} event_kind;

/* Executable memory. The kernel identifies its file by build-id if it can, else by inode. */
typedef struct {
    process_address start;
    uint64_t length;
    file_offset offset;
    const char *path;
    const uint8_t *build_id;
    size_t build_id_size;
    uint64_t inode;
    uint64_t inode_generation; /* 0 when unknown */
} map_event;

/* The state of the program's own code, even when the kernel was working for it. */
typedef struct {
    const unwind_frame *frame;
    bool is_in_kernel;
    bool is_32_bit;
    /* A copy of the stack from the stack pointer up. It ends early where the stack does. */
    process_address stack_address;
    const uint8_t *stack;
    size_t stack_size;
    /* The kernel's walk of the frame pointers: return addresses, 8 bytes each, innermost first. */
    byte_reader chain;
} sample_event;

typedef struct {
    uint32_t counter;
    uint64_t amount;
    process_address address;
    uint32_t core;     /* the type, on a hybrid CPU */
    uint32_t sve_bits; /* the thread's vector length, or 0 */
} count_event;

typedef struct {
    event_kind kind;
    uint64_t time_ns; /* CLOCK_MONOTONIC */
    pid_t pid;
    pid_t tid;
    uint32_t cpu;
    union {
        sample_event sample;
        count_event count;
        const struct event_coverage *coverage; /* its name lasts as long as the engine */
        map_event map;
        struct {
            pid_t pid;
            pid_t tid;
        } parent;
        const char *name;  /* after EVENT_EXEC and EVENT_RENAME */
        bool is_preempted; /* after EVENT_SWITCH_OUT: it would have liked to go on */
        uint64_t lost;
        struct {
            uint64_t cpu_ns;    /* since the thread's start */
            uint64_t waited_ns; /* for a CPU, since its last such event */
        } usage;
        note_record note;
    };
} event;

typedef void event_handler(void *context, const event *next);

#endif
