// SPDX-License-Identifier: GPL-2.0
// Reading the timeline's lanes and zooming to them, with a mouse, a finger or the keyboard.

const MOST_IN_TOOLTIP = 8;

// The keyboard's place, which outlasts a redraw, and where a finger last tapped.
const lanePlace = { ms: findings[0]?.worst ?? whole.start, row: 0 };
let lastTap = {};

const momentAt = (ms) => runAt(timeline.moments, ms);
const axisLeft = () => byId("headings").getBoundingClientRect().left;

function describeDevice({ device, sum }) {
	return `${device.name}: ` + (joined([sum.count && `p50 ${formatLatency(sum.p50)}, slowest ${formatLatency(sum.max)}`,
		sum.errors && plural(sum.errors, "error"), sum.stuck && `${sum.stuck} stuck for up to ${formatLatency(sum.oldest)}`,
		sum.stopped && report.states[sum.stopped], sum.waited && "waited for admission"], ", ") || "no I/O completed");
}

// The lane's own device comes first, and then the slowest of the others.
function describeDevices(moment, own) {
	const worstOf = ({ device, sum }) => device === own ? Infinity : Math.max(sum.max, sum.oldest, sum.stopped && sum.stoppedFor + 1);
	const lines = moment.sums.map((sum, i) => ({ sum, device: report.devices[i] })).filter(worstOf)
		.sort((x, y) => worstOf(y) - worstOf(x)).map(describeDevice);
	return [...lines.slice(0, MOST_IN_TOOLTIP), lines.length > MOST_IN_TOOLTIP && `and ${lines.length - MOST_IN_TOOLTIP} faster`];
}

// A mark is wider than a short moment, so the messages are those whose marks touch the moment.
function describeMessages({ x, width }) {
	const lines = [...new Set(report.messages.filter((message) => {
		const mark = placeOf(message);
		return mark.x < x + width && x < mark.x + mark.width;
	}).map((message) => `Kernel: ${formatMessage(message)}`))];
	return [...lines.slice(0, report.nrQuoted), lines.length > report.nrQuoted && `and ${plural(lines.length - report.nrQuoted, "more message")}`,
		lines.length && report.nrMessages > report.messages.length && `This page has ${report.messages.length} of the ${plural(report.nrMessages, "message")}.`];
}

// This also marks the moment, on the timeline and on the heat map.
function describeMoment(moment, { device, host = device?.host ?? 0 } = {}) {
	const during = findings.filter((finding) => clip(finding, moment)).map(findingTitle);
	const shares = hostFigures(host).filter(({ shareIn }) => shareIn(moment) !== null)
		.map(({ name, shareIn }) => `${name} ${formatShare(shareIn(moment))}`);

	byId("moment").hidden = false;
	Object.assign(byId("moment").style, { left: `${axisLeft() - byId("lanes").getBoundingClientRect().left + moment.x}px`, width: `${moment.width}px` });
	show("pointed", band("ink", moment));
	return [formatRange(moment), ...moment.columns.length ? describeDevices(moment, device) : ["This time was not recorded."],
		shares.join(", "), ...describeMessages(moment), during.length && `Findings: ${formatNames(during)}`].filter(Boolean);
}

function zoomToLane(moment, lane) {
	update({ view: timeline.stretches.find(({ moments }) => moments.includes(moment)), ...lane?.device && { device: lane.device.device } });
	goToMap();
}

function pointedPlace({ clientX, target }) {
	return [timeline.moments.findLast(({ x }) => x <= clientX - axisLeft()) ?? timeline.moments[0],
		timeline.lanes.find(({ node }) => node.contains(target))];
}

// A finger cannot point without clicking, so its first tap only reads the lane.
function clickLane(event) {
	const [moment, lane] = pointedPlace(event), again = lane === lastTap.lane && Math.abs(event.clientX - lastTap.x) < 3 * LEAST_DRAG;
	const zooms = event.pointerType === "touch" ? again : !event.button;

	lastTap = zooms ? {} : { lane, x: event.clientX };
	if (zooms)
		zoomToLane(moment, lane);
}

function moveAlong(steps) {
	lanePlace.ms = middleOf(runFrom(timeline.moments, lanePlace.ms, steps));
}

function changeLane(steps) {
	lanePlace.row = clamp(lanePlace.row + steps, 0, timeline.lanes.length - 1);
}

const LANE_KEYS = {
	...stepKeys(moveAlong),
	ArrowUp: () => changeLane(-1),
	ArrowDown: () => changeLane(1),
	Enter: () => zoomToLane(momentAt(lanePlace.ms), timeline.lanes[lanePlace.row]),
};

function showLanePlace() {
	const moment = momentAt(lanePlace.ms), lane = timeline.lanes[lanePlace.row], node = lane?.node ?? byId("axis");
	node.scrollIntoView({ block: "nearest" });
	showTooltip({ clientX: axisLeft() + moment.x, clientY: node.getBoundingClientRect().bottom - 10 }, describeMoment(moment, lane));
}

// The names get the width of the longest, as far as the style allows.
function setUpLanes() {
	const lanes = byId("lanes"), names = [...report.devices, ...report.hosts.flatMap((_, host) => hostFigures(host))];

	lanes.style.setProperty("--longest-name", `${names.reduce((most, { name }) => Math.max(most, name.length), 0)}ch`);
	followPointer(lanes, (event) => describeMoment(...pointedPlace(event)));
	followKeys(lanes, LANE_KEYS, showLanePlace);
	lanes.onpointerup = clickLane;
	// The click that follows a tap would go to whatever the zoom has brought under the finger.
	lanes.addEventListener("touchend", (event) => event.cancelable && event.preventDefault());
}
