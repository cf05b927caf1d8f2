// SPDX-License-Identifier: GPL-2.0
// The histogram and percentiles of range A beside those of range B, and what they leave out.

// A bar's height is the square root of its share of the I/O, so that the tail is visible.
function drawHistogram(sides) {
	const svg = byId("histogram"), { width, height } = svg.getBoundingClientRect(), base = height - 22;
	const rows = latencyRows(sides[0].sum.counts.map((count, i) => count + sides.at(-1).sum.counts[i]), Math.min(width / 5, 70));
	const xOf = (ns) => 20 + (width - 40) * Math.log(ns / rows[0].low) / Math.log(rows.at(-1).high / rows[0].low);
	const share = (side, row) => Math.sqrt(row.countIn(side.sum) / Math.max(side.sum.count, 1) / Math.log(row.high / row.low));
	const peak = Math.max(...sides.flatMap((side) => rows.map((row) => share(side, row))));
	const barOf = (side, row) => {
		const rise = Math.max((base - 20) * share(side, row) / peak, 2);
		return rect(side.name, { x: xOf(row.low), y: base - rise, width: Math.max(xOf(row.high) - xOf(row.low) - 1, 1), height: rise });
	};

	show("histogram", line("grid", `M20 ${base + 0.5}H${width - 20}`), label("Share of I/Os, on a square-root scale", width - 20, 12, "end"),
		latencyTicks(rows[0].low, rows.at(-1).high, width / 70).map((ns) => label(formatLatency(ns), xOf(ns), base + 17)),
		sides.map((side) => rows.map((row) => row.countIn(side.sum) && barOf(side, row))));
	followPointer(svg, ({ clientX }) => {
		const row = rows.find(({ high }) => xOf(high) > clientX - svg.getBoundingClientRect().left);
		return row && [`${formatLatency(row.first && row.low)} to ${formatLatency(row.high)}`,
			...sides.map(({ name, sum }) => `${name.toUpperCase()}: ${plural(row.countIn(sum), "I/O")}`)];
	});
}

function drawFigures(sides) {
	const formatKnown = (count) => count === null ? "unknown" : formatCount(count);
	const figures = [
		["I/Os", formatKnown, (sum) => sum.lacking && !sum.count ? null : sum.count],
		["mean", formatLatency, meanOf],
		...[50, 90, 99, 99.9].map((percent) => [`p${percent}`, formatLatency, (sum) => percentile(sum, percent)]),
		["max", formatLatency, (sum) => sum.count ? sum.max : null],
		...["outliers", "errors", "untimed"].filter((name) => name === "outliers" || sides.some((side) => side.sum[name]))
			.map((name) => [name, formatKnown, (sum) => sum.lacking && !sum.count ? null : sum[name]]),
		["stuck", formatKnown, (sum) => sum.stuck || (sum.unsure ? null : 0)],
	];
	const compares = sides.length > 1;

	show("figures", tableRows([["", ...sides.map((side) => tag(side.name)), compares && "change"],
		...figures.map(([title, format, valueOf]) => {
			const values = sides.map((side) => side.columns.length ? valueOf(side.sum) : null);
			return [title, ...values.map(format), compares && (format === formatLatency ? formatChange(...values) : "")];
		})]));
}

// The sentences about what the figures of a side cannot show, since they count only completed I/O.
function warningsOf({ columns, sum }) {
	const choice = chosen();
	const lanes = choice.devices.map((device) => ({ name: device.name, ...total(columns, { ...choice, devices: [device], withIdle: false }) }));
	const named = (test) => lanes.filter(test).map(({ name }) => name);
	const unsure = [...named((lane) => lane.unsure), ...sum.unsureIdle ? [plural(sum.unsureIdle, "idle device")] : []];

	return [sum.stuck && `Up to ${plural(sum.stuck, "I/O")} ${sum.stuck === 1 ? "was" : "were"} stuck on ` +
			`${formatNames(named((lane) => lane.stuck))}, the oldest for ${formatLatency(sum.oldest)}.`,
	...lanes.filter((lane) => lane.stopped).map(({ name, stopped, stoppedFor }) =>
		`${name} was ${report.states[stopped]}${stoppedFor ? ` for at least ${formatLatency(stoppedFor)}` : ""}.`),
	unsure.length && `I/O in flight was unknown on ${formatNames(unsure)} for some or all of this time, so some may have been stuck.`,
	sum.off && `Tracking was off on ${formatNames(named((lane) => lane.off))} for some or all of this time.`,
	sum.lacking && `${plural(sum.lacking, "I/O")} had no ${state.phase} time. A volume has no disk or queue time, and waits are not always timed.`];
}

// Says so if the columns of a side are not of the time that was meant.
function mismatchOf({ asked, range, finding }) {
	const movedFrom = ({ start, end }) => [Math.abs(range.start - start), Math.abs(range.end - end)];
	if (finding)
		return Math.max(...movedFrom(finding.figures)) >= 1000 &&
			`The finding's figures are for ${formatDated(finding.figures)}. The page has no columns for exactly that, so these can differ.`;
	return sumOf(movedFrom(asked), Number) > 1000 + (asked.end - asked.start) / 4 &&
		`The page has no finer columns here, so the figures are not for exactly ${formatRange(asked, { unit: 1000 })}.`;
}

function notesOf(side) {
	if (!side.columns.length)
		return [side.without ? "Both ranges are the same time, so there is nothing to compare." : "This time was not recorded."];
	return [...warningsOf(side), side.missing && `${formatSpan(side.missing)} of this time was not recorded.`, mismatchOf(side)];
}

function headingOf(side) {
	const { name, range, without, sum } = side;
	return element("div", {}, element("p", {}, tag(name), ` ${formatRange(range)}${without ? `, without ${without.toUpperCase()}` : ""}`,
		sum.span && ` (${formatSpan(sum.span)})`), notesOf(side).map((note) => note && element("p", { class: "note" }, note)));
}

// No percentile exceeds an exact maximum, which the tool does not have. Where that would lower
// the p99 that a finding quotes, the maximum is the end of its bucket, as in the finding's command.
function sumOfSide({ columns, finding }) {
	const sum = total(columns, chosen());
	if (finding?.evidence.some(({ figure }) => figure.endsWith(".p99")) && percentile(sum, 99) === sum.max)
		sum.max = bucketStart(sum.counts.findLastIndex(Boolean) + 1) - 1;
	return sum;
}

function drawRange(selection) {
	const sides = selection.sides.map((side) => ({ ...side, sum: sumOfSide(side) }));

	show("ranges", sides.map(headingOf));
	byId("range-hint").hidden = Boolean(state.a ?? state.b ?? state.finding);
	drawFigures(sides);
	drawHistogram(sides);
}
