-- Inline chat: the ways in which a turn starts at a place in a buffer.
local InlineTurn = require('kognisant.inline.turn_view')
local Place = require('kognisant.inline.place')
local prompt = require('kognisant.inline.prompt')
local turns = require('kognisant.turns')

local M = {}

---The newest conversation in each buffer.
---@type table<integer, kognisant.Thread>
local threads = {}

---@param thread kognisant.Thread
---@param message? string
---@param options kognisant.PromptOptions
local function converse(thread, message, options)
  local function send(typed)
    threads[thread.place.buf] = thread
    local params = { message = typed, sessionId = thread.session_id }
    turns.run(thread.project, 'kognisant/inline', params, InlineTurn.new(thread, typed), thread.place)
  end
  if message then
    send(message)
  else
    prompt.open(thread.project, thread.place, options, send)
    local likely = { sessionId = thread.session_id, focus = thread.place:focus(), inline = true }
    thread.project.connection:tell('kognisant/prefill', likely)
  end
end

---@param message? string
---@param lines? kognisant.LineRange
function M.ask(message, lines)
  local place = Place.here(lines)
  if not require('kognisant.project').file_of(place.buf) then
    return require('kognisant.ui.notify').warn('Inline chat needs a buffer with a file name.')
  end
  local project = require('kognisant.projects').started()
  if project then
    local thread = { project = project, place = place, session_id = turns.new_id() }
    converse(thread, message, { title = place:label(project), placeholder = 'Describe a change, or ask a question' })
  end
end

---@param session_id string
---@return kognisant.Thread? # The current buffer's, if it is that session's.
function M.thread_of(session_id)
  local thread = threads[vim.api.nvim_get_current_buf()]
  return thread and thread.session_id == session_id and thread.place:exists() and thread or nil
end

---@param thread? kognisant.Thread Without it, the current buffer's newest.
---@param message? string
---@return boolean has_begun
function M.follow_up(thread, message)
  thread = thread or threads[vim.api.nvim_get_current_buf()]
  if not (thread and thread.place:exists() and thread.project:holds(thread.place.buf)) then
    return false
  end
  vim.api.nvim_set_current_win(require('kognisant.ui.windows').showing(thread.place.buf) or 0)
  converse(thread, message, { title = 'Refine', placeholder = 'Say what to do differently, or ask more' })
  return true
end

---@param project kognisant.Project
---@param proposal kognisant.Proposal
---@param spot kognisant.Spot In the current buffer.
---@param comment? string
function M.revise(project, proposal, spot, comment)
  local place = Place.of_lines(vim.api.nvim_get_current_buf(), spot.first, spot.last)
  local function send(typed)
    local params = { proposalId = proposal.id, hunkId = spot.hunk.id, comment = typed ~= '' and typed or nil }
    local thread = { project = project, place = place, session_id = proposal.sessionId }
    turns.run(project, 'kognisant/revise', params, InlineTurn.new(thread, params.comment or 'Redo'))
  end
  if comment or spot.hunk.conflict then
    send(comment or '')
  else
    prompt.open(project, place, { title = 'Revise this hunk', placeholder = 'Say what to do differently' }, send)
  end
end

---@param project kognisant.Project
---@param started kognisant.TurnStarted
function M.on_code_action(project, started)
  local buf = started.uri and vim.uri_to_bufnr(started.uri) or vim.api.nvim_get_current_buf()
  vim.fn.bufload(buf)
  threads[buf] =
    { project = project, place = Place.of_lines(buf, (started.line or 0) + 1), session_id = started.sessionId }
  turns.follow(project, started.turnId, InlineTurn.new(threads[buf], started.message))
end

return M
