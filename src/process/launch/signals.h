/* Takes over SIGINT, SIGTERM and SIGHUP while a workload runs, so that they end the workload before they end Graft. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Installs the handlers, and blocks the signals until launch_signals_relay_to. */
void launch_signals_take(void);

/* Unblocks the signals. From now on they are passed on to `child`; with zero, they are only noted. */
void launch_signals_relay_to(pid_t child);

/* The signal that has come, or zero. SIGTERM and SIGHUP outrank SIGINT. */
int launch_signals_received(void);

/* Whether Graft alone has had a SIGINT since the last call, which the command should have too. */
bool launch_signals_take_interrupt(void);

/* Restores the signals as Graft inherited them. For a child that is about to exec. */
void launch_signals_restore_in_child(void);

/* Restores the handlers, and returns whether the run was interrupted. After SIGHUP, Graft ends here; so it does after
 * SIGTERM, unless that counts as an interruption. */
bool launch_signals_give_back(bool sigterm_interrupts);
