#include "collect/reach.h"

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

/* How likely it is that word `i` of a launcher's command names the program. */
static int program_likelihood(const reach *seen, char *const *words, size_t i)
{
    if (words[i][0] == '-' || !shell_can_run(words[i])) {
        return 0;
    }
    if (seen->rank_program &&
        text_equal(text_base_name(words[i]), text_base_name(seen->rank_program))) {
        return 3;
    }
    bool may_be_value = words[i - 1][0] == '-' || (i >= 2 && text_ends_with(words[i - 2], "mca"));
    return may_be_value ? 1 : 2;
}

static char *right_command(const reach *seen, const text_list *command)
{
    program_role role = launcher_role_of(command->items[0]);
    size_t program = 0;
    int best = 0;
    for (size_t i = 1; role >= PROGRAM_LAUNCHER && i < command->count; i++) {
        int likelihood = program_likelihood(seen, command->items, i);
        if (likelihood > best) {
            best = likelihood;
            program = i;
        }
    }
    if (!program) {
        return text_format("loopscope record --launcher '%s -n RANKS' -- PROGRAM",
                           seen->saw_launcher ? "mpirun" : "srun");
    }
    char *launcher = shell_join(command->items, program);
    char *quoted = shell_quote(launcher);
    char *rest = shell_join(command->items + program, command->count - program);
    char *text = text_format("loopscope record --launcher %s -- %s", quoted, rest);
    free(rest);
    free(quoted);
    free(launcher);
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
