// The page's screens: the start, a rest, the trials and the result. The address names the sitting, so a reload finds it.
const $ = (id) => document.getElementById(id);
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const ARROWS = { ArrowLeft: "←", ArrowDown: "↓", ArrowRight: "→" };
const address = ({ id, wave }) => `#${id}/${wave}`;
const progress = (sitting) => `${counted(sitting.done).length} of ${counted(sitting.plan).length} trials`;
let stop = new AbortController();

function current() {
  const [id, wave] = location.hash.slice(1).split("/");
  return sittings.find({ id, wave });
}

function show(name) {
  for (const part of document.querySelectorAll("[data-screens]")) {
    part.hidden = !part.dataset.screens.split(" ").includes(name);
  }
  document.body.className = name;
}

function route() {
  const sitting = current();
  if (!sitting) return showStart();
  const [next] = toDo(sitting);
  const finished = !next || location.hash.endsWith("/result");
  show(finished ? "result" : "rest");
  $("progress").textContent = `Code ${sitting.id}, sitting ${sitting.wave}: ${progress(sitting)} done.`;
  $("own-result").innerHTML = finished ? resultHtml(counted(sitting.done)) : "";
  $("go").hidden = !next;
  $("go").textContent = next?.block === PRACTICE ? "Start the practice" : `Go on with block ${next?.block} of ${design.blocks}`;
  $("save").hidden = !counted(sitting.done).length;
  $("see-result").hidden = finished || $("save").hidden;
  $(finished ? "progress" : "go").focus();
}

function showStart() {
  show("start");
  // On a shared computer, a code filled in unasked would make one person the retest of another.
  useCode(codes.last() ? "" : codes.fresh());
  $("last-code").hidden = !codes.last();
  $("last-code").textContent = `I am ${codes.last()}`;
  const items = sittings.all().map((sitting) => {
    const item = make("li");
    const remove = make("button", { textContent: "Delete" });
    remove.onclick = () => {
      if (confirm(`Delete these ${progress(sitting)} from this browser? A file that you saved is kept.`)) sittings.forget(sitting);
      showStart();
    };
    item.append(make("a", { href: address(sitting), textContent: `${sitting.id}, sitting ${sitting.wave}` }), `: ${progress(sitting)} `, remove);
    return item;
  });
  $("kept").replaceChildren(...items);
  $("kept").parentElement.hidden = !items.length;
}

// Offers that person's unfinished sitting, or else their next.
function useCode(id) {
  const own = sittings.all().filter((sitting) => sitting.id === id.toLowerCase());
  $("code").value = id;
  $("wave").value = 1 + Math.max(0, ...own.map((sitting) => sitting.wave - (toDo(sitting).length ? 1 : 0)));
}

function enter(event) {
  event.preventDefault();
  const who = { id: $("code").value.toLowerCase(), wave: $("wave").valueAsNumber };
  if (!sittings.find(who)) sittings.begin(who);
  codes.remember(who.id);
  location.hash = address(who);
}

async function go() {
  const sitting = current(); // read afresh, since another tab may have gone further
  if (!sitting || !toDo(sitting).length) return route();
  history.replaceState(null, "", address(sitting));
  const stage = make("div");
  $("stage").replaceChildren(stage);
  show("trials");
  stop = new AbortController();
  await runBlock(sitting, stage, stop.signal);
  stop.signal.onabort = null;
  route();
}

function describe() {
  document.title = `${design.title} – Trials and Levels`;
  $("title").textContent = design.title;
  $("instructions").innerHTML = design.instructions;
  $("lesson").textContent = design.lesson;
  for (const example of design.examples) {
    const figure = make("figure", { innerHTML: `<div></div><figcaption>Answer: ${design.rightAnswer(example)}</figcaption>` });
    figure.firstChild.append(design.draw(example));
    $("examples").append(figure);
  }
  const keys = Object.entries(design.keys).map(([answer, key]) => [answer, `<kbd>${ARROWS[key] ?? key}</kbd>`]);
  $("keys").innerHTML = keys.map(([answer, key]) => `${key}&nbsp;for&nbsp;${answer}`).join(", ");
  $("pad").append(...keys.map(([answer, key]) => make("button", { value: answer, tabIndex: -1, innerHTML: `${answer} ${key}` })));
}

// Above all a browser that refuses storage, or has none left: going on would lose trials.
function fail(error) {
  stop.abort();
  show("fault");
  $("fault").textContent = `The task cannot go on. It needs this browser's storage, so check that site data is allowed. (${error})`;
}

addEventListener("error", (event) => fail(event.message));
addEventListener("unhandledrejection", (event) => fail(event.reason));
describe();
$("who").onsubmit = enter;
$("code").oninput = () => useCode($("code").value);
$("last-code").onclick = () => useCode(codes.last());
$("new-code").onclick = () => useCode(codes.fresh());
$("go").onclick = go;
$("save").onclick = () => saveFile(current());
$("see-result").onclick = () => (location.hash = `${address(current())}/result`);
$("pause").onclick = () => stop.abort();
addEventListener("keydown", (event) => event.key === "Escape" && stop.abort());
addEventListener("blur", () => stop.abort());
document.addEventListener("visibilitychange", () => stop.abort());
addEventListener("hashchange", () => (document.body.className === "trials" ? stop.abort() : route()));
route();
