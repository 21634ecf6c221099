// Draws each .tb-widget. It computes nothing: it shows the rows that match the controls.
(() => {
  const add = (parent, tag, properties = {}) =>
    parent.appendChild(Object.assign(document.createElement(tag), properties));

  function slider(parent, control, choose) {
    const label = add(parent, "label", { className: "tb-slider", textContent: `${control.label}: ` });
    const shown = add(label, "b");
    const input = add(label, "input", { type: "range", autocomplete: "off", min: 0, max: control.values.length - 1 });
    const show = (value) => input.setAttribute("aria-valuetext", (shown.textContent = value));
    input.value = control.values.indexOf(control.start);
    show(control.start);
    input.oninput = () => {
      show(control.values[input.value]);
      choose(control.values[input.value]);
    };
  }

  function buttons(parent, control, choose, name) {
    const group = add(parent, "fieldset");
    add(group, "legend", { textContent: control.label });
    for (const value of control.values) {
      const label = add(group, "label");
      const checked = value === control.start;
      add(label, "input", { type: "radio", autocomplete: "off", name, checked, onchange: () => choose(value) });
      label.append(` ${value}`);
    }
  }

  async function draw(root, number) {
    const { charts, controls, states } = JSON.parse(root.querySelector("script").textContent);
    // On Back, a browser would put the controls back and tell nobody. So that is off, and the history holds the state.
    const key = `widget-${number}`;
    for (const control of controls) {
      const earlier = history.state?.[key]?.[control.name];
      if (control.values.includes(earlier)) control.start = earlier;
    }
    const chosen = Object.fromEntries(controls.map((control) => [control.name, control.start]));
    const matches = (row) => Object.keys(chosen).every((name) => !(name in row) || row[name] === chosen[name]);
    const panel = add(root, "div", { className: "tb-controls" });
    const frames = charts.map(() => add(root, "div", { className: "tb-chart", ariaHidden: "true" }));
    const sentence = add(root, "p", { className: "tb-sentence", role: "status" });
    const shown = (chart) =>
      Object.entries(chart.datasets).map(([name, rows]) => [name, structuredClone(rows.filter(matches))]);
    const options = { actions: false, renderer: "svg", mode: "vega-lite" };
    const views = await Promise.all(
      charts.map((chart, i) => vegaEmbed(frames[i], { ...chart, datasets: Object.fromEntries(shown(chart)) }, options)),
    );
    const update = () => {
      sentence.textContent = states.find(matches).sentence;
      views.forEach(({ view }, i) => {
        for (const [name, rows] of shown(charts[i])) view.data(name, rows);
        view.resize().runAsync();
      });
    };
    for (const control of controls) {
      const choose = (value) => {
        chosen[control.name] = value;
        update();
      };
      (control.slider ? slider : buttons)(panel, control, choose, `${key}-${control.name}`);
    }
    if (!window.frameElement) panel.onchange = () => history.replaceState({ ...history.state, [key]: chosen }, "");
    update();
  }

  document.querySelectorAll(".tb-widget").forEach(draw);
  if (window.frameElement) {
    const fit = () => (window.frameElement.style.height = `${document.documentElement.offsetHeight + 4}px`);
    new ResizeObserver(fit).observe(document.documentElement);
  }
})();
