-- A turn shown in place: progress at the end of its first line, and any answer in a float.
local Answer = require('kognisant.inline.answer')
local blocks = require('kognisant.chat.blocks')
local keys = require('kognisant.ui.keys')
local notify = require('kognisant.ui.notify')
local text = require('kognisant.ui.text')
local turns = require('kognisant.turns')

local namespace = vim.api.nvim_create_namespace('kognisant.progress')

---@class kognisant.Thread An inline conversation.
---@field project kognisant.Project
---@field place kognisant.Place
---@field session_id string

---@class kognisant.InlineTurn: kognisant.TurnView
---@field private thread kognisant.Thread
---@field message string
---@field private earlier_proposal? string
---@field private is_rewrite? boolean
---@field private lines_written integer
---@field private answer? kognisant.Answer
---@field private mark? integer
---@field private workers kognisant.Event[] A swarm's rows.
---@field private newest_output? string A running command's last line.
local InlineTurn = {}
InlineTurn.__index = InlineTurn

---@param thread kognisant.Thread
---@param message string
---@return kognisant.InlineTurn
function InlineTurn.new(thread, message)
  local earlier = require('kognisant.proposals').of_session(thread.project, thread.session_id)
  local fields =
    { thread = thread, message = message, earlier_proposal = earlier and earlier.id, lines_written = 0, workers = {} }
  local self, buf = setmetatable(fields, InlineTurn), thread.place.buf
  Answer.close_in(buf)
  keys.bind(buf, tostring(self), {
    stop = function()
      turns.stop_all(thread.project, function(view)
        return view == self
      end)
    end,
  })
  return self
end

---@private
---@return kognisant.Answer
function InlineTurn:float()
  self.answer = self.answer
    or Answer.new(self.thread.project, self.thread.place, self.message, function()
      require('kognisant.inline').follow_up(self.thread)
    end)
  return self.answer
end

---@private
function InlineTurn:drop_float()
  if self.answer and self.answer:is_open() then
    Answer.close_in(self.thread.place.buf)
  end
  self.answer, self.lines_written = nil, 0
end

---@param event kognisant.Event
function InlineTurn:on_event(event)
  self.newest_output = event.type == 'tool' and event.output and event.detail or nil
  if event.phase == 'plan' then
    -- What `/fix` streams is one try after another, at code that may be anywhere.
    self.is_rewrite = event.rewrite or self.message:find('^/fix') ~= nil
  elseif event.type == 'text' and self.is_rewrite then
    self.lines_written = self.lines_written + select(2, event.delta:gsub('\n', ''))
  elseif event.type == 'text' then
    self:float():feed(event.delta)
  elseif event.type == 'retract' or event.type == 'step' or event.type == 'tool' then
    self:drop_float()
  elseif event.type == 'notice' and event.level ~= 'info' then
    notify.say(event.level, event.text)
  end
end

---Only the rows show here, and nothing of what the workers say.
---@param event kognisant.Event
function InlineTurn:on_worker(event)
  if event.type == 'worker' then
    self:drop_float()
    local index = vim.iter(ipairs(self.workers)):find(function(_, row)
      return row.id == event.id
    end)
    self.workers[index or #self.workers + 1] = event
  end
end

---@param turn kognisant.Turn
function InlineTurn:on_tick(turn)
  local place = self.thread.place
  if not place:exists() then
    return
  end
  local spinner, activity = turns.progress(turn)
  local written = self.lines_written > 1 and ' · ' .. text.counted(self.lines_written, 'line') or ''
  local label = { { (' %s %s%s  '):format(spinner, text.one_line(activity), written), 'KognisantProgress' } }
  local under = vim.tbl_map(blocks.todo, turn.todos or {})
  vim.list_extend(under, vim.tbl_map(blocks.worker_heading, self.workers))
  if self.newest_output then
    table.insert(under, { { '│ ', 'KognisantBorder' }, { text.one_line(self.newest_output), 'KognisantMuted' } })
  end
  local first, last = place:lines()
  self.mark = vim.api.nvim_buf_set_extmark(place.buf, namespace, first - 1, 0, {
    id = self.mark,
    end_row = last - 1,
    number_hl_group = 'KognisantProgress',
    virt_text = vim.list_extend(label, keys.hints({ { 'stop', 'stop' } })),
    virt_lines = under,
    hl_mode = 'combine',
  })
end

---A proposal for other files, or under the window's last row, would leave nothing to see where the user waits.
---@private
---@param proposal kognisant.Proposal
function InlineTurn:point_to(proposal)
  local project, place = self.thread.project, self.thread.place
  local is_in_sight = place:exists() and vim.fn.bufwinid(place.buf) ~= -1
  if require('kognisant.review').active() then
    return
  elseif not is_in_sight then
    notify.info(('Proposed: %s. See :Kognisant review.'):format(proposal.line))
  elseif not require('kognisant.proposals').file_in(proposal, vim.uri_from_bufnr(place.buf)) then
    self:float():leads_to(function()
      require('kognisant.review').open(project, proposal.sessionId)
    end)
    local lines = vim.list_slice(blocks.proposal_summary(proposal), 2)
    self:float():finish(vim.list_extend(lines, require('kognisant.checks').verdicts(proposal)))
  elseif vim.fn.mode() == 'n' then
    vim.api.nvim_win_call(vim.fn.bufwinid(place.buf), require('kognisant.inline.preview').scroll_to_new_lines)
  end
end

---@param result kognisant.TurnReport
function InlineTurn:on_end(result)
  local place, proposal = self.thread.place, result.proposal
  keys.bind(place.buf, tostring(self))
  if self.mark and vim.api.nvim_buf_is_valid(place.buf) then
    vim.api.nvim_buf_del_extmark(place.buf, namespace, self.mark)
  end
  if result.status == 'cancelled' then
    self:drop_float()
  elseif result.status == 'failed' then
    self:drop_float()
    if place:exists() and vim.fn.bufwinid(place.buf) ~= -1 then
      self:float():finish(blocks.notice('error', result.error or 'The turn failed.'))
    else
      notify.error(result.error or 'The turn failed.')
    end
  elseif proposal and proposal.id ~= self.earlier_proposal then
    self:drop_float()
    self:point_to(proposal)
  elseif result.check and result.check.passed then
    notify.info(result.text)
  elseif self.answer then
    self.answer:finish()
  -- A rewrite that replied with code and proposed nothing was applied at once, or has said why in a notice.
  elseif result.text:find('%S') and not (self.is_rewrite and result.text:find('^%s*```')) then
    self:float():feed(result.text)
    self:float():finish()
  end
end

return InlineTurn
