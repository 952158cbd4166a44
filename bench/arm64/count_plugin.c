// A QEMU plugin that counts exactly how many instructions each function of a guest runs. At exit
// it prints "COUNT FUNCTION ADDRESS" to standard error for each block of code that ran.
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
uint64_t qemu_plugin_tb_vaddr(const struct qemu_plugin_tb *tb);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *tb, size_t index);
const char *qemu_plugin_insn_symbol(const struct qemu_plugin_insn *insn);

#ifndef PLUGIN_VERSION
#define PLUGIN_VERSION 1
#endif
const int qemu_plugin_version = PLUGIN_VERSION;

// Instructions that always run together: only the last can be a branch.
struct block {
    struct block *next;
    const char *function;
    uint64_t address;
    uint64_t instructions;
    uint64_t runs;
};

static struct block *blocks;

static void count_run(unsigned cpu, void *block) {
    (void)cpu;
    ((struct block *)block)->runs++;
}

static void add_block(uint64_t id, struct qemu_plugin_tb *tb) {
    (void)id;
    struct block *block = malloc(sizeof(*block));
    if (!block) {
        abort();
    }
    const char *function = qemu_plugin_insn_symbol(qemu_plugin_tb_get_insn(tb, 0));
    *block = (struct block){
        .next = blocks,
        .function = function ? function : "?",
        .address = qemu_plugin_tb_vaddr(tb),
        .instructions = qemu_plugin_tb_n_insns(tb),
    };
    blocks = block;
    qemu_plugin_register_vcpu_tb_exec_cb(tb, count_run, 0, block);
}

static void report(uint64_t id, void *unused) {
    (void)id;
    (void)unused;
    for (const struct block *block = blocks; block; block = block->next) {
        (void)fprintf(stderr, "%" PRIu64 " %s %" PRIx64 "\n", block->runs * block->instructions,
                      block->function, block->address);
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
