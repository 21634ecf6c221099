// The marking page. Actions run one after another, each once the last is saved, so fast typing loses nothing.
const $ = (id) => document.getElementById(id);
let state, problem, student, pause;
let awaited = null; // a box that was asked for, while earlier actions are still running
let queue = Promise.resolve();

function act(action) {
  queue = queue.then(action).catch((error) => {
    const cause = error instanceof TypeError ? "`mark` has stopped. Start it again." : error.message;
    Object.assign($("status"), { textContent: `Not saved: ${cause}`, className: "failed" });
  });
}

async function ask(route, body) {
  const response = await fetch(route, body && { method: "POST", body: JSON.stringify(body) });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function button(pressed, action, ...children) {
  return element("button", { ariaPressed: String(pressed), onclick: () => act(action) }, ...children);
}

const students = () =>
  $("hide").checked ? state.students.toSorted((a, b) => a.shuffled.localeCompare(b.shuffled)) : state.students;
const isLeft = (mark) => mark.points === null || mark.changed;
const leftIn = (each) => students().filter((one) => isLeft(one.marks[each.number]));
const mark = () => state.students.find((each) => each.key === student).marks[problem.number];

// Each line of a comment can be used again. They keep their places, and so their keys.
const reusable = new Map();
function comments() {
  const used = state.students.flatMap((each) => each.marks[problem.number].comment.split("\n"));
  const earlier = (reusable.get(problem.number) ?? []).filter((line) => used.includes(line));
  reusable.set(problem.number, [...new Set([...earlier, ...used])].filter(Boolean));
  return reusable.get(problem.number);
}

async function save(change) {
  state = await ask(`mark/${student}/${problem.number}`, change);
  Object.assign($("status"), { textContent: "Saved", className: "" });
  draw();
}

const toggled = (list, item) => (list.includes(item) ? list.filter((each) => each !== item) : [...list, item]);
const tick = (lines) => save({ lines, points: lines.reduce((sum, line) => sum + problem.rubric[line][0], 0) });
const toggleLine = (line) => problem.rubric[line] && tick(toggled(mark().lines, line));
const reuse = (line) => line && save({ comment: toggled(mark().comment.split("\n"), line).join("\n") });

async function show(next, key) {
  const answer = await ask(`answer/${key}/${next.number}`);
  [problem, student] = [next, key];
  $("heading").textContent = `Problem ${problem.number}. ${problem.title}`;
  $("question").innerHTML = problem.text;
  $("note").innerHTML = problem.note;
  $("answer").innerHTML = answer.html;
  $("elsewhere").innerHTML = answer.elsewhere;
  $("more").hidden = !answer.elsewhere;
  $("code").textContent = `${answer.code} ${answer.fault}`;
  const label = (name, place) => ($("hide").checked ? `Their file ${place + 1}` : name);
  $("files").replaceChildren(...answer.files.map((name, n) => element("a", { href: `file/${key}/${n}` }, label(name, n))));
  document.activeElement.blur();
  scrollTo(0, 0);
  draw();
}

function draw() {
  const now = mark();
  const left = state.problems.reduce((sum, each) => sum + leftIn(each).length, 0);
  document.title = $("title").textContent = state.title;
  $("left").textContent = left ? `${left} left to mark` : "All marked. Next: finish";
  $("problems").replaceChildren(...state.problems.map((each) =>
    button(each.number === problem.number, () => show(each, leftIn(each)[0]?.key ?? student),
      `Problem ${each.number} (${leftIn(each).length} left)`)));
  $("student").replaceChildren(...students().map((each, place) =>
    element("option", { value: each.key, selected: each.key === student },
      `${$("hide").checked ? `Student ${place + 1}` : each.name}${isLeft(each.marks[problem.number]) ? "" : " ✓"}`)));
  $("warning").textContent = now.changed ? "A later attempt changed this answer. Press k to keep its mark." : "";
  $("rubric").replaceChildren(...problem.rubric.map(([points, html], line) =>
    button(now.lines.includes(line), () => toggleLine(line),
      element("kbd", {}, line + 1), element("span", { innerHTML: html }), `+${points}`)));
  $("comments").replaceChildren(...comments().map((line, place) =>
    button(now.comment.split("\n").includes(line), () => reuse(line),
      place < 9 ? element("kbd", {}, `⇧${place + 1}`) : "", element("span", {}, line))));
  $("most").textContent = `of ${problem.written}`;
  if (document.activeElement !== $("points")) $("points").value = now.points ?? "";
  if (document.activeElement !== $("comment")) $("comment").value = now.comment;
}

function step(by) {
  const all = students();
  return show(problem, all.at((all.findIndex((each) => each.key === student) + by) % all.length).key);
}

function nextUnmarked() {
  const all = state.problems.flatMap((each) => students().map((one) => [each, one]));
  const here = all.findIndex(([each, one]) => each.number === problem?.number && one.key === student);
  const ahead = [...all.slice(here + 1), ...all.slice(0, here + 1)];
  const [each, one] = ahead.find(([each, one]) => isLeft(one.marks[each.number])) ?? all[Math.max(here, 0)];
  return show(each, one.key);
}

const KEYS = {
  a: () => tick([...problem.rubric.keys()]),
  k: () => save({ lines: mark().lines, points: mark().points }),
  Enter: nextUnmarked,
  ArrowLeft: () => step(-1),
  ArrowRight: () => step(1),
};

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  const digit = Number(/^(?:Digit|Numpad)(\d)$/.exec(event.code)?.[1] ?? NaN);
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === "Escape" || (key === "Enter" && target === $("points"))) return target.blur();
  if (target.matches("textarea, select, #points") || (key === "Enter" && target.matches("button, summary, a"))) return;
  if (awaited) {
    const box = awaited;
    if (key.length === 1) act(() => box === document.activeElement && document.execCommand("insertText", false, key));
  } else if (key === "c" || key === "p") {
    const box = (awaited = $(key === "c" ? "comment" : "points"));
    act(() => {
      awaited = null;
      box.focus();
      if (key === "p") box.select();
    });
  } else if (digit === 0) act(() => tick([]));
  else if (digit) act(() => (event.shiftKey ? reuse(comments()[digit - 1]) : toggleLine(digit - 1)));
  else if (KEYS[key]) act(KEYS[key]);
  else return;
  event.preventDefault();
});

$("comment").onchange = ({ target: { value } }) => {
  clearTimeout(pause);
  act(() => save({ comment: value }));
};
$("comment").oninput = (event) => {
  clearTimeout(pause);
  $("status").textContent = "";
  pause = setTimeout($("comment").onchange, 500, event);
};
$("points").oninput = ({ target: { value } }) => act(() => save({ lines: [], points: value || null }));
$("student").onchange = ({ target: { value } }) => act(() => show(problem, Number(value)));
$("previous").onclick = () => act(KEYS.ArrowLeft);
$("next").onclick = () => act(KEYS.ArrowRight);
$("hide").checked = location.hash === "#hide-names";
$("hide").onchange = () => {
  location.hash = $("hide").checked ? "hide-names" : "";
  act(() => show(problem, student));
};
act(async () => {
  state = await ask("state");
  await nextUnmarked();
});
