-- Running turns. Each one's events go to the view that started it.
local notify = require('kognisant.ui.notify')
local proposals = require('kognisant.proposals')

local M = {}

local FRAMES, FRAME_MS = { '⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏' }, 100

---@class kognisant.TurnView
---@field message? string
---@field session_id? string
---@field chat? kognisant.Chat Set if the chat shows it.
---@field on_event fun(self, event: kognisant.Event)
---@field on_worker fun(self, event: kognisant.Event) A worker's row, or what that worker does.
---@field on_tick fun(self, turn: kognisant.Turn)
---@field on_end fun(self, result: kognisant.TurnReport, turn: kognisant.Turn)

---@class kognisant.Turn
---@field id string
---@field view kognisant.TurnView
---@field started integer
---@field timer uv.uv_timer_t
---@field activity string
---@field phase? string
---@field questions integer How many wait for the user.
---@field choices? string[] Set while it waits for an answer to the model's question, which may offer none.
---@field todos? kognisant.Todo[]
---@field workers table<string, string> The state of each, in a swarm.

---@return string
function M.new_id()
  return (assert(vim.uv.random(6)):gsub('.', function(byte)
    return ('%02x'):format(byte:byte())
  end))
end

---@param turn kognisant.Turn
---@return string spinner
---@return string activity
function M.progress(turn)
  local elapsed = vim.uv.now() - turn.started
  local seconds = elapsed >= 2000 and (' %ds'):format(elapsed / 1000) or ''
  local activity = turn.questions > 0 and 'Waiting for your approval' or turn.activity
  return FRAMES[math.floor(elapsed / FRAME_MS) % #FRAMES + 1], activity .. '…' .. seconds
end

---@param project kognisant.Project
---@param id string
---@param view kognisant.TurnView
---@return kognisant.Turn
function M.follow(project, id, view)
  local turn = {
    id = id,
    view = view,
    started = vim.uv.now(),
    timer = assert(vim.uv.new_timer()),
    activity = 'Starting',
    questions = 0,
    workers = {},
  }
  project.turns[id] = turn
  local function tick()
    if project.turns[id] then
      view:on_tick(turn)
    end
  end
  turn.timer:start(0, FRAME_MS, vim.schedule_wrap(tick))
  return turn
end

---@param project kognisant.Project
---@param id string
---@param result kognisant.TurnReport
local function finish(project, id, result)
  local turn = project.turns[id]
  if not turn then
    return
  end
  project.turns[id] = nil
  turn.timer:close()
  require('kognisant.approvals').void(project, id)
  require('kognisant.server.edits').save()
  turn.view:on_end(result, turn)
  project:show_status()
  project:fetch_status()
end

---@param id string
---@param reason? string
---@return kognisant.TurnReport
local function failure_of(id, reason)
  return { turnId = id, status = 'failed', text = '', error = reason }
end

---@param project kognisant.Project
---@param method string
---@param params table
---@param view kognisant.TurnView
---@param place? kognisant.Place Its range is read only when the server is ready for it.
function M.run(project, method, params, view, place)
  local id = M.follow(project, M.new_id(), view).id
  project:sync_trust()
  local function full_params()
    return vim.tbl_extend('force', params, { turnId = id, focus = place and place:exists() and place:focus() or nil })
  end
  project.connection:request(method, full_params, function(result, failure)
    finish(project, id, result or failure_of(id, failure))
  end)
end

---@param project kognisant.Project
---@param result kognisant.TurnReport
function M.on_ended(project, result)
  finish(project, result.turnId, result)
end

---@param project kognisant.Project
---@param reason string
function M.fail_all(project, reason)
  for _, id in ipairs(vim.tbl_keys(project.turns)) do
    finish(project, id, failure_of(id, reason))
  end
end

---@param project kognisant.Project
---@param is_chosen? fun(view: kognisant.TurnView): boolean
function M.stop_all(project, is_chosen)
  for id, turn in pairs(project.turns) do
    if not is_chosen or is_chosen(turn.view) then
      project.connection:tell('kognisant/cancel', { turnId = id })
    end
  end
end

---@param event kognisant.Event
---@return string?
function M.activity_of(event)
  if event.type == 'progress' then
    return event.line
  elseif event.type == 'tool' then
    return event.state == 'writing' and 'Writing' or event.state == 'running' and event.title or 'Working'
  end
  return ({ phase = 'Working', step = 'Working', reasoning = 'Thinking', text = 'Writing' })[event.type]
end

---@param event kognisant.Event
---@return boolean
function M.ends_a_question(event)
  return event.type == 'step' or event.name == 'ask_user'
end

---@param turn kognisant.Turn
---@param row kognisant.Event
local function count_worker(turn, row)
  turn.workers[row.id] = row.state
  local states = vim.tbl_values(turn.workers)
  turn.activity = ('%d of %d tasks done'):format(vim.fn.count(states, 'done'), #states)
end

---@param project kognisant.Project
---@param event kognisant.Event
function M.on_event(project, event)
  local turn = project.turns[event.turnId or '']
  if event.type == 'proposal' then
    proposals.put(project, event.proposal)
  elseif event.type == 'proposalClosed' then
    proposals.remove(project, event.sessionId)
  elseif turn and (event.workerId or event.type == 'worker') then
    if event.type == 'worker' then
      count_worker(turn, event)
    end
    turn.view:on_worker(event)
  elseif turn then
    turn.activity = M.activity_of(event) or turn.activity
    if event.type == 'todos' then
      turn.todos = event.todos
    elseif event.type == 'question' or (turn.choices and M.ends_a_question(event)) then
      turn.choices = event.choices
      project:show_status()
    elseif event.type == 'phase' then
      turn.phase = event.phase
      project.status.model = event.model or project.status.model
      project.status.valence = event.valence or project.status.valence
      project:show_status()
    end
    turn.view:on_event(event)
  elseif event.type == 'notice' then
    notify.say(event.level, event.text)
    project:fetch_status()
  end
end

return M
