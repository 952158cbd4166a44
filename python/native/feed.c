// The Feed type. It copies what it hands to Python and holds one batch at most, so what Python
// keeps can neither change nor hold the feed up.
//
// The GIL guards the object. Whoever drops the GIL to use the feed first marks it busy; any other
// use is then refused, and close() is left for that thread to carry out.

#include "module.h"

#include <pthread.h>

#include "feed/batch_pool.h"

enum {
    SIGNAL_CHECK_MS = 50,
    MAX_THREADS = 16,
    MAX_CHUNKS_AHEAD = 64,
    LONG_COPY = 4 << 20, // Worth dropping the GIL for.
};

// What the pool's threads read. It stays as it is while stop() waits for them.
struct chunk_maker {
    const rf_feed *feed;
    struct columns columns;
};

struct feed {
    PyObject base;
    rf_feed *feed;
    rf_batch *batch;
    size_t next_entry;
    struct chunk_maker maker;
    struct batch_pool *pool; // Turns batches into chunks.
    unsigned generation;
    bool busy;
    bool closed;
};

// How many forks lie between the first process and this one: cheaper to check than getpid().
static unsigned generation;

static void count_fork(void) {
    generation++;
}

// After a fork the feed is the parent's, and its threads are gone: the child only forgets it.
static void stop(struct feed *self) {
    rf_feed *feed = self->feed;
    struct batch_pool *pool = self->pool;
    self->feed = NULL;
    self->batch = NULL;
    self->pool = NULL;
    if (feed && self->generation == generation) {
        PyThreadState *thread = PyEval_SaveThread();
        batch_pool_free(pool);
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

// Waits for the next chunk, or without `chunk` for the next batch. Returns 1, 0 at the end, or -1
// with an exception, which a signal's handler may have raised.
static int await(struct feed *self, struct chunk **chunk) {
    int status = -ETIMEDOUT;
    while (status == -ETIMEDOUT) {
        if (PyErr_CheckSignals() < 0 || !is_usable(self)) {
            return -1;
        }
        PyThreadState *thread = PyEval_SaveThread();
        if (chunk) {
            void *result = NULL;
            status = batch_pool_next(self->pool, &result, SIGNAL_CHECK_MS);
            *chunk = result;
        } else {
            rf_batch *batch = NULL;
            rf_batch_release(self->batch);
            status = rf_feed_next(self->feed, &batch, SIGNAL_CHECK_MS);
            self->batch = status > 0 ? batch : NULL;
            self->next_entry = 0;
        }
        PyEval_RestoreThread(thread);
    }
    if (status < 0) {
        module_raise(status, rf_feed_error(self->feed));
        return -1;
    }
    return status;
}

static PyObject *make_notice(uint32_t kind, int error, const char *path, const char *message) {
    return Py_BuildValue("IiNN", kind, -error, PyUnicode_DecodeFSDefault(path),
                         PyUnicode_DecodeFSDefault(message));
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
        return make_notice(entry->kind, entry->error, entry->path, entry->message);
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

static PyObject *make_notices(const struct chunk *chunk) {
    PyObject *list = PyList_New(chunk->notice_count);
    for (size_t i = 0; list && i < chunk->notice_count; i++) {
        const struct notice *notice = &chunk->notices[i];
        PyObject *item = make_notice(notice->kind, notice->error, notice->path, notice->message);
        if (!item || PyList_SetItem(list, i, item) < 0) {
            Py_CLEAR(list);
        }
    }
    return list;
}

static void *make_chunk(void *context, struct pool_worker *worker, const rf_batch *batch,
                        size_t *size) {
    const struct chunk_maker *maker = context;
    struct chunk *chunk = chunk_new(maker->feed, batch, &maker->columns, worker->lexer);
    *size = chunk ? chunk->size : 0;
    return chunk;
}

static void discard_chunk(void *chunk) {
    chunk_release(chunk);
}

static int open_pool(struct feed *self, const struct columns *columns, unsigned threads) {
    self->maker = (struct chunk_maker){self->feed, *columns};
    struct batch_pool_config config = {
        .feed = self->feed,
        .threads = threads < MAX_THREADS ? threads : MAX_THREADS,
        .max_ahead = MAX_CHUNKS_AHEAD,
        .context = &self->maker,
        .work = make_chunk,
        .discard = discard_chunk,
    };
    return batch_pool_new(&self->pool, &config);
}

static PyObject *next_chunk(PyObject *object, PyObject *arguments) {
    struct feed *self = (struct feed *)object;
    struct columns columns;
    unsigned threads = 0;
    if (!PyArg_ParseTuple(arguments, "O&I", module_parse_columns, &columns, &threads) ||
        !enter(self)) {
        return NULL;
    }
    int error = self->pool ? 0 : open_pool(self, &columns, threads);
    if (error) {
        return leave(self, module_raise(error, NULL));
    }
    struct chunk *chunk = NULL;
    int status = await(self, &chunk);
    if (status <= 0) {
        return leave(self, status == 0 ? Py_NewRef(Py_None) : NULL);
    }
    Py_ssize_t rows = chunk->rows;
    Py_ssize_t size = chunk->size;
    PyObject *notices = make_notices(chunk);
    return leave(self, Py_BuildValue("NnnN", stream_wrap_chunk(chunk), rows, size, notices));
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
    return leave(self, Py_BuildValue("z", rf_feed_get(self->feed, fact)));
}

static PyObject *close_feed(PyObject *object, PyObject *Py_UNUSED(nothing)) {
    struct feed *self = (struct feed *)object;
    self->closed = true;
    if (!self->busy) {
        stop(self);
    }
    Py_RETURN_NONE;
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
    PyObject *type = (PyObject *)Py_TYPE(object);
    stop((struct feed *)object);
    PyObject_Free(object);
    Py_DECREF(type);
}

static PyMethodDef methods[] = {
    {"set", set, METH_VARARGS, NULL},
    {"add", add, METH_VARARGS, NULL},
    {"get", get, METH_VARARGS, NULL},
    {"next_entry", next_entry, METH_NOARGS, NULL},
    {"next_chunk", next_chunk, METH_VARARGS, NULL},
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
    PyObject *type = PyType_FromSpec(&specification);
    int status = PyModule_AddObjectRef(module, "Feed", type);
    Py_XDECREF(type);
    return status;
}
