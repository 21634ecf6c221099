// The three inks differ in lightness as well as hue, so that most colour-blind readers can tell them apart.
const INKS = { red: "#ff3b30", yellow: "#ffee00", blue: "#4d94ff" };

const design = {
  title: "The Stroop task",
  lesson: 4,
  instructions: `A word will appear. <strong>Name the colour of its ink</strong>, and ignore what it says.
    Be as quick as you can without making many mistakes.`,
  examples: [{ word: "blue", ink: "blue" }, { word: "red", ink: "yellow" }],
  keys: { red: "ArrowLeft", yellow: "ArrowDown", blue: "ArrowRight" },
  conditions: ["congruent", "incongruent"],
  blocks: 3,

  // Each ink comes twice with its own word, and once with each of the others.
  dozen() {
    const names = Object.keys(INKS);
    return names.flatMap((ink) =>
      [ink, ...names].map((word) => ({ condition: word === ink ? "congruent" : "incongruent", word, ink })),
    );
  },
  rightAnswer: (trial) => trial.ink,
  draw(trial) {
    const word = document.createElement("span");
    word.textContent = trial.word.toUpperCase();
    word.style.color = INKS[trial.ink];
    return word;
  },
};
