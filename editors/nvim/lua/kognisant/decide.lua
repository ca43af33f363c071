-- Accept, reject, refine and check as commands: what they apply to depends on where the cursor is.
local notify = require('kognisant.ui.notify')
local preview = require('kognisant.inline.preview')
local proposals = require('kognisant.proposals')
local review = require('kognisant.review')

local M = {}

---@param verdict kognisant.Verdict
---@param scope? kognisant.Scope
function M.settle(verdict, scope)
  local active, project = review.active(), require('kognisant.projects').current()
  local in_chat = project.chat and vim.b.kognisant_root and proposals.of_session(project, project.chat.session_id)
  if active then
    active:decide(verdict, scope or 'hunk')
  elseif preview.is_shown() then
    preview.decide(verdict, scope or 'file')
  elseif #project.proposals == 0 then
    notify.info('No proposal is pending.')
  elseif scope == 'all' or (in_chat and not scope) then
    proposals.decide(project, verdict, in_chat or project.proposals[1])
  else
    notify.info(('Nothing is proposed here. Use :Kognisant review, or :Kognisant %s all.'):format(verdict))
  end
end

---@param comment? string
function M.refine(comment)
  local active = review.active()
  if active then
    active:comment(comment)
  elseif preview.is_shown() then
    preview.refine(comment)
  elseif not require('kognisant.inline').follow_up(nil, comment) then
    notify.info('There is nothing to refine here.')
  end
end

---@param command? string
function M.check(command)
  local checks, active, project = require('kognisant.checks'), review.active(), require('kognisant.projects').current()
  if active then
    active:check(command)
  elseif preview.is_shown() then
    preview.check(command)
  elseif #project.proposals == 0 then
    notify.info('No proposal is pending.')
  elseif project.chat and proposals.of_session(project, project.chat.session_id) then
    project.chat:send(checks.message(command))
  else
    checks.run(project, project.proposals[1], command)
  end
end

return M
