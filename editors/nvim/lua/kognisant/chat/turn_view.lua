-- One turn's events as blocks of the transcript.
local Box = require('kognisant.chat.box')
local Stream = require('kognisant.ui.stream')
local Worker = require('kognisant.chat.worker')
local blocks = require('kognisant.chat.blocks')

-- The list and the question say all that their boxes would, unless the call fails.
local TOOLS_WITHOUT_A_BOX = { todo = true, ask_user = true }

---@class kognisant.ChatTurn: kognisant.TurnView
---@field chat kognisant.Chat
---@field session_id string
---@field message string
---@field private selection? string
---@field private heard kognisant.Event[] To show again if the user leaves the session and comes back.
---@field private sent kognisant.Block
---@field private statuses { block: kognisant.Block, event: kognisant.Event }[]
---@field private page kognisant.Page
---@field private last_kind? string A blank line parts blocks of different kinds.
---@field private has_answered? boolean
---@field private answer? kognisant.Stream
---@field private thinking? { block: kognisant.Block, gap: kognisant.Line[], steps: integer }
---@field private boxes table<string, { block: kognisant.Block, gap: kognisant.Line[], box: kognisant.Box }>
---@field private todos? kognisant.Block
---@field private choices? kognisant.Block
---@field private workers table<string, kognisant.Worker>
local ChatTurn = {}
ChatTurn.__index = ChatTurn

---It shows the message at once.
---@param chat kognisant.Chat
---@param message string
---@param selection? string The name of the lines that go with it.
---@return kognisant.ChatTurn
function ChatTurn.new(chat, message, selection)
  local self =
    setmetatable({ session_id = chat.session_id, message = message, selection = selection, heard = {} }, ChatTurn)
  self:show_again(chat)
  return self
end

---Draws the turn from its start, at the transcript's end.
---@param chat kognisant.Chat
function ChatTurn:show_again(chat)
  self.chat, self.page, self.boxes, self.workers, self.statuses = chat, chat.page, {}, {}, {}
  self.last_kind, self.has_answered, self.answer, self.thinking, self.todos, self.choices = nil, nil, nil, nil, nil, nil
  self.sent = self.page:add(blocks.user(self.message, self.selection))
  chat.sent = self.sent
  for _, event in ipairs(self.heard) do
    self:show(event)
  end
end

---@private
---@return boolean
function ChatTurn:is_shown()
  return self.session_id == self.chat.session_id and not self.chat.is_loading
end

---@param gap kognisant.Line[]
---@param lines kognisant.Line[]
---@return kognisant.Line[]
local function after(gap, lines)
  return vim.list_extend(vim.list_slice(gap), lines)
end

---@private
---@param kind string
---@return kognisant.Line[]
function ChatTurn:gap_before(kind)
  local gap = kind ~= self.last_kind and { {} } or {}
  self.last_kind = kind
  return gap
end

---@private
function ChatTurn:end_answer()
  if self.answer then
    self.answer:finish()
    self.answer = nil
  end
end

---@private
---@param steps string[]
function ChatTurn:show_steps(steps)
  if not self.thinking then
    local gap = self:gap_before('status')
    local block = self.page:add(after(gap, { { { '💭 Thinking…', 'KognisantReasoning' } } }))
    self.thinking = { block = block, gap = gap, steps = 0 }
  end
  local thinking = assert(self.thinking)
  if #steps > 0 then
    self.page:set(thinking.block, blocks.steps(steps, thinking.steps), thinking.block.count)
    thinking.steps = thinking.steps + #steps
  end
end

