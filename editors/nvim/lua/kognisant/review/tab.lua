-- The review's tab: it follows one session's proposal, and shows one file of it.
local Page = require('kognisant.ui.page')
local Sides = require('kognisant.review.sides')
local cursor = require('kognisant.review.cursor')
local file_list = require('kognisant.review.file_list')
local keys = require('kognisant.ui.keys')
local proposals = require('kognisant.proposals')
local text = require('kognisant.ui.text')
local windows = require('kognisant.ui.windows')

---@class kognisant.ReviewTab
---@field project kognisant.Project
---@field session_id string
---@field tab integer
---@field list kognisant.Page
---@field sides kognisant.Sides
---@field proposal? kognisant.Proposal As it is on screen, which is what a key decides on.
---@field file? kognisant.File
---@field actions kognisant.Actions
---@field landing? kognisant.Landing
---@field is_closed? boolean
---@field private uri? string The file that is wanted.
---@field private index integer Its place in the list, which the next file takes once it is settled.
---@field private origin integer The tab to go back to.
---@field private list_win integer
---@field private rows kognisant.Block
---@field private group integer
---@field private keyed integer[]
---@field private loads integer
---@field private waiting fun()[]
local Tab = {}
Tab.__index = Tab

---@param project kognisant.Project
---@param session_id string
---@return kognisant.ReviewTab
function Tab.open(project, session_id)
  local fields =
    { project = project, session_id = session_id, index = 1, loads = 0, keyed = {}, waiting = {}, actions = {} }
  local self = setmetatable(fields, Tab)
  self.origin = vim.api.nvim_get_current_tabpage()
  local blank = windows.scratch(nil, project)
  vim.bo[blank].bufhidden = 'wipe'
  vim.cmd.stopinsert()
  vim.cmd.sbuffer({ blank, mods = { tab = vim.fn.tabpagenr() } })
  self.tab = vim.api.nvim_get_current_tabpage()
  local left = vim.api.nvim_get_current_win()
  self.sides = Sides.new(project, left, vim.api.nvim_open_win(blank, true, { split = 'right' }), function()
    self:amend()
  end)
  self.list = Page.new(windows.scratch('kognisant-review', project), false)
  self.rows = self.list:add({})
  self.list_win = vim.api.nvim_open_win(self.list.buf, false, { split = 'left', win = -1, width = file_list.WIDTH })
  windows.set(self.list_win, vim.tbl_extend('force', windows.PROSE, { winfixwidth = true }))
  vim.cmd.wincmd('=')
  self:watch()
  return self
end

---@private
function Tab:watch()
  self.group = vim.api.nvim_create_augroup('kognisant.review', {})
  vim.api.nvim_create_autocmd('WinClosed', {
    group = self.group,
    pattern = vim.tbl_map(tostring, { self.list_win, self.sides.left, self.sides.right }),
    callback = function()
      self:close(true)
    end,
  })
  vim.api.nvim_create_autocmd('TabEnter', {
    group = self.group,
    callback = function()
      self:decorate()
    end,
  })
end

---@return boolean
function Tab:is_current()
  return not self.is_closed and vim.api.nvim_get_current_tabpage() == self.tab
end

---The file's own buffer has the review's keys and marks only while this tab is in front.
---@private
function Tab:decorate()
  local wanted = self:is_current() and self.file and { self.sides.current, self.sides.proposed } or {}
  if not vim.deep_equal(wanted, self.keyed) then
    for _, buf in ipairs(self.keyed) do
      keys.bind(buf, 'review')
    end
    for _, buf in ipairs(wanted) do
      local is_own = vim.bo[buf].buftype ~= ''
      keys.bind(
        buf,
        'review',
        vim.tbl_extend('force', self.actions, is_own and {
          close = function()
            self:close()
          end,
        } or {})
      )
    end
    self.keyed = wanted
  end
  if #wanted > 0 then
    self.sides:show_notes(assert(self.file))
  else
    self.sides:hide_notes()
  end
end

