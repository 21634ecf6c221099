const design = {
  title: "The flanker task",
  lesson: 16,
  instructions: `Five arrows will appear. <strong>Say which way the middle one points</strong>, and ignore the
    others. Be as quick as you can without making many mistakes.`,
  examples: [{ target: "left", flankers: "left" }, { target: "right", flankers: "left" }],
  keys: { left: "ArrowLeft", right: "ArrowRight" },
  conditions: ["congruent", "incongruent"],
  blocks: 4,

  dozen: () =>
    random.factorial({ target: ["left", "right"], flankers: ["left", "right"] }, 3).map((arrows) => ({
      condition: arrows.target === arrows.flankers ? "congruent" : "incongruent",
      ...arrows,
    })),
  rightAnswer: (trial) => trial.target,
  draw({ target, flankers }) {
    const row = document.createElement("span");
    row.style.fontFamily = "ui-monospace, Menlo, Consolas, monospace";
    row.textContent = [flankers, flankers, target, flankers, flankers].map((way) => (way === "left" ? "<" : ">")).join("");
    return row;
  },
};
