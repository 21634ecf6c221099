-- Ties each glossary entry to the places that define it, both ways. The one source of a tie is its mark in a lesson:
-- [easiness]{.term}, or [long]{.term entry="Long table"} where the words are not the entry's name.

local GLOSSARY = "/appendices/glossary.qmd"

local function source(path)
  local file = assert(io.open(quarto.project.directory .. path, "rb"))
  local text = file:read("a")
  file:close()
  return text
end

-- "Effective sample size (ESS)" becomes "effective-sample-size".
local function key(name)
  return (name:gsub("%s*%(.*", ""):lower():gsub("[^a-z0-9]+", "-"))
end

local function entries()
  local found = {}
  pandoc.read(source(GLOSSARY)):walk({
    DefinitionList = function(list)
      for _, entry in ipairs(list.content) do
        found[key(pandoc.utils.stringify(entry[1]))] = true
      end
    end,
  })
  return found
end

local known
function Span(span)
  if not span.classes:includes("term") then
    return nil
  end
  local name = span.attributes.entry or pandoc.utils.stringify(span)
  known = known or entries()
  if not known[key(name)] then
    quarto.log.warning("The glossary has no entry for the term '" .. name .. "'.")
  end
  local link = pandoc.Link(span.content, GLOSSARY .. "#term-" .. key(name))
  local lesson = quarto.doc.input_file:match("(%d+)[^/\\]*$")
  return pandoc.Span(link, { id = "defines-" .. key(name) .. "-" .. lesson, class = "defined" })
end

-- For each term, a link to every place that defines it. A lesson that is not in the book has none.
local function places()
  local found, lessons = {}, pandoc.system.list_directory(quarto.project.directory .. "/chapters")
  table.sort(lessons)
  for _, lesson in ipairs(lessons) do
    local number = lesson:match("^(%d+)-.*%.qmd$")
    for words, options in (number and source("/chapters/" .. lesson) or ""):gmatch("%[([^%[%]]+)%]{%.term([^}]*)}") do
      local term = key(options:match('entry="([^"]+)"') or words)
      local target = "/chapters/" .. lesson .. "#defines-" .. term .. "-" .. number
      found[term] = found[term] or pandoc.Inlines({})
      found[term]:extend({ pandoc.Space(), pandoc.Link("Lesson\u{a0}" .. tonumber(number), target) })
    end
  end
  return found
end

function Div(div)
  if not div.classes:includes("glossary") then
    return nil
  end
  local defined = places()
  return div:walk({
    DefinitionList = function(list)
      return pandoc.DefinitionList(list.content:map(function(entry)
        local term, definition = key(pandoc.utils.stringify(entry[1])), entry[2][1]
        definition[#definition].content:insert(pandoc.Span(defined[term] or {}, { class = "places" }))
        return { { pandoc.Span(entry[1], { id = "term-" .. term }) }, { definition } }
      end))
    end,
  })
end
