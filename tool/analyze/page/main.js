// SPDX-License-Identifier: GPL-2.0
// The page's heading and controls, and the redrawing that follows a change of the address or of the medium.

const MENUS = ["device", "op", "phase"];
const root = document.documentElement;

// What the timeline was last drawn for. It is costly, and most changes leave it as it is.
let timelineKey = null;

// A frame that is not displayed has no width to draw in.
function redraw() {
	if (!byId("heatmap").clientWidth)
		return;
	const unfit = readAddress(), selection = currentSelection();
	const key = [state.op, state.phase, byId("headings").clientWidth].join();

	hideTooltip();
	for (const name of MENUS)
		byId(name).value = state[name];
	showIfAny("unfit", unfit.length && `This report has nothing that fits ${formatNames(unfit)} in the address, so that is ignored.`);
	markChosenFinding();
	offerRange(selection.subject.range);
	show("baseline", selection.baseline ? `Range ${selection.subject.name.toUpperCase()} against ${selection.baseline.title}.` :
		"Select a part of the heat map to hold it against the rest.");
	for (const draw of [drawHeatmap, drawRange, drawOutliers, drawPhases, drawHosts, drawWho])
		draw(selection);
	if (key !== timelineKey)
		drawTimeline();
	timelineKey = key;
}

// An address that was opened or pasted leads to its view. On a reload or Back, the browser keeps the reader's place.
function followAddress() {
	redraw();
	if (!history.state && location.hash.length > 1)
		byId("map").scrollIntoView();
	history.replaceState("seen", "");
}

// A hidden option cannot be picked, but the menu can still show it when the address names it.
function offer(name, options) {
	byId(name).append(...options.map(([value, text, hidden = false]) => Object.assign(new Option(text, value), { hidden })));
	byId(name).onchange = () => update({ [name]: byId(name).value });
}

function setUpControls() {
	const stacked = report.devices.some((device) => !device.top);
	const unused = (op) => !total(report.columns, { devices: report.devices, ops: [op], phase: 0 }).count;

	offer("device", [["top", stacked ? "the top of each stack" : "all"], ["leaf", "the disks beneath", !stacked],
		...report.devices.map(({ device, name }) => [device, name])]);
	offer("op", [["all", "all"], ...OPS.map((name, op) => [name, name, unused(op)])]);
	offer("phase", PHASES.map((name) => [name, name]));
	byId("reset").onclick = () => update({ ...WHOLE_RANGE, device: null, op: null, phase: null });
	addEventListener("keydown", ({ key, target }) => key === "Escape" && target.localName !== "select" && update(WHOLE_RANGE));
}

// The reader's theme outlasts a reload, unless a viewer denies the page its storage.
function withStorage(use) {
	try {
		return use(sessionStorage);
	} catch {
		return null;
	}
}

function setUpTheme() {
	const { style } = root, isDark = () => style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;

	style.colorScheme = withStorage((storage) => storage.getItem("iolat-theme"));
	byId("theme").onclick = () => {
		style.colorScheme = isDark() ? "light" : "dark";
		withStorage((storage) => storage.setItem("iolat-theme", style.colorScheme));
	};
}

// The pictures are drawn to measure, so the page takes the paper's width before it is printed.
// A phone's keyboard changes only the height, and a redraw would then discard what is being typed.
function followWidth() {
	let width = innerWidth;
	onresize = () => {
		if (width !== innerWidth)
			redraw();
		width = innerWidth;
	};
	onbeforeprint = onafterprint = ({ type }) => {
		root.classList.toggle("print", type === "beforeprint");
		redraw();
	};
}

function drawHeading() {
	const missing = unrecorded(whole, report.columns);
	document.title = byId("title").textContent = `I/O latency on ${formatNames(report.hosts)}`;
	show("subtitle", joined([`${formatDated(whole)} ${formatZone()}`, plural(report.devices.length, "active device"),
		missing && `${formatSpan(missing)} not recorded`], " · "));
	showIfAny("damaged", report.damaged.length && "The recording is damaged, and what cannot be read of these times is left out: " +
		`${report.damaged.map(formatDated).join("; ")}.`);
	show("footer", `Made by iolat ${report.version}. A percentile is within 3.2%, and absent with too few samples. ` +
		"A maximum is the end of its bucket, unless an outlier gives it exactly. For more detail, make a report of a shorter range.");
}

setUpTheme();
setUpControls();
setUpCursor();
setUpLanes();
setUpTyping();
drawHeading();
drawFindings();
followWidth();
followAddress();
onhashchange = followAddress;
