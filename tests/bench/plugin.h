/* SPDX-License-Identifier: GPL-2.0 */
/* The frame of a QEMU plugin that starts at the first mark, and writes to its argument "to". */
#ifndef IOLAT_TESTS_BENCH_PLUGIN_H
#define IOLAT_TESTS_BENCH_PLUGIN_H

#include <stdio.h>
#include <string.h>

#include "marks.h"
#include "qemu.h"

const int qemu_plugin_version = 4;

static FILE *out;

/* The plugin defines this. It is called for each block of code that QEMU translates. */
static void instrument(uint64_t id, void *block);

static bool is_mark(const void *insn, uint32_t mark)
{
	unsigned char bytes[7] = {};

	qemu_plugin_insn_data(insn, bytes, sizeof(bytes));
	return !memcmp(bytes, "\x0f\x1f\x80", 3) && !memcmp(bytes + 3, &mark, sizeof(mark));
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

#endif
