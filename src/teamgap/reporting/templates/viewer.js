// Steps through an episode, and keeps a page up to date. All markup comes from the server, which escapes every text.
const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const here = new URL(location.href);

const parse = (markup) => new DOMParser().parseFromString(markup, "text/html");

// The viewer answered, with a page that says what is wrong.
class Problem extends Error {}

async function fetchText(address) {
  const response = await fetch(address);
  const text = await response.text();
  if (!response.ok) throw new Problem(one("#problem", parse(text))?.textContent ?? text);
  return text;
}

function sayLost(error) {
  const cause = error instanceof Problem ? error.message : "The viewer does not answer";
  one("#progress").textContent = `${cause}. This page shows the run as it last stood.`;
}

// Actions run in the order of their keys, also while one of them waits for the server.
let actions = Promise.resolve();
function enqueue(action) {
  actions = actions.then(action).catch(sayLost);
  return actions;
}

// Focus

const scrollsSideways = (box) => box.scrollWidth > box.clientWidth;
const BOXES = "aside, figure, .episodes, .scroll, .timeline, .findings";

// Not every browser lets the keyboard reach a box that scrolls.
function makeBoxesReachable() {
  const boxes = all(BOXES);
  const scrolling = new Set(boxes.filter((box) => scrollsSideways(box) || box.scrollHeight > box.clientHeight));
  for (const box of boxes) {
    if (scrolling.has(box)) box.tabIndex = 0;
    else box.removeAttribute("tabindex");
  }
}

// Returns a function that finds the element, or the one that stands for it once its markup has been replaced.
function finderOf(element) {
  const label = (each) => (each.matches(BOXES) ? each.className : each.textContent);
  const name = (each) => `${each.closest("[id]")?.id} ${label(each)}`;
  const wanted = name(element);
  const namesakes = () => all(element.localName).filter((each) => name(each) === wanted);
  const place = namesakes().indexOf(element);
  return () => namesakes()[place];
}

// Replaces markup, and keeps the focus and how far each box is scrolled.
function keepingPlace(replace) {
  const focused = document.activeElement;
  const findFocused = one("#page").contains(focused) ? finderOf(focused) : () => focused;
  const boxes = all(BOXES).filter((box) => box.scrollLeft || box.scrollTop);
  const scrolled = boxes.map((box) => [finderOf(box), box.scrollLeft, box.scrollTop]);
  replace();
  makeBoxesReachable();
  for (const [find, left, top] of scrolled) find()?.scrollTo(left, top);
  if (focused.isConnected) return;
  for (const heir of [findFocused(), one(".entry.current a.address"), one("#agent")]) {
    heir?.focus({ preventScroll: true });
    if (heir === document.activeElement) break;
  }
}

// Stepping

const current = () => one(".entry.current");
const activeGame = () => current()?.closest(".game") ?? one(".game");
const steps = () => all(".entry", activeGame());
const gameOf = (episode) => all(".game").find((game) => game.dataset.episode === episode);

// A reply that was passed on whole shows as the message that follows it.
function entryAt(game, event) {
  const entries = all(".entry", game);
  return entries.find((entry) => Number(entry.dataset.at) >= event) ?? entries.at(-1);
}

let unfoldedByStep = null;
function select(entry, { scroll = true } = {}) {
  if (!entry) return;
  current()?.classList.remove("current");
  entry.classList.add("current");
  if (scroll) {
    if (unfoldedByStep) unfoldedByStep.open = false;
    unfoldedByStep = one(".folded:not([open])", entry);
    if (unfoldedByStep) unfoldedByStep.open = true;
  }
  here.searchParams.set("at", entry.dataset.at);
  if (activeGame() === one(".game")) here.searchParams.delete("side");
  else here.searchParams.set("side", "parent");
  saveAddress();
  showPlace();
  if (scroll) bringIntoView(entry);
}

function bringIntoView(entry, block = "nearest") {
  const controls = one(".controls").offsetHeight;
  document.documentElement.style.setProperty("--controls", `${controls}px`);
  entry?.scrollIntoView({ block: entry.offsetHeight > innerHeight - controls - 100 ? "start" : block });
}

