-- One of a swarm's workers: a row that opens to its reasoning, text and tools.
local Box = require('kognisant.chat.box')
local blocks = require('kognisant.chat.blocks')
local markdown = require('kognisant.ui.markdown')
local text = require('kognisant.ui.text')

-- An open row is drawn whole, so only the end of a long story is kept.
local MOST_ENTRIES, MOST_TEXT_CHARACTERS = 60, 4000
local INDENT = '  │ '

---@class kognisant.WorkerEntry It has one of these.
---@field text? string
---@field steps? string[]
---@field box? kognisant.Box
---@field lines? kognisant.Line[]

---@class kognisant.Worker
---@field private chat kognisant.Chat
---@field package block kognisant.Block
---@field private row kognisant.Event
---@field private activity? string
---@field private entries kognisant.WorkerEntry[]
---@field private answer? kognisant.WorkerEntry
---@field private thinking? kognisant.WorkerEntry
---@field private boxes_by_line table<integer, kognisant.Box>
---@field private is_open boolean
---@field private is_stale boolean
local Worker = {}
Worker.__index = Worker

---@param chat kognisant.Chat
---@return kognisant.Worker
function Worker.new(chat)
  local fields = { chat = chat, entries = {}, boxes_by_line = {}, is_open = false, is_stale = false }
  local self = setmetatable(fields, Worker)
  self.block = chat.page:add({}, function()
    self:enter()
  end)
  function self.block.toggle()
    self:toggle()
  end
  return self
end

---The cursor goes to the heading, since the line that it was on may be gone.
function Worker:toggle()
  self.is_open = not self.is_open
  self:draw()
  if vim.api.nvim_get_current_buf() == self.chat.page.buf then
    vim.api.nvim_win_set_cursor(0, { self.block.first + 1, 0 })
  end
end

function Worker:enter()
  local box = self.boxes_by_line[vim.fn.line('.') - self.block.first]
  if box and box:has_output() then
    box:toggle()
    self:draw()
  elseif box and box.tool.uri then
    self.chat:jump_to(box.tool.uri, box.tool.line)
  else
    self:toggle()
  end
end

---@param row kognisant.Event
function Worker:show(row)
  self.row, self.activity = row, nil
  self:draw()
end

---@private
---@param entry kognisant.WorkerEntry
---@return kognisant.WorkerEntry
function Worker:add(entry)
  table.insert(self.entries, entry)
  if #self.entries > MOST_ENTRIES then
    table.remove(self.entries, 1)
    self.entries[1] = { lines = blocks.notice('info', '[earlier work left out]') }
  end
  return entry
end

---@private
---@param tool kognisant.Event
function Worker:hear_tool(tool)
  local entry = vim.iter(self.entries):rfind(function(each)
    return each.box and each.box.tool.callId == tool.callId
  end) or self:add({ box = Box.new() })
  entry.box:update(tool)
end

---It is drawn at the next `catch_up`, as several workers may be streaming at once.
---@param event kognisant.Event
function Worker:hear(event)
  if event.type == 'text' then
    self.answer = self.answer or self:add({ text = '' })
    local whole = self.answer.text .. text.clean(event.delta)
    local surplus = #whole > MOST_TEXT_CHARACTERS and vim.fn.strchars(whole) - MOST_TEXT_CHARACTERS or 0
    self.answer.text = surplus > 0 and '…' .. vim.fn.strcharpart(whole, surplus + 1) or whole
  elseif event.type == 'retract' and self.answer then
    self.answer.text, self.answer = nil, nil
  elseif event.type == 'step' then
    self.answer, self.thinking = nil, nil
  elseif event.type == 'reasoning' or event.type == 'thought' then
    local entry = self.thinking or self:add({ steps = {} })
    local steps = event.type == 'thought' and event.steps or vim.list_extend(entry.steps, event.steps)
    entry.steps = vim.list_slice(steps, math.max(1, #steps - MOST_ENTRIES + 1))
    entry.lines = { { { text.one_line(event.line or '💭 Thinking…'), 'KognisantReasoning' } } }
    self.thinking = event.type == 'reasoning' and entry or nil
  elseif event.type == 'tool' then
    self:hear_tool(event)
  elseif event.type == 'notice' then
    self:add({ lines = blocks.notice(event.level, event.text) })
  end
  self.activity, self.is_stale = require('kognisant.turns').activity_of(event) or self.activity, true
end

---@param answer string
---@return kognisant.Line[]
local function styled(answer)
  local lines, is_code = {}, false
  for _, line in ipairs(answer:find('%S') and text.lines(vim.trim(answer)) or {}) do
    if markdown.fence_in(line) then
      is_code = not is_code
    else
      table.insert(lines, is_code and { { line, 'KognisantInlineCode' } } or markdown.prose(line))
    end
  end
  return lines
end

---@private
function Worker:draw()
  local room = self.chat.panel:text_width()
  local lines = blocks.worker(self.row, self.activity, self.is_open, room)
  self.boxes_by_line, self.is_stale = {}, false
  for _, entry in ipairs(self.is_open and self.entries or {}) do
    local own = entry.box and entry.box:lines(room - vim.api.nvim_strwidth(INDENT))
      or entry.text and styled(entry.text)
      or vim.list_extend(vim.list_slice(entry.lines or {}), blocks.steps(entry.steps or {}, 0))
    for _, line in ipairs(own) do
      table.insert(lines, vim.list_extend({ { INDENT, 'KognisantBorder' } }, line))
      self.boxes_by_line[#lines] = entry.box
    end
  end
  self.chat.page:set(self.block, lines)
end

function Worker:catch_up()
  if self.is_stale then
    self:draw()
  end
end

---A server that died has not said what became of its workers.
function Worker:finish()
  if self.row.state == 'running' or self.row.state == 'waiting' then
    self:show(vim.tbl_extend('force', self.row, { state = 'failed', detail = 'stopped' }))
  end
  self:catch_up()
end

return Worker
