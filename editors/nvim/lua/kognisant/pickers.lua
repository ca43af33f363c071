local notify = require('kognisant.ui.notify')
local projects = require('kognisant.projects')
local text = require('kognisant.ui.text')

local M = {}

---@generic T
---@param noun string
---@param items T[]
---@param describe fun(item: T): string
---@param on_choice fun(item: T)
local function pick(noun, items, describe, on_choice)
  if #items == 0 then
    return notify.info(('There is no %s to choose.'):format(noun))
  end
  vim.ui.select(items, {
    prompt = 'Choose a ' .. noun,
    kind = 'kognisant.' .. noun,
    format_item = function(item)
      return text.one_line(describe(item))
    end,
  }, function(item)
    if item then
      on_choice(item)
    end
  end)
end

function M.session()
  local project = projects.current()
  project.connection:ask('kognisant/sessions', {}, function(result)
    pick('session', result.sessions, function(session)
      return ('%s  %s'):format(session.updatedAt:sub(1, 16):gsub('T', ' '), session.title)
    end, function(session)
      local chat = require('kognisant.chat').of(project)
      chat:resume(session.id)
      chat.panel:focus()
    end)
  end)
end

function M.model()
  local project = projects.current()
  project.connection:ask('kognisant/models', {}, function(result)
    pick('model', result.models, function(model)
      local marks = (model.isLocal and '' or ', hosted') .. (model.isResting and ', resting' or '')
      local row = '%s %s  (%s, reliability %.2f%s)'
      return row:format(model.isCurrent and '●' or '○', model.name, model.place, model.reliability, marks)
    end, function(model)
      project.connection:ask('kognisant/turn', { message = '/model ' .. model.name }, function(switch)
        notify.say(switch.error and 'error' or 'info', switch.error or switch.text)
        project:fetch_status()
      end)
    end)
  end)
end

function M.proposal()
  local project = projects.started()
  if not project then
    return
  end
  local function open(proposal)
    require('kognisant.review').open(project, proposal.sessionId)
  end
  -- Asked afresh, since the server may only just have started.
  project.connection:ask('kognisant/status', {}, function(status)
    if #status.proposals == 0 then
      notify.info('No proposal is pending.')
    elseif #status.proposals == 1 then
      open(status.proposals[1])
    else
      pick('proposal', status.proposals, function(proposal)
        return (proposal.pipeline and proposal.pipeline .. ': ' or '') .. proposal.line
      end, open)
    end
  end)
end

return M
