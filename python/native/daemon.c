// Has a daemon watch a directory, or stop watching it.

#include "module.h"

#include "protocol/control.h"

// Runs without the GIL, and takes it for a moment.
static bool has_no_signal(void *context) {
    PyThreadState **thread = context;
    PyEval_RestoreThread(*thread);
    bool goes_on = PyErr_CheckSignals() == 0;
    *thread = PyEval_SaveThread();
    return goes_on;
}

static PyObject *ask(PyObject *arguments,
                     int (*change)(const struct control_request *, struct buffer *)) {
    PyThreadState *thread = NULL;
    struct control_request request = {.goes_on = has_no_signal, .context = (void *)&thread};
    int directories_only = 0;
    if (!PyArg_ParseTuple(arguments, "yy|p", &request.socket, &request.directory,
                          &directories_only)) {
        return NULL;
    }
    request.socket = *request.socket ? request.socket : NULL;
    request.directories_only = directories_only;
    struct buffer why = {0};
    thread = PyEval_SaveThread();
    int error = change(&request, &why);
    PyEval_RestoreThread(thread);
    PyObject *result = PyErr_Occurred() ? NULL
                       : error          ? module_raise(error, why.data)
                                        : Py_NewRef(Py_None);
    buffer_free(&why);
    return result;
}

static PyObject *watch(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return ask(arguments, control_watch);
}

static PyObject *unwatch(PyObject *Py_UNUSED(module), PyObject *arguments) {
    return ask(arguments, control_unwatch);
}

int daemon_add_functions(PyObject *module) {
    static PyMethodDef functions[] = {
        {"watch", watch, METH_VARARGS, NULL},
        {"unwatch", unwatch, METH_VARARGS, NULL},
        {0},
    };
    return PyModule_AddFunctions(module, functions);
}
