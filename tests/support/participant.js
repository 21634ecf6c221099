// A scripted participant. It knows only what the screen shows, and notes what it saw and did.
window.participant = {
  log: [],

  look() {
    const shown = document.querySelector("#stage span, #stage canvas");
    if (!shown) return null;
    if (shown.getContext) {
      const { data } = shown.getContext("2d").getImageData(0, 0, shown.width, shown.height);
      const level = data.filter((value, i) => i % 4 === 0 && value === 255).length / 32;
      return { level, best: level > 16 ? "bright" : "dark", slow: Math.abs(level - 16) < 5 };
    }
    const text = shown.textContent.toLowerCase();
    if (/^[<>]+$/.test(text)) {
      const [flankers, target] = [text[0], text[2]].map((arrow) => (arrow === "<" ? "left" : "right"));
      return { target, flankers, best: target, slow: target !== flankers };
    }
    const [red, green, blue] = getComputedStyle(shown).color.match(/\d+/g).map(Number);
    const ink = blue > red ? "blue" : green > 128 ? "yellow" : "red";
    return { word: text, ink, best: ink, slow: ink !== text };
  },

  give(answer, touch) {
    const button = document.querySelector(`#pad [value=${answer}]`);
    if (touch) return button.dispatchEvent(new PointerEvent("pointerdown", { bubbles: true, pointerType: "touch" }));
    const key = { "←": "ArrowLeft", "↓": "ArrowDown", "→": "ArrowRight" }[button.textContent.at(-1)];
    for (const type of ["keydown", "keyup"]) document.activeElement.dispatchEvent(new KeyboardEvent(type, { key, bubbles: true }));
  },

  // Timers fire at once, in their order, and the page's clock jumps to each. It stands still when the script ends.
  useOwnClock() {
    const [timers, { port1, port2 }] = [new Map(), new MessageChannel()];
    let [now, count] = [0, 0];
    performance.now = () => now;
    window.clearTimeout = (id) => timers.delete(id);
    window.setTimeout = (run, delay) => (timers.set(++count, { run, at: now + delay }), port2.postMessage(0), count);
    port1.onmessage = () => {
      const [id, timer] = [...timers].sort(([, a], [, b]) => a.at - b.at)[0] ?? [];
      if (!timer || this.idle) return;
      timers.delete(id);
      now = timer.at;
      timer.run();
    };
  },

  // Each step is a time in milliseconds (null for no answer), and whether to err. Ends at a rest, or with the steps.
  follow({ steps, effect, touch }) {
    return new Promise((done) => {
      const watcher = new MutationObserver(() => {
        const [seen, step] = [this.look(), steps[this.log.length]];
        if (document.getElementById("trials").hidden || (this.idle = seen && !step)) return watcher.disconnect(), done();
        if (!seen) return;
        const others = [...document.querySelectorAll("#pad button")].map((button) => button.value).filter((value) => value !== seen.best);
        const [answer, time] = [step.err ? others[0] : seen.best, step.time && step.time + effect * seen.slow];
        this.log.push({ ...seen, answer: time && answer, time });
        if (time) setTimeout(() => this.give(answer, touch), time);
      });
      watcher.observe(document.body, { childList: true, subtree: true });
      document.getElementById("go").click();
    });
  },
};
