/* SPDX-License-Identifier: GPL-2.0 */
/* A mark is the x86 instruction "nopl MARK(%rax)", which tests/bench/footprint.c looks for. */
#ifndef _IOLAT_MARKS_H
#define _IOLAT_MARKS_H

#define MARK_BEGIN 0x696f6c01
#define MARK_END 0x696f6c02

#endif
