-- The chat's stored sessions: going back in one, renaming it and deleting it.
local notify = require('kognisant.ui.notify')
local text = require('kognisant.ui.text')

local M = {}

local REWIND, FORK = 'Rewind to here and edit', 'Fork from here'

---@param chat kognisant.Chat
---@param turn_id string
---@param forks boolean
local function go_back(chat, turn_id, forks)
  local project, params = chat.project, { sessionId = chat.session_id, turnId = turn_id, fork = forks }
  project.awaits_question = true
  project.connection:request('kognisant/rewind', params, function(rewound, failure)
    project.awaits_question = nil
    require('kognisant.server.edits').save()
    if not rewound then
      return notify.error(failure or 'The rewind failed.')
    end
    chat:resume(rewound.sessionId, rewound.text)
    require('kognisant.ui.input').put_first(chat.panel.prompt, rewound.message)
    chat.panel:focus()
  end)
end

---@param chat kognisant.Chat
---@param turn_id string The one that the message began.
function M.offer_rewind(chat, turn_id)
  local options = { prompt = 'Go back to this message?', kind = 'kognisant.rewind', format_item = tostring }
  vim.ui.select({ REWIND, FORK }, options, function(choice)
    if choice then
      go_back(chat, turn_id, choice == FORK)
    end
  end)
end

---@param chat kognisant.Chat
function M.pick_message(chat)
  chat.project.connection:ask('kognisant/session', { sessionId = chat.session_id }, function(transcript)
    local messages = vim.iter(transcript.entries):rev():filter(function(entry)
      return entry.turnId ~= nil
    end)
    require('kognisant.pickers').message(messages:totable(), function(entry)
      M.offer_rewind(chat, entry.turnId)
    end)
  end)
end

---@param chat kognisant.Chat
---@param title? string Without it, the user is asked.
function M.rename(chat, title)
  local function rename(chosen)
    if chosen and chosen:find('%S') then
      chat.project.connection:ask('kognisant/renameSession', { sessionId = chat.session_id, title = chosen }, function()
        notify.info('The session is now called ' .. text.one_line(chosen) .. '.')
      end)
    end
  end
  if title then
    return rename(title)
  end
  vim.ui.input({ prompt = "The session's new title: " }, rename)
end

---@param chat kognisant.Chat
function M.delete(chat)
  local session_id = chat.session_id
  local is_pending = require('kognisant.proposals').of_session(chat.project, session_id)
  local prompt = ('Delete this session%s?'):format(is_pending and ' and its pending proposal' or '')
  vim.ui.select(
    { 'No', 'Yes' },
    { prompt = prompt, kind = 'kognisant.approval', format_item = tostring },
    function(choice)
      if choice == 'Yes' then
        chat.project.connection:ask('kognisant/deleteSession', { sessionId = session_id }, function()
          chat:resume(require('kognisant.turns').new_id(), 'The session is deleted.')
        end)
      end
    end
  )
end

return M
