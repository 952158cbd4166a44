// The Judge type: the library's search for duplicates, for files that were read elsewhere.

#include "module.h"

#include "dataset/duplicates.h"

struct judge {
    PyObject base;
    struct duplicates *duplicates;
};

static PyObject *judge_file(PyObject *object, PyObject *arguments) {
    const char *path = NULL;
    PyObject *hash = NULL;
    PyObject *values = NULL;
    uint16_t sketch[RF_MINHASH_VALUES];
    if (!PyArg_ParseTuple(arguments, "ySS", &path, &hash, &values)) {
        return NULL;
    }
    Py_ssize_t values_size = PyBytes_Size(values);
    if (PyBytes_Size(hash) != KERNEL_HASH_SIZE ||
        (values_size != 0 && values_size != sizeof(sketch))) {
        return PyErr_Format(PyExc_ValueError, "the hash or the sketch has the wrong size");
    }
    memcpy(sketch, PyBytes_AsString(values), values_size);
    struct rf_entry file = {.path = path, .path_size = strlen(path)};
    int error =
        duplicates_judge(((struct judge *)object)->duplicates, &file,
                         (const uint8_t *)PyBytes_AsString(hash), values_size ? sketch : NULL);
    if (error) {
        return module_raise(error, NULL);
    }
    return file.kind == RF_DROPPED ? Py_BuildValue("sy", file.message, file.duplicate_of)
                                   : Py_NewRef(Py_None);
}

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *Py_UNUSED(keywords)) {
    int near = 0;
    unsigned similarity = 0;
    struct judge *self = PyArg_ParseTuple(arguments, "pI", &near, &similarity)
                             ? (struct judge *)PyType_GenericAlloc(type, 0)
                             : NULL;
    if (!self) {
        return NULL;
    }
    self->duplicates = duplicates_new(near ? DEDUP_NEAR : DEDUP_EXACT, similarity);
    if (!self->duplicates) {
        Py_DECREF(&self->base);
        return PyErr_NoMemory();
    }
    return &self->base;
}

static void destroy(PyObject *object) {
    duplicates_free(((struct judge *)object)->duplicates);
    module_free_object(object);
}

static PyMethodDef methods[] = {
    {"judge", judge_file, METH_VARARGS, NULL},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_new, create},
    {Py_tp_dealloc, destroy},
    {Py_tp_methods, methods},
    {0},
};

static PyType_Spec specification = {
    .name = "ringfeed._native.Judge",
    .basicsize = sizeof(struct judge),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots = slots,
};

int judge_add_type(PyObject *module) {
    return module_add_type(module, &specification) ? 0 : -1;
}
