// Ratcliff and Rouder's (1998) design, as lesson 2 describes it, and with that lesson's columns.
const CENTRES = { dark: 12, bright: 20 };
const SD = 6;
const SIDE = 32; // of the patch in pixels, and the highest level
const MIDDLE = SIDE / 2;
const EASY_FROM = 5; // steps from the middle, which parts the trials about evenly

function levelFrom(source) {
  const level = Math.round(random.sampleNormal(CENTRES[source], SD));
  return level >= 0 && level <= SIDE ? level : levelFrom(source);
}

const design = {
  title: "The brightness task",
  lesson: 2,
  instructions: `A patch of pixels will appear. <strong>Say whether it came from the dark pile or the bright
    one.</strong> The piles overlap, so even a perfect eye is wrong on about a quarter of the trials. Aim to be right.
    Patches ${EASY_FROM} or more steps from an even mix count as easy, and the rest as hard.`,
  examples: [{ source: "dark", level: 9 }, { source: "bright", level: 23 }],
  keys: { dark: "ArrowLeft", bright: "ArrowRight" },
  conditions: ["easy", "hard"],
  blocks: 3,
  aboutAccuracy: true,

  dozen: () =>
    random.repeat(Object.keys(CENTRES), 6).map((source) => {
      const level = levelFrom(source);
      const dist = Math.abs(level - MIDDLE);
      return { condition: dist >= EASY_FROM ? "easy" : "hard", source, level, dist };
    }),
  rightAnswer: (trial) => trial.source,
  draw({ level }) {
    const patch = Object.assign(document.createElement("canvas"), { width: SIDE, height: SIDE });
    const pen = patch.getContext("2d");
    random.shuffle([...Array(SIDE * SIDE).keys()]).forEach((pixel, place) => {
      pen.fillStyle = place < level * SIDE ? "white" : "black";
      pen.fillRect(pixel % SIDE, Math.floor(pixel / SIDE), 1, 1);
    });
    return patch;
  },
};
