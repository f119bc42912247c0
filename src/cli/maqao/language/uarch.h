#ifndef LOOPSCOPE_CLI_MAQAO_LANGUAGE_UARCH_H
#define LOOPSCOPE_CLI_MAQAO_LANGUAGE_UARCH_H

/* LLVM's name for a micro-architecture such as SANDY_BRIDGE, in any letter case; or NULL. */
const char *uarch_native_name(const char *name);

#endif
