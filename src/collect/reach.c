#include "collect/reach.h"

#include <string.h>

#include "base/shell.h"
#include "machine/launcher.h"

void reach_observe(reach *seen, const char *program, const job_place *place)
{
    program_role role = program ? launcher_role_of(program) : PROGRAM_WRAPPER;
    seen->saw_launcher |= role == PROGRAM_LAUNCHER;
    seen->saw_remote_launcher |= role == PROGRAM_REMOTE_LAUNCHER;
    seen->saw_remote_shell |= program && text_equal(text_base_name(program), "ssh");
    if (seen->saw_launcher && place->rank != UNKNOWN && role == PROGRAM_ORDINARY) {
        seen->saw_other_nodes |= place->local_ranks != UNKNOWN && place->local_ranks < place->ranks;
        if (!seen->rank_program) {
            seen->rank_program = text_copy(program);
        }
    }
}

/* The word as loopscope must be given it, or NULL if it names no program. Unlike a shell, launchers
 * also look in the current directory. */
static char *as_program(const char *word)
{
    char *path = text_format("%s%s", shell_can_run(word) || strchr(word, '/') ? "" : "./", word);
    if (word[0] == '-' || !shell_can_run(path)) {
        free(path);
        return NULL;
    }
    return path;
}

/* How likely it is that word `i` of a launcher's command names the program. */
static int program_likelihood(const reach *seen, char *const *words, size_t i)
{
    char *path = as_program(words[i]);
    if (!path) {
        return 0;
    }
    free(path);
    if (seen->rank_program &&
        text_equal(text_base_name(words[i]), text_base_name(seen->rank_program))) {
        return 3;
    }
    bool may_be_value = launcher_may_take_value(words[0], words[i - 1]) ||
                        (i >= 2 && text_ends_with(words[i - 2], "mca"));
    return may_be_value ? 1 : 2;
}

/* The index of the program among the words from `first` up to the next ":", or 0. */
static size_t find_program(const reach *seen, const text_list *command, size_t first)
{
    size_t program = 0;
    int best = 0;
    for (size_t i = first; i < command->count && !text_equal(command->items[i], ":"); i++) {
        int likelihood = program_likelihood(seen, command->items, i);
        if (likelihood > best) {
            best = likelihood;
            program = i;
        }
    }
    return program;
}

/* `srun -n 1 a : -n 4 b` needs a recorder before each of its programs. */
static char *command_for_several_programs(const reach *seen, const text_list *command)
{
    text_list words = {0};
    size_t program = 0;
    for (size_t i = 0; i < command->count; i++) {
        if (i == 0 || text_equal(command->items[i], ":")) {
            program = find_program(seen, command, i + 1);
        }
        if (program && i == program) {
            shell_split("loopscope record --", &words);
            text_list_take(&words, as_program(command->items[i]));
        } else {
            text_list_add(&words, command->items[i]);
        }
    }
    char *text = shell_join(words.items, words.count);
    text_list_free(&words);
    return text;
}

static char *right_command(const reach *seen, const text_list *command)
{
    bool is_launcher = launcher_role_of(command->items[0]) >= PROGRAM_LAUNCHER;
    size_t program = is_launcher ? find_program(seen, command, 1) : 0;
    if (!program || text_list_contains(command, "--multi-prog")) {
        return text_format("loopscope record --launcher '%s -n RANKS' -- PROGRAM",
                           seen->saw_launcher ? "mpirun" : "srun");
    }
    if (text_list_contains(command, ":")) {
        return command_for_several_programs(seen, command);
    }
    text_list words = {0};
    shell_split("loopscope record --launcher", &words);
    text_list_take(&words, shell_join(command->items, program));
    text_list_add(&words, "--");
    text_list_take(&words, as_program(command->items[program]));
    for (size_t i = program + 1; i < command->count; i++) {
        text_list_add(&words, command->items[i]);
    }
    char *text = shell_join(words.items, words.count);
    text_list_free(&words);
    return text;
}

char *reach_take_warning(reach *seen, const text_list *command)
{
    bool is_remote =
        seen->saw_remote_launcher || launcher_role_of(command->items[0]) == PROGRAM_REMOTE_LAUNCHER;
    bool is_out_of_sight =
        is_remote || seen->saw_other_nodes || (seen->saw_launcher && seen->saw_remote_shell);
    if (!is_out_of_sight || seen->has_warned) {
        return NULL;
    }
    seen->has_warned = true;
    char *remedy = right_command(seen, command);
    char *warning = text_format("ranks that run on other nodes, or that a batch system starts, are "
                                "out of this recorder's sight. Start one recorder per rank: %s",
                                remedy);
    free(remedy);
    return warning;
}

void reach_free(reach *seen)
{
    free(seen->rank_program);
}
