// Runs one block of trials with jsPsych. Times are in milliseconds here, and in seconds once they are kept.
const LEAD_IN = 1000;
const FIXATION = [400, 600];
const DEADLINE = 3000;
const PAUSE = 250;
const PAUSE_AFTER_ERROR = 700;
const MISSES_TO_STOP = 3;

// jsPsych's own plugins take keys or clicks. This one shows an element, and takes either a key or a touch.
class Screen {
  static info = {
    name: "screen",
    version: "1.0.0",
    parameters: {
      draw: { type: jsPsychModule.ParameterType.FUNCTION, default: undefined },
      duration: { type: jsPsychModule.ParameterType.INT, default: undefined },
      keys: { type: jsPsychModule.ParameterType.OBJECT, default: {} },
    },
    data: {},
  };

  constructor(jsPsych) {
    this.jsPsych = jsPsych;
  }

  trial(display, { draw, duration, keys }) {
    const api = this.jsPsych.pluginAPI;
    const pad = document.getElementById("pad");
    display.append(draw());
    const onset = performance.now();
    const end = (result) => {
      api.cancelAllKeyboardResponses();
      pad.onpointerdown = null;
      this.jsPsych.finishTrial(result);
    };
    const respond = (answer, input) => end({ answer, input, rt: Math.round(performance.now() - onset) });
    for (const [answer, key] of Object.entries(keys)) {
      api.getKeyboardResponse({ valid_responses: [key], callback_function: () => respond(answer, "keyboard") });
    }
    // A click would come only when the finger lifts.
    pad.onpointerdown = ({ target, pointerType }) => target.value in keys && respond(target.value, pointerType);
    api.setTimeout(() => end({ answer: "", input: "", rt: null }), duration);
  }
}

// Runs what is left of the block, and keeps each trial as it ends. A trial that is cut short is run again later.
async function runBlock(sitting, stage, stopSignal) {
  const jsPsych = newJsPsych({ display_element: stage });
  const last = () => sitting.done.at(-1);
  const word = () => (last().resp ? "" : last().answer ? "Wrong" : "Too slow");
  const note = (text) => Object.assign(document.createElement("small"), { textContent: text });
  let misses = 0;

  function record(trial, { answer, input, rt }) {
    if (answer === undefined) return;
    const resp = Number(answer === design.rightAnswer(trial));
    sitting.done.push({ ...trial, answer, resp, rt: rt && rt / 1000, input });
    sittings.keep(sitting);
    misses = answer ? 0 : misses + 1;
    if (misses === MISSES_TO_STOP) jsPsych.abortExperiment();
  }

  const trials = toDo(sitting).filter((trial, _, [next]) => trial.block === next.block);
  const screens = trials.flatMap((trial) => [
    { draw: () => "+", duration: random.randomInt(...FIXATION) },
    { draw: () => design.draw(trial), duration: DEADLINE, keys: design.keys, on_finish: (given) => record(trial, given) },
    { draw: () => note(word()), duration: () => (last().resp ? PAUSE : PAUSE_AFTER_ERROR) },
  ]);
  stopSignal.onabort = () => jsPsych.abortExperiment();
  await jsPsych.run([{ type: Screen, timeline: [{ draw: () => note("Get ready"), duration: LEAD_IN }, ...screens] }]);
}
