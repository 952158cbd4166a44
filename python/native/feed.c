// The Feed type. It copies what it hands to Python and holds one batch at most, so what Python
// keeps can neither change nor hold the feed up.
//
// The GIL guards the object. Whoever drops the GIL to use the feed first marks it busy; any other
// use is then refused, and close() is left for that thread to carry out.

#include "module.h"

#include <poll.h>
#include <pthread.h>
#include <string.h>

enum {
    SIGNAL_CHECK_MS = 50,
    WAITING_CHECK_MS = 1000, // A signal nearly always cuts that wait short itself.
    LONG_COPY = 4 << 20,     // Worth dropping the GIL for.
};

struct feed {
    PyObject base;
    rf_feed *feed;
    rf_batch *batch;
    size_t next_entry;
    PyObject *output; // What the feed leaves out, or NULL.
    unsigned generation;
    bool busy;
    bool closed;
    bool waits; // It has the option "wait", and may be idle for days.
};

// How many forks lie between the first process and this one: cheaper to check than getpid().
static unsigned generation;

static void count_fork(void) {
    generation++;
}

// After a fork the feed is the parent's, and its threads are gone: the child only forgets it.
static void stop(struct feed *self) {
    rf_feed *feed = self->feed;
    self->feed = NULL;
    self->batch = NULL;
    if (feed && self->generation == generation) {
        PyThreadState *thread = PyEval_SaveThread();
        rf_feed_free(feed);
        PyEval_RestoreThread(thread);
    }
}

static bool is_usable(const struct feed *self) {
    if (self->generation != generation) {
        PyErr_SetString(PyExc_RuntimeError,
                        "this reader belongs to the parent process: make a new one after fork()");
        return false;
    }
    if (self->closed) {
        PyErr_SetString(PyExc_ValueError, "this reader is closed");
        return false;
    }
    return true;
}

static bool enter(struct feed *self) {
    if (!is_usable(self)) {
        return false;
    }
    if (self->busy) {
        PyErr_SetString(PyExc_RuntimeError, "this reader is in use by another thread");
        return false;
    }
    self->busy = true;
    return true;
}

static PyObject *leave(struct feed *self, PyObject *result) {
    self->busy = false;
    if (self->closed) {
        stop(self);
    }
    return result;
}

// Runs without the GIL. Returns as rf_feed_next() does.
static int take_batch(struct feed *self) {
    rf_batch_release(self->batch);
    self->next_entry = 0;
    int fd = self->waits ? rf_feed_fd(self->feed) : -1;
    if (fd >= 0) {
        poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, WAITING_CHECK_MS);
    }
    return rf_feed_next(self->feed, &self->batch, fd >= 0 ? 0 : SIGNAL_CHECK_MS);
}

// The same. A batch is still held only if memory ran out for it, and is then tried again.
static int take_chunk(struct feed *self, struct chunk **chunk) {
    int status = self->batch ? 1 : take_batch(self);
    if (status <= 0) {
        return status;
    }
    *chunk = chunk_new(self->batch, &feed_plan(self->feed)->asked);
    return *chunk ? 1 : -ENOMEM;
}

// Waits for the next batch, and with `chunk` copies it. Returns 1, 0 at the end, or -1 with an
// exception, which a signal's handler may have raised.
static int await(struct feed *self, struct chunk **chunk) {
    int status = -ETIMEDOUT;
    while (status == -ETIMEDOUT) {
        if (PyErr_CheckSignals() < 0 || !is_usable(self)) {
            return -1;
        }
        PyThreadState *thread = PyEval_SaveThread();
        status = chunk ? take_chunk(self, chunk) : take_batch(self);
        PyEval_RestoreThread(thread);
    }
    if (status < 0) {
        if (is_usable(self)) { // Otherwise close() has stopped it.
            module_raise(status, rf_feed_error(self->feed));
        }
        return -1;
    }
    return status;
}

static PyObject *await_start(PyObject *object, PyObject *Py_UNUSED(nothing)) {
    struct feed *self = (struct feed *)object;
    if (!enter(self)) {
        return NULL;
    }
    return leave(self, self->batch || await(self, NULL) >= 0 ? Py_NewRef(Py_None) : NULL);
}

static PyObject *make_text(const char *text) {
    return text ? PyUnicode_DecodeFSDefault(text) : Py_NewRef(Py_None);
}

// For an entry that is no file, and comes after `rows` rows of its chunk.
static PyObject *make_notice(const struct rf_entry *entry, Py_ssize_t rows) {
    return Py_BuildValue("IiNNNn", entry->kind, -entry->error, make_text(entry->path),
                         make_text(entry->message), make_text(entry->duplicate_of), rows);
}

static PyObject *make_content(const struct rf_entry *file) {
    if (file->size < LONG_COPY) {
        return PyBytes_FromStringAndSize((const char *)file->data, file->size);
    }
    PyObject *content = PyBytes_FromStringAndSize(NULL, file->size);
    if (content) {
        char *bytes = PyBytes_AsString(content);
        PyThreadState *thread = PyEval_SaveThread();
        memcpy(bytes, file->data, file->size);
        PyEval_RestoreThread(thread);
    }
    return content;
}

static PyObject *make_entry(const struct rf_entry *entry) {
    if (entry->kind != RF_FILE) {
        return make_notice(entry, 0);
    }
    PyObject *path = PyUnicode_DecodeFSDefaultAndSize(entry->path, entry->path_size);
    PyObject *content = path ? make_content(entry) : NULL;
    PyObject *pair = content ? PyTuple_Pack(2, path, content) : NULL;
    Py_XDECREF(path);
    Py_XDECREF(content);
    return pair;
}

