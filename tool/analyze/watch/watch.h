/* SPDX-License-Identifier: GPL-2.0 */
/* The state of iolat watch, which the keys change and from which the screen is drawn. */
#ifndef IOLAT_TOOL_WATCH_WATCH_H
#define IOLAT_TOOL_WATCH_WATCH_H

#include "diagnosis/findings.h"
#include "source/kept.h"
#include "view/heatmap.h"

#define HISTORY 60
#define MAX_NOTICES 20

/* The list can be sorted by any of its columns of numbers, or in two other ways. */
enum { NR_GAUGES = 8, ORDER_WORST = NR_GAUGES, ORDER_NAME, NR_ORDERS };

/* From the least to the gravest. */
enum trouble {
	TROUBLE_NONE,
	TROUBLE_WAITS,
	TROUBLE_OUTLIERS,
	TROUBLE_SLOW, /* against its peers, or against its own history */
	TROUBLE_ERRORS,
	TROUBLE_STUCK,
	TROUBLE_STOPPED,
	NR_TROUBLES
};

/* A disk's line in the list, with what is remembered of it from one interval to the next. */
struct track {
	const struct entry *entry; /* in the frame */
	uint64_t peer_factor; /* by which it is slower than its peers at any chosen op, or 0 */
	double key; /* by which the list is sorted */
	float mean_ns[HISTORY]; /* the latest first; 0 with no I/O, and infinite while it hangs */
	float steady_ns; /* the latest mean that was a real change */
	enum trouble trouble; /* in the latest interval */
	enum trouble rank; /* the gravest of the last few intervals */
	unsigned int rank_left;
};

/* The processes or the outliers of one disk. A zeroed one is closed. */
struct closeup {
	const struct disk *disk;
	struct query query; /* it has a ring for outliers, and none for processes */
	struct source *source; /* NULL for a recording, without root, and after an error */
	struct messages messages;
	struct interval interval; /* the latest, with a row for each process */
	struct io_list ios; /* the latest, oldest first */
};

enum pane {
	PANE_LIST,
	/* These are about the chosen device. */
	PANE_HISTOGRAM,
	PANE_HEAT,
	PANE_STACK,
	PANE_WHO,
	PANE_OUTLIERS,
	/* These are not. */
	PANE_WHY,
	PANE_BLOCKED,
	PANE_HELP,
	NR_PANES
};

struct watch {
	/* What the user has chosen to see. */
	unsigned int ops;
	enum iolat_phase phase;
	unsigned int order;
	char filter[64];
	bool typing; /* keys go into the filter */
	bool quit;
	enum pane pane;
	const struct disk *chosen; /* NULL until the user chooses, which means the first line */
	int first_line; /* of the list, on the screen */
	int scroll_y; /* of any other pane */
	int scroll_x;

	struct source *source;
	struct source *past; /* the same for a recording, and otherwise that of @kept */
	struct kept kept;
	uint64_t step_ns;
	struct interval frame; /* what is on the screen */
	bool paused;
	struct findings findings;
	uint64_t diagnose_at_ns; /* on the monotonic clock */

	struct selection disks; /* of the frame */
	struct track *tracks; /* by the index of the disk */
	size_t nr_tracks;
	struct track **lines; /* the selected disks that match the filter, in order */
	size_t nr_lines;
	int cursor; /* the number of the chosen device's line, or 0 if it has none */
	const struct entry *entry; /* of the chosen device, or NULL if the frame lacks it */
	struct closeup closeup;
	struct heat heat; /* while its pane is printed */

	struct messages messages;
	char *notices[MAX_NOTICES]; /* taken from @messages, the latest first */
	uint64_t notice_until_ns; /* the latest is on the screen until then */
};

static inline bool watch_is_live(const struct watch *watch)
{
	return watch->past != watch->source;
}

static inline bool pane_is_of_device(enum pane pane)
{
	return pane > PANE_LIST && pane < PANE_WHY;
}

/* These leave their errors in the messages. @step_ns may be 0. */
void player_start(struct watch *watch, uint64_t step_ns);
void player_visit(struct watch *watch, struct visit visit);
/* Let one step of time pass. Returns whether there is a new frame. */
bool player_tick(struct watch *watch);
/* Move by a number of steps, as far as there is data. Gaps are skipped. */
void player_move(struct watch *watch, int steps);
/* Pause at the worst moment of the next incident, or else add a notice. */
void player_find_incident(struct watch *watch);
/* Pass on the @count steps that lie before the frame, and then the frame. */
void player_history(struct watch *watch, unsigned int count,
		    void (*on_interval)(const struct interval *interval, void *data), void *data);

struct gauge {
	const char *name;
	struct statistic statistic; /* of the chosen phase, unless it names another */
};

extern const struct gauge gauge_table[NR_ORDERS];
struct value board_gauge(const struct watch *watch, const struct sample *sample,
			 struct statistic statistic);
/* Add the interval that follows the last one to the tracks of a struct watch. */
void board_add(const struct interval *interval, void *data);
/* Call this after moving through time, and after a change of the ops or the phase. */
void board_reread(struct watch *watch);
/* Set the lines, the cursor and the entry. Call this after anything has changed. */
void board_arrange(struct watch *watch);

/* Aim at what the present pane shows, or close if that needs no close-up. */
void closeup_aim(struct watch *watch);
/* Catch up with a new frame. */
void closeup_follow(struct watch *watch);
void closeup_close(struct closeup *closeup);
void closeup_print_who(struct watch *watch, struct view *view);
void closeup_print_outliers(struct watch *watch, struct view *view);
/* The disks of an interval, with the chosen one selected alone. */
struct selection select_chosen(const struct watch *watch, const struct interval *interval);

struct pane_info {
	const char *name;
	void (*print)(struct watch *watch, struct view *view);
	const char *omitted[5]; /* the columns that a narrow screen leaves out */
};

extern const struct pane_info pane_table[NR_PANES];
/* The line at which the present pane begins, and how many it has room for. */
int pane_top(const struct watch *watch);
int pane_height(const struct watch *watch);

void watch_press(struct watch *watch, int key);
/* Draw the titles of the columns, and below them @count lines from @first on. */
void draw_list(const struct watch *watch, int first, int count);
/* This also keeps the cursor on the screen, and the scrolling within the text. */
void draw_watch(struct watch *watch);

#endif
