Reveal.initialize({
  width: 1280,
  height: 720,
  margin: 0,
  maxScale: 4,
  center: false,
  display: "flex",
  hash: true,
  transition: "none",
  controlsTutorial: false,
  slideNumber: "c/t",
  defaultTiming: 60, // turns on the pacing timer of the speaker's view
  scrollActivationWidth: null,
  plugins: [RevealNotes],
});

// reveal.js ignores every key while a control has the focus, and a teacher's clicker must go on working.
for (const widget of document.querySelectorAll(".tb-widget")) {
  widget.toggleAttribute("data-prevent-swipe", true);
  widget.addEventListener("click", (event) => event.detail && setTimeout(() => document.activeElement.blur()));
  widget.addEventListener("keydown", (event) => event.key.startsWith("Page") && event.target.blur());
}
