/* The life of the process: its clock, its signals and its end. */
#ifndef CLI_SYSTEM_PROCESS_H
#define CLI_SYSTEM_PROCESS_H

#include <stdbool.h>

enum { EXIT_DONE = 0, EXIT_UNSOLVED = 1, EXIT_REFUSED = 2, EXIT_FAILED = 3, EXIT_INTERRUPTED = 130 };

void process_start(void);
double process_seconds(void); /* since the start */

/* Among ranks, a signal that would end the program sets the flag, and leaves a moment to tell the others. */
void process_pass_on_interrupts(void);

/* At first Ctrl-C ends the program. From this call on there is work to keep, so it only sets a flag. */
void process_defer_interrupts(void);
bool process_interrupted(void);

/* The same for `count` signals in all; the next ends the program. Repeats within a second count as one. */
void process_allow_interrupts(int count);
int process_interrupts(void);
double process_interrupt_seconds(void); /* when the last one came */

/* Flushes standard output and ends the program without tearing anything down, which on a GPU saves more time
 * than many solves take. For leak checkers and profilers it returns the status instead: under
 * AddressSanitizer, or when CGSOLVE_CLEAN_EXIT is set. So it does with MPI. */
int process_finish(int status);

#endif
