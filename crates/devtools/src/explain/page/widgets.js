// What the views are made of. Text only ever becomes text nodes.

/** @typedef {Node | string | false | null | undefined | Children} Child */
/** @typedef {{ length: number, [index: number]: Child }} Children */
/** @typedef {Record<string, string | number | EventListener | false | null | undefined>} Attributes */

/** @type {<E extends Element>(element: E, attributes: Attributes, children: Child[]) => E} */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value || value === 0) element.setAttribute(name, String(value));
  }
  for (const child of children) {
    if (Array.isArray(child)) filled(element, {}, child);
    else if (child instanceof Node || typeof child === "string") element.append(child);
  }
  return element;
}

/** @type {(tag: string, attributes?: Attributes, ...children: Child[]) => HTMLElement} */
const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
/** @type {(tag: string, attributes?: Attributes, ...children: Child[]) => SVGElement} */
const svg = (tag, attributes = {}, ...children) =>
  filled(/** @type {SVGElement} */ (document.createElementNS("http://www.w3.org/2000/svg", tag)), attributes, children);
/** @type {(classes: string, ...children: Child[]) => HTMLElement} */
const span = (classes, ...children) => html("span", { class: classes }, children);
/** @type {(classes: string, ...children: Child[]) => HTMLElement} */
const div = (classes, ...children) => html("div", { class: classes }, children);
/** @type {(text: string) => HTMLElement} */
const note = (text) => html("p", { class: "note" }, text);
/** @type {(title: string, about: string, ...children: Child[]) => HTMLElement} */
const card = (title, about, ...children) =>
  html("section", { class: "card" }, html("h2", {}, title), note(about), children);
/** @type {(keys: [tone: string, label: string][]) => HTMLElement} */
const legend = (keys) =>
  div(
    "bar",
    keys.map(([tone, label]) => span(`key ${tone}`, label)),
  );
/** @type {(share: number, from?: number) => HTMLElement} */
const meter = (share, from = 0) =>
  div("meter", html("i", { style: `width:${share * 100}%;left:min(${from * 100}%, 100% - 2px)` }));
/** @type {(head: string[], rows: Child[][]) => HTMLElement} */
const table = (head, rows) =>
  html(
    "table",
    {},
    html(
      "tr",
      {},
      head.map((it) => html("th", {}, it)),
    ),
    rows.map((row) =>
      html(
        "tr",
        {},
        row.map((it) => html("td", {}, it)),
      ),
    ),
  );

/** @type {(ms: number) => string} */
const duration = (ms) =>
  ms >= 1000 ? `${(ms / 1000).toFixed(2)} s` : `${+ms.toFixed(ms >= 100 ? 0 : ms >= 1 ? 1 : 2)} ms`;
/** @type {(bytes: number) => string} */
const size = (bytes) =>
  bytes >= 2 ** 30
    ? `${(bytes / 2 ** 30).toFixed(1)} GB`
    : bytes >= 2 ** 20
      ? `${(bytes / 2 ** 20).toFixed(1)} MB`
      : `${Math.round(bytes / 1024)} KB`;
/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
/** @type {(text: string, length: number) => string} */
const clipped = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);
/** @type {(numbers: number[]) => number} */
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** @type {(place: Place) => string} */
const hashOf = (place) => `#code/${place.functionIndex}/${place.position}`;
/** @type {(place: ?Place) => Child} */
const placeLink = (place) =>
  place ? html("a", { href: hashOf(place) }, `${place.label}:${place.line}`) : span("dim", "in the engine");
/** @type {(index: number) => string} */
const whereIs = (index) => `${report.sources[report.functions[index].source].label}:${report.functions[index].line}`;
/** @type {(index: number) => HTMLElement} */
const functionLink = (index) =>
  html("a", { href: `#code/${index}`, "data-tip": whereIs(index) }, html("code", {}, report.functions[index].name));

const ROW_HEIGHT = 20;

/** A list of any length, of which only the rows in sight exist. */
class List {
  /** @param {number} count @param {(index: number) => HTMLElement} draw @param {(index: number) => void} pick */
  constructor(count, draw, pick) {
    this.count = count;
    this.draw = draw;
    this.current = -1;
    this.rows = div("rows");
    /** @type {(event: KeyboardEvent) => void} */
    const keydown = (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!step || !this.count) return;
      event.preventDefault();
      this.reveal(Math.max(0, Math.min(this.count - 1, this.current + step)));
      pick(this.current);
    };
    /** @type {(event: Event) => void} */
    const click = ({ target }) => {
      const row = target instanceof Element && !target.closest("a") && target.closest(".row");
      if (row) pick((this.current = Number(row.getAttribute("data-index"))));
    };
    this.element = html(
      "div",
      {
        class: "list",
        tabindex: 0,
        click,
        keydown: /** @type {EventListener} */ (keydown),
        scroll: () => this.paint(),
      },
      this.rows,
    );
    new ResizeObserver(() => this.paint()).observe(this.element);
  }

  paint() {
    const first = Math.max(0, Math.min(this.count, Math.floor(this.element.scrollTop / ROW_HEIGHT)) - 8);
    const count = Math.min(this.count - first, Math.ceil(this.element.clientHeight / ROW_HEIGHT) + 16);
    this.rows.style.cssText = `height:${this.count * ROW_HEIGHT}px;padding-top:${first * ROW_HEIGHT}px`;
    this.rows.replaceChildren(
      ...Array.from({ length: count }, (_, index) =>
        filled(this.draw(first + index), { "data-index": first + index }, []),
      ),
    );
  }

  /** @param {number} index */
  reveal(index) {
    this.current = index;
    this.paint();
    const { scrollTop, clientHeight } = this.element;
    const top = index * ROW_HEIGHT;
    if (top < scrollTop || top + 2 * ROW_HEIGHT > scrollTop + clientHeight)
      this.element.scrollTop = top - clientHeight / 4;
    this.paint();
  }
}
