-- What a lesson's page has beyond plain Markdown: self-checks, what a class may skip, its problems,
-- links to other lessons, and one to its notebook.

local function html(text)
  return pandoc.RawBlock("html", text)
end

-- An option is a task-list item: its first paragraph is the answer, and the rest explains it.
local function option(item)
  local answer = item:remove(1).content
  local right = answer:remove(1).text == "☒"
  answer:remove(1)
  if #item == 0 then
    quarto.log.warning("A self-check option has no explanation: " .. pandoc.utils.stringify(answer))
    return {}, right
  end
  item[1].content:insert(1, pandoc.Space())
  item[1].content:insert(1, pandoc.Strong(right and "Right." or "Wrong."))
  local summary = pandoc.Inlines(pandoc.RawInline("html", "<summary>")) .. answer
  summary:insert(pandoc.RawInline("html", "</summary>"))
  local opening = html('<details class="' .. (right and "right" or "wrong") .. '">')
  return pandoc.Blocks({ opening, pandoc.Plain(summary) }) .. item .. { html("</details>") }, right
end

function Div(div)
  if not div.classes:includes("self-check") then
    return nil
  end
  local options, rights = div.content:remove(), 0
  for _, item in ipairs(options.content) do
    local blocks, right = option(item)
    div.content:extend(blocks)
    rights = rights + (right and 1 or 0)
  end
  if rights ~= 1 then
    quarto.log.warning("A self-check needs one right option: " .. pandoc.utils.stringify(div.content[1]))
  end
  return div
end

function Header(header)
  if header.classes:includes("further") then
    local note = pandoc.Emph("Going further: a class may skip this section.")
    return { header, pandoc.Para(pandoc.Span(note, { class = "further-note" })) }
  end
end

local function link_lessons(blocks)
  local files = {}
  for _, name in ipairs(pandoc.system.list_directory(quarto.project.directory .. "/chapters")) do
    files[tonumber(name:match("^(%d+)-.*%.qmd$")) or 0] = name
  end
  local function leave(element)
    return element, false
  end
  local function link(words)
    for i = #words - 2, 1, -1 do
      local before, word = (words[i].text or ""):match("^(%(?)([Ll]esson)$")
      local number, after = (words[i + 2].text or ""):match("^(%d+)(.*)")
      if word and number and files[tonumber(number)] then
        words[i] = pandoc.Str(before)
        words[i + 1] = pandoc.Link(word .. " " .. number, "/chapters/" .. files[tonumber(number)])
        words[i + 2] = pandoc.Str(after)
      end
    end
    return words
  end
  local function unlink_if_left_out(element)
    local number = element.target:match("^[./]*chapters/(%d+)-") or element.target:match("^(%d+)-[^/]*%.qmd")
    return (number and not files[tonumber(number)]) and pandoc.Span(element.content) or element, false
  end
  return blocks:walk({ traverse = "topdown", Link = unlink_if_left_out, Header = leave, Inlines = link })
end

-- The build writes each set's questions into _problems/. They go before the reading, or else last.
local function add_problems(blocks, lesson)
  local file = io.open(quarto.project.directory .. "/_problems/" .. lesson .. ".md", "rb")
  if not file then
    return
  end
  local problems = pandoc.read(file:read("a"), "markdown-fancy_lists").blocks
  file:close()
  local _, place = blocks:find_if(function(block)
    return block.t == "Header" and block.identifier == "reading"
  end)
  place = place or #blocks + 1
  for i, block in ipairs(problems) do
    blocks:insert(place + i - 1, block)
  end
end

function Pandoc(document)
  local lesson = quarto.doc.input_file:match("chapters[/\\](.+)%.qmd$")
  if lesson then
    add_problems(document.blocks, lesson)
  end
  document.blocks = link_lessons(document.blocks)
  if lesson then
    document.blocks:insert(1, html(
      '<p class="site-only downloads"><a download href="../notebooks/' .. lesson .. '.ipynb">'
        .. 'Download this lesson as a notebook</a> <a href="../appendices/setup.html">How to run it</a></p>'
    ))
  end
  return document
end
