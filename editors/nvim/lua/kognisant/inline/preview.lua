-- The newest proposal for a file, shown in that file's buffer with the keys that decide on it.
local Project = require('kognisant.project')
local checks = require('kognisant.checks')
local hunk_marks = require('kognisant.inline.hunk_marks')
local hunks = require('kognisant.hunks')
local keys = require('kognisant.ui.keys')
local proposals = require('kognisant.proposals')
local windows = require('kognisant.ui.windows')

local M = {}

-- Hunks that are closer than this share one line of key hints.
local HINT_DISTANCE = 12
local namespace = vim.api.nvim_create_namespace('kognisant.preview')

---@class kognisant.Preview
---@field project kognisant.Project
---@field proposal kognisant.Proposal
---@field file kognisant.File
---@field looks table<string, kognisant.HunkLook> Kept, since typing redraws the same hunks.
---@field heights table<string, integer> The number of virtual lines under each hunk, by its id.

---@type table<integer, kognisant.Preview>
local shown = {}

---@return boolean
function M.is_shown()
  return shown[vim.api.nvim_get_current_buf()] ~= nil
end

---@return kognisant.Preview
---@return kognisant.Spot nearest
local function at_cursor()
  local preview = shown[vim.api.nvim_get_current_buf()]
  return preview, (hunks.nearest(hunks.spots(preview.file, 'current'), vim.fn.line('.')))
end

---@param verdict kognisant.Verdict
---@param scope kognisant.Scope
function M.decide(verdict, scope)
  local preview, spot = at_cursor()
  local chosen = ({ hunk = { spot.hunk }, file = preview.file.hunks })[scope]
  proposals.decide(preview.project, verdict, preview.proposal, chosen)
end

---@param comment? string
function M.refine(comment)
  local inline, preview, spot = require('kognisant.inline'), at_cursor()
  local thread = not spot.hunk.conflict and inline.thread_of(preview.proposal.sessionId)
  if thread then
    inline.follow_up(thread, comment)
  else
    inline.revise(preview.project, preview.proposal, spot, comment)
  end
end

---@param command? string
function M.check(command)
  local preview = at_cursor()
  checks.run(preview.project, preview.proposal, command)
end

---Scrolls the current window to the new lines of the last hunk that it shows. The cursor stays where it is.
function M.scroll_to_new_lines()
  local preview = shown[vim.api.nvim_get_current_buf()]
  local last = preview
    and vim.iter(preview.file.hunks):rfind(function(hunk)
      return hunk.endLine <= vim.fn.line('w$')
    end)
  if last then
    windows.scroll_to_virtual_lines(last.endLine, preview.heights[last.id])
  end
end

---A key must not decide on what is out of sight, so it first goes there.
---@param act fun(spot: kognisant.Spot)
---@return fun()
local function once_visible(act)
  return function()
    local preview, spot = at_cursor()
    local hunk, top = spot.hunk, vim.fn.line('w0')
    local is_away = spot.last < top or spot.first > vim.fn.line('w$') + 1 or vim.fn.foldclosed(spot.first) ~= -1
    if is_away or windows.cuts_off(hunk.endLine, #hunk.newLines) then
      windows.go_to(0, spot.first)
      if is_away then
        vim.cmd('normal! zvzz')
      end
      windows.scroll_to_virtual_lines(hunk.endLine, preview.heights[hunk.id])
    end
    -- A hunk that is taller than the window has come as far into sight as it can.
    if not is_away and vim.fn.line('w0') == top then
      act(spot)
    end
  end
end

---@param direction 1|-1
---@return fun()
local function jump(direction)
  return function()
    local spots = hunks.spots(at_cursor().file, 'current')
    windows.go_to(0, (hunks.beyond(spots, vim.fn.line('.'), direction) or spots[direction == 1 and 1 or #spots]).first)
  end
end

---@type kognisant.Actions
local ACTIONS = {
  accept = once_visible(function()
    M.decide('accept', 'file')
  end),
  reject = once_visible(function(spot)
    M.decide('reject', spot.hunk.conflict and 'hunk' or 'file')
  end),
  refine = once_visible(function()
    M.refine()
  end),
  check = function()
    M.check()
  end,
  next_hunk = jump(1),
  previous_hunk = jump(-1),
}

---@param preview kognisant.Preview
---@return kognisant.Line[]
local function footer_of(preview)
  local count = #vim.tbl_filter(function(hunk)
    return not hunk.conflict
  end, preview.file.hunks)
  local others = #preview.proposal.files - 1
  local accept = count > 1 and 'accept ' .. count .. ' hunks' or 'accept'
  local footer = keys.hints({ { 'accept', accept }, { 'reject', 'reject' }, { 'refine', 'refine' } })
  if others > 0 then
    local more = require('kognisant.ui.text').counted(others, 'more file')
    table.insert(footer, { ('  · %s in :Kognisant review'):format(more), 'KognisantMuted' })
  end
  return vim.list_extend(checks.lines(preview.proposal), { footer })
end

---@param buf integer
---@param preview kognisant.Preview
---@param earlier_looks table<string, kognisant.HunkLook>
local function draw(buf, preview, earlier_looks)
  for index, hunk in ipairs(preview.file.hunks) do
    local key, following = preview.proposal.id .. hunk.id .. tostring(hunk.conflict), preview.file.hunks[index + 1]
    preview.looks[key] = earlier_looks[key] or hunk_marks.look(hunk, vim.bo[buf].filetype)
    local ends_group = not following or following.conflict or following.startLine - hunk.endLine > HINT_DISTANCE
    local footer = ends_group and not hunk.conflict and footer_of(preview) or {}
    preview.heights[hunk.id] = hunk_marks.draw(buf, namespace, hunk, preview.looks[key], footer)
  end
end

---Moves and deletions are left to the review, where they can be seen for what they are. So is a pipeline's work.
---@return table<string, kognisant.Preview> by_path
local function wanted_previews()
  local wanted = {}
  for _, project in pairs(require('kognisant.review').active() and {} or require('kognisant.projects').by_root) do
    for _, proposal in ipairs(project.proposals) do
      for _, file in ipairs(proposal.files) do
        local path = Project.path_of(file.uri)
        if file.change == 'edit' and not proposal.pipeline and not wanted[path] then
          wanted[path] = { project = project, proposal = proposal, file = file, looks = {}, heights = {} }
        end
      end
    end
  end
  return wanted
end

---@param entered? integer A buffer to draw afresh, since reloading one loses its marks and keys.
function M.refresh(entered)
  require('kognisant.background').refresh()
  local wanted = wanted_previews()
  for _, buf in ipairs(vim.api.nvim_list_bufs()) do
    local earlier = shown[buf]
    local preview = wanted[Project.file_of(buf) or '']
    if (earlier and earlier.proposal) ~= (preview and preview.proposal) or (preview and buf == entered) then
      shown[buf] = preview
      vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
      if not (earlier and preview) or buf == entered then
        keys.bind(buf, 'preview', preview and ACTIONS)
      end
      if preview then
        draw(buf, preview, earlier and earlier.looks or {})
      end
    end
  end
end

vim.api.nvim_create_autocmd({ 'BufWinEnter', 'BufReadPost', 'TabEnter' }, {
  group = vim.api.nvim_create_augroup('kognisant.preview', {}),
  callback = function(event)
    vim.schedule(function()
      M.refresh(event.buf)
    end)
  end,
})

return M
