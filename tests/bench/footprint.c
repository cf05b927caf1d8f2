// SPDX-License-Identifier: GPL-2.0
/*
 * A QEMU plugin, for a guest with one CPU. For each stretch between the two marks of
 * rig_marks.c, it writes a row to the file that its argument "to" names: the cache lines
 * of code, those of data that were only read, and those that were written.
 */
#include <stdio.h>
#include <string.h>

#include "marks.h"
#include "qemu.h"

const int qemu_plugin_version = 4;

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
static FILE *out;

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

static bool is_mark(const void *insn, uint32_t mark)
{
	unsigned char bytes[7] = {};

	qemu_plugin_insn_data(insn, bytes, sizeof(bytes));
	return !memcmp(bytes, "\x0f\x1f\x80", 3) && !memcmp(bytes + 3, &mark, sizeof(mark));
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

static void start(uint64_t id)
{
	qemu_plugin_register_vcpu_tb_trans_cb(id, instrument);
}

/* So the guest boots at full speed. The reset has all code translated anew. */
static void wait_for_mark(uint64_t id, void *block)
{
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++)
		if (is_mark(qemu_plugin_tb_get_insn(block, i), MARK_BEGIN))
			qemu_plugin_reset(id, start);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	out = argc == 1 ? fopen(argv[0] + strlen("to="), "w") : NULL;
	if (!out)
		return 1;
	setlinebuf(out);
	qemu_plugin_register_vcpu_tb_trans_cb(id, wait_for_mark);
	return 0;
}
