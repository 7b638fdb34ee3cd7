// One function at every stage, side by side. The panes are linked by source positions alone.

/**
 * @typedef {object} Pane
 * @property {number} count
 * @property {(index: number) => Child} draw
 * @property {(index: number) => number[]} positions Where in the source a row comes from.
 * @property {(index: number) => number} [end] Where it ends, if it is a piece of the source.
 * @property {string} empty What to say if it has no rows.
 * @typedef {{ start: number, end: number, number: ?number }} Line
 * @typedef {{ fn: Fn, index: number, text: string, details: Details, lines: Line[], compiled: Compiled | undefined }} Subject
 */

const TOKEN_CLASSES = ["name", "keyword", "number", "string", "regexp", "punctuator"];
/** @type {Record<string, string>} */
const STATE_NAMES = {
  optimizer: "optimized",
  baseline: "baseline",
  interpreter: "interpreted",
  compiled: "never called",
  preparsed: "only preparsed",
};
/** A longer line is shown in pieces, so that minified code can be picked apart too. */
const MAX_LINE = 200;

/** @type {Set<string>} */
const hiddenPanes = new Set();
/** @type {{ line: ?Line, start: number, end: number }} */
let picked = { line: null, start: -1, end: -1 };

/** @type {(count: number, isBefore: (index: number) => boolean) => number} */
function partition(count, isBefore) {
  let [low, high] = [0, count];
  while (low < high) {
    const middle = (low + high) >> 1;
    [low, high] = isBefore(middle) ? [middle + 1, high] : [low, middle];
  }
  return low;
}

/** @type {(text: string, fn: Fn) => Line[]} */
function linesOf(text, fn) {
  const [lines, terminator] = [/** @type {Line[]} */ ([]), /\r\n|[\n\r\u2028\u2029]|$/g];
  const indentation = /(?<=^|\n)[ \t]*$/.exec(text.slice(Math.max(0, fn.start - 60), fn.start))?.[0] ?? "";
  for (let [start, number] = [fn.start - indentation.length, fn.line]; start < fn.end; number++) {
    terminator.lastIndex = start;
    const end = Math.min(terminator.exec(text)?.index ?? fn.end, fn.end);
    for (let from = start; from === start || from < end; from += MAX_LINE) {
      lines.push({ start: from, end: Math.min(from + MAX_LINE, end), number: from === start ? number : null });
    }
    start = Math.max(terminator.lastIndex, start + 1);
  }
  return lines;
}

/** @type {(lines: Line[], position: number) => number} */
const lineAt = (lines, position) => Math.max(0, partition(lines.length, (index) => lines[index].start <= position) - 1);

/** @type {(subject: Subject) => Pane} */
function sourcePane({ fn, index: own, text, details: { tokens, bytecode }, lines }) {
  const times = lines.map(() => 0);
  for (const [, , position, time] of bytecode) times[lineAt(lines, position)] += time;
  const hottest = times.reduce((most, time) => Math.max(most, time), 0);
  /** @type {Child[][]} */
  const marks = [];
  for (const finding of report.findings.filter((it) => it.functionIndex === own)) {
    (marks[lineAt(lines, finding.position)] ??= []).push(
      html("a", { class: `badge ${finding.kind}`, href: "#findings", "data-tip": finding.title }, finding.kind),
    );
  }
  let innerEnd = 0;
  report.functions.forEach((inner, index) => {
    if (index <= own || inner.source !== fn.source || inner.start < Math.max(innerEnd, fn.start) || inner.end > fn.end)
      return;
    innerEnd = inner.end;
    (marks[lineAt(lines, inner.start)] ??= []).push(
      html(
        "a",
        { class: `badge ${inner.state}`, href: `#code/${index}` },
        `${inner.name}: ${STATE_NAMES[inner.state]}`,
      ),
    );
  });
  const width = `${lines.findLast((line) => line.number)?.number}`.length;
  /** @type {Pane["draw"]} */
  const draw = (row) => {
    const [{ start, end, number }, parts] = [lines[row], /** @type {Child[]} */ ([])];
    let at = start;
    for (
      let token = 3 * partition(tokens.length / 3, (index) => tokens[3 * index + 1] <= start);
      tokens[token] < end;
      token += 3
    ) {
      const [from, to] = [Math.max(tokens[token], start), Math.min(tokens[token + 1], end)];
      const tag = picked.start < to && from < picked.end ? "mark" : "span";
      parts.push(
        span("dim", text.slice(at, from)),
        html(tag, { class: `t-${TOKEN_CLASSES[tokens[token + 2]]}` }, text.slice(from, (at = to))),
      );
    }
    const heat = times[row] > 0 && {
      style: `--heat:${times[row] / hottest}`,
      "data-tip": `${duration(times[row])} sampled here`,
    };
    return [
      html("span", { class: "gutter", ...heat }, `${number ?? ""}`.padStart(width)),
      parts,
      span("dim", text.slice(at, end)),
      marks[row],
    ];
  };
  return {
    count: lines.length,
    draw,
    positions: (row) => [lines[row].start],
    end: (row) => lines[row].start,
    empty: "The source is empty.",
  };
}