// A narrow screen has room for the log, or for the picture and findings.
function showOverview(isShown) {
  one("#overview").ariaPressed = isShown;
  showPlace();
  if (one(".games").offsetParent) bringIntoView(current());
  else scrollTo(0, 0);
}

// Browsers refuse to change the address as often as a held key repeats.
let savingAddress;
function saveAddress() {
  clearTimeout(savingAddress);
  savingAddress = setTimeout(() => history.replaceState(null, "", here), 100);
}

function showPlace() {
  const entries = steps();
  const place = entries.indexOf(current());
  one("#place").textContent = place < 0 ? `${entries.length} steps` : `step ${place + 1} of ${entries.length}`;
  for (const picture of all(".picture")) {
    const isActive = picture.dataset.episode === activeGame().dataset.episode;
    picture.classList.toggle("active", isActive);
    // The server draws the other game as it ended.
    if (!isActive) {
      picture.dataset.drawn ??= "";
      continue;
    }
    for (const call of all("a.call", picture)) {
      const isCurrent = call.dataset.at === current()?.dataset.at;
      call.setAttribute("aria-current", isCurrent);
      if (isCurrent) one(".timeline", picture).scrollLeft = call.parentElement.offsetLeft - picture.offsetWidth / 2;
    }
    picture.dataset.wanted = (place >= 0 && entries[place + 1]?.dataset.at) || "";
    picture.dataset.drawn ??= picture.dataset.wanted;
    draw(picture).catch(sayLost);
  }
}

// A picture follows the steps with one request at a time, so no step waits for it.
const drawing = new WeakSet();
async function draw(picture) {
  const panels = one(".panels", picture);
  if (!panels || drawing.has(picture)) return;
  drawing.add(picture);
  try {
    while (picture.dataset.drawn !== picture.dataset.wanted) {
      const until = picture.dataset.wanted;
      const markup = await fetchText(`/picture?id=${picture.dataset.episode}&until=${until}`);
      keepingPlace(() => (panels.innerHTML = markup));
      picture.dataset.drawn = until;
    }
  } finally {
    drawing.delete(picture);
  }
}

function step(by) {
  const entries = steps();
  const place = entries.indexOf(current());
  if (place < 0) select(entries.at(by > 0 ? 0 : -1));
  else select(entries[place + by]);
}

const DO = {
  first: () => select(steps()[0]),
  back: () => step(-1),
  next: () => step(1),
  last: () => select(steps().at(-1)),
  cut: () => select(one(".after .entry", activeGame()) ?? steps().at(-1)),
  unfold() {
    const open = Boolean(one(".game details:not([open])"));
    for (const details of all(".game details")) details.open = open;
    unfoldedByStep = null;
    bringIntoView(current());
  },
  overview: () => showOverview(one("#overview").ariaPressed !== "true"),
};

function showAgent(seat) {
  one("#agent").value = seat;
  enqueue(async () => {
    if (seat) here.searchParams.set("seat", seat);
    else here.searchParams.delete("seat");
    const fresh = await fetchPage();
    keepingPlace(() => one("#page").replaceWith(one("#page", fresh)));
    saveAddress();
    showOverview(false);
  });
}

function textHolding(words, within) {
  const texts = document.createTreeWalker(within, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) if (texts.currentNode.data.includes(words)) return texts.currentNode;
  return null;
}

// Marks the words that a search found, and unfolds what hides them.
function markFound(words) {
  const text = [current(), one("#page")].map((place) => place && textHolding(words, place)).find(Boolean);
  if (!text) return;
  const details = text.parentElement.closest("details");
  if (details) details.open = true;
  if (text.parentElement.closest("aside")) showOverview(true);
  const range = new Range();
  const start = text.data.indexOf(words);
  range.setStart(text, start);
  range.setEnd(text, start + words.length);
  const mark = document.createElement("mark");
  range.surroundContents(mark);
  mark.scrollIntoView({ block: "nearest" });
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("#filters :is(input, select)")) return;
  // A box that has the focus needs the arrows to scroll.
  if (event.key.startsWith("Arrow") && event.target.matches(BOXES) && scrollsSideways(event.target)) return;
  const control = all("[data-keys]").find((each) => each.dataset.keys.split(" ").includes(event.key));
  if (!control) return;
  event.preventDefault();
  if (control.matches("option")) showAgent(control.value);
  else control.click();
});

