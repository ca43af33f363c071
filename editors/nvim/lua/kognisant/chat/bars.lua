-- The line over the transcript, and the one over the prompt.
local keys = require('kognisant.ui.keys')
local text = require('kognisant.ui.text')

local M = {}

---The list itself scrolls out of sight in a long turn.
---@param todos kognisant.Todo[]
---@return string
local function todo_in_hand(todos)
  for index, todo in ipairs(todos) do
    if todo.state == 'doing' then
      return ('· step %d of %d '):format(index, #todos)
    end
  end
  return ''
end

---@param status kognisant.Status
---@param turn? kognisant.Turn
---@return string
function M.over_transcript(status, turn)
  local valence = status.valence or 0
  local right = {
    { (status.mode == 'plan' and 'plan · ' or '') .. (status.model or '') .. ' ' },
    { ('%+d '):format(valence), require('kognisant.chat.blocks').valence_group(valence) },
  }
  local left = { { ' Kognisant ', 'KognisantTitle' }, { todo_in_hand(turn and turn.todos or {}) } }
  return text.bar(left) .. '%=%<' .. text.bar(right)
end

---@param turn? kognisant.Turn
---@param attachment? string
---@return string
function M.over_prompt(turn, attachment)
  if not turn then
    return text.bar({ { ' ' .. (attachment or 'No file in focus') } })
  end
  local spinner, activity = require('kognisant.turns').progress(turn)
  local left = text.bar({ { (' %s %s'):format(spinner, activity), 'KognisantProgress' } })
  return left .. '%<%=' .. text.bar(keys.footer({ { '<Esc>', 'stop' } }))
end

return M
