-- What the review's keys do.
local cursor = require('kognisant.review.cursor')
local hunks = require('kognisant.hunks')
local keys = require('kognisant.ui.keys')
local proposals = require('kognisant.proposals')

---@class kognisant.ReviewControls
---@field tab kognisant.ReviewTab
local Controls = {}
Controls.__index = Controls

---@param tab kognisant.ReviewTab
---@return kognisant.ReviewControls
function Controls.bind(tab)
  local self = setmetatable({ tab = tab }, Controls)
  local function calling(method, first, second)
    return function()
      method(self, first, second)
    end
  end
  tab.actions = {
    accept = calling(self.decide, 'accept', 'hunk'),
    reject = calling(self.decide, 'reject', 'hunk'),
    accept_file = calling(self.decide, 'accept', 'file'),
    reject_file = calling(self.decide, 'reject', 'file'),
    accept_all = calling(self.decide, 'accept', 'all'),
    reject_all = calling(self.decide, 'reject', 'all'),
    refine = calling(self.comment),
    check = calling(self.check),
    next_hunk = calling(self.step, 1),
    previous_hunk = calling(self.step, -1),
  }
  keys.bind(tab.list.buf, 'review', tab.actions)
  keys.bind(tab.list.buf, 'list', {
    accept = calling(self.open_listed_file),
    close = function()
      tab:close()
    end,
  })
  return self
end

---@private
---@return kognisant.File?
function Controls:listed_file()
  local tab = self.tab
  return vim.api.nvim_get_current_buf() == tab.list.buf and tab.proposal and tab.proposal.files[vim.fn.line('.')] or nil
end

---@private
function Controls:open_listed_file()
  local file = self:listed_file()
  if file then
    vim.api.nvim_set_current_win(self.tab.sides.right)
    self.tab:show(file.uri, 'first')
  end
end

---Away from any hunk it goes to the nearest instead, so that no key decides on something unseen.
---@private
---@return kognisant.Spot?
function Controls:spot_at_cursor()
  local file = assert(self.tab.file)
  local spots, line, win = cursor.locate(self.tab.sides, file)
  local spot, distance = hunks.nearest(spots, line)
  if distance == 0 and win == vim.api.nvim_get_current_win() then
    return spot
  end
  vim.api.nvim_set_current_win(win)
  cursor.go_to(self.tab.sides, file, spot.hunk)
end

---@param verdict kognisant.Verdict
---@param scope kognisant.Scope
function Controls:decide(verdict, scope)
  local tab = self.tab
  tab:amend(function()
    if not tab.proposal then
      return
    end
    local spot = scope == 'hunk' and self:spot_at_cursor()
    if scope == 'hunk' and not spot then
      return
    end
    local chosen = spot and { spot.hunk } or scope == 'file' and (self:listed_file() or tab.file).hunks or nil
    tab.landing = not (spot and spot.hunk.conflict and verdict == 'accept') and 'onward' or nil
    proposals.decide(tab.project, verdict, tab.proposal, chosen)
  end)
end

---@param comment? string
function Controls:comment(comment)
  local tab = self.tab
  tab:amend(function()
    local spot = tab.proposal and self:spot_at_cursor()
    if spot then
      require('kognisant.inline').revise(tab.project, tab.proposal, spot, comment)
    end
  end)
end

---@param command? string
function Controls:check(command)
  local tab = self.tab
  tab:amend(function()
    if tab.proposal then
      -- The list is too narrow for a failure's output.
      vim.api.nvim_set_current_win((select(3, cursor.locate(tab.sides, assert(tab.file)))))
      require('kognisant.checks').run(tab.project, tab.proposal, command)
    end
  end)
end

---@private
---@param direction 1|-1
function Controls:step(direction)
  local tab = self.tab
  tab:amend(function()
    if not tab.proposal then
      return
    end
    local spots, line, win = cursor.locate(tab.sides, assert(tab.file))
    vim.api.nvim_set_current_win(win)
    local spot = hunks.beyond(spots, line, direction)
    if spot and math.min(spot.first, vim.fn.line('$')) ~= line then
      return cursor.go_to(tab.sides, tab.file, spot.hunk)
    end
    local files, _, index = tab.proposal.files, proposals.file_in(tab.proposal, tab.file.uri)
    tab:show(files[(index - 1 + direction) % #files + 1].uri, direction == 1 and 'first' or 'last')
  end)
end

return Controls
