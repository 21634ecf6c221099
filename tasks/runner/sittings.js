// A sitting is one person's go at one task: the trials planned, and those done. It lives in the browser's storage.
const TASK = document.documentElement.dataset.task;
const SHELF = "trials-and-levels/";
const newJsPsych = (options) => initJsPsych({ use_webaudio: false, override_safe_mode: true, ...options });
const random = newJsPsych().randomization;
const PRACTICE = 0; // its block's number
const DOZENS_IN_A_BLOCK = 4;

const sittings = {
  key: ({ id, wave }) => `${SHELF}${TASK}/${id}/${wave}`,
  find: (who) => JSON.parse(localStorage.getItem(sittings.key(who))),
  keep: (sitting) => localStorage.setItem(sittings.key(sitting), JSON.stringify(sitting)),
  forget: (sitting) => localStorage.removeItem(sittings.key(sitting)),
  all: () =>
    Object.keys(localStorage)
      .filter((key) => key.startsWith(`${SHELF}${TASK}/`))
      .sort()
      .map((key) => JSON.parse(localStorage.getItem(key))),

  begin({ id, wave }) {
    const plan = [...Array(design.blocks + 1).keys()].flatMap((block) => {
      const dozens = Array.from({ length: block === PRACTICE ? 1 : DOZENS_IN_A_BLOCK }, () => design.dozen());
      return random.shuffle(dozens.flat()).map((trial) => ({ block, ...trial }));
    });
    sittings.keep({ id, wave, plan, done: [] });
  },
};

const codes = {
  last: () => localStorage.getItem(`${SHELF}code`),
  remember: (id) => localStorage.setItem(`${SHELF}code`, id),
  // Consonants and then digits make no word, and nothing that a spreadsheet takes for a number or a date.
  fresh() {
    const pick = (signs, count) => random.sampleWithReplacement([...signs], count).join("");
    return pick("bcdfghjkmnpqrstvwxz", 4) + pick("23456789", 3);
  },
};

const counted = (trials) => trials.filter((trial) => trial.block !== PRACTICE);
const toDo = (sitting) => sitting.plan.slice(sitting.done.length);

// The columns have the book's names, so that `read_trials` and `report` need no options.
function saveFile({ id, wave, done }) {
  const rows = counted(done).map((trial, i) => ({ id, task: TASK, wave, trial: i + 1, ...trial, rt: trial.rt ?? "" }));
  new jsPsychModule.DataCollection(rows).localSave("csv", `${TASK}-${id}-${wave}.csv`);
}
