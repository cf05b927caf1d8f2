// SPDX-License-Identifier: GPL-2.0
/*
 * A QEMU plugin, for a guest with one CPU. For each stretch between two marks, it writes a line
 * with ADDRESS:INSTRUCTIONS for each block of code that ran.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "plugin.h"

struct block {
	uint64_t address, size, runs;
	struct block *next;
};

static struct block *blocks;

static void executed(unsigned int cpu, void *block)
{
	((struct block *)block)->runs++;
}

static void begin(unsigned int cpu, void *data)
{
	for (struct block *block = blocks; block; block = block->next)
		block->runs = 0;
}

static void end(unsigned int cpu, void *data)
{
	for (struct block *block = blocks; block; block = block->next)
		if (block->runs)
			fprintf(out, "%" PRIx64 ":%" PRIu64 " ", block->address,
				block->runs * block->size);
	fputc('\n', out);
}

static void instrument(uint64_t id, void *code)
{
	struct block *block = malloc(sizeof(*block));

	*block = (struct block){ qemu_plugin_insn_vaddr(qemu_plugin_tb_get_insn(code, 0)),
				 qemu_plugin_tb_n_insns(code), 0, blocks };
	blocks = block;
	qemu_plugin_register_vcpu_tb_exec_cb(code, executed, NO_REGISTERS, block);
	for (size_t i = 0; i < block->size; i++) {
		void *insn = qemu_plugin_tb_get_insn(code, i);

		if (is_mark(insn, MARK_BEGIN))
			qemu_plugin_register_vcpu_insn_exec_cb(insn, begin, NO_REGISTERS, NULL);
		else if (is_mark(insn, MARK_END))
			qemu_plugin_register_vcpu_insn_exec_cb(insn, end, NO_REGISTERS, NULL);
	}
}
