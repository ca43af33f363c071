-- A proposal's notes and check: how they look, and running the check again.
local keys = require('kognisant.ui.keys')
local text = require('kognisant.ui.text')

local M = {}

---@param check kognisant.Check
---@return kognisant.Chunk
local function verdict(check)
  local line = text.one_line(check.line)
  if check.passed == nil then
    return { '⚠ ' .. line, 'KognisantWarning' }
  end
  return check.passed and { '✓ ' .. line, 'KognisantPositive' } or { '✗ ' .. line, 'KognisantNegative' }
end

---@param proposal kognisant.Proposal
---@param line_of fun(check: kognisant.Check): kognisant.Line
---@return kognisant.Line[]
local function with_notes(proposal, line_of)
  local notes = vim.tbl_map(function(note)
    return { { '• ' .. text.one_line(note), 'KognisantMuted' } }
  end, proposal.notes)
  return vim.list_extend(notes, vim.tbl_map(line_of, proposal.checks))
end

---@param proposal kognisant.Proposal
---@return kognisant.Line[] # One for each note, and one for each check that ran.
function M.verdicts(proposal)
  return with_notes(proposal, function(check)
    return { verdict(check) }
  end)
end

---The same, with the key that checks again beside any that did not pass.
---@param proposal kognisant.Proposal
---@return kognisant.Line[]
function M.lines(proposal)
  return with_notes(proposal, function(check)
    local hint = check.passed and {} or vim.list_extend({ { '  ' } }, keys.hints({ { 'check', 'check again' } }))
    return vim.list_extend({ verdict(check) }, hint)
  end)
end

---@param proposal kognisant.Proposal
---@return string # Its summary, for where the check has a line of its own.
function M.left_out_of(proposal)
  local added, removed, conflicts = 0, 0, 0
  for _, file in ipairs(proposal.files) do
    added, removed = added + file.added, removed + file.removed
    for _, hunk in ipairs(file.hunks) do
      conflicts = conflicts + (hunk.conflict and 1 or 0)
    end
  end
  local subject = #proposal.files == 1 and proposal.files[1].path or text.counted(#proposal.files, 'file')
  local line = ('%s, +%d -%d'):format(subject, added, removed)
  if conflicts > 0 then
    line = line .. ', ' .. text.counted(conflicts, 'conflict')
  end
  return text.one_line(proposal.incomplete and line .. ' (incomplete)' or line)
end

---@param command? string
---@return string
function M.message(command)
  return vim.trim('/check ' .. (command or ''))
end

---Its progress shows at the cursor, and a failure's output in a float.
---@param project kognisant.Project
---@param proposal kognisant.Proposal
---@param command? string
function M.run(project, proposal, command)
  local thread =
    { project = project, place = require('kognisant.inline.place').here(), session_id = proposal.sessionId }
  local params = { message = M.message(command), sessionId = proposal.sessionId }
  local view = require('kognisant.inline.turn_view').new(thread, params.message)
  require('kognisant.turns').run(project, 'kognisant/turn', params, view)
end

return M
