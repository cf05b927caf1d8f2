/* SPDX-License-Identifier: GPL-2.0 */
/* The differences between kernels in the page cache, dentries and iomap; see device/file.c. */
#ifndef _IOLAT_COMPAT_FILES_H
#define _IOLAT_COMPAT_FILES_H

#include <linux/dcache.h>
#include <linux/mm.h>
#include <linux/pagemap.h>

#include "compat/compat.h"

/*
 * The mapping of a page that is under writeback, or else locked and not yet up to date; or NULL.
 * A slab page uses that lock and that field for other things. Anonymous, tmpfs and swapped pages
 * are all swap-backed. A bounce page has no mapping. Folios came in 5.16.
 */
static inline struct address_space *iolat_mapping_under_io(struct page *page, bool write)
{
#ifdef IOLAT_HAVE_FOLIOS
	struct folio *folio = page_folio(page);

	if (folio_test_slab(folio) || folio_test_swapbacked(folio))
		return NULL;
	if (write ? folio_test_writeback(folio) :
		    folio_test_locked(folio) && !folio_test_uptodate(folio))
		return folio_mapping(folio);
#else
	page = compound_head(page);
	if (PageSlab(page) || PageSwapBacked(page))
		return NULL;
	if (write ? PageWriteback(page) : PageLocked(page) && !PageUptodate(page))
		return page_mapping(page);
#endif
	return NULL;
}

#ifdef IOLAT_HAVE_FOLIOS
#define iolat_page_is_mapped(page) folio_mapped(page_folio(page))
#else
#define iolat_page_is_mapped(page) page_mapped(page)
#endif

/* The union that holds this link has lost its name by 7.3. */
#ifdef IOLAT_HAVE_PLAIN_D_ALIAS
#define iolat_dentry_of_alias(node) hlist_entry(node, struct dentry, d_alias)
#else
#define iolat_dentry_of_alias(node) hlist_entry(node, struct dentry, d_u.d_alias)
#endif

/*
 * The bare counter, which d_seq begins with whatever its type. With PREEMPT_RT, reading d_seq
 * itself takes d_lock whenever there is a writer.
 */
#define iolat_dentry_seq(dentry) ((seqcount_t *)&(dentry)->d_seq)

/* The tracepoint was renamed in 5.15, when iomap_iter() came, and kept its arguments. */
#ifdef IOLAT_HAVE_IOMAP_ITER
#define IOLAT_EXTENT_EVENT "iomap_iter_dstmap"
#else
#define IOLAT_EXTENT_EVENT "iomap_apply_dstmap"
#endif

/* With control-flow integrity, a tracepoint whose type has changed would stop the kernel. */
#define IOLAT_CAN_HOOK_UNDECLARED (!IS_ENABLED(CONFIG_CFI_CLANG) && !IS_ENABLED(CONFIG_CFI))

#endif /* _IOLAT_COMPAT_FILES_H */
