-- A read-only buffer made of blocks. Changing a block touches only its lines, however long the page is.
local namespace = vim.api.nvim_create_namespace('kognisant.page')

---@class kognisant.Block
---@field index integer
---@field first integer Its first row, from 0.
---@field count integer
---@field action? fun() What Enter does on it.
---@field toggle? fun() Unfolds or folds it.

---@class kognisant.Page
---@field buf integer
---@field follows boolean Whether a window whose cursor is on the last line stays at the end.
---@field private blocks kognisant.Block[]
---@field private rows integer
local Page = {}
Page.__index = Page

---@param buf integer
---@param follows boolean
---@return kognisant.Page
function Page.new(buf, follows)
  vim.bo[buf].undolevels = -1
  vim.bo[buf].modifiable = false
  vim.bo[buf].formatlistpat = [[^\s*\(\d\+[.)]\|[-*+┃│]\|[⚡📋🔍✓✗⚠○▸•]\)\s\+]]
  return setmetatable({ buf = buf, follows = follows, blocks = {}, rows = 0 }, Page)
end

---@param buf integer
---@param row integer
---@param line kognisant.Line
local function colour(buf, row, line)
  local column = 0
  for _, chunk in ipairs(line) do
    if chunk[2] or chunk.conceal then
      local mark = { end_col = column + #chunk[1], hl_group = chunk[2], conceal = chunk.conceal }
      vim.api.nvim_buf_set_extmark(buf, namespace, row, column, mark)
    end
    column = column + #chunk[1]
  end
  if line.background then
    vim.api.nvim_buf_set_extmark(buf, namespace, row, 0, { line_hl_group = line.background })
  end
end

---@param line kognisant.Line
---@return string
local function text_of(line)
  local parts = {}
  for index, chunk in ipairs(line) do
    parts[index] = chunk[1]
  end
  return table.concat(parts)
end

---@return boolean # False once the user has deleted or reloaded the buffer.
function Page:is_intact()
  return vim.api.nvim_buf_is_loaded(self.buf) and vim.api.nvim_buf_line_count(self.buf) == math.max(self.rows, 1)
end

---@param win integer
function Page:scroll_to_end(win)
  vim.api.nvim_win_set_cursor(win, { vim.api.nvim_buf_line_count(self.buf), vim.v.maxcol - 1 })
end

---Replaces a block's lines, after the first `kept` of them.
---@param block kognisant.Block
---@param lines kognisant.Line[]
---@param kept? integer
function Page:set(block, lines, kept)
  if self.blocks[block.index] ~= block or not self:is_intact() then
    return
  end
  local from, to = block.first + (kept or 0), block.first + block.count
  local following = vim.tbl_filter(function(win)
    return self.follows and vim.api.nvim_win_get_cursor(win)[1] >= self.rows
  end, vim.fn.win_findbuf(self.buf))
  if to > from then
    vim.api.nvim_buf_clear_namespace(self.buf, namespace, from, to)
  end
  vim.bo[self.buf].modifiable = true
  vim.api.nvim_buf_set_lines(self.buf, from, self.rows == 0 and -1 or to, true, vim.tbl_map(text_of, lines))
  vim.bo[self.buf].modifiable = false
  for offset, line in ipairs(lines) do
    colour(self.buf, from + offset - 1, line)
  end
  local growth = #lines - (to - from)
  block.count, self.rows = block.count + growth, self.rows + growth
  for index = block.index + 1, #self.blocks do
    self.blocks[index].first = self.blocks[index].first + growth
  end
  for _, win in ipairs(following) do
    self:scroll_to_end(win)
  end
end

---@param lines kognisant.Line[]
---@param action? fun()
---@return kognisant.Block
function Page:add(lines, action)
  local block = { index = #self.blocks + 1, first = self.rows, count = 0, action = action }
  table.insert(self.blocks, block)
  self:set(block, lines)
  return block
end

---@param line integer From 1.
---@return kognisant.Block?
function Page:block_at(line)
  return vim.iter(self.blocks):rfind(function(block)
    return block.first < line and line <= block.first + block.count
  end)
end

---Blocks from before are ignored from now on.
function Page:clear()
  local everything = { index = 1, first = 0, count = self.rows }
  self.blocks = { everything }
  self:set(everything, {})
  self.blocks = {}
end

return Page