const UNPARSED = "This has no text that parses on its own.";

/** @type {(subject: Subject) => Pane} */
const tokensPane = ({ text, details: { tokens } }) => ({
  count: tokens.length / 3,
  draw(row) {
    const [start, end, kind] = tokens.slice(3 * row, 3 * row + 3);
    const token = clipped(text.slice(start, end), 80).replace(/[\r\n]+/g, "↵");
    return [span(`t-${TOKEN_CLASSES[kind]}`, token.padEnd(8)), span("dim", ` ${TOKEN_CLASSES[kind]}`)];
  },
  positions: (row) => [tokens[3 * row]],
  end: (row) => tokens[3 * row + 1],
  empty: UNPARSED,
});

/** @type {(subject: Subject) => Pane} */
function treePane({ details: { tree } }) {
  const MAX_LIMBS = 60;
  const [parents, hasNext, open] = [
    new Int32Array(tree.length),
    new Uint8Array(tree.length),
    /** @type {number[]} */ ([]),
  ];
  tree.forEach(([depth], row) => {
    if (depth < open.length) hasNext[open[depth]] = 1;
    open.length = depth;
    parents[row] = open.at(-1) ?? -1;
    open.push(row);
  });
  /** @type {Pane["draw"]} */
  const draw = (row) => {
    const [[, field, type, detail], limbs] = [tree[row], /** @type {Child[]} */ ([])];
    for (let node = row; parents[node] >= 0 && limbs.length < MAX_LIMBS; node = parents[node]) {
      limbs.unshift(span(`limb ${node === row ? (hasNext[node] ? "fork" : "last") : hasNext[node] ? "through" : ""}`));
    }
    return [limbs, span("node", type), detail && `${detail.replace(/[\r\n]+/g, "↵")} `, span("dim", field)];
  };
  return { count: tree.length, draw, positions: (row) => [tree[row][4]], end: (row) => tree[row][5], empty: UNPARSED };
}

/** @type {(subject: Subject) => Pane} */
const scopesPane = ({ details: { scopes } }) => ({
  count: scopes.length,
  draw(row) {
    const [depth, name, kind, home, remark] = scopes[row];
    const own = home
      ? [span("t-keyword", kind && `${kind} `), name, span(`badge ${home.split(" ")[0]}`, home)]
      : span("strong", `${name} ${kind} `);
    return ["  ".repeat(Math.min(depth, 30)), own, span("dim", remark)];
  },
  positions: (row) => (scopes[row][3] && scopes[row][5]) || [],
  empty: UNPARSED,
});

/** @type {(fn: Fn) => string} */
const neverRan = (fn) =>
  fn.state === "preparsed"
    ? "Only preparsed: it was never called, so the engine checked its syntax and skipped it. Its tokens, tree and scopes were made for this report."
    : "It was compiled with the code around it, but never called.";

