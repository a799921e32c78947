
const [search, verdict, platform, shown, inPrint] = ["search", "verdict", "platform", "shown", "filter-in-print"].map((id) =>
  document.getElementById(id),
);
const controls = [search, verdict, platform];
const useCases = [...document.querySelectorAll(".prd > details")];
const MOST_OPENED = 10;

// Accents are ignored, so that "tich diem" finds "Tích điểm".
const fold = (text) => text.toLowerCase().normalize("NFD").replace(/\p{M}/gu, "").replaceAll("đ", "d");
const itemsOf = (useCase) => [...useCase.querySelectorAll("[data-kind]")];
const folded = new Map();
function wordsOf(element, read) {
  if (!folded.has(element)) folded.set(element, fold(read()));
  return folded.get(element);
}

// An item also goes by its id in full, as the testers' sheet and the PRD write it: with no platform.
const fullId = (item, useCase) => item.id.replace(useCase.id, useCase.dataset.useCase ?? useCase.id);
const titleOf = (useCase) => `${useCase.parentElement.firstElementChild.textContent} ${useCase.querySelector("b")?.textContent ?? ""}`;
const textOfItem = (item, useCase) => wordsOf(item, () => [titleOf(useCase), fullId(item, useCase), item.textContent].join("\0"));
const textOfUseCase = (useCase) =>
  wordsOf(useCase, () => [titleOf(useCase), ...itemsOf(useCase).map((item) => fullId(item, useCase)), useCase.textContent].join("\0"));

// An item's full id finds that item alone, and not those that cite it. Otherwise each word has to be
// there, and one that ends like an id is matched to its end, so that SC1 does not find SC12.
let fullIds;
function patternsOf(query) {
  const words = fold(query).split(/\s+/).filter(Boolean);
  if (!words.length) return [];
  fullIds ??= new Set(useCases.flatMap((useCase) => itemsOf(useCase).map((item) => fold(fullId(item, useCase)))));
  if (words.length === 1 && fullIds.has(words[0])) return [new RegExp(`\0${escaped(words[0])}\0`)];
  return words.map((word) => new RegExp(escaped(word) + (/[a-z]-?\d+$/.test(word) ? "(?!\\d)" : "")));
}
const escaped = (word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
const hasAll = (text, patterns) => patterns.every((pattern) => pattern.test(text));

function matches(useCase, patterns) {
  return (
    (!verdict.value || useCase.dataset.kinds.split(" ").includes(verdict.value)) &&
    (!platform.value || useCase.dataset.platform === platform.value) &&
    (!patterns.length || hasAll(textOfUseCase(useCase), patterns))
  );
}

// Where no single item has all the words, the use case as a whole is the hit.
function showItemsOf(useCase) {
  const [wanted, patterns] = [verdict.value === "undecided" ? "" : verdict.value, patternsOf(search.value)];
  const items = itemsOf(useCase);
  const ofTheKind = items.filter((item) => !wanted || item.dataset.kind === wanted);
  const hits = patterns.length ? ofTheKind.filter((item) => hasAll(textOfItem(item, useCase), patterns)) : [];
  const visible = new Set(hits.length ? hits : ofTheKind);
  for (const item of items) item.hidden = !visible.has(item);
}

function filter() {
  const patterns = patternsOf(search.value);
  const used = controls.filter((control) => control.value.trim());
  const found = useCases.filter((useCase) => matches(useCase, patterns));
  const opened = new Set(found.length <= MOST_OPENED ? found : found.slice(0, patterns.length ? 1 : 0));
  const visible = new Set(found);
  for (const useCase of useCases) {
    useCase.hidden = !visible.has(useCase);
    useCase.open = used.length > 0 && opened.has(useCase);
    if (useCase.open) showItemsOf(useCase);
  }
  for (const prd of document.querySelectorAll(".prd")) prd.hidden = !prd.querySelector("details:not([hidden])");
  shown.textContent = used.length ? counted(found) : "";
  inPrint.textContent = used.length ? inPrint.dataset.words.replace("{filter}", () => used.map(named).join(" · ")) : "";
}

const named = (control) => `${control.labels[0].firstChild.textContent.trim()} “${control.selectedOptions?.[0].text ?? control.value}”`;
const countUseCases = (some) => new Set(some.map((each) => each.dataset.useCase).filter(Boolean)).size;

// A review's findings open like a use case, but are counted apart.
function counted(found) {
  const findings = found.filter((each) => each.dataset.kinds === "finding").flatMap(itemsOf);
  const counts = [
    [shown.dataset.some.replace("{all}", countUseCases(useCases)), countUseCases(found)],
    [shown.dataset.findings, findings.filter((finding) => !finding.hidden).length],
  ].filter(([, count]) => count);
  return counts.map(([words, count]) => words.replace("{count}", count)).join(" · ") || shown.dataset.none;
}

function filterBy(...values) {
  controls.forEach((control, index) => (control.value = values[index] ?? ""));
  filter();
}

// A link leads to its item, whatever is filtered out or closed.
function reveal(hash) {
  const target = document.getElementById(decodeURIComponent(hash.slice(1)));
  const useCase = target?.closest(".prd > details");
  if (target?.closest("[hidden]") || (useCase && !useCase.open && shown.textContent)) filterBy();
  if (useCase) {
    useCase.open = true;
    showItemsOf(useCase);
  }
  return target;
}

// Each entry of the history keeps what the reader saw there, so that Back returns to it.
function remember() {
  const open = useCases.flatMap((useCase, index) => (useCase.open ? [index] : []));
  history.replaceState({ filter: controls.map((control) => control.value), open, top: scrollY }, "");
}

function restore({ filter, open, top }) {
  filterBy(...filter);
  useCases.forEach((useCase, index) => (useCase.open = open.includes(index)));
  useCases.filter((useCase) => useCase.open).forEach(showItemsOf);
  scrollTo(0, top);
}

function arrive() {
  if (history.state) restore(history.state);
  else reveal(location.hash)?.scrollIntoView();
}

function follow({ target }) {
  const link = target.closest("a");
  if (!link) return;
  remember();
  if (link.dataset.filter) filterBy("", link.dataset.filter);
  reveal(link.getAttribute("href"));
}

function goToTheHits() {
  filter();
  shown.scrollIntoView();
}

for (const control of controls) control.addEventListener("input", goToTheHits);
document.addEventListener("toggle", ({ target }) => target.open && target.matches(".prd > details") && showItemsOf(target), true);
document.addEventListener("click", follow, true);
addEventListener("hashchange", arrive);
reveal(location.hash)?.scrollIntoView();

let closedOnScreen = [];
addEventListener("beforeprint", () => {
  closedOnScreen = [...document.querySelectorAll("details:not([open])")];
  for (const details of closedOnScreen) {
    details.open = true;
    if (details.matches(".prd > details")) showItemsOf(details);
  }
});
addEventListener("afterprint", () => closedOnScreen.forEach((details) => (details.open = false)));
