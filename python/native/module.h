// What the files that speak to Python share.

#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "chunk.h"

// Raises the OSError or MemoryError for a negative errno value, and returns NULL. Without a
// `message`, the value's own text is used.
PyObject *module_raise(int error, const char *message);

// An "O&" converter from a tuple of names to a struct columns.
int module_parse_columns(PyObject *names, void *result);

// feed.c
int feed_add_type(PyObject *module);

// lexer.c
int lexer_add_functions(PyObject *module);

// stream.c. Wrapping takes over the caller's reference to the chunk, even if it fails.
PyObject *stream_wrap_chunk(struct chunk *chunk);
PyObject *stream_export_schema(PyObject *module, PyObject *arguments);
PyObject *stream_export(PyObject *module, PyObject *arguments);
