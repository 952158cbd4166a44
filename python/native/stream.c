// Arrow's PyCapsule protocol. A stream draws on a Python iterator of chunks. Its consumer may call
// from any thread, with or without the GIL.

#include "module.h"

#include "arrow.h"

static const char chunk_capsule[] = "ringfeed.chunk";
static const char schema_capsule[] = "arrow_schema";
static const char stream_capsule[] = "arrow_array_stream";

struct chunk_stream {
    struct column_list columns;
    PyObject *chunks;
    int error; // Positive, as Arrow has it. A stream that failed must never seem to have ended.
    char *message;
};

static void destroy_chunk(PyObject *capsule) {
    chunk_release(PyCapsule_GetPointer(capsule, chunk_capsule));
}

PyObject *stream_wrap_chunk(struct chunk *chunk) {
    PyObject *capsule = PyCapsule_New(chunk, chunk_capsule, destroy_chunk);
    if (!capsule) {
        chunk_release(chunk);
    }
    return capsule;
}

static void free_schema(struct ArrowSchema *schema) {
    if (schema && schema->release) {
        schema->release(schema);
    }
    free(schema);
}

static void destroy_schema(PyObject *capsule) {
    free_schema(PyCapsule_GetPointer(capsule, schema_capsule));
}

PyObject *stream_export_schema(PyObject *Py_UNUSED(module), PyObject *arguments) {
    struct column_list columns;
    if (!PyArg_ParseTuple(arguments, "O&", module_parse_columns, &columns)) {
        return NULL;
    }
    struct ArrowSchema *schema = calloc(1, sizeof(*schema));
    PyObject *capsule = schema && arrow_export_schema(schema, &columns) == 0
                            ? PyCapsule_New(schema, schema_capsule, destroy_schema)
                            : PyErr_NoMemory();
    if (!capsule) {
        free_schema(schema);
    }
    return capsule;
}

// Only a number and a text can cross the interface, so the pending exception becomes those.
static void take_exception(struct chunk_stream *stream) {
    stream->error = PyErr_ExceptionMatches(PyExc_MemoryError) ? ENOMEM : EIO;

    PyObject *type = NULL;
    PyObject *value = NULL;
    PyObject *traceback = NULL;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    PyObject *name = PyObject_GetAttrString(type, "__name__");
    PyObject *text = name ? PyUnicode_FromFormat("%S: %S", name, value) : NULL;
    PyObject *bytes = text ? PyUnicode_AsEncodedString(text, "utf-8", "backslashreplace") : NULL;
    stream->message = bytes ? strdup(PyBytes_AsString(bytes)) : NULL;
    Py_XDECREF(bytes);
    Py_XDECREF(text);
    Py_XDECREF(name);
    Py_XDECREF(traceback);
    Py_XDECREF(value);
    Py_XDECREF(type);
    PyErr_Clear();
}

static int get_schema(struct ArrowArrayStream *exported, struct ArrowSchema *schema) {
    struct chunk_stream *stream = exported->private_data;
    return -arrow_export_schema(schema, &stream->columns);
}

static int get_next(struct ArrowArrayStream *exported, struct ArrowArray *array) {
    struct chunk_stream *stream = exported->private_data;
    array->release = NULL; // The end, unless a chunk comes.
    if (!Py_IsInitialized()) {
        return ECANCELED;
    }
    if (stream->error) {
        return stream->error;
    }
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *capsule = PyIter_Next(stream->chunks);
    struct chunk *chunk = capsule ? PyCapsule_GetPointer(capsule, chunk_capsule) : NULL;
    if (chunk) {
        stream->error = -arrow_export_array(array, chunk);
    } else if (PyErr_Occurred()) {
        take_exception(stream);
    }
    Py_XDECREF(capsule);
    PyGILState_Release(gil);
    return stream->error;
}

static const char *get_last_error(struct ArrowArrayStream *exported) {
    struct chunk_stream *stream = exported->private_data;
    return stream->message ? stream->message : "the stream could not go on";
}

static void release(struct ArrowArrayStream *exported) {
    struct chunk_stream *stream = exported->private_data;
    if (Py_IsInitialized()) {
        PyGILState_STATE gil = PyGILState_Ensure();
        Py_DECREF(stream->chunks);
        PyGILState_Release(gil);
    }
    free(stream->message);
    free(stream);
    exported->release = NULL;
}

static void destroy_stream(PyObject *capsule) {
    struct ArrowArrayStream *exported = PyCapsule_GetPointer(capsule, stream_capsule);
    if (exported->release) {
        exported->release(exported);
    }
    free(exported);
}

PyObject *stream_export(PyObject *Py_UNUSED(module), PyObject *arguments) {
    struct column_list columns;
    PyObject *iterable = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O", module_parse_columns, &columns, &iterable)) {
        return NULL;
    }
    PyObject *chunks = PyObject_GetIter(iterable);
    if (!chunks) {
        return NULL;
    }
    struct chunk_stream *stream = malloc(sizeof(*stream));
    struct ArrowArrayStream *exported = malloc(sizeof(*exported));
    PyObject *capsule =
        stream && exported ? PyCapsule_New(exported, stream_capsule, destroy_stream) : NULL;
    if (!capsule) {
        free(exported);
        free(stream);
        Py_DECREF(chunks);
        return PyErr_NoMemory();
    }
    *stream = (struct chunk_stream){.columns = columns, .chunks = chunks};
    *exported = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, stream};
    return capsule;
}
