/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_REQUEST_H
#define _IOLAT_REQUEST_H

#include "hook.h"

extern struct iolat_hook iolat_request_hook;

#endif /* _IOLAT_REQUEST_H */
