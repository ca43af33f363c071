local text = require('kognisant.ui.text')

local M = {}

---@param project kognisant.Project
---@return string?
local function phase_of(project)
  if #project.approvals > 0 then
    return 'approve?'
  end
  for _, turn in pairs(project.turns) do
    if turn.choices then
      return 'answer?'
    end
  end
  local _, turn = next(project.turns)
  return turn and (turn.phase or 'bootstrap')
end

---@param project kognisant.Project
---@return integer
local function pending_hunks(project)
  local count = 0
  for _, proposal in ipairs(project.proposals) do
    for _, file in ipairs(proposal.pipeline and {} or proposal.files) do
      count = count + #file.hunks
    end
  end
  return count
end

---@return string
function M.text()
  local project = require('kognisant.projects').of(0)
  if not project or not project.connection.client_id or not project.status.valence then
    return ''
  end
  local status, hunks = project.status, pending_hunks(project)
  local parts = { status.model or 'Kognisant', phase_of(project) }
  table.insert(parts, ('%+d'):format(status.valence))
  if hunks > 0 then
    table.insert(parts, text.counted(hunks, 'hunk'))
  end
  local waiting = require('kognisant.background').waiting(project)
  if #waiting > 0 then
    table.insert(parts, (#waiting == 1 and waiting[1].pipeline or #waiting .. ' proposals') .. ' waiting')
  end
  if (status.logCount or 0) > 0 then
    table.insert(parts, 'log ' .. status.logCount)
  end
  return text.for_bar(table.concat(parts, ' · '))
end

return M
