// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <signal.h>
#include <term.h>
#include <wchar.h>

#include "watch/screen.h"

/* A slow link can split the bytes of an arrow key by this much. */
#define ESCAPE_DELAY_MS 200

/* Where the next text goes. */
static int row, column;

static _Noreturn void refuse(const char *what)
{
	fail("watch needs %s; use 'iolat 1' for lines that scroll", what);
}

void screen_check(void)
{
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		refuse("a terminal");
}

void screen_close(void)
{
	if (!isendwin())
		endwin();
}

static void close_and_die(int number)
{
	screen_close();
	raise(number);
}

static void catch_deadly_signals(void)
{
	static const int signals[] = { SIGHUP,	SIGINT,	 SIGQUIT, SIGTERM, SIGUSR1,
				       SIGUSR2, SIGALRM, SIGPIPE, SIGXCPU, SIGABRT,
				       SIGBUS,	SIGFPE,	 SIGILL,  SIGSEGV };
	struct sigaction action = { .sa_handler = close_and_die, .sa_flags = SA_RESETHAND };

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		sigaction(signals[i], &action, NULL);
}

/* A server often lacks the entry of a new terminal, and those all imitate xterm. */
static _Noreturn void refuse_unknown_terminal(void)
{
	static const char *const usual[] = { "xterm-256color", "xterm", "vt100" };
	int error;

	for (size_t i = 0; i < ARRAY_SIZE(usual); i++)
		if (setupterm(usual[i], STDOUT_FILENO, &error) == OK)
			fail("this host's terminfo lacks '%s'; run 'TERM=%s iolat watch'",
			     getenv("TERM") ?: "", usual[i]);
	refuse("terminfo, which is in the package ncurses-base");
}

void screen_open(void)
{
	if (!newterm(NULL, stdout, stdin))
		refuse_unknown_terminal();
	atexit(screen_close);
	if (!tigetstr("cup")) {
		screen_close();
		refuse("a terminal that can move its cursor");
	}
	catch_deadly_signals();
	cbreak();
	noecho();
	nonl();
	nodelay(stdscr, true);
	keypad(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	if (has_colors() && !*(getenv("NO_COLOR") ?: "")) {
		start_color();
		use_default_colors();
		init_pair(LOOK_WARNING, COLOR_YELLOW, -1);
		init_pair(LOOK_ALARM, COLOR_RED, -1);
	}
}

int screen_key(uint64_t due_ns)
{
	struct pollfd input = { STDIN_FILENO, POLLIN };

	for (uint64_t now_ns = monotonic_ns();; now_ns = monotonic_ns()) {
		struct timespec left = timespec_of(due_ns - now_ns);
		int key = getch();

		if (key != ERR || now_ns >= due_ns)
			return key;
		/* A terminal that is gone sends no SIGHUP to a process outside its session. */
		if (ppoll(&input, 1, &left, NULL) > 0 && input.revents & ~POLLIN)
			raise(SIGHUP);
	}
}

void screen_line(int y, enum look look, bool chosen)
{
	bool coloured = look >= LOOK_WARNING;
	attr_t attributes = (look == LOOK_STRONG || coloured ? A_BOLD : A_NORMAL) |
			    (look == LOOK_BAR || chosen ? A_REVERSE : A_NORMAL);

	attr_set(attributes, coloured && COLORS ? look : 0, NULL);
	row = y;
	column = move(y, 0) == OK ? 0 : COLS + 1;
	if (!column)
		hline(' ', COLS);
}

/* An allocated wide copy, in which nothing can act on the terminal. */
static wchar_t *widen(const char *text)
{
	__autofree char *safe = text_printable(text);
	size_t room = strlen(safe) + 1;
	wchar_t *wide = must(calloc(room, sizeof(*wide)));

	mbstowcs(wide, safe, room);
	return wide;
}

static const wchar_t *skip_columns(const wchar_t *text, int count)
{
	while (*text && count > 0)
		count -= wcwidth(*text++);
	return text;
}

static void add_wide(const wchar_t *text)
{
	for (; *text && column + wcwidth(*text) <= COLS; text++) {
		addnwstr(text, 1);
		column += wcwidth(*text);
	}
	if (*text && column <= COLS) {
		mvaddch(row, COLS - 1, '>');
		column = COLS + 1;
	}
}

void screen_text(const char *text, int skip)
{
	__autofree wchar_t *wide = widen(text);

	add_wide(skip_columns(wide, skip));
}

void screen_field(const char *text, int width)
{
	__autofree wchar_t *wide = widen(text);
	int excess = wcswidth(wide, SIZE_MAX) - width, end = column + width;

	if (excess > 0)
		add_wide(L"~");
	add_wide(skip_columns(wide, excess > 0 ? excess + 1 : 0));
	while (column < end && column < COLS)
		add_wide(L" ");
}
