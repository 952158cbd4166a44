// ringfeed._native, which has libringfeed linked in, and uses only Python's stable ABI.
//
//   feed.c       the Feed type: waits without the GIL, and knows of signals and fork()
//   daemon.c     has a daemon watch or unwatch a directory
//   lexer.c      lexing one source, and the names of languages and kinds
//   chunk.c      one batch's columns, copied out of the queue
//   arrow.c      chunks through Arrow's C data interface
//   stream.c     the capsules that Arrow libraries take
//   output.c     the Output type: a file that takes its name only once it is whole
//   judge.c      the Judge type: finds duplicates among files that Ray's workers read
//
// Options, errors and all other policy are in Python. _native.pyi gives the signatures.

#include "module.h"

#include "dataset/duplicates.h"
#include "loader/loader.h"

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

PyTypeObject *module_add_type(PyObject *module, PyType_Spec *specification) {
    PyTypeObject *type = (PyTypeObject *)PyType_FromSpec(specification);
    if (type && PyModule_AddType(module, type) < 0) {
        Py_CLEAR(type);
    }
    return type;
}

void module_free_object(PyObject *object) {
    PyObject *type = (PyObject *)Py_TYPE(object);
    PyObject_Free(object);
    Py_DECREF(type);
}

int module_parse_columns(PyObject *names, void *result) {
    struct column_list *columns = result;
    *columns = (struct column_list){0};
    Py_ssize_t count = PyTuple_Size(names);
    for (Py_ssize_t i = 0; i < count; i++) {
        Py_ssize_t size = 0;
        const char *name = PyUnicode_AsUTF8AndSize(PyTuple_GetItem(names, i), &size);
        if (!name) {
            return 0;
        }
        if (!column_list_add(columns, name, size)) {
            PyErr_Format(PyExc_ValueError, "unknown column '%s'", name);
            return 0;
        }
    }
    return count >= 0;
}

static PyObject *make_names(const struct column_list *columns) {
    PyObject *names = PyTuple_New(columns->count);
    for (unsigned i = 0; names && i < columns->count; i++) {
        PyObject *name = PyUnicode_FromString(field_table[columns->order[i]].name);
        if (!name || PyTuple_SetItem(names, i, name) < 0) {
            Py_CLEAR(names);
        }
    }
    return names;
}

static PyObject *all_columns(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing)) {
    struct column_list columns = {.count = COLUMN_COUNT};
    for (enum field column = 0; column < COLUMN_COUNT; column++) {
        columns.order[column] = column;
    }
    return make_names(&columns);
}

static PyObject *expand_columns(PyObject *Py_UNUSED(module), PyObject *names) {
    struct column_list columns;
    return module_parse_columns(names, &columns) ? make_names(&columns) : NULL;
}

static PyObject *band_shape(PyObject *Py_UNUSED(module), PyObject *arguments) {
    unsigned similarity = 0;
    if (!PyArg_ParseTuple(arguments, "I", &similarity)) {
        return NULL;
    }
    struct band_shape shape = duplicates_band_shape(similarity);
    return Py_BuildValue("II", shape.bands, shape.values);
}

static PyMethodDef functions[] = {
    {"band_shape", band_shape, METH_VARARGS, NULL},
    {"all_columns", all_columns, METH_NOARGS, NULL},
    {"expand_columns", expand_columns, METH_O, NULL},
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
    if (module &&
        (feed_add_type(module) < 0 || judge_add_type(module) < 0 || output_add_type(module) < 0 ||
         lexer_add_functions(module) < 0 || daemon_add_functions(module) < 0 ||
         PyModule_AddStringConstant(module, "VERSION", rf_version()) < 0 ||
         PyModule_AddStringMacro(module, RESET_NOT_WATCHED) < 0 ||
         PyModule_AddIntMacro(module, RF_TOKEN_FIRST_ERROR) < 0 ||
         PyModule_AddIntMacro(module, RF_FAILED) < 0 ||
         PyModule_AddIntMacro(module, RF_SKIPPED) < 0 ||
         PyModule_AddIntMacro(module, RF_WARNING) < 0 ||
         PyModule_AddIntMacro(module, RF_REMOVED) < 0 ||
         PyModule_AddIntMacro(module, RF_TAINTED) < 0 ||
         PyModule_AddIntMacro(module, RF_DROPPED) < 0 ||
         PyModule_AddIntMacro(module, RF_MINHASH_VALUES) < 0)) {
        Py_CLEAR(module);
    }
    return module;
}
