/* SPDX-License-Identifier: GPL-2.0 */
/* A mark is the x86 instruction "nopl MARK(%rax)", which tests/bench/plugin.h looks for. */
#ifndef _IOLAT_MARKS_H
#define _IOLAT_MARKS_H

#define MARK_BEGIN 0x696f6c01
#define MARK_END 0x696f6c02

static __always_inline void mark(int which)
{
#ifdef __x86_64__
	asm volatile("nopl %c0(%%rax)" : : "i"(which) : "memory");
#endif
}

#endif