---@private
---@param thought kognisant.Event
function ChatTurn:fold_thought(thought)
  self:show_steps({})
  local thinking, is_open = assert(self.thinking), true
  self.thinking = nil
  function thinking.block.action()
    is_open = not is_open
    self.page:set(thinking.block, blocks.thought(thought, is_open), #thinking.gap)
  end
  thinking.block.toggle = thinking.block.action
  thinking.block.toggle()
  table.insert(self.chat.thoughts, thinking.block)
end

---@private
---@param tool kognisant.Event
function ChatTurn:show_tool(tool)
  if TOOLS_WITHOUT_A_BOX[tool.name] and tool.state ~= 'failed' and not self.boxes[tool.callId] then
    return
  end
  local shown = self.boxes[tool.callId] or { gap = self:gap_before('tool'), block = self.page:add({}), box = Box.new() }
  local block, box = shown.block, shown.box
  self.boxes[tool.callId] = shown
  local function draw()
    self.page:set(block, after(shown.gap, box:lines(self.chat.panel:text_width())))
  end
  box:update(tool)
  draw()
  block.toggle = box:has_output() and function()
    box:toggle()
    draw()
  end or nil
  block.action = block.toggle or tool.uri and function()
    self.chat:jump_to(tool.uri, tool.line)
  end
  if block.toggle then
    self.chat.command = { block = block, is_running = tool.state == 'running' }
  end
end

---@private
---@param todos kognisant.Todo[]
function ChatTurn:show_todos(todos)
  if not self.todos then
    self:end_answer()
    self.page:add(self:gap_before('todos'))
    self.todos = self.page:add({})
  end
  self.page:set(self.todos, vim.tbl_map(blocks.todo, todos))
end

---@private
---@param choices string[]
function ChatTurn:show_choices(choices)
  self:end_answer()
  local block = self.page:add(blocks.choices(choices))
  function block.action()
    local choice = choices[vim.fn.line('.') - (block.first + block.count - #choices)]
    self.chat:send(choice or '')
  end
  self.choices = block
  self.chat:reveal('The turn waits for your answer in :Kognisant chat.')
end

---@private
function ChatTurn:drop_choices()
  if self.choices then
    self.page:set(self.choices, {})
    self.choices = nil
  end
end

---@private
---@param event kognisant.Event
function ChatTurn:show_worker(event)
  if event.type == 'worker' then
    if not self.workers[event.id] then
      self.page:add(self:gap_before('worker'))
      self.workers[event.id] = Worker.new(self.chat)
    end
    self.workers[event.id]:show(event)
  elseif self.workers[event.workerId] then
    self.workers[event.workerId]:hear(event)
  end
end

---@param event kognisant.Event
function ChatTurn:on_event(event)
  table.insert(self.heard, event)
  if self:is_shown() then
    self:show(event)
  elseif event.type == 'question' then
    require('kognisant.ui.notify').warn('A turn in another session waits for your answer. See :Kognisant sessions.')
  end
end

ChatTurn.on_worker = ChatTurn.on_event

---@private
---@param event kognisant.Event
function ChatTurn:show(event)
  if event.workerId or event.type == 'worker' then
    return self:show_worker(event)
  elseif require('kognisant.turns').ends_a_question(event) then
    self:drop_choices()
  end
  if event.type == 'text' then
    self.answer = self.answer or Stream.new(self.page, true)
    self.last_kind, self.has_answered = 'text', true
    self.answer:feed(event.delta)
  elseif event.type == 'retract' and self.answer then
    self.answer:erase()
    self.answer, self.has_answered = nil, false
  elseif event.type == 'step' then
    self:end_answer()
    self.boxes, self.has_answered = {}, false
  elseif event.type == 'reasoning' then
    self:show_steps(event.steps)
  elseif event.type == 'thought' then
    self:fold_thought(event)
  elseif event.type == 'tool' then
    self:show_tool(event)
  elseif event.type == 'todos' then
    self:show_todos(event.todos)
  elseif event.type == 'question' then
    self:show_choices(event.choices)
  elseif event.type == 'phase' and event.line then
    local block = self.page:add(after(self:gap_before('status'), { blocks.status(event) }))
    table.insert(self.statuses, { block = block, event = event })
  elseif event.type == 'attached' then
    local block = assert(self.chat.sent)
    self.page:set(block, { blocks.attached(event.names) }, block.count)
  elseif event.type == 'notice' then
    self.page:add(after(self:gap_before('notice'), blocks.notice(event.level, event.text)))
  end
end

---The last status line stays as one quiet row, which unfolds to all of them and what they mean.
---@private
function ChatTurn:fold_statuses()
  local last, events, is_open = table.remove(self.statuses), {}, true
  if not last then
    return
  end
  for _, status in ipairs(self.statuses) do
    local following = self.page:block_at(status.block.first + status.block.count + 1)
    -- Reasoning has no gap of its own after a status line.
    local keeps_gap = following and vim.list_contains(self.chat.thoughts, following)
    self.page:set(status.block, keeps_gap and { {} } or {})
    table.insert(events, status.event)
  end
  table.insert(events, last.event)
  function last.block.toggle()
    is_open = not is_open
    self.page:set(last.block, after({ {} }, blocks.statuses(events, is_open)))
  end
  last.block.action = last.block.toggle
  last.block.toggle()
end

---@private
---@param result kognisant.TurnReport
function ChatTurn:say_it_ended(result)
  local outcome = result.error or result.proposal and 'Proposed: ' .. result.proposal.line or 'The chat turn has ended.'
  local message = require('kognisant.ui.text').clipped(require('kognisant.ui.text').one_line(self.message), 40)
  local where = self.session_id ~= self.chat.session_id and ('“%s”, in another session: '):format(message) or ''
  require('kognisant.ui.notify').say(result.error and 'error' or 'info', where .. outcome)
end

---@private
---@param level kognisant.Level
---@param sentence string
---@param can_retry boolean
function ChatTurn:show_stop(level, sentence, can_retry)
  local lines = after({ {} }, blocks.notice(level, sentence))
  if can_retry then
    table.insert(lines[#lines], { '  ' })
    vim.list_extend(lines[#lines], require('kognisant.ui.keys').hints({ { '<CR>', 'retry' } }))
  end
  self.page:add(lines, can_retry and function()
    self.chat:send('/retry')
  end or nil)
end

function ChatTurn:on_tick()
  vim.tbl_map(Worker.catch_up, self.workers)
  self.chat:show_status()
end

---@param result kognisant.TurnReport
---@param turn kognisant.Turn
function ChatTurn:on_end(result, turn)
  local has_joined_another = result.turnId ~= turn.id
  self.chat.cost_lines[self.session_id] = result.costLine or self.chat.cost_lines[self.session_id]
  if not self:is_shown() then
    return not has_joined_another and self:say_it_ended(result) or nil
  elseif has_joined_another then
    -- The turn that it joined may have ended first, and no proposal is offered while any message is unanswered.
    return self.chat:show_proposal()
  end
  self:end_answer()
  self:drop_choices()
  vim.tbl_map(Worker.finish, self.workers)
  -- A mistyped command began no turn, so it has none to go on with.
  local can_retry = #self.statuses > 0 or not result.command
  self:fold_statuses()
  self.sent.action = not result.command and self.chat:rewinding_to(turn.id) or nil
  self.chat.last_answer = result.text ~= '' and result.text or self.chat.last_answer
  if result.status == 'failed' then
    self:show_stop('error', result.error or 'The turn failed.', can_retry)
  elseif result.status == 'cancelled' then
    self:show_stop('info', 'Stopped.', can_retry)
  elseif result.command == 'clear' or (result.command == 'rewind' and self.message:find('%d')) then
    return self.chat:resume(self.session_id, result.text)
  elseif not self.has_answered then
    Stream.write(self.page, result.text, true)
  end
  for _, message in ipairs(result.notSent or {}) do
    self.page:add(blocks.not_sent(message))
  end
  self.chat:show_proposal(result.command == 'check')
  if not self.chat.panel:is_open() then
    self:say_it_ended(result)
  end
end

return ChatTurn
