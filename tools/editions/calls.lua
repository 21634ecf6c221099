-- Turns the marks that paper.py and printed.py leave in the pages into Typst, and drops all other wrappers.

local function typst(text)
  return pandoc.RawInline("typst", text)
end

local function unwrap(div)
  return div.content
end

local function call(div)
  if not div.attributes.call then
    return nil
  end
  local arguments = div.content:map(function(argument)
    local text = pandoc.write(pandoc.Pandoc(argument.content:walk({ Div = unwrap })), "typst", { wrap_text = "none" })
    return "[" .. text:gsub("%s+$", "") .. "]"
  end)
  return pandoc.RawBlock("typst", "#" .. div.attributes.call .. "(" .. table.concat(arguments, ", ") .. ")\n")
end

local inlines = {
  Span = function(span)
    return span.attributes.mark and typst("#metadata(none)<" .. span.attributes.mark .. ">") or span.content
  end,
  Link = function(link)
    link.content:insert(1, typst("#[];")) -- or Typst would take "4. Stroop" for a list
    return link.attributes.paged and { link, typst("#page-of(<" .. link.target:sub(2) .. ">);") } or link
  end,
  Header = function(header)
    header.identifier = ""
    return header
  end,
}

return { inlines, { Div = call }, { Div = unwrap } }
