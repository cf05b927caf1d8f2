// SPDX-License-Identifier: GPL-2.0
/*
 * A QEMU plugin, for a guest with one CPU. For each stretch between the two marks of
 * rig_marks.c, it writes a row to the file that its argument "to" names: the cache lines
 * of code, those of data that were only read, and those that were written.
 */
#include "plugin.h"

#define LINE_SIZE 64
/* Only a stretch with an interrupt in it has more. */
#define MAX_LINES 256

enum use { CODE, READ, WRITTEN, NR_USES };

static struct {
	uint64_t number;
	enum use use;
} lines[MAX_LINES];
static size_t nr_lines;
static bool watching;

static void touch(uint64_t address, enum use use)
{
	size_t i = 0;

	if (!watching || nr_lines == MAX_LINES)
		return;
	while (i < nr_lines && lines[i].number != address / LINE_SIZE)
		i++;
	if (i == nr_lines || use == WRITTEN)
		lines[i].use = use;
	lines[i].number = address / LINE_SIZE;
	nr_lines += i == nr_lines;
}

static void executed(unsigned int cpu, void *address)
{
	touch((uintptr_t)address, CODE);
}

static void accessed(unsigned int cpu, uint32_t access, uint64_t address, void *data)
{
	touch(address, qemu_plugin_mem_is_store(access) ? WRITTEN : READ);
}

static void begin(unsigned int cpu, void *data)
{
	nr_lines = 0;
	watching = true;
}

static void end(unsigned int cpu, void *data)
{
	size_t counts[NR_USES] = {};

	for (size_t i = 0; i < nr_lines; i++)
		counts[lines[i].use]++;
	if (watching)
		fprintf(out, "%zu %zu %zu\n", counts[CODE], counts[READ], counts[WRITTEN]);
	watching = false;
}

static void instrument(uint64_t id, void *block)
{
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++) {
		void *insn = qemu_plugin_tb_get_insn(block, i);
		executed_fn *call = is_mark(insn, MARK_BEGIN) ? begin : executed;

		qemu_plugin_register_vcpu_insn_exec_cb(insn, is_mark(insn, MARK_END) ? end : call,
						       NO_REGISTERS,
						       (void *)qemu_plugin_insn_vaddr(insn));
		qemu_plugin_register_vcpu_mem_cb(insn, accessed, NO_REGISTERS, READS_AND_WRITES,
						 NULL);
	}
}
