-- The two windows of the diff: the file's own buffer on the left, and an editable proposed text on the right.
local hunk_marks = require('kognisant.inline.hunk_marks')
local text = require('kognisant.ui.text')
local windows = require('kognisant.ui.windows')

local namespace = vim.api.nvim_create_namespace('kognisant.review')

---@class kognisant.Texts
---@field current? string
---@field proposed? string

---@class kognisant.Sides
---@field left integer A window.
---@field right integer
---@field current? integer The buffer on the left.
---@field proposed? integer
---@field base? string The proposed text as it was shown.
---@field private project kognisant.Project
---@field private shown? string Which file the buffers are for.
---@field private stand_in? integer On the left for a file that is to be created or deleted.
---@field private on_write fun()
local Sides = {}
Sides.__index = Sides

---@param project kognisant.Project
---@param left integer
---@param right integer
---@param on_write fun()
---@return kognisant.Sides
function Sides.new(project, left, right, on_write)
  return setmetatable({ project = project, left = left, right = right, on_write = on_write }, Sides)
end

---Only the lines that differ are replaced, which keeps the cursor and the view. It cannot be undone.
---@param buf integer
---@param content? string
local function fill(buf, content)
  local old = vim.api.nvim_buf_get_lines(buf, 0, -1, true)
  local new = vim.split(((content or ''):gsub('\r\n', '\n'):gsub('\n$', '')), '\n', { plain = true })
  local head, tail, shortest = 0, 0, math.min(#old, #new)
  while head < shortest and old[head + 1] == new[head + 1] do
    head = head + 1
  end
  while tail < shortest - head and old[#old - tail] == new[#new - tail] do
    tail = tail + 1
  end
  if head < math.max(#old, #new) then
    local levels = vim.bo[buf].undolevels
    vim.bo[buf].modifiable, vim.bo[buf].undolevels = true, -1
    vim.api.nvim_buf_set_lines(buf, head, #old - tail, true, vim.list_slice(new, head + 1, #new - tail))
    vim.bo[buf].undolevels = levels
  end
  vim.bo[buf].modified = false
end

---@param win integer
---@param kind 'Added'|'Removed'
local function start_diff(win, kind)
  vim.api.nvim_win_call(win, vim.cmd.diffthis)
  local colours = 'DiffAdd:K,DiffChange:K,DiffText:KWord,DiffTextAdd:KWord,DiffDelete:'
  -- Not folded: a conflict is no difference between the two sides, and would be hidden.
  windows.set(win, { foldenable = false, foldcolumn = '0' })
  windows.set(win, { winhighlight = colours:gsub('K', 'Kognisant' .. kind) .. 'KognisantBorder' })
end

---Leaves the user's own buffer as it was, since Neovim remembers a buffer's window options.
function Sides:release()
  if vim.api.nvim_win_is_valid(self.left) then
    vim.api.nvim_win_call(self.left, function()
      vim.cmd('diffoff! | setlocal winhighlight< winbar< foldenable< foldcolumn<')
    end)
  end
  self:hide_notes()
  self.shown = nil
end

---@return integer[]
function Sides:scratch_buffers()
  return { self.proposed, self.stand_in }
end

---@private
---@param file kognisant.File
---@param is_live boolean
function Sides:switch_to(file, is_live)
  local earlier = self:scratch_buffers()
  self:release()
  self.stand_in = not is_live and windows.scratch(nil, self.project) or nil
  self.current, self.proposed = self.stand_in or vim.uri_to_bufnr(file.uri), windows.scratch(nil, self.project)
  windows.name(self.proposed, 'proposed/' .. text.one_line(file.path))
  vim.bo[self.proposed].buftype = 'acwrite'
  vim.api.nvim_create_autocmd('BufWriteCmd', { buffer = self.proposed, callback = self.on_write })
  vim.api.nvim_create_autocmd('BufReadCmd', {
    buffer = self.proposed,
    desc = ':edit! drops the changes to the proposed text',
    callback = function(event)
      fill(event.buf, self.base)
      vim.bo[event.buf].syntax = vim.bo[event.buf].filetype
    end,
  })
  vim.fn.bufload(self.current)
  windows.show(self.left, self.current)
  windows.show(self.right, self.proposed)
  vim.tbl_map(windows.wipe, earlier)
  local filetype = is_live and vim.bo[self.current].filetype
    or vim.filetype.match({ filename = file.path })
    or file.path:match('%.(sov)$')
    or ''
  for _, buf in ipairs(self:scratch_buffers()) do
    vim.bo[buf].filetype = filetype
  end
  for _, option in ipairs(is_live and { 'tabstop', 'shiftwidth', 'softtabstop', 'expandtab' } or {}) do
    vim.bo[self.proposed][option] = vim.bo[self.current][option]
  end
  start_diff(self.left, 'Removed')
  start_diff(self.right, 'Added')
end

---@param file kognisant.File
---@param texts kognisant.Texts
function Sides:show(file, texts)
  -- Deleting a file closes its windows, and a new file has no buffer yet.
  local is_live = texts.current ~= nil and (file.change == 'edit' or file.change == 'move')
  local wanted = file.uri .. tostring(is_live)
  local is_in_place = vim.api.nvim_win_get_buf(self.left) == self.current
    and vim.api.nvim_win_get_buf(self.right) == self.proposed
  if self.shown ~= wanted or not is_in_place then
    self:switch_to(file, is_live)
    self.shown = wanted
  end
  if self.stand_in then
    fill(self.stand_in, texts.current)
    vim.bo[self.stand_in].modifiable = false
  end
  if not self:is_edited() then
    self.base = texts.proposed
    fill(self.proposed, texts.proposed)
    vim.bo[self.proposed].modifiable = texts.proposed ~= nil
  end
  local effect = ({ create = 'new file', delete = 'delete this file', move = 'move to ' .. (file.newPath or '') })[file.change]
  windows.set(self.left, { winbar = text.bar({ { ' Current ', 'KognisantTitle' }, { ' ' .. file.path } }) })
  windows.set(
    self.right,
    { winbar = text.bar({ { ' Proposed ', 'KognisantTitle' }, { ' ' .. (effect or 'editable') } }) }
  )
  vim.api.nvim_win_call(self.right, vim.cmd.diffupdate)
end

function Sides:hide_notes()
  for _, buf in ipairs({ self.current, self.proposed }) do
    if vim.api.nvim_buf_is_valid(buf) then
      vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
    end
  end
end

---@param count integer
---@return kognisant.Line[]
local function blanks(count)
  return vim.fn['repeat']({ { { ' ' } } }, count) --[[@as kognisant.Line[] ]]
end

---Tasks, evidence and conflicts. The left gets as many virtual lines as the right, so that the two stay level.
---@param file kognisant.File
function Sides:show_notes(file)
  self:hide_notes()
  local shift = 0
  for _, spot in ipairs(require('kognisant.hunks').spots(file, 'proposed')) do
    local hunk, labels = spot.hunk, hunk_marks.labels_of(spot.hunk)
    if #labels > 0 then
      hunk_marks.add_lines(self.current, namespace, hunk.startLine, blanks(#labels))
      hunk_marks.add_lines(self.proposed, namespace, hunk.startLine + shift, labels)
    end
    shift = shift + (hunk.conflict and 0 or #hunk.newLines - (hunk.endLine - hunk.startLine))
    if hunk.conflict then
      local lines = hunk_marks.look(hunk, vim.bo[self.proposed].filetype).lines
      hunk_marks.add_lines(self.current, namespace, hunk.endLine, blanks(#lines))
      hunk_marks.add_lines(self.proposed, namespace, spot.last - (hunk.endLine > hunk.startLine and 0 or 1), lines)
    end
  end
end

---@return boolean
function Sides:is_edited()
  return self.proposed ~= nil and vim.api.nvim_buf_is_loaded(self.proposed) and vim.bo[self.proposed].modified
end

---@return string
function Sides:edited_text()
  local base = self.base or ''
  local ending = (base == '' or base:find('\n$')) and '\n' or ''
  return table.concat(vim.api.nvim_buf_get_lines(self.proposed, 0, -1, true), '\n') .. ending
end

return Sides
