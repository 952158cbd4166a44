// What the files that speak to Python share.

#pragma once

// One wheel serves every Python from 3.10, whichever built it. The headers of later ones break that
// in two ways: their "#" formats fail on those before 3.13, and Py_RETURN_NONE takes no reference.
#include <Python.h>

#include "chunk.h"
#include "feed/internal.h"

// Raises the OSError or MemoryError for a negative errno value, and returns NULL. Without a
// `message`, the value's own text is used.
PyObject *module_raise(int error, const char *message);

// An "O&" converter from a tuple of names to a struct column_list.
int module_parse_columns(PyObject *names, void *result);

// Returns the type, which lasts as long as the process, or NULL with an exception.
PyTypeObject *module_add_type(PyObject *module, PyType_Spec *specification);

// The last step in destroying an object of such a type.
void module_free_object(PyObject *object);

// feed.c
int feed_add_type(PyObject *module);

// daemon.c
int daemon_add_functions(PyObject *module);

// judge.c
int judge_add_type(PyObject *module);

// output.c. The converter, for "O&", makes a struct output_test that lasts as long as the Output.
int output_add_type(PyObject *module);
int output_parse_test(PyObject *object, void *result);

// lexer.c
int lexer_add_functions(PyObject *module);

// stream.c. Wrapping takes over the caller's reference to the chunk, even if it fails.
PyObject *stream_wrap_chunk(struct chunk *chunk);
PyObject *stream_export_schema(PyObject *module, PyObject *arguments);
PyObject *stream_export(PyObject *module, PyObject *arguments);
