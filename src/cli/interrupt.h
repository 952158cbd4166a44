// Removes the hidden names of partial outputs when SIGINT, SIGTERM or SIGHUP ends the process.
// Most file systems need none: see fs/staged_file.h. Call these on the main thread.

#pragma once

#include "fs/staged_file.h"

// Covers the file, and those that are staged later.
void interrupt_guard(const struct staged_file *file);

// From here on, no signal that can be held off ends the process.
void interrupt_hold_off(void);
