-- The offer to fix errors that appeared after an accept.
local notify = require('kognisant.ui.notify')

local M = {}

---The message that takes up each project's last offer.
---@type table<string, string>
local offers = {}

---@param project kognisant.Project
---@param errors { summary: string, message: string }
function M.offer(project, errors)
  offers[project.root] = errors.message
  notify.warn(errors.summary .. ' To fix: :Kognisant errors')
end

---@param project kognisant.Project
function M.take(project)
  local message = offers[project.root]
  offers[project.root] = nil
  if message then
    require('kognisant.chat').of(project):send(message)
  else
    notify.info('No new errors are waiting to be fixed.')
  end
end

return M
