/*
 * The temporary folder and the processes of one command. However the command ends, short of
 * SIGKILL, none of them is left: while the workspace is open, signals that would end it wait for
 * workspace_take_signals.
 */
#pragma once

#include <stdbool.h>

void workspace_open(void);

/* Kills every process that is left, and removes the folder. Exiting does the same. */
void workspace_close(void);

const char *workspace_folder(void);

/* Readable when a child has ended, or the command is told to stop. */
int workspace_signal_descriptor(void);

/* If the command was told to stop, closes the workspace and dies of that signal. */
void workspace_take_signals(bool ignore_interrupt);

/* For a new child: undoes what the workspace did to signals. */
void workspace_restore_signals(void);
