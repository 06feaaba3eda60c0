"use strict";
// Only the rows in view are elements, so the size of the function does not matter.
// Text from the module goes into the page through `textContent` alone.

const ROW = 18; // The height of `.line`.
const SPARE_ROWS = 20;
const ADDED = 1, REMOVED = 2;
const HUES = [48, 190, 320, 100, 20, 255];
const KEYWORDS = new Set(`arbitrary as break case clear continue default else end exit extern false fn
  goto if isnt jump loop raw reinit reset return static switch throw true try undefined val var void`.split(/\s+/));
const TOKEN = /(?<comment>^\s*\/\/.*)|(?<string>"(?:\\.|[^"\\])*")|(?<type>%\w+)|(?<number>\d\w*)|(?<name>(?:`(?:\\.|[^`\\])*`|[@$]?\w+)(?:#\d+)?)/g;

const data = JSON.parse(document.getElementById("data").textContent);
const [main, nav, search, together] = ["main", "nav", "#search", "#together"].map((it) => document.querySelector(it));
const chosen = new Map(); // The hue of each highlighted name.
const columns = [];
let active; // The column that the reader last pointed at.

function element(tag, className, text, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  if (text) made.textContent = text;
  made.append(...children);
  return made;
}

function button(className, text, title, onclick) {
  return Object.assign(element("button", className, text), { title, onclick });
}

/** The pieces of a line, each with its class. */
function* tokens(line) {
  let end = 0;
  for (const match of line.matchAll(TOKEN)) {
    const kind = Object.keys(match.groups).find((key) => match.groups[key] !== undefined);
    yield [line.slice(end, match.index), ""];
    yield [match[0], KEYWORDS.has(match[0]) ? "keyword" : kind];
    end = match.index + match[0].length;
  }
  yield [line.slice(end), ""];
}

function mentions(line, name) {
  return line.includes(name) && [...tokens(line)].some(([text, kind]) => kind === "name" && text === name);
}

/** One version of the function. */
class Column {
  constructor(title, changes, before) {
    Object.assign(this, { title, changes, lines: [], starts: [], gained: 0, lost: 0, isInView: false, expectedTop: 0, found: -1 });
    const old = before?.lines ?? [];
    let next = 0;
    const copyUpTo = (end) => { while (next < end) this.lines.push(old[next++]); };
    for (const [start, count, added] of changes) {
      copyUpTo(start);
      this.starts.push(this.lines.length);
      added.forEach((line) => this.lines.push(line));
      next += count;
    }
    copyUpTo(old.length);
    this.isUnchanged = Boolean(before) && changes.length === 0;
    this.marks = this.isUnchanged ? before.marks : new Uint8Array(this.lines.length);
    if (!before) return;
    changes.forEach(([start, count, added], index) => {
      this.marks.fill(ADDED, this.starts[index], this.starts[index] + added.length);
      for (let row = start; row < start + count; row++) before.marks[row] |= REMOVED;
      this.gained += added.length;
      this.lost += count;
    });
  }

  build() {
    const counts = element("span", "counts", this.lines.length ? `${this.lines.length} lines ` : "removed ");
    if (this.gained + this.lost) counts.append(element("span", "plus", `+${this.gained} `), element("span", "minus", `−${this.lost}`));
    this.uses = element("span", "uses");
    this.sheet = element("div", "sheet");
    this.code = element("div", "code", "", this.sheet);
    this.code.tabIndex = 0;
    this.code.style.width = `${Math.min(90, 10 + this.lines.reduce((most, line) => Math.max(most, line.length), 30))}ch`;
    this.sheet.style.height = `${this.lines.length * ROW}px`;
    const isChange = (row) => this.starts.includes(row);
    const head = element("div", "head", "", element("h2", "", this.title), counts, this.uses,
      button("previous", "↑", "The change before", () => this.seek(-1, isChange)),
      button("next", "↓", "The next change", () => this.seek(1, isChange)),
      button("collapse", "×", "Collapse", () => this.section.classList.add("collapsed")));
    const caption = this.isUnchanged ? `${this.title}: no change` : this.title;
    const strip = button("strip", caption, caption, () => this.open());
    this.section = element("section", this.isUnchanged ? "unchanged collapsed" : "", "", strip, head, this.code);
    this.section.onpointerdown = () => (active = this);
    this.code.onscroll = () => this.scrolled();
    new IntersectionObserver((entries) => {
      this.isInView = entries.at(-1).isIntersecting;
      this.draw();
    }, { root: main, rootMargin: "0px 600px" }).observe(this.code);
    main.append(this.section);
    if (!this.isUnchanged) nav.append(button("", this.title, "Show this version", () => this.open()));
  }

  open() {
    this.section.classList.remove("collapsed");
    this.section.scrollIntoView({ inline: "center" });
    this.scrollTo(this.expectedTop);
    active = this;
  }

