// The printed book's design. printed.py appends the pages, which call the functions below.

#let (ink, grey, rule, blue, green) = ("#22282e", "#4a535c", "#c5ccd2", "#0067a3", "#00704f").map(rgb)
#let (title, subtitle) = (sys.inputs.title, sys.inputs.subtitle)
#let small = text.with(size: 9pt, fill: grey)
#let horizontalrule = line(length: 100%, stroke: 0.5pt + rule)

#set document(title: title)
#set text(font: "Libertinus Serif", size: 11pt, fill: ink, lang: "en", region: "gb")
#set par(justify: true, leading: 0.62em, spacing: 1.05em)
#set list(indent: 0.6em)
#set enum(indent: 0.6em)
#show terms.item: it => block(breakable: false)[#block(below: 0.55em, strong(it.term)) #pad(left: 1.2em, it.description)]
#show link: set text(fill: blue)
#show raw: set text(font: "DejaVu Sans Mono", hyphenate: false)
#show raw.where(block: true): set text(size: 8pt)
#show raw.where(block: true): set par(justify: false)
#show heading: set par(justify: false)
#show heading: set text(hyphenate: false)
#show heading.where(level: 1): set text(size: 24pt)
#show heading.where(level: 2): set text(size: 14.5pt, fill: blue)
#show heading.where(level: 2): set block(above: 1.6em, below: 0.8em)
#show heading.where(level: 3): set block(above: 1.5em, below: 0.8em)

#set table(inset: (x: 5pt, y: 4pt), stroke: (_, y) => (bottom: 0.4pt + rule))
#show table: set par(justify: false)
#show table: set text(size: 9.5pt)
#show table: it => { show raw: code => { show "(": "(" + sym.zws; code }; it } // a long call may break
#show table.cell.where(y: 0): strong
#show figure.where(kind: table): set block(breakable: true)
#show figure.where(kind: table): set align(left)

#let chapter(part, kind, title) = {
  pagebreak(weak: true)
  [#metadata((part: part, kind: kind, title: title))<chapter>]
  v(2.2cm)
  if part != [] { block(text(size: 13pt, fill: grey, part)) }
  if kind != [] { block(below: 0.7em, text(size: 15pt, fill: blue, kind)) }
  heading(level: 1, title)
  v(1.2em)
}

#let page-of(place) = context [, p.~#counter(page).at(place).first()]
// A block stays on one page, unless it is so tall that it would leave a hole, or run off the sheet.
#let whole(body, ..style) = context block(
  width: 100%, breakable: measure(body, width: 15cm).height > 11cm, ..style, body,
)
#let listing(code) = whole(inset: 7pt, radius: 2pt, fill: rgb("#f4f6f8"), code)
#let printed(output) = block(width: 100%, inset: (x: 7pt), text(fill: grey, output))
#let numbers(rows) = whole({
  set table(inset: (x: 6pt, y: 3pt))
  show table: set text(size: 9pt)
  rows
})
#let plate(picture, caption) = block(width: 100%, breakable: false, above: 1.4em, below: 1.4em, {
  align(center, picture)
  block(above: 0.7em, inset: (x: 1cm), small(caption))
})
#let reference(entry) = par(hanging-indent: 1.2em, justify: false, entry)
#let outlined = whole.with(inset: 9pt, radius: 3pt, stroke: 0.5pt + rule)
#let on-site(words) = outlined(small(words))

#let callout(colour, title, body) = block(
  width: 100%, inset: (x: 10pt, y: 8pt), above: 1.3em, below: 1.3em,
  stroke: (left: 2pt + colour), fill: colour.lighten(95%),
)[#block(sticky: true, text(fill: colour, strong(title))) #body]
#let note = callout.with(blue)
#let tip = callout.with(green)

// Each still comes as three arguments: its settings, its chart and its sentence.
#let stills(..parts) = outlined({
  set par(justify: false)
  set text(size: 9pt)
  small[*Widget.* On the site you can move the controls. Here they are held still.]
  for pair in parts.pos().chunks(3).chunks(2) {
    let cells = range(3).map(row => pair.map(still => if row == 0 { strong(still.first()) } else { still.at(row) }))
    block(breakable: false, grid(columns: (49%,) * pair.len(), column-gutter: 2%, row-gutter: 7pt, ..cells.flatten()))
  }
})

#let self-check(number, question) = outlined[
  #text(fill: blue)[*Self-check #number*]#label("check-" + number)
  #h(1fr) #link(label("answer-" + number), small[Answer#page-of(label("answer-" + number))])

  #question
]
#let answer(number, right, reasons) = block(breakable: false, above: 1.2em)[
  #strong[#number: #right]#label("answer-" + number)
  #h(1fr) #link(label("check-" + number), small[Question#page-of(label("check-" + number))])
  #block(above: 0.7em, text(size: 10pt, reasons))
]

#page(paper: "a4", margin: 3cm, fill: blue, {
  set text(fill: white)
  set par(justify: false)
  v(1fr)
  block(text(size: 46pt, strong(title)))
  text(size: 19pt, subtitle)
  v(2fr)
  [Text under CC BY 4.0, code under the MIT licence. Data keep their own terms. \
  The book’s site has the widgets, the notebooks, the slides and the code that draws each figure.]
})

#set page(
  paper: "a4",
  margin: (x: 2.5cm, y: 2.6cm),
  footer: context align(center, small(counter(page).display())),
  header: context {
    let opens = query(<chapter>).any(mark => mark.location().page() == here().page())
    let before = query(selector(<chapter>).before(here()))
    if before != () and not opens { small[#before.last().value.kind #h(1fr) #before.last().value.title] }
  },
)

#heading(level: 1, outlined: false)[Contents]
#v(1em)
#context for mark in query(<chapter>) {
  let (part, kind, title) = mark.value
  if part != [] { block(above: 1.4em, below: 0.8em, text(fill: blue, strong(part))) }
  block(spacing: 0.75em, link(mark.location(), text(fill: ink)[
    #if kind != [] { box(width: 2.2cm, text(fill: grey, kind)) }#title
    #box(width: 1fr, repeat(gap: 0.3em, text(fill: rule)[.])) #counter(page).at(mark.location()).first()
  ]))
}

