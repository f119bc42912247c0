/* What the instructions of one module say about calls: whether an address can be a return address,
 * and where a call can lead. Answers are worked out on demand and cached. */
#ifndef LOOPSCOPE_UNWIND_CALL_CHECK_H
#define LOOPSCOPE_UNWIND_CALL_CHECK_H

#include "base/array.h"
#include "unwind/function_uses.h"
#include "unwind/unwind.h"

typedef enum {
    TRANSFER_NONE,
    TRANSFER_DIRECT,
    TRANSFER_THROUGH_GOT,
    TRANSFER_ANYWHERE,
} transfer_kind;

/* A call or a jump. */
typedef struct {
    transfer_kind kind;
    /* In memory, from the place that was asked about to the target or to its GOT slot. */
    int64_t distance;
} transfer;

typedef ARRAY(transfer) transfer_list;

/* The start of a function that has no unwind data. */
#define NO_FUNCTION UINT64_MAX

/* It serves one thread at a time. */
typedef struct call_check call_check;

/* `rules` are those of the same file, and must outlive the result. `fd` stays the caller's.
 * NULL if the file cannot be read. */
call_check *call_check_new(int fd, unwind_table *rules);
void call_check_free(call_check *check);

/* The call whose last byte is at `site`; and, from the cache, whether there is one. */
transfer call_check_call_at(const call_check *check, file_offset site);
bool call_check_is_call(call_check *check, file_offset site);

/* Where the function that holds `inside` starts, or NO_FUNCTION. A cold part counts as one. */
file_offset call_check_function_at(call_check *check, file_offset inside);

/* Whether the code at `entry` does nothing but jump through the GOT, as a PLT stub does. */
bool call_check_is_stub(const call_check *check, file_offset entry);

/* The ways in which code entered at `entry` can go on in another function with no call: a PLT stub,
 * tail calls, jumps to cold parts. Valid until the next call of this function. */
const transfer_list *call_check_exits(call_check *check, file_offset entry);

/* For the function at `entry`. The first question searches the whole module. */
function_uses call_check_uses(call_check *check, file_offset entry);

/* Whether the function that holds `inside` has unwind data and no return instruction. */
bool call_check_lacks_return(call_check *check, file_offset inside);

/* Whether the module needs no other, as a static program with its own C library. */
bool call_check_stands_alone(const call_check *check);

#endif
