// The timeline, the shapes, the tasks and the flame graph.

/** @typedef {{ x: (time: number) => number, left: number, right: number, from: number, to: number }} Axis */
/** @typedef {{ title: string, height: number, parts: Child }} Track */

/** @type {(axis: Axis, tone: string, from: number, to: number, y: number, height: number, tip?: string) => Child} */
const block = (axis, tone, from, to, y, height, tip) =>
  to >= axis.from &&
  from <= axis.to &&
  svg("rect", {
    class: `fill ${tone}`,
    x: axis.x(from),
    width: Math.max(1.5, axis.x(to) - axis.x(from)),
    y,
    height,
    "data-tip": tip,
  });

/** @type {(axis: Axis, y: number, text: string) => Child} */
const sideLabel = (axis, y, text) => svg("text", { x: axis.left - 10, y, "text-anchor": "end" }, text);

/** @type {(axis: Axis) => Track} */
function activityTrack(axis) {
  const [{ kinds, columns }, height] = [report.timeline.activity, 64];
  const width = report.duration / columns.length;
  const parts = columns.map((times, column) => {
    let y = height;
    return times.map((time, kind) => {
      const share = time / sum(times);
      const tip = `${ACTIVITY_NAMES[kinds[kind]]}: ${Math.round(100 * share)}% at ${duration(column * width)}`;
      return (
        time > 0 &&
        block(axis, kinds[kind], column * width, (column + 1) * width, (y -= share * height), share * height, tip)
      );
    });
  });
  return {
    title: "Where the time went",
    height,
    parts: [
      svg("g", { "shape-rendering": "crispEdges" }, parts),
      sideLabel(axis, 9, "100%"),
      sideLabel(axis, height, "0"),
    ],
  };
}

/** @type {(axis: Axis) => Track} */
function tierTrack(axis) {
  const parts = report.timeline.lanes.map(({ function: index, events }, lane) => {
    const [y, name] = [lane * 22, report.functions[index].name];
    const changes = events.filter((it) => it.kind !== "inlined deopt");
    const tiers = changes.map(({ time, kind, reason }, next) => {
      const tier = kind === "deopt" ? "baseline" : kind;
      return block(
        axis,
        tier,
        time,
        changes[next + 1]?.time ?? report.duration,
        y + 5,
        10,
        `${name}: ${STATE_NAMES[tier]} from ${duration(time)}\n${reason}`,
      );
    });
    const exits = events
      .filter((it) => it.kind.endsWith("deopt") && it.time >= axis.from && it.time <= axis.to)
      .map(({ time, reason, at }) => {
        const tip = `Deoptimized at ${duration(time)}${at ? `, ${at.label}:${at.line}` : ""}\n${reason}`;
        return svg(
          "a",
          { href: at && hashOf(at), "data-tip": tip },
          svg("path", { class: "mark deopt", d: `M${axis.x(time)} ${y + 2}l8 8l-8 8l-8 -8z` }),
        );
      });
    return [
      svg("a", { href: `#code/${index}`, "data-tip": whereIs(index) }, sideLabel(axis, y + 14, clipped(name, 22))),
      tiers,
      exits,
    ];
  });
  return { title: "The tier of the hottest functions", height: parts.length * 22, parts };
}

/** @type {(axis: Axis) => Track} */
function collectionTrack(axis) {
  const [{ collections, minorCount, majorCount }, height] = [report.timeline, 48];
  const longest = Math.max(0, ...collections.map((it) => it.pause));
  const parts = collections.map(({ time, pause, major, before, after }) => {
    const [tall, tip] = [
      Math.max(2, (pause / longest) * height),
      `${major ? "Major" : "Minor"} collection: ${duration(pause)}\n${size(before)} → ${size(after)}`,
    ];
    return block(axis, major ? "major" : "collector", time, time + pause, height - tall, tall, tip);
  });
  return {
    title: `Collections: ${minorCount} minor, ${majorCount} major (red)`,
    height: longest && height,
    parts: [parts, longest > 0 && sideLabel(axis, 9, duration(longest))],
  };
}