addEventListener("change", (event) => event.target.matches("#agent") && showAgent(event.target.value));

addEventListener("click", (event) => {
  if (!one(".game") || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const control = event.target.closest("[data-do]");
  const link = event.target.closest("a[href^='/episode?']");
  const entry = event.target.closest(".entry");
  if (control) {
    event.preventDefault();
    enqueue(() => DO[control.dataset.do](control));
  } else if (entry && (!link || link.matches(".address"))) {
    if (link) {
      event.preventDefault();
      link.closest("details")?.toggleAttribute("open");
    }
    select(entry, { scroll: false });
  } else if (link) {
    const target = new URL(link.href).searchParams;
    const game = gameOf(target.get("id"));
    if (!game || !target.has("at")) return;
    event.preventDefault();
    select(entryAt(game, Number(target.get("at"))));
    showOverview(false);
    if (!link.offsetParent) one("a.address", current()).focus({ preventScroll: true });
  }
});

// Keeping up with a run

async function fetchPage() {
  return parse(await fetchText(here));
}

// Names a fold by the entry that holds it, or else by its title.
const foldName = (details) => `${details.closest(".entry")?.id} ${one("summary", details).textContent}`;

let filtersAreEdited = false;
one("#filters")?.addEventListener("input", () => (filtersAreEdited = true));

function renew(fresh) {
  const [old, page] = [one("#page"), one("#page", fresh)];
  const open = new Set(all("details[open]", old).map(foldName));
  const selected = current()?.id;
  const isFollowing = selected && current() === steps().at(-1);
  const top = scrollY;
  for (const details of all("details", page)) details.open ||= open.has(foldName(details));
  keepingPlace(() => old.replaceWith(page));
  scrollTo(scrollX, top);
  const choices = one("#filters, #agent");
  if (choices && !filtersAreEdited && !choices.matches(":focus-within")) choices.replaceWith(one(`#${choices.id}`, fresh));
  if (!one(".game")) return;
  showPlace();
  if (isFollowing) DO.last();
  else if (selected) select(document.getElementById(selected), { scroll: false });
}

let replacements;
async function keepUp() {
  let pause = 1000;
  try {
    if (!document.hidden || replacements === undefined) {
      const started = performance.now();
      const run = JSON.parse(await fetchText("/progress"));
      replacements ??= run.replacements;
      // The folder holds another run now, so nothing on this page is worth keeping.
      if (replacements !== run.replacements) return location.reload();
      one("#progress").textContent = run.text;
      Object.assign(one("#bar"), { max: run.total || 1, value: run.ended, hidden: run.ended === run.total });
      const shown = one("#page").dataset.version;
      // Text that the reader has selected is left alone.
      if (shown !== undefined && shown !== run.version && getSelection().isCollapsed) {
        const seat = here.searchParams.get("seat");
        const fresh = await fetchPage();
        await enqueue(() => seat === here.searchParams.get("seat") && renew(fresh));
      }
      // A page that is slow to make is made less often, which leaves the processor to the run.
      pause = Math.max(pause, 3 * (performance.now() - started));
    }
  } catch (error) {
    sayLost(error);
    if (!(error instanceof Problem)) pause = 10000;
  }
  setTimeout(keepUp, pause);
}

if (one(".game")) {
  showPlace();
  bringIntoView(current(), current()?.getBoundingClientRect().bottom > innerHeight * 0.8 ? "center" : "nearest");
  if (here.searchParams.get("q")) markFound(here.searchParams.get("q"));
  here.searchParams.delete("q");
  addEventListener("resize", () => bringIntoView(null));
}
// Folds and the size of the window change which boxes scroll.
addEventListener("keydown", (event) => event.key === "Tab" && makeBoxesReachable());
keepUp();
