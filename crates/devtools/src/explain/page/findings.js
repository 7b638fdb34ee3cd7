// The first view: how the run went, and what to change.

/** @type {Record<string, string>} */
const KIND_NAMES = {
  deopt: "Deoptimization",
  megamorphic: "Megamorphic site",
  dictionary: "Dictionary mode",
  holey: "Holey array",
  allocation: "Allocation",
  retained: "Memory held at exit",
};

/** @type {Record<string, string>} */
const ACTIVITY_NAMES = {
  optimizer: "Optimized code",
  baseline: "Baseline code",
  interpreter: "Interpreter and parser",
  host: "Loading and host",
  collector: "Collector",
  idle: "Waiting",
};

/** @type {(text: string) => Child[]} Backquotes enclose code. */
const prose = (text) => text.split("`").map((part, index) => (index % 2 ? html("code", {}, part) : part));

function overview() {
  const { activity, pauses, minorCount, majorCount, deoptCount } = report.timeline;
  const inState = (/** @type {string[]} */ ...states) =>
    report.functions.filter((it) => states.includes(it.state)).length;
  const stats = [
    [duration(report.duration), report.ending],
    [
      `${inState("interpreter", "baseline", "optimizer").toLocaleString("en")} of ${report.functions.length.toLocaleString("en")}`,
      "functions ran",
    ],
    [inState("optimizer").toLocaleString("en"), `optimized, with ${counted(deoptCount, "deopt")}`],
    [duration(pauses), `paused in ${counted(minorCount + majorCount, "collection")}`],
    [size(report.liveBytes), `alive at exit, of ${size(Math.max(report.allocatedBytes, report.liveBytes))}`],
  ];
  const times = activity.kinds
    .map((kind, index) => ({ kind, time: sum(activity.columns.map((column) => column[index])) }))
    .filter((it) => it.time > 0);
  const total = sum(times.map((it) => it.time));
  return html(
    "section",
    { class: "card" },
    div(
      "stats",
      stats.map(([figure, label]) => div("", html("b", {}, figure), span("", label))),
    ),
    div(
      "split",
      times.map(({ kind, time }) => html("i", { class: kind, style: `flex:${time / total}` })),
    ),
    legend(times.map(({ kind, time }) => [kind, `${ACTIVITY_NAMES[kind]} ${Math.round((100 * time) / total)}%`])),
  );
}

/** @type {(finding: Finding) => Child} */
function evidence({ causes, shapes, path, object }) {
  const code = (/** @type {string} */ text) => html("code", {}, text);
  if (causes)
    return table(
      ["Expected", "Seen", "Times"],
      causes.map((it) => [code(it.expected ?? "what it had seen before"), code(it.seen ?? it.cause), `${it.count}`]),
    );
  if (shapes?.length)
    return table(
      ["Shape", "Made at"],
      shapes.map((it) => [code(it.keys), placeLink(it.madeAt)]),
    );
  if (object) return table(["The first was"], [[code(object)]]);
  return (
    path &&
    div(
      "bar",
      path.map(({ step, to }, index) => [
        index > 0 && span("arrow", "→"),
        span("step", code(step), to !== "global" && span("", to)),
      ]),
    )
  );
}

/** @type {(finding: Finding, index: number) => HTMLElement} */
function findingCard(finding, index) {
  const [before, after] = finding.excerpt;
  const word = /^(?:[\p{ID_Continue}$]+|[-+*/%<>=!&|^]+|.?)/u.exec(after)?.[0] ?? "";
  const cost = html(
    "div",
    { class: "cost push", "data-tip": "An estimate, by which the findings are ranked" },
    finding.cost < 0.01 ? "< 0.01 ms" : `≈ ${duration(finding.cost)}`,
  );
  return html(
    "article",
    { class: `card finding ${finding.kind}` },
    div(
      "bar",
      span("rank", `${index + 1}`),
      span("badge", KIND_NAMES[finding.kind]),
      placeLink(finding),
      filled(cost, {}, [meter(finding.cost / (report.findings[0].cost || 1))]),
    ),
    html("h2", {}, prose(finding.title)),
    html(
      "a",
      { class: "excerpt", href: hashOf(finding) },
      html("i", {}, `${finding.line}`),
      before,
      html("mark", {}, word),
      after.slice(word.length),
    ),
    evidence(finding),
    html("p", { class: "advice" }, html("b", {}, "What to change"), prose(finding.advice)),
  );
}

function findingsView() {
  const none =
    "No guess failed, no site was megamorphic, no object or array lost its fast layout, and nothing allocated or held much.";
  return div(
    "sheet",
    overview(),
    report.findings.length ? report.findings.map(findingCard) : card("Nothing to change", none),
  );
}
