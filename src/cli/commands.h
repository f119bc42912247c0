/* Each command takes the words after its name, ending with NULL, and returns the exit status. */
#ifndef LOOPSCOPE_CLI_COMMANDS_H
#define LOOPSCOPE_CLI_COMMANDS_H

enum { STATUS_FAILURE = 1, STATUS_USAGE = 2 };

int command_record(char *const *words);
int command_run(char *const *words);
int command_report(char *const *words);
int command_explain(char *const *words);
int command_count(char *const *words);
int command_scale(char *const *words);
int command_compare(char *const *words);
int command_tune(char *const *words);
int command_doctor(char *const *words);
int command_calibrate(char *const *words);
int command_lprof(char *const *words);
int command_cqa(char *const *words);
int command_oneview(char *const *words);

/* The native command that is nearest to one of MAQAO's that is not translated; else NULL. */
const char *command_instead_of(const char *word);

/* Picks the command from the whole command line. */
int command_main(char *const *arguments);

#endif
