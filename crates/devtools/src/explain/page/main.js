// Chooses the view by the URL's fragment, so that every place in the report has a link, and Back works.

/** @typedef {[view: HTMLElement, whenShown?: () => void]} View */

/** @type {Record<string, [title: string, make: (...numbers: number[]) => View | Promise<View>]>} */
const VIEWS = {
  findings: ["Findings", () => [findingsView()]],
  code: ["Code", codeView],
  timeline: ["Timeline", timelineView],
  shapes: ["Shapes", () => [shapesView()]],
  tasks: ["Tasks", () => [tasksView()]],
  flame: ["Flame graph", () => [flameView()]],
};

const [main, nav, heading, tip, theme] = ["main", "nav", "h1", "#tip", "#theme"].map(
  (selector) => /** @type {HTMLElement} */ (document.querySelector(selector)),
);

async function route() {
  const hash = location.hash;
  const [wanted, ...numbers] = hash.slice(1).split("/");
  const name = Object.hasOwn(VIEWS, wanted) ? wanted : "findings";
  const [view, whenShown] = await VIEWS[name][1](...numbers.map(Number));
  if (hash !== location.hash) return;
  nav.replaceChildren(
    ...Object.entries(VIEWS).map(([key, [title]]) =>
      html("a", { href: `#${key}`, "aria-current": key === name && "page" }, title),
    ),
  );
  if (view !== main.firstChild) main.replaceChildren(view);
  [main.scrollTop, tip.hidden] = [0, true];
  whenShown?.();
  main.dataset.shown = hash;
}

addEventListener("pointermove", ({ target, clientX, clientY }) => {
  const row = target instanceof Element && target.closest(".pane .row");
  const isCut = row && (row.textContent?.length ?? 0) * 7.3 > (row.closest(".list")?.clientWidth ?? 0);
  const own = target instanceof Element && target.closest("[data-tip]")?.getAttribute("data-tip");
  tip.textContent =
    own ||
    (isCut &&
      [...row.childNodes].map((part) => part.textContent).join(row.querySelector(".badge:not(a)") ? " " : "")) ||
    "";
  tip.hidden = !tip.textContent;
  tip.style.left = `${Math.max(4, Math.min(clientX + 12, innerWidth - tip.offsetWidth - 8))}px`;
  tip.style.top = `${clientY + tip.offsetHeight + 24 > innerHeight ? clientY - tip.offsetHeight - 10 : clientY + 16}px`;
});
theme.addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
});
addEventListener("hashchange", route);
addEventListener("resize", () => location.hash === "#timeline" && route());
heading.textContent = report.program;
document.title = `${report.program} · propfan explain`;
await route();
