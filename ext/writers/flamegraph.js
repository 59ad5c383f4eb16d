// Zoom and search. Names are only read from and written to textContent.
(function () {
  "use strict";

  const SVG = "http://www.w3.org/2000/svg";
  const HTML = "http://www.w3.org/1999/xhtml";
  const FIRST_WIDE_CHARACTER = 0x800;

  const picture = document.currentScript.closest("svg");
  const isWholePage = picture === document.documentElement;
  const settings = numbersOf(picture);
  const details = picture.querySelector(".details");
  const boxes = readBoxes();
  const boxOfElement = new Map(boxes.map((box) => [box.element, box]));
  const toolbar = makeToolbar();
  let width = picture.viewBox.baseVal.width;
  let zoomed = null;

  function numbersOf(element) {
    const entries = Object.entries(element.dataset);
    return Object.fromEntries(entries.map(([key, value]) => [key, Number(value)]));
  }

  // A box comes before those that stand on it.
  function readBoxes() {
    const path = [];
    return Array.from(picture.querySelector(".boxes").children, (element) => {
      const [name, figures] = element.querySelector("title").textContent.split("\n");
      const box = { ...numbersOf(element), element, name, figures };
      box.kind = element.classList[0];
      box.rect = element.querySelector("rect");
      box.label = element.querySelector("text");
      box.caller = path[box.depth - 1];
      path[box.depth] = box;
      return box;
    });
  }

  function addElement(parent, namespace, tag, attributes) {
    const element = parent.appendChild(document.createElementNS(namespace, tag));
    for (const [key, value] of Object.entries(attributes)) {
      element.setAttribute(key, value);
    }
    return element;
  }

  function makeToolbar() {
    const holder = addElement(picture, SVG, "foreignObject", {
      x: settings.margin,
      y: settings.toolbarTop,
      height: settings.toolbarHeight,
    });
    const row = addElement(holder, HTML, "div", { class: "toolbar" });
    const reset = addElement(row, HTML, "button", { class: "reset", type: "button" });
    const result = addElement(row, HTML, "output", {});
    const field = addElement(row, HTML, "input", {
      placeholder: "text or regular expression",
      "aria-label": "Search",
      spellcheck: "false",
    });
    const search = addElement(row, HTML, "button", { class: "search", type: "button" });
    reset.textContent = "Reset zoom";
    return { holder, reset, result, field, search };
  }

  // Labels, by the same rule as the picture was drawn with.

  function headThatFits(text, columns) {
    let head = "";
    for (const character of text) {
      columns -= character.codePointAt(0) < FIRST_WIDE_CHARACTER ? 1 : 2;
      if (columns < 0) {
        break;
      }
      head += character;
    }
    return head;
  }

  function fits(text, columns) {
    return headThatFits(text, columns) === text;
  }

  function withoutDirectory(name) {
    const place = name.endsWith(")") ? name.indexOf(" (") : -1;
    const slash = name.lastIndexOf("/");
    return place < 0 || slash < place ? name : `${name.slice(0, place)} (${name.slice(slash + 1)}`;
  }

  function withoutOuterScopes(name, columns) {
    let rest = name;
    let depth = 0;
    for (const { 0: mark, index } of name.matchAll(/::(?!$)|[<>()]/g)) {
      if (mark !== "::") {
        depth += "<(".includes(mark) ? 1 : -1;
      } else if (depth === 0 && !fits(rest, columns)) {
        rest = name.slice(index + mark.length);
      }
    }
    return rest;
  }

  function fitted(name, columns) {
    if (columns < settings.leastColumns) {
      return "";
    }
    const text = fits(name, columns) ? name : withoutOuterScopes(withoutDirectory(name), columns);
    return fits(text, columns) ? text : headThatFits(text, columns - 1) + "\u2026";
  }

  function columnsIn(pixels) {
    return Math.floor((pixels - 2 * settings.labelInset) / settings.labelCell);
  }

  function place(box, x, pixels) {
    box.rect.setAttribute("x", x);
    box.rect.setAttribute("width", pixels);
    box.element.classList.toggle("thin", pixels < settings.thinPixels);
    const text = fitted(box.name, columnsIn(pixels));
    if (text && !box.label) {
      const y = Number(box.rect.getAttribute("y")) + settings.labelBaseline;
      box.label = addElement(box.element, SVG, "text", { y });
    }
    if (box.label) {
      box.label.setAttribute("x", x + settings.labelInset);
      box.label.textContent = text;
    }
  }

  // Zoom

  function draw() {
    const view = zoomed ?? { start: 0, size: settings.span };
    const room = width - 2 * settings.margin;
    const callers = new Set();
    for (let box = zoomed?.caller; box; box = box.caller) {
      callers.add(box);
    }
    for (const box of boxes) {
      box.isInView = !zoomed || box === zoomed || Boolean(box.caller?.isInView);
      box.element.classList.toggle("caller", callers.has(box));
      box.element.classList.toggle("outside", !box.isInView && !callers.has(box));
      if (box.isInView) {
        const x = settings.margin + ((box.start - view.start) / view.size) * room;
        place(box, x, (box.size / view.size) * room);
      } else if (callers.has(box)) {
        place(box, settings.margin, room);
      }
    }
    toolbar.holder.setAttribute("width", room);
    toolbar.reset.disabled = !zoomed;
  }

  function zoom(box) {
    const isEverything = box?.depth === 0 && box.size === settings.span;
    zoomed = isEverything ? null : box;
    draw();
  }

  function fillWindow() {
    width = picture.getBoundingClientRect().width;
    draw();
  }

  // Search

  // Names are full of signs such as + and (, so the query is tried as plain text too.
  function matcherOf(query) {
    const ignoresCase = query === query.toLowerCase();
    const contains = (name) => (ignoresCase ? name.toLowerCase() : name).includes(query);
    try {
      const pattern = new RegExp(query, ignoresCase ? "i" : "");
      return (name) => contains(name) || pattern.test(name);
    } catch {
      return contains;
    }
  }

  function percent(part, whole) {
    const share = whole > 0 ? (100 * (part / whole)).toFixed(2) : 0;
    return `${settings.partial ? "at least " : ""}${Number(share)}%`;
  }

  function describeMatches(before, after) {
    const share = percent(after, settings.after);
    if (settings.before === undefined) {
      return `Matched: ${share}`;
    }
    return `Matched: ${percent(before, settings.before)} before, ${share} after`;
  }

  // A match that stands on another is part of that one's value already.
  function search() {
    const query = toolbar.field.value;
    const matches = query ? matcherOf(query) : () => false;
    let before = 0;
    let after = 0;
    for (const box of boxes) {
      const isMatch = box.depth > 0 && box.kind !== "omitted" && matches(box.name);
      box.element.classList.toggle("matched", isMatch);
      box.isCounted = isMatch || Boolean(box.caller?.isCounted);
      if (isMatch && box.kind === "frame" && !box.caller.isCounted) {
        before += box.before ?? 0;
        after += box.after ?? box.size;
      }
    }
    toolbar.result.textContent = query ? describeMatches(before, after) : "";
  }

  function openSearch() {
    toolbar.field.hidden = false;
    toolbar.search.textContent = "Clear";
    toolbar.field.focus();
    toolbar.field.select();
  }

  function closeSearch() {
    toolbar.field.hidden = true;
    toolbar.field.value = "";
    toolbar.search.textContent = "Search";
    search();
  }

  // Events

  function boxAt(event) {
    return boxOfElement.get(event.target.closest("g"));
  }

  function showDetails(box) {
    const columns = columnsIn(width - 2 * settings.margin);
    const figures = box ? `  ${box.figures}` : "";
    details.textContent = box ? fitted(box.name, columns - figures.length) + figures : "";
  }

  function onKey(event) {
    if ((event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "f") {
      event.preventDefault();
      openSearch();
    } else if (event.key === "Escape" && !toolbar.field.hidden) {
      closeSearch();
    } else if (event.key === "Escape") {
      zoom(null);
    }
  }

  picture.addEventListener("click", (event) => boxAt(event) && zoom(boxAt(event)));
  picture.addEventListener("mouseover", (event) => showDetails(boxAt(event)));
  picture.addEventListener("mouseleave", () => showDetails(null));
  toolbar.reset.addEventListener("click", () => zoom(null));
  toolbar.field.addEventListener("input", search);
  toolbar.search.addEventListener("click", () => {
    return toolbar.field.hidden ? openSearch() : closeSearch();
  });
  // Inside a web page, Ctrl-F is the page's until the picture has the focus.
  (isWholePage ? window : picture).addEventListener("keydown", onKey);

  closeSearch();
  if (isWholePage && settings.fillsWindow) {
    picture.removeAttribute("viewBox");
    picture.setAttribute("width", "100%");
    window.addEventListener("resize", fillWindow);
    fillWindow();
  } else {
    draw();
  }
})();