---@param is_deferred? boolean Windows cannot be closed while Neovim is closing one.
function Tab:close(is_deferred)
  if self.is_closed then
    return
  end
  local was_current = self:is_current()
  self:amend()
  self.is_closed = true
  vim.api.nvim_del_augroup_by_id(self.group)
  self:decorate()
  self.sides:release()
  local function close_windows()
    if was_current and vim.api.nvim_tabpage_is_valid(self.origin) then
      vim.api.nvim_set_current_tabpage(self.origin)
    end
    for _, win in ipairs(vim.api.nvim_tabpage_is_valid(self.tab) and vim.api.nvim_tabpage_list_wins(self.tab) or {}) do
      -- A question opens the chat in this tab, which must not keep it alive.
      local chat, buf = self.project.chat, vim.api.nvim_win_is_valid(win) and vim.api.nvim_win_get_buf(win)
      if chat and (buf == chat.page.buf or buf == chat.panel.prompt) then
        windows.close(win)
      end
    end
    vim.tbl_map(windows.close, { self.list_win, self.sides.right, self.sides.left })
    vim.tbl_map(windows.wipe, vim.list_extend({ self.list.buf }, self.sides:scratch_buffers()))
    require('kognisant.inline.preview').refresh()
  end
  if is_deferred then
    vim.schedule(close_windows)
  else
    close_windows()
  end
end

---Sends the user's edits of the proposed side, if any, and then goes on.
---@param proceed? fun()
function Tab:amend(proceed)
  local sides, latest = self.sides, proposals.of_session(self.project, self.session_id)
  if not (latest and self.file and sides:is_edited()) then
    return proceed and proceed()
  end
  local buf, base, edited = assert(sides.proposed), sides.base, sides:edited_text()
  local params = { proposalId = latest.id, uri = self.file.uri, text = edited, base = base }
  -- At once, since `:wq` needs it. Until the reply, nothing is loaded over the edit.
  vim.bo[buf].modified, sides.base, self.loads = false, edited, self.loads + 1
  self.project.connection:request('kognisant/amend', params, function(_, failure)
    if not failure then
      table.insert(self.waiting, proceed)
      return self:refresh()
    elseif vim.api.nvim_buf_is_loaded(buf) then
      vim.bo[buf].modified, sides.base = true, base
    end
    require('kognisant.ui.notify').error(failure)
  end)
end

---@param uri? string Without it, the first file.
---@param landing kognisant.Landing
function Tab:show(uri, landing)
  self:amend(function()
    self.uri, self.landing = uri, landing
    self:refresh()
  end)
end

---@private
---@return boolean
function Tab:is_being_typed_in()
  return self:is_current() and vim.fn.mode() ~= 'n' and vim.api.nvim_get_current_buf() == self.sides.current
end

function Tab:refresh()
  if self.is_closed then
    return
  end
  local proposal = proposals.of_session(self.project, self.session_id)
  local file, index = nil, nil
  if proposal then
    file, index = proposals.file_in(proposal, self.uri)
  end
  if not file and self:is_being_typed_in() then
    -- Typing can settle a file's last hunk. The buffer stays under the cursor until the user stops.
    local retry = vim.schedule_wrap(function()
      self:refresh()
    end)
    vim.api.nvim_create_autocmd('ModeChanged', { group = self.group, once = true, callback = retry })
    return
  elseif not proposal then
    return self:close()
  elseif not file then
    index = math.min(self.index, #proposal.files)
    file, self.landing = proposal.files[index], 'first'
  end
  self.uri, self.index, self.loads = file.uri, assert(index), self.loads + 1
  local load = self.loads
  self.project.connection:request('kognisant/preview', { proposalId = proposal.id, uri = file.uri }, function(texts)
    -- A failure means that the proposal has moved on, and its event brings another refresh.
    if texts and load == self.loads and not self.is_closed then
      self:draw(proposal, file, texts)
    end
  end)
end

---@private
---@param proposal kognisant.Proposal
---@param file kognisant.File
---@param texts kognisant.Texts
function Tab:draw(proposal, file, texts)
  self.proposal, self.file = proposal, file
  self.sides:show(file, texts)
  local list_line = vim.api.nvim_win_get_cursor(self.list_win)[1]
  self.list:set(self.rows, file_list.lines(proposal, file))
  windows.go_to(self.list_win, vim.api.nvim_get_current_win() == self.list_win and list_line or self.index)
  local summary = require('kognisant.checks').left_out_of(proposal)
  windows.set(self.list_win, { winbar = text.bar({ { ' ' .. summary, 'KognisantTitle' } }) .. '%<' })
  self:decorate()
  if self.landing then
    cursor.land(self.sides, file, self.landing)
  end
  local waiting = self.waiting
  self.landing, self.waiting = nil, {}
  for _, proceed in ipairs(waiting) do
    proceed()
  end
end

return Tab
