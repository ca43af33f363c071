-- A project's chat: the session that it shows, and what goes with the next message.
local ChatTurn = require('kognisant.chat.turn_view')
local Page = require('kognisant.ui.page')
local Panel = require('kognisant.chat.panel')
local Stream = require('kognisant.ui.stream')
local attachments = require('kognisant.chat.attachments')
local bars = require('kognisant.chat.bars')
local blocks = require('kognisant.chat.blocks')
local input = require('kognisant.ui.input')
local proposals = require('kognisant.proposals')
local turns = require('kognisant.turns')
local windows = require('kognisant.ui.windows')

---@type table<string, kognisant.Decision>
local DECISIONS = { y = 'once', a = 'always', n = 'deny', s = 'accept' }

---@class kognisant.Chat
---@field project kognisant.Project
---@field session_id string Chosen here, so that it outlives a server.
---@field page kognisant.Page
---@field panel kognisant.Panel
---@field thoughts kognisant.Block[]
---@field command? { block: kognisant.Block, is_running: boolean } The newest box that has output.
---@field cost_lines table<string, string> By session, as its last turn gave it.
---@field selection? kognisant.Place
---@field attachments kognisant.Attachment[] For the next message, as are `images`.
---@field images kognisant.Image[]
---@field is_loading? boolean The session's stored transcript has not come yet.
---@field private held string[] Messages that wait for it, since it would wipe a quick answer.
---@field last_answer? string
---@field sent? kognisant.Block The newest message.
---@field private offer? { block: kognisant.Block, id: string } Where the pending proposal is shown.
local Chat = {}
Chat.__index = Chat

---@param project kognisant.Project
---@return kognisant.Chat
function Chat.new(project)
  local self = setmetatable({ project = project, session_id = turns.new_id(), cost_lines = {} }, Chat)
  self.attachments, self.images, self.held = {}, {}, {}
  self.page = Page.new(windows.scratch('kognisant-chat', project), true)
  local prompt = input.new(project, function(message)
    self:send(message)
  end, function()
    self.panel:fit_prompt()
  end)
  self.panel = Panel.new(self.page, prompt)
  function self.panel.on_open()
    self:show_status()
  end
  vim.api.nvim_create_autocmd('BufEnter', { buffer = prompt, callback = self.panel.on_open })
  vim.api.nvim_create_autocmd('InsertEnter', {
    buffer = prompt,
    callback = function()
      self:prefill()
    end,
  })
  require('kognisant.chat.controls').bind(self)
  self:clear()
  return self
end

---@return boolean
function Chat:has_its_buffers()
  return self.page:is_intact() and vim.api.nvim_buf_is_loaded(self.panel.prompt)
end

function Chat:clear()
  self.thoughts, self.command, self.offer, self.last_answer = {}, nil, nil, nil
  self.page:clear()
  self.page:add(blocks.key_hints())
end

---Shows a session: what is stored of it, then its running turns, and every question that waits.
---@param session_id string
---@param remark? string To show after what is stored.
function Chat:resume(session_id, remark)
  self.session_id, self.is_loading = session_id, true
  self:clear()
  self.project:fetch_status()
  self.project.connection:request('kognisant/session', { sessionId = session_id }, function(transcript)
    if self.session_id ~= session_id or not self.is_loading then
      return
    end
    self.is_loading = nil
    self:clear()
    for _, entry in ipairs(transcript and transcript.entries or {}) do
      self:show_stored(entry)
    end
    if remark then
      Stream.write(self.page, remark, true)
    end
    for _, turn in ipairs(self:running_turns()) do
      (turn.view --[[@as kognisant.ChatTurn]]):show_again(self)
    end
    self:show_proposal()
    for _, approval in ipairs(self.project.approvals) do
      approval.show_outcome = self:show_question(approval.question)
    end
    local held = self.held
    self.held = {}
    for _, message in ipairs(held) do
      self:send(message)
    end
  end)
end

---@private
---@param entry kognisant.TranscriptEntry
function Chat:show_stored(entry)
  if entry.role == 'assistant' or entry.role == 'stopped' then
    Stream.write(self.page, entry.text, true)
    self.last_answer = entry.text
  end
  if entry.role ~= 'assistant' then
    self.page:add(blocks.past_entry(entry), entry.turnId and self:rewinding_to(entry.turnId))
  end
end

---@param turn_id string
---@return fun()
function Chat:rewinding_to(turn_id)
  return function()
    require('kognisant.chat.history').offer_rewind(self, turn_id)
  end
end

---@private
---@return kognisant.Turn[] # Those of its session, oldest first.
function Chat:running_turns()
  local running = vim.tbl_filter(function(turn)
    return turn.view.chat ~= nil and turn.view.session_id == self.session_id
  end, vim.tbl_values(self.project.turns))
  table.sort(running, function(one, other)
    return one.started < other.started
  end)
  return running
end

---@private
---@return kognisant.Turn? # The oldest, which later messages join.
function Chat:running_turn()
  return self:running_turns()[1]
end

