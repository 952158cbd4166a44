// A library to preload, which makes one step of a program fail. Its environment says which:
//
//   FAULT_KIND     "allocation", "allocations" for that one and all later ones, or "call" for a
//                  system call or an entry of an io_uring
//   FAULT_NUMBER   counted from 1, over all threads
//   FAULT_REPORT   a descriptor for lines: "failed WHAT", and at a normal exit "left BLOCKS FILES"
//   FAULT_SERVER   if set, only the steps between the first two connections that it accepts count

#pragma once

#include <stdbool.h>

enum {
    FAULTS_CANNOT_RUN = 77,
};

// Counts a step, if faults of its kind are wanted. Returns whether it is to fail.
bool fault_is_due(bool is_call, const char *what, long detail);

// How many blocks have been allocated and not freed.
long allocations_left(void);

// Has every later system call of the process put to fault_is_due().
bool calls_supervise(void);
