/* Where output ends up. mpiexec gives its ranks pipes or terminals of its own, whatever it writes to itself.
 */
#ifndef CLI_SYSTEM_LAUNCHER_H
#define CLI_SYSTEM_LAUNCHER_H

#include <stdbool.h>

/* As isatty(), for standard output or standard error. */
bool reaches_terminal(int descriptor);

#endif