---@private
---@return table? focus
---@return string? label
function Chat:focus()
  if self.selection and self.selection:exists() then
    return self.selection:focus(), self.selection:label(self.project)
  end
  local win = windows.for_code()
  local buf = win and vim.api.nvim_win_get_buf(win)
  if buf and self.project:holds(buf) then
    return { uri = vim.uri_from_bufnr(buf) }, vim.fs.relpath(self.project.root, vim.api.nvim_buf_get_name(buf))
  end
end

function Chat:prefill()
  self.project.connection:tell('kognisant/prefill', { sessionId = self.session_id, focus = (self:focus()) })
end

---@param message string An empty one takes up whatever is waiting for the user.
function Chat:send(message)
  local choices = (self:running_turn() or {}).choices
  if #self.project.approvals > 0 and (message == '' or DECISIONS[message]) then
    return require('kognisant.approvals').answer(self.project, DECISIONS[message])
  elseif message == '' and choices then
    return require('kognisant.pickers').answer(choices, function(choice)
      self:send(choice)
    end)
  elseif message == '' then
    return self.offer and self.offer.block.action()
  elseif not self:has_its_buffers() then
    return require('kognisant.chat').of(self.project):send(message)
  elseif self.is_loading then
    return table.insert(self.held, message)
  end
  local focus, label = self:focus()
  local selection = self.selection
  local view = ChatTurn.new(self, message, selection and label)
  local params = { message = message, sessionId = self.session_id, focus = focus, images = self.images }
  params.attachments = vim.list_extend(self.attachments, { attachments.named_in(message) })
  self.selection, self.attachments, self.images = nil, {}, {}
  self.panel:open()
  turns.run(self.project, 'kognisant/turn', params, view, selection)
end

function Chat:stop()
  turns.stop_all(self.project, function(view)
    return view --[[@as kognisant.ChatTurn]].chat == self
      and view --[[@as kognisant.ChatTurn]].session_id == self.session_id
  end)
end

---@param verdict kognisant.Verdict
function Chat:decide(verdict)
  local proposal = proposals.of_session(self.project, self.session_id)
  if proposal then
    proposals.decide(self.project, verdict, proposal)
  end
end

---@param uri string
---@param line? integer From 0.
function Chat:jump_to(uri, line)
  require('kognisant.places').open(self.project, uri, line)
end

function Chat:show_status()
  if not self:has_its_buffers() then
    return
  end
  local turn = self:running_turn()
  Panel.set_bar(self.page.buf, bars.over_transcript(self.project.status, turn))
  local names = { (select(2, self:focus())) }
  for _, attachment in ipairs(self.attachments) do
    table.insert(names, attachment.name)
  end
  vim.list_extend(names, { #self.images > 0 and require('kognisant.ui.text').counted(#self.images, 'image') or nil })
  Panel.set_bar(self.panel.prompt, bars.over_prompt(turn, names[1] and table.concat(names, ' + ')))
  local approvals = require('kognisant.approvals')
  local approval = approvals.current(self.project)
  local hint = approval and 'Answer with ' .. approvals.keys_of(approval.question)
    or turn and turn.choices and 'Type your answer' .. (#turn.choices > 0 and ', or <CR> to choose' or '')
    or turn and next(turn.workers) and 'A message waits until the swarm is done'
    or turn and 'Add to the running turn'
    or self.offer and 'Ask for changes, or <CR> to review'
    or 'Ask, or describe a change'
  local cost = self.cost_lines[self.session_id]
  hint = cost and hint .. '\n' .. cost or hint
  if hint ~= vim.b[self.panel.prompt].kognisant_placeholder then
    input.show_placeholder(self.panel.prompt, hint)
  end
end

---@param moves_to_end? boolean
function Chat:show_proposal(moves_to_end)
  local proposal, offer = proposals.of_session(self.project, self.session_id), self.offer
  if offer and proposal and moves_to_end then
    self.page:set(offer.block, {})
    self.offer = nil
  elseif offer and proposal and proposal.id == offer.id then
    return self.page:set(offer.block, blocks.proposal(proposal))
  elseif offer then
    self.page:set(offer.block, blocks.past_proposal(proposal and 'revised' or 'settled'))
    offer.block.action, self.offer = nil, nil
  end
  if proposal and not self:running_turn() then
    local block = self.page:add(blocks.proposal(proposal), function()
      require('kognisant.review').open(self.project, proposal.sessionId)
    end)
    self.offer = { block = block, id = proposal.id }
  end
end

---Opens the chat for something that waits, and leaves the cursor where it is.
---@param warning string Shown instead from the command-line window, where no window can open.
function Chat:reveal(warning)
  if not pcall(self.panel.open, self.panel) then
    require('kognisant.ui.notify').warn(warning)
  end
end

---@param question kognisant.Question
---@return fun(outcome: kognisant.Decision|'void') show_outcome
function Chat:show_question(question)
  local turn = self.project.turns[question.turnId or '']
  local view = turn and turn.view --[[@as kognisant.ChatTurn]]
  local elsewhere = view and view.session_id ~= self.session_id and view.message or nil
  local block = self.page:add(blocks.question(question, nil, elsewhere), function()
    require('kognisant.approvals').answer(self.project)
  end)
  self:reveal(question.title .. ' Answer with :Kognisant approve.')
  return function(outcome)
    block.action = nil
    self.page:set(block, blocks.question(question, outcome, elsewhere))
  end
end

return Chat
