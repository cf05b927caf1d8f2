/* SPDX-License-Identifier: GPL-2.0 */
/* The sources of iolat-analyze: recordings, or the module together with /proc and the cgroups. */
#ifndef IOLAT_TOOL_SOURCE_FULL_H
#define IOLAT_TOOL_SOURCE_FULL_H

#include "source/source.h"

open_fn full_open;

#endif
