/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _IOLAT_REQUEST_H
#define _IOLAT_REQUEST_H

#include "device/account.h"
#include "probe/hook.h"

extern struct iolat_hook iolat_request_hook, iolat_plain_request_hook;

/* Ops are grouped as in /proc/diskstats. Returns false for a passthrough command. */
static __always_inline bool iolat_request_op(struct request *rq, enum iolat_op *op)
{
	*op = op_is_write(req_op(rq)) ? IOLAT_OP_WRITE : IOLAT_OP_READ;
	if (likely(req_op(rq) == REQ_OP_READ || req_op(rq) == REQ_OP_WRITE))
		return true;

	if (req_op(rq) == REQ_OP_FLUSH)
		*op = IOLAT_OP_FLUSH;
	else if (req_op(rq) == REQ_OP_DISCARD)
		*op = IOLAT_OP_DISCARD;
	return !blk_rq_is_passthrough(rq);
}

#endif /* _IOLAT_REQUEST_H */