  draw() {
    if (!this.isInView) return this.sheet.replaceChildren();
    const first = Math.max(0, Math.floor(this.code.scrollTop / ROW) - SPARE_ROWS);
    const rows = this.lines.slice(first, first + Math.ceil(innerHeight / ROW) + 2 * SPARE_ROWS);
    this.sheet.style.paddingTop = `${first * ROW}px`;
    this.sheet.replaceChildren(...rows.map((_, index) => this.row(first + index)));
    const name = search.value;
    if (this.counted === name) return;
    this.counted = name;
    this.uses.textContent = name && `in ${this.lines.filter((line) => mentions(line, name)).length} lines`;
  }

  row(index) {
    const row = element("div", ["line", "line added", "line removed", "line added removed"][this.marks[index]]);
    row.dataset.number = index + 1;
    for (const [text, kind] of tokens(this.lines[index])) {
      const piece = kind ? element("span", kind, text) : text;
      if (kind === "name" && chosen.has(text)) {
        piece.classList.add("chosen");
        piece.style.setProperty("--hue", chosen.get(text));
      }
      row.append(piece);
    }
    return row;
  }

  scrollTo(top) {
    this.code.scrollTop = this.expectedTop = top;
    this.ownTop = this.code.scrollTop;
  }

  scrolled() {
    this.draw();
    if (this.code.scrollTop === this.ownTop) return;
    this.expectedTop = this.code.scrollTop;
    this.ownTop = undefined;
    this.found = -1;
    this.lead(this.code.scrollTop / ROW, 0);
  }

  /** Scrolls the other columns so that what became of this row is `above` rows from their tops. */
  lead(row, above) {
    if (!together.checked) return;
    const place = columns.indexOf(this);
    for (let index = place + 1, at = row; index < columns.length; index++) {
      at = columns[index].across(at, true);
      columns[index].scrollTo((at - above) * ROW);
    }
    for (let index = place, at = row; index > 0; index--) {
      at = columns[index].across(at, false);
      columns[index - 1].scrollTo((at - above) * ROW);
    }
  }

  /** Maps a row of the version before to this one, or back. */
  across(row, isForward) {
    let shift = 0;
    for (const [index, [start, count, added]] of this.changes.entries()) {
      const sides = [[start, count], [this.starts[index], added.length]];
      const [[from, fromCount], [to, toCount]] = isForward ? sides : sides.reverse();
      if (row <= from) break;
      if (row < from + fromCount) return to + ((row - from) * toCount) / fromCount;
      shift = to + toCount - from - fromCount;
    }
    return row + shift;
  }

  /** Goes round to the nearest row in this direction that is wanted. */
  seek(direction, isWanted) {
    const [total, above] = [this.lines.length + 1, 3];
    const from = this.found >= 0 ? this.found : Math.round(this.code.scrollTop / ROW) - direction;
    for (let distance = 1; distance <= total; distance++) {
      const row = (from + direction * distance + total) % total;
      if (!isWanted(row)) continue;
      this.found = row;
      this.scrollTo((row - above) * ROW);
      return this.lead(row, above);
    }
  }
}

/** Passes in a row that change nothing share one column. */
function addColumn(title, changes) {
  const last = columns.at(-1);
  if (last?.isUnchanged && changes.length === 0) last.title += `, ${title}`;
  else columns.push(new Column(title, changes, last));
}

function choose(name) {
  const unusedHue = HUES.find((hue) => ![...chosen.values()].includes(hue));
  if (name && !chosen.has(name)) chosen.set(name, unusedHue ?? HUES[chosen.size % HUES.length]);
  search.value = search.dataset.name = name;
  columns.forEach((column) => column.draw());
}

for (const pass of data.passes) {
  pass.steps.forEach((step) => addColumn(`${pass.name} › ${step.name}`, step.changes));
  if (pass.changes.length || pass.steps.length === 0) addColumn(pass.name, pass.changes);
}
columns.forEach((column) => column.build());
active = columns[0];

document.title = `${data.name} · jibe opt`;
document.querySelector("h1").textContent = data.name;
const versions = columns.filter((column) => !column.isUnchanged);
document.getElementById("summary").textContent =
  `${versions.length} versions, from ${columns[0].lines.length} lines to ${columns.at(-1).lines.length}`;

main.onclick = ({ target }) => {
  if (target.matches(".name")) choose(chosen.delete(target.textContent) ? "" : target.textContent);
};
search.oninput = () => {
  chosen.delete(search.dataset.name);
  choose(search.value);
};
document.onkeydown = ({ key, shiftKey, target }) => {
  if (key === "Escape") {
    chosen.clear();
    choose("");
  } else if (key === "Enter" && search.value && !target.matches("button")) {
    active.seek(shiftKey ? -1 : 1, (row) => mentions(active.lines[row] ?? "", search.value));
  }
};
document.getElementById("theme").onclick = () => {
  const style = document.documentElement.style;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
};
onresize = () => columns.forEach((column) => column.draw());
