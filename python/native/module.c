// ringfeed._native, which has libringfeed linked in, and uses only Python's stable ABI.
//
//   feed.c       the Feed type: waits without the GIL, and knows of signals and fork()
//   lexer.c      lexing one source, and the names of languages and kinds
//   chunk.c      one batch in Arrow's layout, with its hashes and tokens
//   arrow.c      chunks through Arrow's C data interface
//   stream.c     the capsules that Arrow libraries take
//
// Options, errors and all other policy are in Python. _native.pyi gives the signatures.

#include "module.h"

#include "arrow.h"

PyObject *module_raise(int error, const char *message) {
    if (error == -ENOMEM) {
        return PyErr_NoMemory();
    }
    PyObject *text = PyUnicode_DecodeFSDefault(message && *message ? message : strerror(-error));
    PyObject *arguments = Py_BuildValue("iN", -error, text);
    if (arguments) {
        PyErr_SetObject(PyExc_OSError, arguments);
        Py_DECREF(arguments);
    }
    return NULL;
}

static enum column find_column(PyObject *name) {
    enum column column = 0;
    while (column < COLUMN_COUNT &&
           (!PyUnicode_Check(name) ||
            PyUnicode_CompareWithASCIIString(name, arrow_column_name(column)) != 0)) {
        column++;
    }
    return column;
}

int module_parse_columns(PyObject *names, void *result) {
    struct columns *columns = result;
    columns->count = 0;
    Py_ssize_t count = PyTuple_Size(names);
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *name = PyTuple_GetItem(names, i);
        enum column column = find_column(name);
        if (column == COLUMN_COUNT || columns_have(columns, column)) {
            PyErr_Format(PyExc_ValueError, "column %R is unknown or repeated", name);
            return 0;
        }
        columns->order[columns->count++] = column;
    }
    return count >= 0;
}

static PyMethodDef functions[] = {
    {"export_schema", stream_export_schema, METH_VARARGS, NULL},
    {"export_stream", stream_export, METH_VARARGS, NULL},
    {0},
};

static struct PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "ringfeed._native",
    .m_size = -1,
    .m_methods = functions,
};

PyMODINIT_FUNC PyInit__native(void) {
    PyObject *module = PyModule_Create(&definition);
    if (module && (feed_add_type(module) < 0 || lexer_add_functions(module) < 0 ||
                   PyModule_AddStringConstant(module, "VERSION", rf_version()) < 0 ||
                   PyModule_AddIntMacro(module, RF_TOKEN_FIRST_ERROR) < 0 ||
                   PyModule_AddIntMacro(module, RF_FAILED) < 0 ||
                   PyModule_AddIntMacro(module, RF_SKIPPED) < 0 ||
                   PyModule_AddIntMacro(module, RF_WARNING) < 0 ||
                   PyModule_AddIntMacro(module, RF_REMOVED) < 0 ||
                   PyModule_AddIntMacro(module, RF_TAINTED) < 0)) {
        Py_CLEAR(module);
    }
    return module;
}
