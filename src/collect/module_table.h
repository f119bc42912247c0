/* The modules that the recorded processes have mapped. A file is opened when it is mapped, so a
 * rebuild cannot take it away, but it enters the stream and is kept only once it has a sample.
 * When descriptors run short, a file is opened only at its first sample. */
#ifndef LOOPSCOPE_COLLECT_MODULE_TABLE_H
#define LOOPSCOPE_COLLECT_MODULE_TABLE_H

#include "base/number_set.h"
#include "collect/event.h"
#include "collect/keeper.h"
#include "store/stream_writer.h"
#include "unwind/call_check.h"

typedef struct module_table module_table;

/* `copies` is NULL when no binaries are to be kept. */
module_table *module_table_new(stream_writer *stream, keeper *copies);
void module_table_free(module_table *modules);

/* The index of the module that an EVENT_MAP maps. */
uint32_t module_table_add(module_table *modules, const event *mapped, bool is_program);

/* The index of the one module of a kind that has no file. */
uint32_t module_table_special(module_table *modules, module_kind kind);

const char *module_table_path(const module_table *modules, uint32_t index);
bool module_table_is_file(const module_table *modules, uint32_t index);

/* The call-frame rules and the calls of a module, or NULL if it has no file that we can read. */
unwind_table *module_table_rules(module_table *modules, uint32_t index);
call_check *module_table_calls(module_table *modules, uint32_t index);

/* Its open file, once it has rules; or -1. */
int module_table_descriptor(const module_table *modules, uint32_t index);

/* The module's number in the stream, to which the first call adds it. */
uint64_t module_table_publish(module_table *modules, uint32_t index);

/* Closes the files of all modules but those in `mapped`. */
void module_table_release(module_table *modules, const number_set *mapped);

#endif
