/* Messages for the user, on stderr: plain text, and one write a line, so ranks do not interleave.
 */
#ifndef LOOPSCOPE_BASE_LOG_H
#define LOOPSCOPE_BASE_LOG_H

/* Prints "loopscope: MESSAGE", made printable. */
__attribute__((format(printf, 1, 2))) void log_line(const char *format, ...);

#endif
