/* SPDX-License-Identifier: GPL-2.0 */
/* Borrowing the global switch and that of one disk. These functions exit on an error. */
#ifndef IOLAT_TOOL_CMD_SWITCHES_H
#define IOLAT_TOOL_CMD_SWITCHES_H

#include "base/util.h"

/* Check the privilege, and keep any other 'iolat overhead' out until exit. Nothing changes yet. */
void switches_open(const char *disk);
/* Leave the global switch off and the disk's on. From here on, exit() puts both back. */
void switches_borrow(void);
void switches_set_global(bool on);
/* Are both switches as they were last set here? */
bool switches_are_untouched(void);
/* Returns false, after saying which switch is left wrong, if the module refuses. */
bool switches_restore(void);

#endif
