-- Text from a model is untrusted. It passes through here on its way to a buffer, a bar or a picker.
local M = {}

---@class kognisant.Chunk
---@field [1] string
---@field [2]? string|string[] Highlight groups, lowest first.
---@field conceal? string

---@class kognisant.Line
---@field [integer] kognisant.Chunk
---@field background? string

---@param text string
---@return string
function M.clean(text)
  return (text:gsub('\r', ''):gsub('[%z\1-\8\11-\31\127]', '�'))
end

---@param text string
---@return string
function M.one_line(text)
  return (M.clean(text):gsub('[\n\t]+', ' '))
end

---@param text string
---@return string[]
function M.lines(text)
  return vim.split(M.clean(text), '\n', { plain = true })
end

---A look-alike replaces `%`: doubling it would be right for `%{%…%}` but not for `%{…}`.
---@param text string
---@return string
function M.for_bar(text)
  return (M.one_line(text):gsub('%%', '％'))
end

---@param chunks kognisant.Chunk[]
---@return string # For 'winbar'.
function M.bar(chunks)
  return table.concat(vim.tbl_map(function(chunk)
    return ('%%#%s#%s%%*'):format(chunk[2] or 'KognisantMuted', M.for_bar(chunk[1]))
  end, chunks))
end

---@param text string
---@param width integer
---@return string
function M.clipped(text, width)
  if vim.api.nvim_strwidth(text) <= width then
    return text
  end
  repeat
    text = vim.fn.strcharpart(text, 0, math.min(vim.fn.strchars(text), width) - 1)
  until text == '' or vim.api.nvim_strwidth(text) < width
  return text .. '…'
end

---@param count integer
---@param noun string
---@return string
function M.counted(count, noun)
  return ('%d %s%s'):format(count, noun, count == 1 and '' or 's')
end

return M
