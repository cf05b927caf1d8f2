/* SPDX-License-Identifier: GPL-2.0 */
/* The tables of a recording. They use nothing that SQLite 3.34 lacks, and nor does any query. */
#ifndef IOLAT_TOOL_STORE_SCHEMA_H
#define IOLAT_TOOL_STORE_SCHEMA_H

#include <sqlite3.h>
#include <stdbool.h>

extern const char *const schema_creation;
extern const char *const schema_upgrade;

/* Does the file lack a table or a column that its format has? */
bool schema_is_damaged(sqlite3 *sqlite);

#endif