/** @type {(axis: Axis) => Track} */
function heapTrack(axis) {
  const [{ heap }, height] = [report.timeline, 120];
  const most = Math.max(1, ...heap.map((it) => it.young + it.old + it.external));
  const spaces = /** @type {const} */ (["old", "external", "young"]);
  /** @type {(count: number) => string[]} */
  const outline = (count) =>
    heap.map(
      (it) => `${axis.x(it.time)},${height - (height * sum(spaces.slice(0, count).map((space) => it[space]))) / most}`,
    );
  const areas = spaces.map((space, below) =>
    svg("polygon", {
      class: `area ${space}`,
      points: [...outline(below + 1), ...outline(below).reverse()].join(" "),
      "data-tip": `The ${space} space`,
    }),
  );
  const keys = spaces.map((space, index) => [
    svg("rect", { class: `area ${space}`, x: 0, y: 71 - index * 18, width: 9, height: 9, rx: 3 }),
    svg("text", { x: 15, y: 80 - index * 18 }, space),
  ]);
  return {
    title: "Heap size by space",
    height,
    parts: [areas, keys, sideLabel(axis, 9, size(most)), sideLabel(axis, height, "0")],
  };
}

/** @type {(holder: HTMLElement, from: number, to: number) => void} */
function drawTimeline(holder, from, to) {
  const [left, right] = [170, Math.max(560, holder.clientWidth) - 36];
  /** @type {Axis} */
  const axis = {
    left,
    right,
    from,
    to,
    x: (time) => left + (right - left) * Math.max(0, Math.min(1, (time - from) / (to - from))),
  };
  let bottom = 18;
  const tracks = [activityTrack, tierTrack, collectionTrack, heapTrack].map((draw) => {
    const [{ title, height, parts }, top] = [draw(axis), bottom + 36];
    bottom = top + height;
    return svg("g", { transform: `translate(0 ${top})` }, svg("text", { class: "title", y: -12 }, title), parts);
  });
  const rough = 10 ** Math.floor(Math.log10((to - from) / 8));
  const step = rough * ([1, 2, 5].find((factor) => (to - from) / (rough * factor) <= 10) ?? 10);
  const ticks = Array.from({ length: 11 }, (_, index) => (Math.ceil(from / step) + index) * step).filter(
    (time) => time <= to,
  );
  const grid = ticks.map((time) => [
    svg("line", { class: "grid", x1: axis.x(time), x2: axis.x(time), y1: 20, y2: bottom }),
    svg("text", { x: axis.x(time), y: 12, "text-anchor": "middle" }, `${+time.toFixed(3)} ms`),
  ]);
  const brush = svg("rect", { class: "brush", y: 20, height: bottom - 20 });
  const picture = svg(
    "svg",
    { width: right + 36, height: bottom + 6, role: "img", "aria-label": "Timeline" },
    grid,
    tracks,
    brush,
  );
  /** @type {(event: PointerEvent) => number} */
  const timeAt = (event) =>
    Math.max(
      from,
      Math.min(
        to,
        from + ((event.clientX - picture.getBoundingClientRect().left - left) / (right - left)) * (to - from),
      ),
    );
  picture.onpointerdown = (first) => {
    const ends = (/** @type {PointerEvent} */ event) => [timeAt(first), timeAt(event)].sort((a, b) => a - b);
    picture.onpointermove = (event) =>
      filled(brush, { x: axis.x(ends(event)[0]), width: axis.x(ends(event)[1]) - axis.x(ends(event)[0]) }, []);
    picture.onpointerup = (event) => {
      const [start, end] = ends(event);
      picture.onpointermove = null;
      if (axis.x(end) - axis.x(start) > 6 && end - start > 0.01) drawTimeline(holder, start, end);
    };
  };
  holder.replaceChildren(picture);
}

/** @returns {[HTMLElement, () => void]} */
function timelineView() {
  const holder = div("scroll");
  const reset = () => drawTimeline(holder, 0, report.duration);
  const keys = filled(
    legend([...Object.entries(ACTIVITY_NAMES), ["deopt", "Deoptimization"]]),
    { style: "margin-bottom:12px" },
    [html("button", { class: "push", click: reset }, "Whole run")],
  );
  return [
    div(
      "sheet wide",
      card("Timeline", "Drag across it to zoom in. A diamond leads to the line whose guess failed.", keys, holder),
    ),
    reset,
  ];
}

