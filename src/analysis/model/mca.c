#include "analysis/model/mca.h"

#include <ctype.h>
#include <string.h>

#include "analysis/model/tools.h"

static const char HEADING[] = "] Code Region - ";

/* The last region shows that the output is whole, and keeps the tool from failing for lack of any
 * instruction that it knows. An instruction between regions takes the effect of a prefix, such as
 * `movprfx`, which would otherwise fall on the next question. */
static void ask(const batch_command *command, const char *const *questions, size_t count,
                FILE *input)
{
    for (size_t i = 0; i <= count; i++) {
        fprintf(input, "# LLVM-MCA-BEGIN %zu\n%s\n# LLVM-MCA-END\n%s\n", i,
                i < count ? questions[i] : command->marker, command->marker);
    }
}

static bool split(const subprocess_result *result, char **answers, size_t count)
{
    for (const char *start = strstr(result->output.text, HEADING); start;) {
        char *report = NULL;
        size_t index = strtoul(start + strlen(HEADING), &report, 10);
        if (index >= count || answers[index]) {
            return index == count;
        }
        /* Under AddressSanitizer strstr() would measure all the rest each time. */
        start = memmem(report, result->output.size - (size_t)(report - result->output.text),
                       HEADING, strlen(HEADING));
        answers[index] = start ? text_copy_span(report, (size_t)(start - report)) : NULL;
    }
    return false;
}

mca_command mca_command_new(const llvm_tools *tools, isa_kind isa, const char *cpu, mca_view view,
                            size_t iterations)
{
    text_list arguments = {0};
    text_list_add(&arguments, tools->mca);
    text_list_add(&arguments, isa == ISA_X86_64 ? "-mtriple=x86_64" : "-mtriple=aarch64");
    text_list_take(&arguments, text_format("-mcpu=%s", cpu));
    text_list_add(&arguments, "-skip-unsupported-instructions=any");
    if (view == MCA_TABLES) {
        text_list_add(&arguments, "-instruction-tables");
    } else {
        text_list_take(&arguments, text_format("-iterations=%zu", iterations));
        text_list_add(&arguments, "-instruction-info=false");
        text_list_add(&arguments, view == MCA_PRESSURE ? "-resource-pressure=true"
                                                       : "-resource-pressure=false");
    }
    const char *known = isa == ISA_X86_64 ? "addq %rax, %rax" : "add x0, x0, x0";
    return (mca_command){arguments, {(const char *const *)arguments.items, 0, known, ask, split}};
}

void mca_command_free(mca_command *self)
{
    text_list_free(&self->arguments);
}

/* Only plain decimals, such as the tool prints. Leaves `*next` alone if there is none. */
static double take_number(const char **next)
{
    enum { MOST_DIGITS = 12 };
    const char *start = *next + strspn(*next, " ");
    size_t length = strspn(start, "0123456789.");
    if (length > MOST_DIGITS || !isdigit((unsigned char)*start) ||
        !isspace((unsigned char)start[length])) {
        return 0;
    }
    *next = start + length;
    return strtod(start, NULL);
}

double mca_summary_value(const char *report, const char *label)
{
    const char *next = report ? strstr(report, label) : NULL;
    next = next ? next + strlen(label) : "";
    return take_number(&next);
}

static const char *next_line(const char *line)
{
    const char *end = line ? strchr(line, '\n') : NULL;
    return end ? end + 1 : NULL;
}

mca_costs mca_read_costs(const char *report)
{
    mca_costs costs = {0};
    const char *heading = report ? strstr(report, "Instructions:\n") : NULL;
    for (const char *row = next_line(heading); row && *row == ' '; row = next_line(row)) {
        take_number(&row);
        costs.latency += take_number(&row);
        costs.instructions++;
    }
    return costs;
}

static const char *table_after(const char *report, const char *title)
{
    return next_line(next_line(report ? strstr(report, title) : NULL));
}

const char *mca_total_pressure(const char *report)
{
    return table_after(report, "Resource pressure per iteration:");
}

const char *mca_pressure_by_instruction(const char *report)
{
    return table_after(report, "Resource pressure by instruction:");
}

/* A number has two decimals, and a long one runs into the next. */
mca_pressure mca_read_pressure(const char **row)
{
    mca_pressure pressure = {0};
    for (const char *next = *row ? *row : ""; pressure.count < MOST_RESOURCES;) {
        next += strspn(next, " ");
        size_t whole_digits = strspn(next, "0123456789");
        if (*next == '-') {
            next++;
        } else if (whole_digits && next[whole_digits] == '.' &&
                   strspn(next + whole_digits + 1, "0123456789") >= 2) {
            double hundredths = 0;
            for (const char *end = next + whole_digits + 3; next < end; next++) {
                hundredths = *next == '.' ? hundredths : hundredths * 10 + (*next - '0');
            }
            pressure.cycles[pressure.count] = hundredths / 100;
        } else {
            break;
        }
        pressure.count++;
    }
    *row = next_line(*row);
    return pressure;
}
