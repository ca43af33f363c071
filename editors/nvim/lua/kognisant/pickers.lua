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

---@param choices string[]
---@param on_choice fun(choice: string)
function M.answer(choices, on_choice)
  pick('reply', choices, tostring, on_choice)
end

---@param messages kognisant.TranscriptEntry[]
---@param on_choice fun(message: kognisant.TranscriptEntry)
function M.message(messages, on_choice)
  pick('message', messages, function(entry)
    return text.clipped(entry.text, 100)
  end, on_choice)
end

function M.session()
  local project = projects.current()
  project.connection:ask('kognisant/sessions', {}, function(result)
    pick('session', result.sessions, function(session)
      local states = (session.isRunning and '  (running)' or '')
        .. (session.hasProposal and '  (proposal pending)' or '')
      return ('%s  %s%s'):format(session.updatedAt:sub(1, 16):gsub('T', ' '), session.title, states)
    end, function(session)
      local chat = require('kognisant.chat').of(project)
      chat:resume(session.id)
      chat.panel:focus()
    end)
  end)
end

---@param project kognisant.Project
---@param argument string
local function run_model_command(project, argument)
  project.connection:ask('kognisant/turn', { message = '/model ' .. argument }, function(report)
    notify.say(report.error and 'error' or 'info', report.error or report.text)
    project:fetch_status()
  end)
end

---@param prompt string
---@param default? string
---@param on_answer fun(answer: string) Not called for an empty one.
local function ask(prompt, default, on_answer)
  vim.ui.input({ prompt = prompt .. ': ', default = default }, function(answer)
    if answer and answer:find('%S') then
      on_answer(vim.trim(answer))
    end
  end)
end

---The key stays in the environment, since Neovim has nowhere safe to keep one.
---@param project kognisant.Project
---@param providers kognisant.Provider[]
local function add_provider(project, providers)
  pick('provider', providers, function(provider)
    return ('%s  (%s is %s)'):format(provider.title, provider.keyVariable, provider.hasKey and 'set' or 'not set')
  end, function(provider)
    ask('Model', provider.defaultModel, function(name)
      local argument = ('add %s %s'):format(provider.name, name)
      if provider.baseUrl then
        return run_model_command(project, argument)
      end
      ask('Address', nil, function(address)
        run_model_command(project, ('%s %s %s'):format(argument, address, provider.keyVariable))
      end)
    end)
  end)
end

function M.model()
  local project = projects.current()
  project.connection:ask('kognisant/models', {}, function(result)
    local new_model = {}
    pick('model', vim.list_extend(result.models, { new_model }), function(model)
      if model == new_model then
        return '+ Add a hosted provider…'
      end
      local marks = (model.isLocal and '' or ', hosted') .. (model.isResting and ', resting' or '')
      local row = '%s %s  (%s, reliability %.2f%s)'
      return row:format(model.isCurrent and '●' or '○', model.name, model.place, model.reliability, marks)
    end, function(model)
      if model == new_model then
        return add_provider(project, result.providers)
      end
      run_model_command(project, model.name)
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
        return ('%s: %s'):format(proposal.pipeline or text.clipped(proposal.request, 50), proposal.line)
      end, open)
    end
  end)
end

return M