function shapesView() {
  const [{ nodes, count }, ROW, GAP, LETTER] = [report.shapes, 30, 34, 6.7];
  const children = nodes.map(() => /** @type {number[]} */ ([]));
  nodes.forEach(({ parent }, index) => parent !== null && children[parent].push(index));
  // The branches that megamorphic sites met come first.
  const met = nodes.map((it) => Number(it.megamorphic));
  for (const [index, { parent }] of [...nodes.entries()].reverse()) if (parent !== null) met[parent] += met[index];
  const roots = [...nodes.keys()].filter((index) => nodes[index].parent === null);
  for (const siblings of [roots, ...children]) siblings.sort((a, b) => met[b] - met[a]);
  const pending = roots.map((index) => ({ index, x: 1, parentY: 0 })).reverse();
  const parts = /** @type {Child[]} */ ([]);
  let [y, width] = [4, 0];
  for (let next; (next = pending.pop());) {
    // Keys that one function adds in a row are one box.
    const [run, { x, parentY }] = [[nodes[next.index]], next];
    let index = next.index;
    while (
      run[0].at &&
      !nodes[index].megamorphic &&
      children[index].length === 1 &&
      nodes[children[index][0]].at?.functionIndex === run[0].at.functionIndex
    ) {
      run.push(nodes[(index = children[index][0])]);
    }
    const [{ parent, at, megamorphic }, keys] = [nodes[index], /** @type {string[]} */ ([])];
    for (let shape = nodes[index]; shape.parent !== null; shape = nodes[shape.parent]) keys.unshift(shape.label);
    const label = clipped((parent === null ? "" : "+ ") + run.map((it) => it.label).join(", "), 40);
    const [line, tone] = [at ? ` :${at.line}` : "", parent === null ? "host" : megamorphic ? "megamorphic" : "own"];
    const boxWidth = (label.length + line.length) * LETTER + 18;
    const tip =
      parent === null
        ? "Where objects with this prototype start"
        : `{${clipped(keys.join(", "), 300)}}${at ? `\nfirst made at ${at.label}:${at.line}` : ""}`;
    const edge =
      y === parentY ? `M${x - GAP} ${y + 11}H${x}` : `M${x - GAP} ${parentY + 11}h8q8 0 8 8V${y + 3}q0 8 8 8H${x}`;
    const text = svg("text", { class: "label", x: x + 9, y: y + 15 }, label, svg("tspan", { opacity: 0.5 }, line));
    parts.push(
      x > 1 && svg("path", { class: "edge", d: edge }),
      svg(
        "a",
        { href: at && hashOf(at), "data-tip": tip },
        svg("rect", { class: `box ${tone}`, x, y, width: boxWidth, height: 22, rx: 6 }),
        text,
      ),
    );
    width = Math.max(width, x + boxWidth + 2);
    for (const child of children[index].toReversed()) pending.push({ index: child, x: x + boxWidth + GAP, parentY: y });
    if (!children[index].length) y += ROW;
  }
  const about = `Objects that got the same keys in the same order share a shape. The program made ${counted(count, "shape")}${nodes.length < count ? `, of which ${nodes.length} are here` : ""}. A box leads to the line that first made it.`;
  const keys = filled(
    legend([
      ["host", "Empty object"],
      ["own", "Keys added"],
      ["megamorphic", "Met by a megamorphic site"],
    ]),
    { style: "margin-bottom:12px" },
    [],
  );
  return div(
    "sheet wide",
    card(
      "Shape transitions",
      about,
      keys,
      div("scroll", svg("svg", { width, height: y, role: "img", "aria-label": "Shape transitions" }, parts)),
    ),
  );
}

function tasksView() {
  const { list, count } = report.tasks;
  /** @type {(task: Task) => string} */
  const toneOf = ({ kind }) => (kind === "I/O" ? "io" : kind);
  const turns = /** @type {{ task: Task, jobs: Child[] }[]} */ ([]);
  list.forEach((task, index) => {
    if (!turns.length || !["microtask", "tick"].includes(task.kind)) turns.push({ task, jobs: [] });
    const fn = task.function === null ? null : report.functions[task.function];
    const name =
      fn && html("a", { href: `#code/${task.function}` }, html("code", {}, `${clipped(fn.name, 30)}:${fn.line}`));
    const attributes = {
      class: `job ${toneOf(task)}`,
      "data-tip": `${duration(task.duration)}, from ${duration(task.time)}`,
    };
    turns.at(-1)?.jobs.push(html("span", attributes, html("b", {}, `${index + 1}`), task.kind, name));
  });
  const rows = turns.map(({ task, jobs }) =>
    div(
      `task ${toneOf(task)}`,
      html("time", {}, duration(task.time)),
      meter(task.duration / report.duration, task.time / report.duration),
      div("bar", jobs),
    ),
  );
  const about = `A row is one task of the event loop, then the ticks and microtasks that ran before the next. ${list.length < count ? `These are the first ${list.length} of ${count}` : `There were ${count} in all`}.`;
  return div("sheet", card("Tasks, in the order that they ran", about, rows));
}

