/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_ISSUE_TIME_H
#define _IOLAT_ISSUE_TIME_H

#include "probe/hook.h"

/* This hook exists only if IOLAT_PLUG_CACHES_CLOCK, and not in a plain build. */
extern struct iolat_hook iolat_issue_hook;

#endif /* _IOLAT_ISSUE_TIME_H */
