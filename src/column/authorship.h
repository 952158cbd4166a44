// The columns "generated" and "vendored": whether a file was written by a program, or copied from
// another project. docs/columns.md lists the signs. Every `path` is relative to its source.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool authorship_is_generated(const char *path, const uint8_t *data, size_t size);
bool authorship_is_vendored(const char *path);
