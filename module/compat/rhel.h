/* SPDX-License-Identifier: GPL-2.0 */
/* RHEL's own release number, and what RHEL 8 lacks of the helpers that 5.10 has. */
#ifndef _IOLAT_COMPAT_RHEL_H
#define _IOLAT_COMPAT_RHEL_H

#include <linux/rcupdate.h>
#include <linux/version.h>

/* 902 stands for RHEL 9.2 and its rebuilds, and 0 for any other vendor. */
#ifdef RHEL_MAJOR
#define IOLAT_RHEL (100 * RHEL_MAJOR + RHEL_MINOR)
#else
#define IOLAT_RHEL 0
#endif

#if IOLAT_RHEL / 100 != 8
#include <linux/part_stat.h>
#else
#include <linux/genhd.h>
#include <linux/kprobes.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#define get_kernel_nofault(value, pointer) probe_kernel_read(&(value), pointer, sizeof(value))
#define __vmalloc(size, gfp) __vmalloc(size, gfp, PAGE_KERNEL)
/* The bios of RHEL 8 have one page in each vector. */
#define bio_for_each_bvec bio_for_each_segment

#undef data_race
/* RHEL 8's own macro assigns to a variable of the operand's type, which may be const. */
#define data_race(expression) (expression)

/* For a function that is not there, as in a module that is not loaded, RHEL 8 returns -EINVAL. */
static inline int iolat_register_kretprobe(struct kretprobe *probe)
{
	int err = register_kretprobe(probe);

	return err == -EINVAL ? -ENOENT : err;
}
#define register_kretprobe iolat_register_kretprobe

#ifdef CONFIG_X86_64
/* iolat reads only the first two arguments. */
#define regs_get_kernel_argument(regs, n) ((n) ? (regs)->si : (regs)->di)
#endif
#endif

#endif /* _IOLAT_COMPAT_RHEL_H */