static PyObject *next_entry(PyObject *object, PyObject *Py_UNUSED(nothing)) {
    struct feed *self = (struct feed *)object;
    if (!enter(self)) {
        return NULL;
    }
    const struct rf_entry *entry = NULL;
    while (!self->batch || !(entry = rf_batch_entry(self->batch, self->next_entry))) {
        int status = await(self, NULL);
        if (status <= 0) {
            return leave(self, status == 0 ? Py_NewRef(Py_None) : NULL);
        }
    }
    PyObject *result = make_entry(entry);
    self->next_entry += result != NULL;
    return leave(self, result);
}

static PyObject *make_notices(const rf_batch *batch) {
    PyObject *list = PyList_New(0);
    const struct rf_entry *entry = NULL;
    for (Py_ssize_t i = 0; list && (entry = rf_batch_entry(batch, i)); i++) {
        if (entry->kind != RF_FILE) {
            PyObject *notice = make_notice(entry, i - PyList_Size(list));
            if (!notice || PyList_Append(list, notice) < 0) {
                Py_CLEAR(list);
            }
            Py_XDECREF(notice);
        }
    }
    return list;
}

static PyObject *next_chunk(PyObject *object, PyObject *Py_UNUSED(nothing)) {
    struct feed *self = (struct feed *)object;
    if (!enter(self)) {
        return NULL;
    }
    struct chunk *chunk = NULL;
    int status = await(self, &chunk);
    if (status <= 0) {
        return leave(self, status == 0 ? Py_NewRef(Py_None) : NULL);
    }
    Py_ssize_t rows = chunk->rows;
    Py_ssize_t size = column_table_size(&chunk->table);
    PyObject *notices = make_notices(self->batch);
    PyObject *result = Py_BuildValue("NnnN", stream_wrap_chunk(chunk), rows, size, notices);
    if (result) {
        rf_batch_release(self->batch);
        self->batch = NULL;
    }
    return leave(self, result);
}

static PyObject *leave_out(PyObject *object, PyObject *output) {
    struct feed *self = (struct feed *)object;
    struct output_test test;
    if (!output_parse_test(output, &test) || !enter(self)) {
        return NULL;
    }
    feed_leave_out(self->feed, test);
    Py_XDECREF(self->output);
    self->output = Py_NewRef(output);
    return leave(self, Py_NewRef(Py_None));
}

static PyObject *set(PyObject *object, PyObject *arguments) {
    struct feed *self = (struct feed *)object;
    const char *option = NULL;
    const char *value = NULL;
    if (!PyArg_ParseTuple(arguments, "sy", &option, &value) || !enter(self)) {
        return NULL;
    }
    // Some options open a file.
    PyThreadState *thread = PyEval_SaveThread();
    int error = rf_feed_set(self->feed, option, value);
    PyEval_RestoreThread(thread);
    self->waits |= strcmp(option, "wait") == 0 && strcmp(value, "yes") == 0;
    return leave(self, error ? module_raise(error, rf_feed_error(self->feed)) : Py_NewRef(Py_None));
}

static PyObject *add(PyObject *object, PyObject *arguments) {
    struct feed *self = (struct feed *)object;
    const char *source = NULL;
    if (!PyArg_ParseTuple(arguments, "y", &source) || !enter(self)) {
        return NULL;
    }
    int error = rf_feed_add(self->feed, source);
    return leave(self, error ? module_raise(error, NULL) : Py_NewRef(Py_None));
}

static PyObject *get(PyObject *object, PyObject *arguments) {
    struct feed *self = (struct feed *)object;
    const char *fact = NULL;
    if (!PyArg_ParseTuple(arguments, "s", &fact) || !enter(self)) {
        return NULL;
    }
    return leave(self, make_text(rf_feed_get(self->feed, fact)));
}

static PyObject *close_feed(PyObject *object, PyObject *Py_UNUSED(nothing)) {
    struct feed *self = (struct feed *)object;
    self->closed = true;
    if (!self->busy) {
        stop(self);
    } else if (self->generation == generation) {
        rf_feed_stop(self->feed);
    }
    return Py_NewRef(Py_None);
}

static PyObject *create(PyTypeObject *type, PyObject *Py_UNUSED(arguments),
                        PyObject *Py_UNUSED(keywords)) {
    struct feed *self = (struct feed *)PyType_GenericAlloc(type, 0);
    if (!self) {
        return NULL;
    }
    self->generation = generation;
    self->feed = rf_feed_new();
    if (!self->feed) {
        Py_DECREF(&self->base);
        return PyErr_NoMemory();
    }
    return &self->base;
}

static void destroy(PyObject *object) {
    struct feed *self = (struct feed *)object;
    stop(self);
    Py_XDECREF(self->output);
    module_free_object(object);
}

static PyMethodDef methods[] = {
    {"set", set, METH_VARARGS, NULL},
    {"add", add, METH_VARARGS, NULL},
    {"get", get, METH_VARARGS, NULL},
    {"await_start", await_start, METH_NOARGS, NULL},
    {"next_entry", next_entry, METH_NOARGS, NULL},
    {"next_chunk", next_chunk, METH_NOARGS, NULL},
    {"leave_out", leave_out, METH_O, NULL},
    {"close", close_feed, METH_NOARGS, NULL},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_new, create},
    {Py_tp_dealloc, destroy},
    {Py_tp_methods, methods},
    {0},
};

static PyType_Spec specification = {
    .name = "ringfeed._native.Feed",
    .basicsize = sizeof(struct feed),
    .flags = Py_TPFLAGS_DEFAULT,
    .slots = slots,
};

int feed_add_type(PyObject *module) {
    if (pthread_atfork(NULL, NULL, count_fork) != 0) {
        PyErr_NoMemory();
        return -1;
    }
    return module_add_type(module, &specification) ? 0 : -1;
}
