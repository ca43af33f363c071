-- The review's left column: the files, the check, and the keys.
local keys = require('kognisant.ui.keys')
local text = require('kognisant.ui.text')

local M = {}

M.WIDTH = 30

local LETTERS = {
  edit = { 'M ', 'Changed' },
  create = { 'A ', 'Added' },
  delete = { 'D ', 'Removed' },
  move = { 'R ', 'Changed' },
}
local LEGEND = {
  { 'next_hunk', 'next hunk' },
  { 'previous_hunk', 'previous hunk' },
  { 'accept', 'accept hunk' },
  { 'reject', 'reject hunk' },
  { 'refine', 'comment, or redo' },
  { 'check', 'run the check' },
  { 'accept_file', 'accept file' },
  { 'reject_file', 'reject file' },
  { 'accept_all', 'accept all' },
  { 'reject_all', 'reject all' },
  { 'close', 'close' },
}

---@param file kognisant.File
---@return kognisant.Line
local function row_of(file)
  local counts = require('kognisant.chat.blocks').file_counts(file)
  local room = M.WIDTH - 4
  for _, chunk in ipairs(counts) do
    room = room - vim.api.nvim_strwidth(chunk[1])
  end
  local path = text.one_line(file.path)
  path = text.clipped(vim.api.nvim_strwidth(path) > room and vim.fn.pathshorten(path) or path, room)
  return vim.list_extend({ LETTERS[file.change], { path .. (' '):rep(room - vim.api.nvim_strwidth(path)) } }, counts)
end

---The n-th file is on line n.
---@param proposal kognisant.Proposal
---@param current kognisant.File
---@return kognisant.Line[]
function M.lines(proposal, current)
  local lines = {}
  for index, file in ipairs(proposal.files) do
    lines[index] = row_of(file)
    lines[index].background = file == current and 'KognisantCurrentFile' or nil
  end
  table.insert(lines, {})
  local notes = require('kognisant.checks').verdicts(proposal)
  if proposal.pipeline then
    table.insert(notes, 1, { { '◆ from ' .. text.one_line(proposal.pipeline), 'KognisantMuted' } })
  end
  vim.list_extend(lines, vim.list_extend(notes, #notes > 0 and { {} } or {}))
  for _, entry in ipairs(LEGEND) do
    local label = keys.key_of(entry[1])
    if label then
      local padding = (' '):rep(math.max(1, 7 - vim.api.nvim_strwidth(label)))
      table.insert(lines, { { label .. padding, 'KognisantKey' }, { entry[2], 'KognisantMuted' } })
    end
  end
  return lines
end

return M
