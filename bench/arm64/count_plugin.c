// A QEMU plugin that counts exactly how many instructions each function of a guest runs. At exit
// it prints "COUNT FUNCTION" to standard error, in many lines for each function.
// The guest must have one thread. scripts/arm64-count builds and loads it.

#include <inttypes.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

// Distributions ship QEMU without its plugin header. These calls are in every release since 6.1.
struct qemu_plugin_tb;
struct qemu_plugin_insn;
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id,
                                           void (*callback)(uint64_t, struct qemu_plugin_tb *));
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *tb,
                                          void (*callback)(unsigned, void *), int flags,
                                          void *data);
void qemu_plugin_register_atexit_cb(uint64_t id, void (*callback)(uint64_t, void *), void *data);
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *tb);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *tb, size_t index);
const char *qemu_plugin_insn_symbol(const struct qemu_plugin_insn *insn);

#ifndef PLUGIN_VERSION
#define PLUGIN_VERSION 1
#endif
const int qemu_plugin_version = PLUGIN_VERSION;

// Instructions of one function that always run together.
struct stretch {
    struct stretch *next;
    const char *function;
    uint64_t instructions;
    const uint64_t *runs; // Shared by a block of code, which may fall into other functions.
};

static struct stretch *stretches;

static void *allocate(size_t size) {
    void *memory = calloc(1, size);
    if (!memory) {
        abort();
    }
    return memory;
}

static void count_run(unsigned cpu, void *runs) {
    (void)cpu;
    ++*(uint64_t *)runs;
}

static void add_block(uint64_t id, struct qemu_plugin_tb *tb) {
    (void)id;
    uint64_t *runs = allocate(sizeof *runs);
    for (size_t i = 0; i < qemu_plugin_tb_n_insns(tb); i++) {
        const char *function = qemu_plugin_insn_symbol(qemu_plugin_tb_get_insn(tb, i));
        if (i == 0 || function != stretches->function) {
            struct stretch *stretch = allocate(sizeof *stretch);
            *stretch = (struct stretch){.next = stretches, .function = function, .runs = runs};
            stretches = stretch;
        }
        stretches->instructions++;
    }
    qemu_plugin_register_vcpu_tb_exec_cb(tb, count_run, 0, runs);
}

static void report(uint64_t id, void *unused) {
    (void)id;
    (void)unused;
    for (const struct stretch *s = stretches; s; s = s->next) {
        (void)fprintf(stderr, "%" PRIu64 " %s\n", *s->runs * s->instructions,
                      s->function ? s->function : "?");
    }
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv) {
    (void)info;
    (void)argc;
    (void)argv;
    qemu_plugin_register_vcpu_tb_trans_cb(id, add_block);
    qemu_plugin_register_atexit_cb(id, report, NULL);
    return 0;
}
