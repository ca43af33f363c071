-- The pending proposals as the server last described them, and decisions on them.
local M = {}

---@alias kognisant.Verdict 'accept'|'reject'
---@alias kognisant.Scope 'hunk'|'file'|'all'

---@param project kognisant.Project
---@param session_id string
---@return kognisant.Proposal?
---@return integer? index
function M.of_session(project, session_id)
  for index, proposal in ipairs(project.proposals) do
    if proposal.sessionId == session_id then
      return proposal, index
    end
  end
end

---@param proposal kognisant.Proposal
---@param uri string?
---@return kognisant.File?
---@return integer? index
function M.file_in(proposal, uri)
  for index, file in ipairs(proposal.files) do
    if uri and vim.uri_to_fname(file.uri) == vim.uri_to_fname(uri) then
      return file, index
    end
  end
end

---@param project kognisant.Project
---@param proposal kognisant.Proposal
function M.put(project, proposal)
  local earlier, index = M.of_session(project, proposal.sessionId)
  if index then
    table.remove(project.proposals, index)
  end
  -- Typing keeps a proposal's id, and must not change which one is the newest.
  local place = earlier and earlier.id == proposal.id and index or 1
  -- A pipeline's never goes before the user's own, which `:Kognisant accept all` means.
  while proposal.pipeline and project.proposals[place] and not project.proposals[place].pipeline do
    place = place + 1
  end
  table.insert(project.proposals, place, proposal)
  project:show_proposals()
end

---@param project kognisant.Project
---@param session_id string
function M.remove(project, session_id)
  local _, index = M.of_session(project, session_id)
  if index then
    table.remove(project.proposals, index)
    project:show_proposals()
  end
end

---@param project kognisant.Project
---@param verdict kognisant.Verdict
---@param proposal kognisant.Proposal As the user saw it, so that a revision since makes this a no-op.
---@param hunks? kognisant.Hunk[] Without it, all.
function M.decide(project, verdict, proposal, hunks)
  local ids = hunks and vim.tbl_map(function(hunk)
    return hunk.id
  end, hunks)
  local method = verdict == 'accept' and 'kognisant/apply' or 'kognisant/reject'
  local params = { proposalId = proposal.id, hunkIds = ids, warns = verdict == 'accept' or nil }
  project.awaits_question = params.warns
  project.connection:ask(method, params, function(outcome)
    project.awaits_question = nil
    require('kognisant.server.edits').save()
    if outcome and #outcome.conflicts > 0 then
      local left = require('kognisant.ui.text').counted(#outcome.conflicts, 'hunk')
      require('kognisant.ui.notify').warn(left .. ' could not be applied: redo or reject what is left.')
    end
  end)
end

return M
