/* SPDX-License-Identifier: GPL-2.0 */
/* Whether the kernel demands signed modules, and would accept the signature of ours. */
#ifndef IOLAT_TOOL_SOURCE_SIGNATURE_H
#define IOLAT_TOOL_SOURCE_SIGNATURE_H

#include "source/module_file.h"

void judge_signature(struct verdicts *verdicts, const struct module_file *file);

#endif
