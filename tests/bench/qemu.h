/* SPDX-License-Identifier: GPL-2.0 */
/* What the plugins need of version 4 of QEMU's plugin interface. Debian ships no header. */
#ifndef IOLAT_TESTS_BENCH_QEMU_H
#define IOLAT_TESTS_BENCH_QEMU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef void translated_fn(uint64_t id, void *block);
typedef void executed_fn(unsigned int cpu, void *data);
typedef void accessed_fn(unsigned int cpu, uint32_t access, uint64_t address, void *data);
enum { NO_REGISTERS = 0, READS_AND_WRITES = 3 };

void qemu_plugin_reset(uint64_t id, void (*then)(uint64_t id));
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, translated_fn *call);
void qemu_plugin_register_vcpu_tb_exec_cb(void *block, executed_fn *call, int flags, void *data);
void qemu_plugin_register_vcpu_insn_exec_cb(void *insn, executed_fn *call, int flags, void *data);
void qemu_plugin_register_vcpu_mem_cb(void *insn, accessed_fn *call, int flags, int kinds,
				      void *data);
size_t qemu_plugin_tb_n_insns(const void *block);
void *qemu_plugin_tb_get_insn(const void *block, size_t index);
size_t qemu_plugin_insn_data(const void *insn, void *bytes, size_t size);
uint64_t qemu_plugin_insn_vaddr(const void *insn);
bool qemu_plugin_mem_is_store(uint32_t access);

#endif