function flameView() {
  const [{ calls }, ROW, flames] = [report, 22, div("flames")];
  const [children, own] = [calls.map(() => /** @type {number[]} */ ([])), calls.map((call) => call[3])];
  calls.forEach(([parent, , , time], index) => {
    if (parent === null) return;
    children[parent].push(index);
    own[parent] -= time;
  });
  const share = (/** @type {number} */ time) => `${((100 * time) / calls[0][3]).toFixed(1)}%`;
  /** @type {(call: Call) => string} */
  const toneOf = ([, name, fn]) =>
    fn !== null
      ? report.functions[fn].state
      : name === "(garbage collector)"
        ? "collector"
        : name === "(idle)"
          ? "idle"
          : "host";
  /** @param {number} root */
  function draw(root) {
    const boxes = /** @type {HTMLElement[]} */ ([]);
    let deepest = 0;
    /** @type {(index: number, depth: number, left: number, width: number) => void} */
    const add = (index, depth, left, width) => {
      const [, name, fn, time] = calls[index];
      const tip = `${name}${fn === null ? "" : `, ${whereIs(fn)}`}\n${duration(time)} (${share(time)}), of which ${duration(Math.max(0, own[index]))} its own`;
      const click = () => (index === root && fn !== null ? (location.hash = `#code/${fn}`) : draw(index));
      boxes.push(
        html(
          "button",
          {
            class: toneOf(calls[index]),
            style: `top:${depth * ROW}px;left:${left}%;width:${width}%`,
            "data-tip": tip,
            click,
          },
          width > 2 && name,
        ),
      );
      deepest = Math.max(deepest, depth);
    };
    /** @type {(index: number, depth: number, left: number) => void} */
    const descend = (index, depth, left) => {
      const widthOf = (/** @type {number} */ call) => (100 * calls[call][3]) / calls[root][3];
      add(index, depth, left, widthOf(index));
      for (const child of children[index]
        .filter((it) => widthOf(it) > 0.15)
        .sort((a, b) => calls[b][3] - calls[a][3])) {
        descend(child, depth + 1, left);
        left += widthOf(child);
      }
    };
    const callers = [];
    for (let call = calls[root][0]; call !== null; call = calls[call][0]) callers.unshift(call);
    callers.forEach((call, depth) => add(call, depth, 0, 100));
    descend(root, callers.length, 0);
    flames.replaceChildren();
    filled(flames, { style: `height:${(deepest + 1) * ROW}px` }, boxes);
  }
  if (!(calls[0][3] > 0)) return div("sheet", card("Flame graph", "The run was too short to be sampled."));
  draw(0);
  const hottest = [...Map.groupBy(calls.keys(), (index) => calls[index][2] ?? calls[index][1])]
    .map(([key, all]) => ({ key, call: calls[all[0]], time: sum(all.map((index) => own[index])) }))
    .filter((it) => it.time > 0.01 && it.call !== calls[0])
    .sort((a, b) => b.time - a.time)
    .slice(0, 12);
  const rows = hottest.map(({ key, call, time }) => [
    div(`cost ${toneOf(call)}`, meter(time / hottest[0].time), `${duration(time)}, ${share(time)}`),
    typeof key === "number" ? functionLink(key) : html("code", {}, key),
    typeof key === "number" && span("dim", whereIs(key)),
  ]);
  const keys = legend([
    ["optimizer", "Reached the optimizer"],
    ["baseline", "Baseline code"],
    ["interpreter", "Interpreter"],
    ["host", "Builtin or host"],
    ["collector", "Collector"],
  ]);
  const about =
    "Callers are above their callees, inlined ones included; width is time. Click a box to zoom in, and again for its code.";
  return div(
    "sheet wide",
    card("Flame graph", about, keys, flames),
    card("Hottest functions", "By the time spent in the function itself.", table(["Own time", "Function", ""], rows)),
  );
}
