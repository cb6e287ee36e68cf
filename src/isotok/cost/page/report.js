"use strict";

const COLOURS = ["#cfe3f7", "#fde3b8", "#cdeccf", "#f6d3e6", "#ddd6f7"];
const RIGHT_TO_LEFT = /[\p{sc=Arab}\p{sc=Hebr}\p{sc=Thaa}\p{sc=Syrc}\p{sc=Nkoo}\p{sc=Adlm}]/gu;

// Strings given as children become text nodes, so users' text is never read as markup.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function setUpHeatMap(section) {
  const body = section.querySelector(".heat tbody");
  const headings = [...section.querySelectorAll(".heat thead th")];
  const measures = section.querySelectorAll(".switch button");
  let column = null;
  let direction = 1;
  const frame = section.querySelector(".tall");
  if (frame.scrollWidth > frame.clientWidth) {
    section.querySelector(".hint").append(" Scroll sideways for the other tokenizers.");
  }

  function sort() {
    if (column === null) return;
    const value = (row) => {
      const cell = row.cells[column];
      const shown = cell.querySelector("." + section.dataset.measure);
      // A count that leaves text out is no bargain, so it goes last in either direction.
      return cell.classList.contains("lossy") ? NaN : Number(shown.dataset.value);
    };
    const byName = (a, b) => direction * a.cells[0].textContent.localeCompare(b.cells[0].textContent);
    const byValue = (a, b) => isNaN(value(a)) - isNaN(value(b)) || direction * (value(a) - value(b)) || 0;
    body.append(...[...body.rows].sort(column ? byValue : byName));
    headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    headings[column].setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
  }

  headings.forEach((heading, index) => heading.addEventListener("click", () => {
    direction = index === column ? -direction : index ? -1 : 1;
    column = index;
    sort();
  }));
  measures.forEach((button) => button.addEventListener("click", () => {
    section.dataset.measure = button.value;
    measures.forEach((other) => other.setAttribute("aria-pressed", other === button));
    sort();
  }));
  section.querySelector("input").addEventListener("input", ({ target }) => {
    const wanted = target.value.trim().toLowerCase();
    for (const row of body.rows) row.hidden = !row.cells[0].textContent.toLowerCase().includes(wanted);
  });
}

function caption(row, text) {
  return element("div", "who", element("strong", "", row.label), element("small", "", text));
}

function standing(row) {
  const place = row.lossy ? " · ! lossy" : row.rank === 1 ? " · ★ fewest" : row.close ? " · close to fewest" : "";
  return row.tokens.toLocaleString("en") + " tokens" + place;
}

function drawChart(rows) {
  const top = 1.04 * Math.max(1, ...rows.map((row) => Math.max(row.high, row.ratio)));
  const percent = (ratio) => (100 * ratio) / top + "%";
  const onAxis = (className, from, to, ...children) => {
    const node = element("div", className, ...children);
    node.style.left = percent(from);
    if (to !== from) node.style.width = percent(to - from);
    return node;
  };
  const step = [0.25, 0.5, 1, 2, 5, 10].find((size) => top / size <= 7) ?? Math.ceil(top / 7);
  const ticks = element("div", "ticks");
  for (let tick = 0; tick < top; tick += step) ticks.append(onAxis("", tick, tick, tick + "×"));
  const entries = rows.map((row) => {
    const track = element("div", "track");
    const value = element("div", "value", "n/a");
    if (row.ratio !== null) {
      track.append(onAxis("bar", 0, row.ratio));
      if (row.floor && !row.lossy) track.append(onAxis("floor", 0, row.floor));
      track.append(onAxis("parity", 1, 1), onAxis("whisker", row.low, row.high));
      const interval = element("small", "", ` ${row.low.toFixed(2)}–${row.high.toFixed(2)}`);
      value.replaceChildren(element("strong", "", row.ratio.toFixed(2) + "×"), interval);
    }
    const why = element("p", "why", row.cause, element("small", "", row.facts.join(" · ")));
    return element("div", row.lossy ? "entry lossy" : "entry", caption(row, standing(row)), track, value, why);
  });
  return [element("div", "axis", ticks), ...entries];
}

// A browser cannot colour half a grapheme, so tokens that share one share a span.
function joinGraphemes(groups) {
  const text = groups.map(([part]) => part).join("");
  const starts = new Set([...new Intl.Segmenter().segment(text)].map(({ index }) => index));
  const joined = [];
  let offset = 0;
  for (const [part, tokens, unknown] of groups) {
    const last = joined.at(-1);
    if (!last || starts.has(offset) || unknown || last.unknown) {
      joined.push({ part, tokens, unknown });
    } else {
      last.part += part;
      last.tokens += tokens;
    }
    offset += part.length;
  }
  return joined;
}

function drawSentence(language, groups) {
  const sentence = element("p", "sentence");
  const letters = language.text.match(/\p{L}/gu) ?? [];
  sentence.dir = 2 * (language.text.match(RIGHT_TO_LEFT) ?? []).length > letters.length ? "rtl" : "ltr";
  sentence.lang = language.code;
  let count = 0;
  for (const { part, tokens, unknown } of joinGraphemes(groups)) {
    const span = element("span", unknown ? "unknown" : "", part);
    const bands = Array.from({ length: tokens }, (_, n) =>
      `${COLOURS[count++ % COLOURS.length]} ${(100 * n) / tokens}% ${(100 * (n + 1)) / tokens}%`);
    if (!unknown) span.style.background = `linear-gradient(to ${sentence.dir === "rtl" ? "left" : "right"}, ${bands})`;
    span.title = tokens === 1 ? "1 token" : tokens + " tokens";
    sentence.append(span);
  }
  return element("div", "", element("small", "", `${language.name}, ${count} tokens`), sentence);
}

function setUpDetail(section) {
  const languages = JSON.parse(section.querySelector("script").textContent);
  const [baseline] = languages;
  const detail = section.querySelector(".detail");
  const select = detail.querySelector("select");

  function show(index) {
    select.value = index;
    const language = languages[index];
    const rows = language.rows.toSorted((a, b) => a.lossy - b.lossy || a.tokens - b.tokens);
    detail.querySelector(".chart").replaceChildren(...drawChart(rows));
    detail.querySelector(".spot").replaceChildren(...rows.map((row) => element(
      "div",
      row.lossy ? "pair lossy" : "pair",
      caption(row, row.lossy ? "! lossy in this language" : ""),
      drawSentence(baseline, baseline.rows[language.rows.indexOf(row)].spot),
      language === baseline ? "" : drawSentence(language, row.spot),
    )));
  }

  const options = languages.map(({ name }, index) => new Option(name, index));
  select.append(...options.sort((a, b) => a.text.localeCompare(b.text)));
  select.addEventListener("change", () => show(select.value));
  for (const button of section.querySelectorAll(".heat tbody button")) {
    button.addEventListener("click", () => {
      show(button.value);
      detail.scrollIntoView();
    });
  }
  const worst = languages.map(({ rows }) => Math.max(...rows.map((row) => (row.lossy ? 0 : row.ratio))));
  show(languages.length > 1 ? worst.indexOf(Math.max(...worst.slice(1)), 1) : 0);
}

for (const section of document.querySelectorAll(".results")) {
  setUpHeatMap(section);
  setUpDetail(section);
  for (const node of section.querySelectorAll(".controls, .hint, .detail")) node.hidden = false;
}
