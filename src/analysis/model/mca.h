/* How to put questions to llvm-mca, and read its reports. Each question is a region of assembly. */
#ifndef LOOPSCOPE_ANALYSIS_MODEL_MCA_H
#define LOOPSCOPE_ANALYSIS_MODEL_MCA_H

#include "analysis/model/batch.h"
#include "analysis/model/llvm.h"

typedef enum {
    MCA_TABLES,   /* no simulation: each instruction's costs and resources */
    MCA_PRESSURE, /* the summary, and the resources that each instruction took */
    MCA_SUMMARY,
} mca_view;

typedef struct {
    text_list arguments;
    batch_command command;
} mca_command;

/* `cpu` must be a plain name. The answer to a region leaves out what the CPU's model lacks. */
mca_command mca_command_new(const llvm_tools *tools, isa_kind isa, const char *cpu, mca_view view,
                            size_t iterations);
void mca_command_free(mca_command *self);

/* The positive number after a label of the summary, such as "Total Cycles:". Or 0. */
double mca_summary_value(const char *report, const char *label);

typedef struct {
    size_t instructions;
    double latency; /* their sum */
} mca_costs;

mca_costs mca_read_costs(const char *report);

enum { MOST_RESOURCES = 64 };

/* Cycles an iteration on each of the CPU's execution units. */
typedef struct {
    size_t count;
    double cycles[MOST_RESOURCES];
} mca_pressure;

/* These return the first row of a table, or NULL. */
const char *mca_total_pressure(const char *report);
const char *mca_pressure_by_instruction(const char *report);

/* Reads the row at `*row`, which may be NULL, and moves on to the next. */
mca_pressure mca_read_pressure(const char **row);

#endif
