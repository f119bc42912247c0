/* llvm-mc may print no line for an instruction, or several, and the encodings that it shows are its
 * own. So a marker instruction, unlike any in the input, goes before and after each. */

#include "analysis/model/disassembly.h"

#include <ctype.h>
#include <string.h>

#include "analysis/model/batch.h"
#include "analysis/model/tools.h"
#include "base/bytes.h"
#include "base/memory.h"

enum { COST_US = 6, LONGEST_INSTRUCTION = 15 };

/* As in " 0x48 0x90". */
static char *spell_bytes(const uint8_t *code, size_t length)
{
    static const char digits[] = "0123456789abcdef";
    byte_buffer text = {0};
    for (size_t i = 0; i < length; i++) {
        const char word[] = {' ', '0', 'x', digits[code[i] >> 4], digits[code[i] & 0xf]};
        bytes_write_span(&text, word, sizeof word);
    }
    ARRAY_PUSH(&text, 0);
    return (char *)text.items;
}

/* `ret $N` or `udf #N`, for an N with which none of the instructions holds its bytes. */
static char *choose_marker(isa_kind isa, const llvm_instruction *instructions, size_t count)
{
    bool is_x86 = isa == ISA_X86_64;
    size_t size = is_x86 ? 3 : 4;
    bool *is_taken = memory_new(UINT16_MAX + 1, sizeof *is_taken);
    for (size_t i = 0; i < count; i++) {
        for (size_t at = 0; at + size <= instructions[i].length; at++) {
            const uint8_t *code = instructions[i].code + at;
            if (is_x86 ? code[0] == 0xc2 : code[2] == 0 && code[3] == 0) {
                is_taken[code[is_x86] | code[is_x86 + 1] << 8] = true;
            }
        }
    }
    unsigned number = UINT16_MAX;
    while (number > 0 && is_taken[number]) {
        number--;
    }
    free(is_taken);
    return text_format(is_x86 ? "0xc2 %#x %#x" : "%#x %#x 0 0", number & 0xff, number >> 8);
}

/* Question N is on line N + 1. The brackets keep a bad instruction from taking the next's bytes. */
static void ask(const batch_command *command, const char *const *questions, size_t count,
                FILE *input)
{
    for (size_t i = 0; i < count; i++) {
        fprintf(input, "[%s] [%s]\n", command->marker, questions[i]);
    }
    fprintf(input, "[%s]\n", command->marker);
}

/* The line at `*next`, with single spaces and no comment. NULL at the end. */
static char *take_line(const char **next)
{
    const char *start = *next;
    size_t length = strcspn(start, "\n");
    *next += length + (start[length] == '\n');
    if (!*start) {
        return NULL;
    }
    char *line = text_copy_span(start, length);
    size_t kept = 0;
    for (size_t i = 0; i < length; i++) {
        /* An aarch64 immediate also starts with #, but has no space after it. */
        if (text_starts_with(line + i, "# ") || text_starts_with(line + i, "//")) {
            break;
        }
        if (isgraph((unsigned char)line[i])) {
            line[kept++] = line[i];
        } else if (kept && line[kept - 1] != ' ') {
            line[kept++] = ' ';
        }
    }
    line[kept - (kept && line[kept - 1] == ' ')] = '\0';
    return line;
}

/* Some prefixes get a line of their own, and `fstsw` is two instructions. */
static void join_line(char **text, const char *line)
{
    const char *separator = !*text ? "" : text_equal(*text, "wait") ? "; " : " ";
    text_append(text, "%s%s", separator, line);
}

/* The start of an instruction may have been printed before its rest was refused. */
static void drop_invalid(const char *errors, char **answers, size_t count)
{
    static const char lead[] = "<stdin>:";
    for (char *line; (line = take_line(&errors)); free(line)) {
        if (text_starts_with(line, lead) && strstr(line, "invalid instruction encoding")) {
            size_t index = strtoul(line + strlen(lead), NULL, 10) - 1;
            if (index < count) {
                free(answers[index]);
                answers[index] = NULL;
            }
        }
    }
}

static bool split(const subprocess_result *result, char **answers, size_t count)
{
    char *marker = NULL;
    size_t index = 0;
    const char *next = result->output.text;
    for (char *line; (line = take_line(&next)); free(line)) {
        if (!*line || *line == '.') {
            continue;
        }
        if (!marker) {
            marker = text_copy(line);
        } else if (text_equal(line, marker) || index >= count) {
            index++;
        } else if (!answers[index] || strlen(answers[index]) < UINT8_MAX) {
            join_line(&answers[index], line);
        }
    }
    bool is_whole = index == count && marker &&
                    (text_starts_with(marker, "ret") || text_starts_with(marker, "udf"));
    free(marker);
    drop_invalid(result->errors.text, answers, count);
    return is_whole;
}

bool disassemble_until(const llvm_tools *tools, isa_kind isa, const llvm_instruction *instructions,
                       size_t count, uint64_t deadline_ns, text_list *texts, error *err)
{
    bool is_x86 = isa == ISA_X86_64;
    const char *const arguments[] = {tools->mc, "--disassemble",
                                     is_x86 ? "-triple=x86_64" : "-triple=aarch64",
                                     is_x86 ? NULL : "-mattr=+all", NULL};
    char *marker = choose_marker(isa, instructions, count);
    /* It exits with 1 after an invalid encoding. */
    batch_command command = {arguments, 1, marker, ask, split};
    batch work = {0};
    uint32_t *items = memory_new(count, sizeof *items);
    for (size_t i = 0; i < count; i++) {
        size_t length = instructions[i].length;
        bool is_possible = is_x86 ? length > 0 && length <= LONGEST_INSTRUCTION : length == 4;
        char *question = is_possible ? spell_bytes(instructions[i].code, length) : NULL;
        items[i] = question ? batch_add(&work, &command, question, COST_US) : NO_INDEX;
        free(question);
    }
    bool has_run = batch_run(&work, deadline_ns, err);
    for (size_t i = 0; has_run && i < count; i++) {
        text_list_take(texts,
                       items[i] == NO_INDEX ? NULL : text_copy(work.items.items[items[i]].answer));
    }
    free(items);
    batch_free(&work);
    free(marker);
    return has_run;
}

bool llvm_disassemble(llvm_tools *tools, isa_kind isa, const llvm_instruction *instructions,
                      size_t count, text_list *texts, error *err)
{
    uint64_t deadline_ns = 0;
    return tools_begin(tools, isa, &deadline_ns, err) &&
           disassemble_until(tools, isa, instructions, count, deadline_ns, texts, err);
}
