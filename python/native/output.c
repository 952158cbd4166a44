// The Output type: a file that takes its name only once it is whole. One thread uses it.

#include "module.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/system.h"
#include "fs/staged_file.h"

struct output {
    PyObject base;
    struct staged_file file;
    pid_t owner;
};

static PyTypeObject *output_type;

static struct staged_file *file_of(PyObject *object) {
    return &((struct output *)object)->file;
}

static bool covers_path(const void *file, int cwd, const char *path) {
    return staged_file_covers(file, cwd, path);
}

int output_parse_test(PyObject *object, void *result) {
    if (!PyObject_TypeCheck(object, output_type)) {
        PyErr_SetString(PyExc_TypeError, "an Output is needed");
        return 0;
    }
    *(struct output_test *)result = (struct output_test){covers_path, file_of(object)};
    return 1;
}

static PyObject *covers(PyObject *object, PyObject *arguments) {
    const char *path = NULL;
    return PyArg_ParseTuple(arguments, "y", &path)
               ? PyBool_FromLong(staged_file_covers(file_of(object), AT_FDCWD, path))
               : NULL;
}

static PyObject *descriptor(PyObject *object, PyObject *Py_UNUSED(nothing)) {
    return PyLong_FromLong(file_of(object)->fd);
}

static int without_gil(int (*step)(struct staged_file *), PyObject *object) {
    PyThreadState *thread = PyEval_SaveThread();
    int error = step(file_of(object));
    PyEval_RestoreThread(thread);
    return error;
}

// Reaching the disk can take long, and a Ctrl-C meanwhile must still keep the older file.
static PyObject *commit(PyObject *object, PyObject *Py_UNUSED(nothing)) {
    int error = without_gil(staged_file_sync, object);
    if (PyErr_CheckSignals() < 0) {
        return NULL;
    }
    error = error ? error : without_gil(staged_file_commit, object);
    return error ? module_raise(error, NULL) : Py_NewRef(Py_None);
}

// After a fork, a hidden name is the parent's to remove.
static void remove_file(struct output *self) {
    if (self->file.temporary.size > 0 && self->owner == getpid()) {
        unlinkat(self->file.directory, self->file.temporary.data, 0);
    }
    buffer_free(&self->file.temporary);
    system_close(&self->file.fd);
}

static void release(struct output *self) {
    remove_file(self);
    staged_file_close(&self->file);
    self->file = STAGED_FILE_NONE;
}

// Unlike close(), it leaves all that covers() reads, so a feed's threads may still be running.
static PyObject *discard(PyObject *object, PyObject *Py_UNUSED(nothing)) {
    remove_file((struct output *)object);
    return Py_NewRef(Py_None);
}

static PyObject *close_output(PyObject *object, PyObject *Py_UNUSED(nothing)) {
    release((struct output *)object);
    return Py_NewRef(Py_None);
}

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    const char *path = NULL;
    struct output *self = PyArg_ParseTuple(arguments, "y", &path)
                              ? (struct output *)PyType_GenericAlloc(type, 0)
                              : NULL;
    if (!self) {
        return NULL;
    }
    self->owner = getpid();
    PyThreadState *thread = PyEval_SaveThread();
    int error = staged_file_open(&self->file, path);
    PyEval_RestoreThread(thread);
    if (error) {
        Py_DECREF(&self->base);
        return module_raise(error, NULL);
    }
    return &self->base;
}

static void destroy(PyObject *object) {
    release((struct output *)object);
    module_free_object(object);
}

static PyMethodDef methods[] = {
    {"covers", covers, METH_VARARGS, NULL},     {"fileno", descriptor, METH_NOARGS, NULL},
    {"commit", commit, METH_NOARGS, NULL},      {"discard", discard, METH_NOARGS, NULL},
    {"close", close_output, METH_NOARGS, NULL}, {0},
};

static PyType_Slot slots[] = {
    {Py_tp_new, create},
    {Py_tp_dealloc, destroy},
    {Py_tp_methods, methods},
    {0},
};

static PyType_Spec specification = {
    .name = "ringfeed._native.Output",
    .basicsize = sizeof(struct output),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots = slots,
};

int output_add_type(PyObject *module) {
    output_type = module_add_type(module, &specification);
    return output_type ? 0 : -1;
}
