// The functions behind _lexer.py. A language is its number here.

#include "module.h"

#include "lexer/language.h"
#include "tokens.h"

static PyObject *lex(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *source = NULL;
    const char *name = NULL;
    int language = 0;
    if (!PyArg_ParseTuple(arguments, "Ssi:lex", &source, &name, &language)) {
        return NULL;
    }
    rf_lexer *lexer = NULL;
    int error = rf_lexer_new(&lexer, name);
    if (error == -EINVAL) {
        return PyErr_Format(PyExc_ValueError,
                            "lexer takes auto, neon, avx2 or c (or avx512), not '%s'", name);
    }
    if (error) {
        return module_raise(error, "that lexer cannot run on this processor");
    }

    const char *text = PyBytes_AsString(source);
    size_t size = PyBytes_Size(source);
    struct tokens tokens = {0};
    // A small source takes less time to lex than the GIL takes to win back from a busy thread.
    PyThreadState *thread = size >= 4096 ? PyEval_SaveThread() : NULL;
    error = tokens_append(&tokens, lexer, language, text, size);
    rf_lexer_free(lexer);
    if (thread) {
        PyEval_RestoreThread(thread);
    }

    Py_ssize_t count = tokens.count;
    Py_ssize_t wide = count * sizeof(uint32_t);
    PyObject *result =
        error ? module_raise(error, "too large to lex")
              : Py_BuildValue("NNN", PyBytes_FromStringAndSize((char *)tokens.start, wide),
                              PyBytes_FromStringAndSize((char *)tokens.length, wide),
                              PyBytes_FromStringAndSize((char *)tokens.kind, count));
    tokens_free(&tokens);
    return result;
}

// As the command reads --language. Gives 0 unless that is one language.
static PyObject *find_language(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *name = NULL;
    return PyArg_ParseTuple(arguments, "s", &name)
               ? PyLong_FromLong(language_only(language_parse_list(name)))
               : NULL;
}

static PyObject *language_name(PyObject *Py_UNUSED(module), PyObject *arguments) {
    int language = 0;
    return PyArg_ParseTuple(arguments, "i", &language)
               ? Py_BuildValue("z", rf_language_name(language))
               : NULL;
}

static PyObject *detect_language(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *path = NULL;
    PyObject *source = NULL;
    return PyArg_ParseTuple(arguments, "yS", &path, &source)
               ? PyLong_FromLong(
                     rf_language_detect(path, PyBytes_AsString(source), PyBytes_Size(source)))
               : NULL;
}

static PyObject *describe_kind(PyObject *Py_UNUSED(module), PyObject *arguments) {
    int language = 0;
    uint8_t kind = 0;
    return PyArg_ParseTuple(arguments, "ib", &language, &kind)
               ? Py_BuildValue("ziz", rf_kind_name(language, kind), rf_kind_class(language, kind),
                               rf_kind_error(language, kind))
               : NULL;
}

static PyMethodDef functions[] = {
    {"lex", lex, METH_VARARGS, NULL},
    {"find_language", find_language, METH_VARARGS, NULL},
    {"language_name", language_name, METH_VARARGS, NULL},
    {"detect_language", detect_language, METH_VARARGS, NULL},
    {"describe_kind", describe_kind, METH_VARARGS, NULL},
    {0},
};

int lexer_add_functions(PyObject *module) {
    return PyModule_AddFunctions(module, functions);
}