/** @type {(text: string) => Child} The first word after any result is the operation. */
function instruction(text) {
  const [, result, operation, rest] = /^(\s*(?:[^="]*? = )?)([\w.]*)(.*)$/s.exec(text) ?? [];
  return [result, span("t-operation", operation), span("t-punctuator", rest)];
}

/** @type {(subject: Subject) => Pane} */
const bytecodePane = ({ fn, details: { bytecode } }) => ({
  count: bytecode.length,
  draw: (row) => [
    span("gutter", `${bytecode[row][0]}`.padStart(`${bytecode.at(-1)?.[0]}`.length)),
    instruction(bytecode[row][1]),
  ],
  positions: (row) => [bytecode[row][2]],
  empty: neverRan(fn),
});

/** @type {(subject: Subject) => Pane} */
function feedbackPane({ details: { bytecode } }) {
  const sites = bytecode.filter((row) => row[4]);
  /** @type {Pane["draw"]} */
  const draw = (row) => {
    const [offset, text, , , feedback] = sites[row];
    const [state, seen] = feedback ?? [];
    return [
      span("gutter", `${offset}`.padStart(`${sites.at(-1)?.[0]}`.length)),
      html("span", { class: `dot ${state}`, "data-tip": state }),
      span("t-operation", `${/[A-Z]\w*/.exec(text)} `),
      state === "unused" ? span("dim", `${seen} never ran`.trim()) : seen,
    ];
  };
  return {
    count: sites.length,
    draw,
    positions: (row) => [sites[row][2]],
    empty: bytecode.length ? "None of its instructions collects feedback." : "Feedback comes from running.",
  };
}

/** @type {(rows: ?ListingRow[] | undefined, draw: (text: string) => Child, empty: string) => Pane} */
function listingPane(rows, draw, empty) {
  const all = rows ?? [];
  return {
    count: all.length,
    draw: (row) => [draw(all[row][0]), all[row][2] && span("badge optimizer", `inlined ${all[row][2]}`)],
    positions: (row) => [all[row][1] ?? -1],
    empty:
      rows === null
        ? "Left out to keep the page small, for hotter functions. --print-ir=NAME and --print-code=NAME show it."
        : empty,
  };
}

/** @type {Record<string, (subject: Subject) => Pane>} */
const PANES = {
  Source: sourcePane,
  Tokens: tokensPane,
  Tree: treePane,
  Scopes: scopesPane,
  Bytecode: bytecodePane,
  Feedback: feedbackPane,
  IR: ({ compiled }) =>
    listingPane(
      compiled?.ir,
      (text) => (text.startsWith(" ") ? instruction(text) : span("strong", text)),
      compiled ? "Baseline code comes straight from bytecode, with no IR." : "It was not optimized on its own.",
    ),
  "Machine code": ({ compiled }) =>
    listingPane(
      compiled?.code,
      (text) => [span("gutter", text.slice(2, 6)), instruction(text.slice(8))],
      "It got no machine code of its own.",
    ),
};

/** @type {(subject: Subject) => { element: HTMLElement, show: (origin?: List) => void }} */
function panesOf(subject) {
  /** @type {(pane: Pane, row: number) => boolean} */
  const isLit = (pane, row) =>
    pane
      .positions(row)
      .some(
        (at) =>
          picked.line && at >= picked.line.start && at <= picked.line.end - Number(picked.line.end > picked.line.start),
      );
  /** @type {(pane: Pane, row: number) => boolean} */
  const isExact = (pane, row) =>
    pane
      .positions(row)
      .some(
        (at) =>
          at >= picked.start &&
          at < picked.end &&
          (pane.end?.(row) ?? at + 1) > at &&
          (picked.end - picked.start === 1 || (pane.end?.(row) ?? 0) <= picked.end),
      );
  const shown = Object.entries(PANES)
    .filter(([title]) => !hiddenPanes.has(title))
    .map(([title, make]) => {
      const [pane, tally] = [make(subject), span("")];
      /** @type {List} */
      const list = new List(
        pane.count,
        (row) => div(`row${isLit(pane, row) ? " lit" : ""}${isExact(pane, row) ? " exact" : ""}`, pane.draw(row)),
        (row) => {
          const [start = -1] = pane.positions(row);
          if (start >= 0)
            picked = { line: subject.lines[lineAt(subject.lines, start)], start, end: pane.end?.(row) ?? start + 1 };
          show(list);
        },
      );
      return {
        pane,
        list,
        tally,
        element: html(
          "section",
          { class: "pane", "data-pane": title },
          html("h3", {}, title, tally),
          pane.count ? list.element : note(pane.empty),
        ),
      };
    });
  /** @param {List} [origin] */
  function show(origin) {
    for (const { pane, list, tally } of shown) {
      const lit = Array.from({ length: pane.count }, (_, row) => row).filter((row) => isLit(pane, row));
      tally.textContent = pane.count
        ? `${picked.line ? `${lit.length} of ` : ""}${pane.count.toLocaleString("en")}`
        : "";
      if (list === origin || !lit.length) list.paint();
      else list.reveal(lit.find((row) => isExact(pane, row)) ?? lit[0]);
      if (list !== origin) list.element.querySelector("mark")?.scrollIntoView({ block: "nearest", inline: "nearest" });
    }
  }
  const cut = shown.length > 3 ? Math.ceil(shown.length / 2) : shown.length;
  const shelves = [shown.slice(0, cut), shown.slice(cut)].filter((shelf) => shelf.length);
  return {
    element: div(
      "panes",
      shelves.map((shelf) =>
        div(
          "shelf",
          shelf.map((it) => it.element),
        ),
      ),
    ),
    show,
  };
}

const byHeat = report.functions
  .map((_, index) => index)
  .sort((left, right) => {
    const [a, b, states] = [report.functions[left], report.functions[right], Object.keys(STATE_NAMES)];
    return b.time - a.time || states.indexOf(a.state) - states.indexOf(b.state);
  });

const functionList = (() => {
  let [matches, current] = [byHeat, -1];
  /** @type {(row: number) => HTMLElement} */
  const draw = (row) => {
    const [index, { name, state, time }] = [matches[row], report.functions[matches[row]]];
    const attributes = {
      class: `row ${state}${index === current ? " lit" : ""}`,
      "data-tip": `${name}\n${whereIs(index)}, ${STATE_NAMES[state]}`,
    };
    return html("div", attributes, span("dot"), span("name", name), time > 0 && span("dim", duration(time)));
  };
  const list = new List(matches.length, draw, (row) => void (location.hash = `#code/${matches[row]}`));
  /** @type {EventListener} */
  const input = ({ target }) => {
    const words = /** @type {HTMLInputElement} */ (target).value.toLowerCase().split(" ");
    matches = byHeat.filter((index) =>
      words.every((word) => `${report.functions[index].name} ${whereIs(index)}`.toLowerCase().includes(word)),
    );
    list.count = matches.length;
    list.reveal(0);
  };
  const search = html("input", {
    type: "search",
    placeholder: `Search ${counted(matches.length, "function")}`,
    "aria-label": "Search functions",
    input,
  });
  /** @type {(index: number) => void} */
  const select = (index) => list.reveal(Math.max(0, matches.indexOf((current = index))));
  const keys = Object.entries(STATE_NAMES).filter(([state]) => state !== "compiled");
  return { element: html("aside", {}, search, list.element, legend(keys)), select };
})();

const [toolbar, paneSlot] = [div("toolbar bar"), div("panes")];
const workbench = div("workbench", functionList.element, toolbar, paneSlot);

/** @type {(index?: number, position?: number) => Promise<[HTMLElement, (() => void)?]>} */
async function codeView(index = byHeat[0], position) {
  const fn = report.functions[index];
  if (!fn) return [div("sheet", card("No code", "None of the program's own code ran."))];
  /** @type {[string, Details]} */
  const [text, details] = await Promise.all([load("texts", fn.source), load("details", index)]);
  /** @type {Subject} */
  const subject = { fn, index, text, details, lines: linesOf(text, fn), compiled: details.compiled[0] };
  const redraw = () => {
    const { element, show } = panesOf(subject);
    workbench.lastElementChild?.replaceWith(element);
    show();
  };
  const versions = details.compiled.map((it, value) =>
    html(
      "option",
      { value },
      `${STATE_NAMES[it.tier]}${it.osr ? " loop" : ""} at ${duration(it.time)}, ${it.bytes.toLocaleString("en")} bytes`,
    ),
  );
  /** @type {EventListener} */
  const change = ({ target }) => {
    subject.compiled = details.compiled[/** @type {HTMLSelectElement} */ (target).selectedIndex];
    redraw();
  };
  const toggles = Object.keys(PANES).map((title) => {
    const click = () => {
      if (!hiddenPanes.delete(title)) hiddenPanes.add(title);
      button.setAttribute("aria-pressed", `${!hiddenPanes.has(title)}`);
      redraw();
    };
    const button = html("button", { "aria-pressed": `${!hiddenPanes.has(title)}`, click }, title);
    return button;
  });
  const mount = () => {
    picked =
      position === undefined
        ? { line: null, start: -1, end: -1 }
        : { line: subject.lines[lineAt(subject.lines, position)], start: position, end: position + 1 };
    toolbar.replaceChildren();
    filled(toolbar, {}, [
      [
        html("h2", {}, clipped(fn.name, 60)),
        span("dim", whereIs(index)),
        span(`badge ${fn.state}`, STATE_NAMES[fn.state]),
      ],
      fn.deopts > 0 && span("badge deopt", counted(fn.deopts, "deopt")),
      versions.length > 0 && html("select", { "aria-label": "Compilation", change }, versions),
      html("div", { class: "bar push", style: "gap:3px" }, toggles),
    ]);
    functionList.select(index);
    redraw();
  };
  return [workbench, mount];
}
