/* SPDX-License-Identifier: GPL-2.0 */
/* What the operator has turned on, and whether it does its work. This reads systemd's files. */
#ifndef IOLAT_TOOL_SOURCE_UNITS_H
#define IOLAT_TOOL_SOURCE_UNITS_H

#include "model/verdict.h"

/* Does a unit or modules-load.d need the module to be loaded? */
bool module_is_wanted(void);
/* The command that loads the module anew, in the way in which this host loads it. */
const char *load_command(bool loaded);
/* Add the verdicts on the export and the recorder, whose files may be @max_age_ns old. */
void judge_units(struct verdicts *verdicts, uint64_t max_age_ns, bool switched_off);

#endif
