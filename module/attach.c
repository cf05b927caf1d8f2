// SPDX-License-Identifier: GPL-2.0
/* What each kind of device needs from the kernel while it is being counted. */
#include "attach.h"
#include "bio.h"
#include "pass_down.h"
#include "pending.h"
#include "request.h"

/*
 * A device needs the first few of these. Completions are hooked before
 * submissions, so that no bio enters the table and is then missed.
 */
static struct iolat_hook *const hooks[] = {
	&iolat_request_hook,
	&iolat_bio_complete_hook,
	&iolat_bio_queue_hook,
	&iolat_remap_hook,
};

static unsigned int nr_hooks(const struct iolat_dev *dev)
{
	if (dev->kind != IOLAT_KIND_BIO)
		return 1;
	return iolat_may_pass_down(dev) ? 4 : 3;
}

static void put_hooks(unsigned int count)
{
	while (count--)
		iolat_hook_put(hooks[count]);
}

int iolat_attach(struct iolat_dev *dev)
{
	unsigned int i;
	int err = 0;

	for (i = 0; i < nr_hooks(dev); i++) {
		err = iolat_hook_get(hooks[i]);
		if (err)
			break;
	}
	if (!err && dev->kind == IOLAT_KIND_BIO)
		err = iolat_pending_get();

	if (err)
		put_hooks(i);
	else if (dev->kind == IOLAT_KIND_REQUEST)
		iolat_queue_stamp_issue(dev->disk->queue, true);
	return err;
}

void iolat_detach(struct iolat_dev *dev)
{
	if (dev->kind == IOLAT_KIND_REQUEST)
		iolat_queue_stamp_issue(dev->disk->queue, false);
	if (dev->kind == IOLAT_KIND_BIO)
		iolat_pending_put();
	put_hooks(nr_hooks(dev));
}
