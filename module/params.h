/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_PARAMS_H
#define _IOLAT_PARAMS_H

#include <linux/types.h>

bool iolat_default_enabled(void);
u64 iolat_default_threshold_ns(void);
u64 iolat_max_percpu_bytes(void);
unsigned int iolat_max_bios(void);

int iolat_parse_switch(const char *text, bool *on);

#endif /* _IOLAT_PARAMS_H */
