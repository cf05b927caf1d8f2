/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_HOLDS_H
#define _IOLAT_HOLDS_H

#include <net/net_namespace.h>

#include "device.h"

/* Bounds the search that closing any generic netlink socket makes with preemption off. */
#define IOLAT_MAX_HOLDERS 256

/* Keep a breakdown on until the netlink socket closes. Asking again changes nothing. */
int iolat_hold_breakdown(struct iolat_dev *dev, enum iolat_by by, const struct net *net,
			 u32 portid);
/* Under iolat_lock, when the device goes. */
void iolat_holds_drop(struct iolat_dev *dev);

void iolat_holds_init(void);
/* Once no device is left. */
void iolat_holds_exit(void);

#endif /* _IOLAT_HOLDS_H */
