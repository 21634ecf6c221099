// A person's own effect: lesson 4's observed effect, with Welch's 95% interval.
const FEWEST = 10; // correct trials of each kind

const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;
const whole = (value) => String(Math.round(value)).replace("-", "−");
// Fisher's expansion of the t quantile, within 0.005 from 9 degrees of freedom on.
const tQuantile = (df) => 1.96 + 2.372 / df + 2.822 / df ** 2;

function meanWithError(values) {
  const centre = mean(values);
  const df = values.length - 1;
  return { centre, df, variance: mean(values.map((value) => (value - centre) ** 2)) / df };
}

function difference(groups) {
  const [base, other] = groups.map(meanWithError);
  const variance = base.variance + other.variance;
  const df = variance ** 2 / (base.variance ** 2 / base.df + other.variance ** 2 / other.df);
  const estimate = other.centre - base.centre;
  const margin = variance && tQuantile(df) * Math.sqrt(variance);
  return { estimate, lower: estimate - margin, upper: estimate + margin };
}

const span = ({ lower, upper }) => `95% interval: ${whole(lower)} to ${whole(upper)}`;

function resultHtml(trials) {
  const [base, other] = design.conditions;
  const kinds = design.conditions.map((condition) => trials.filter((trial) => trial.condition === condition));
  const times = kinds.map((kind) => kind.filter((trial) => trial.resp).map((trial) => 1000 * trial.rt));
  if (times.some((kind) => kind.length < FEWEST)) {
    return `<p>An effect needs ${FEWEST} correct trials of each kind. You have ${times[0].length} ${base} and
      ${times[1].length} ${other}.</p>`;
  }
  const scores = kinds.map((kind) => kind.map((trial) => 100 * trial.resp));
  const effect = difference(times);
  const accuracy = difference(scores.toReversed());
  const rows = design.conditions.map(
    (name, i) => `<tr><th scope="row">${name}</th><td>${kinds[i].length}</td><td>${whole(mean(scores[i]))}%</td>
      <td>${whole(mean(times[i]))} ms</td></tr>`,
  );
  return `
    <p id="effect">Your effect is <strong>${whole(effect.estimate)} ms</strong> (${span(effect)}).</p>
    <p>That is your mean time on correct ${other} trials, minus that on correct ${base} ones.
      ${effect.lower > 0 || effect.upper < 0 ? "The interval leaves out zero, so luck alone is a poor explanation." : "The interval holds zero, so these trials alone cannot show that you have the effect."}
      Before you rank yourself against a friend, look at how wide it is.</p>
    ${design.aboutAccuracy ? `<p id="accuracy">Your accuracy on ${base} trials minus that on ${other} ones is <strong>${whole(accuracy.estimate)} percentage points</strong> (${span(accuracy)}).</p>` : ""}
    <figure>${stripChart(times)}<figcaption>Each dot is a correct trial, and each bar a mean.</figcaption></figure>
    <table><tr><th>Kind</th><th>Trials</th><th>Right</th><th>Mean time</th></tr>${rows.join("")}</table>`;
}

function stripChart(times) {
  const step = Math.max(...times.flat()) > 1500 ? 500 : 250;
  const steps = Math.ceil(Math.max(...times.flat()) / step);
  const x = (time) => 20 + (360 * time) / (steps * step);
  const ticks = [...Array(steps + 1).keys()].map(
    (i) => `<path d="M${x(i * step)} 0v150" stroke="#e1e5e9"/><text x="${x(i * step)}" y="166" text-anchor="middle">${i * step}</text>`,
  );
  const strips = times.map((kind, row) => {
    const top = 24 + 72 * row;
    const dots = kind.map((time, i) => `<circle cx="${x(time)}" cy="${top + 4 + ((i * 21) % 34)}" r="2.6"/>`);
    return `<text x="24" y="${top - 8}">${design.conditions[row]}</text>
      <g fill="${["#0072b2", "#d55e00"][row]}" opacity="0.55">${dots.join("")}</g>
      <path d="M${x(mean(kind))} ${top - 3}v48" stroke="#22282e" stroke-width="2.5"/>`;
  });
  return `<svg viewBox="0 0 400 188" font-size="12" role="img" aria-label="Your response times in each kind of trial">
    ${ticks.join("")}${strips.join("")}<text x="200" y="184" text-anchor="middle">Response time (ms)</text></svg>`;
}
