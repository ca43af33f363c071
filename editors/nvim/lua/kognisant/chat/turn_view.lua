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

---@param chat kognisant.Chat
---@return kognisant.ChatTurn
function ChatTurn.new(chat)
  local fields = { chat = chat, page = chat.page, session_id = chat.session_id, boxes = {}, workers = {} }
  return setmetatable(fields, ChatTurn)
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

---@param event kognisant.Event
function ChatTurn:on_worker(event)
  if self.session_id ~= self.chat.session_id then
    return
  elseif event.type == 'worker' then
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
  if require('kognisant.turns').ends_a_question(event) then
    self:drop_choices()
  end
  if self.session_id ~= self.chat.session_id then
    if event.type == 'question' then
      require('kognisant.ui.notify').warn('A turn in another session waits for your answer. See :Kognisant sessions.')
    end
  elseif event.type == 'text' then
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
    self.page:add(after(self:gap_before('status'), { blocks.status(event) }))
  elseif event.type == 'notice' then
    self.page:add(after(self:gap_before('notice'), blocks.notice(event.level, event.text)))
  end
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
  if self.session_id ~= self.chat.session_id then
    return
  elseif has_joined_another then
    -- The turn that it joined may have ended first, and no proposal is offered while any message is unanswered.
    return self.chat:show_proposal()
  end
  self:end_answer()
  self:drop_choices()
  vim.tbl_map(Worker.finish, self.workers)
  if result.status == 'failed' then
    self.page:add(after({ {} }, blocks.notice('error', result.error or 'The turn failed.')))
  elseif result.status == 'cancelled' then
    self.page:add(after({ {} }, blocks.notice('info', 'Stopped. /retry goes on from here.')))
  elseif not self.has_answered then
    if result.command == 'clear' then
      self.chat:clear()
    end
    Stream.write(self.page, result.text, true)
  end
  for _, message in ipairs(result.notSent or {}) do
    self.page:add(blocks.not_sent(message))
  end
  self.chat:show_proposal(result.command == 'check')
  if not self.chat.panel:is_open() then
    local outcome = result.error
      or result.proposal and 'Proposed: ' .. result.proposal.line
      or 'The chat turn has ended.'
    require('kognisant.ui.notify').say(result.error and 'error' or 'info', outcome)
  end
end

return ChatTurn
