// A list of any length is one stop for Tab, and has elements only for the rows near its visible part.

const ROW_HEIGHT = 44;

/**
 * @typedef {object} Row
 * @property {Choice} choice What choosing the row goes to.
 * @property {string} text
 * @property {string} [note] A second line.
 * @property {string} [colour]
 * @property {number} [size] A cluster's size, which is shown as a figure and a bar.
 * @property {Zone} [zone] A zone, whose share of its capacity is shown as a figure and a bar.
 * @property {ChangeKind} [kind] The symbol to put before the text.
 */

class List {
  /** @type {Row[]} */
  rows = [];
  /** The index of the row that the arrow keys have reached. */
  active = 0;
  /** The elements that exist, by their row's index. @type {Map<number, HTMLElement>} */
  elements = new Map();
  content = make("div");

  /** @param {HTMLElement} box */
  constructor(box) {
    this.box = box;
    box.append(this.content);
    box.addEventListener("scroll", () => this.render());
    box.addEventListener("keydown", (event) => this.onKey(event));
    new ResizeObserver(() => this.render()).observe(box);
  }

  /** @param {Row[]} rows */
  setRows(rows) {
    this.rows = rows;
    this.elements.clear();
    this.content.replaceChildren();
    this.content.style.height = `${rows.length * ROW_HEIGHT}px`;
    this.box.hidden = !rows.length;
    this.activate(0);
  }

  /** Lets `refill` replace the rows, and stays at the row that was on top or else as far down. @param {() => void} refill */
  keepingPlace(refill) {
    const { box, active } = this;
    const top = box.scrollTop;
    const first = this.rows[Math.floor(top / ROW_HEIGHT)]?.text;
    refill();
    const found = top ? this.rows.findIndex((row) => row.text === first) : -1;
    const shift = found < 0 ? 0 : found - Math.floor(top / ROW_HEIGHT);
    this.active = clamp(active + shift, 0, Math.max(0, this.rows.length - 1));
    box.scrollTop = top + shift * ROW_HEIGHT;
    this.render();
  }

  /** Moves the keyboard's place to a row, and scrolls to it. @param {number} index */
  activate(index) {
    const { box } = this;
    this.active = Math.max(0, Math.min(index, this.rows.length - 1));
    const top = this.active * ROW_HEIGHT;
    box.scrollTop = clamp(box.scrollTop, top + ROW_HEIGHT - box.clientHeight, top);
    this.render();
  }

  /** @param {Row} row */
  isChosen({ choice }) {
    return choice.place ? fragmentOf(choice) === fragmentOf(selection) : choice.id === selection.id;
  }

  showSelection() {
    const index = this.rows.findIndex((row) => this.isChosen(row));
    if (index < 0) this.render();
    else this.activate(index);
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const page = Math.max(1, Math.floor(this.box.clientHeight / ROW_HEIGHT));
    /** @type {Record<string, number | undefined>} */
    const steps = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity };
    const step = steps[event.key];
    if (step) this.activate(this.active + step);
    else if (event.key === "Enter" || event.key === " ") goTo(this.rows[this.active].choice);
    else return;
    event.preventDefault();
  }

  /** @param {number} index */
  elementOf(index) {
    const { choice, text, note, colour, size, zone, kind } = this.rows[index];
    const made = make("div", make("span", text, ...(note ? [make("small", note)] : [])));
    Object.assign(made, { id: `${this.box.id}-${index}`, className: "row", role: "option", title: note ? `${text} ${note}` : text });
    Object.assign(made, { ariaPosInSet: String(index + 1), ariaSetSize: String(this.rows.length) });
    made.style.cssText = `top: ${index * ROW_HEIGHT}px; height: ${ROW_HEIGHT}px; --colour: ${colour ?? "#93a1ba"}`;
    if (kind) made.prepend(iconOf(kind));
    if (size !== undefined) {
      made.append(make("b", countText(size)));
      made.classList.add("sized");
      made.style.setProperty("--share", `${(100 * size) / Math.max(1, clusters[0].size)}%`);
    }
    if (zone) {
      made.append(make("b", markedShareText(zone)));
      made.classList.add("sized", "zone");
      made.classList.toggle("over", zone.isOver);
      made.style.setProperty("--share", `${100 * Math.min(1, zone.share)}%`);
    }
    made.addEventListener("click", () => goTo(choice));
    return made;
  }

  render() {
    const SPARE = 5;
    const { box, elements } = this;
    const first = Math.max(0, Math.floor(box.scrollTop / ROW_HEIGHT) - SPARE);
    const end = Math.min(this.rows.length, Math.ceil((box.scrollTop + box.clientHeight) / ROW_HEIGHT) + SPARE);
    for (const [index, row] of elements) {
      if (index >= first && index < end) continue;
      row.remove();
      elements.delete(index);
    }
    // Rows that stay are not rebuilt, since a click is lost if its row is replaced between press and release.
    for (let index = end - 1; index >= first; index--) {
      const row = elements.get(index) ?? this.content.insertBefore(this.elementOf(index), elements.get(index + 1) ?? null);
      elements.set(index, row);
      row.ariaSelected = String(this.isChosen(this.rows[index]));
      row.classList.toggle("active", index === this.active);
    }
    box.setAttribute("aria-activedescendant", elements.get(this.active)?.id ?? "");
  }
}
