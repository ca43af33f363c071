-- The server's questions. They wait in the chat, since a dialog would catch keys meant for a buffer.
local M = {}

---@class kognisant.Approval
---@field question kognisant.Question
---@field show_outcome fun(outcome: kognisant.Decision|'void')
---@field settle fun(outcome: kognisant.Decision|'void')

---@param question kognisant.Question
---@return { decision: kognisant.Decision, key: string, label: string }[]
function M.choices(question)
  if question.accept then
    return {
      { decision = 'deny', key = 'n', label = 'Run without' },
      { decision = 'accept', key = 's', label = question.accept },
    }
  end
  local choices = {
    { decision = 'once', key = 'y', label = 'Allow once' },
    { decision = 'deny', key = 'n', label = 'Deny' },
  }
  if question.always then
    local covered = require('kognisant.ui.text').one_line(question.always)
    table.insert(choices, 2, { decision = 'always', key = 'a', label = 'Always allow ' .. covered })
  end
  return choices
end

---The one that an answer is for. A turn's comes before a pipeline's, which may have scrolled away long ago.
---@param project kognisant.Project
---@return kognisant.Approval?
function M.current(project)
  return vim.iter(project.approvals):find(function(approval)
    return approval.question.turnId ~= nil
  end) or project.approvals[1]
end

---@param question kognisant.Question
---@return string keys Such as `y, a or n`.
function M.keys_of(question)
  local keys = vim.tbl_map(function(choice)
    return choice.key
  end, M.choices(question))
  return table.concat(keys, ', ', 1, #keys - 1) .. ' or ' .. keys[#keys]
end

---@param question kognisant.Question
---@param decision kognisant.Decision
---@return boolean
local function is_offered(question, decision)
  return vim.iter(M.choices(question)):any(function(choice)
    return choice.decision == decision
  end)
end

---Asks in a dialog, for a question that the user's own key has just raised.
---@param question kognisant.Question
---@return kognisant.Decision
local function ask_at_once(question)
  local request = coroutine.running()
  local prompt = require('kognisant.ui.text').one_line(('%s %s'):format(question.title, question.detail))
  vim.schedule(function()
    local options = { prompt = prompt, kind = 'kognisant.approval', format_item = tostring }
    vim.ui.select({ 'No', 'Yes' }, options, function(choice)
      coroutine.resume(request, choice == 'Yes' and 'once' or 'deny')
    end)
  end)
  return coroutine.yield()
end

---Runs in the coroutine that Neovim gives a server's request, and yields until the user decides.
---@param project kognisant.Project
---@param question kognisant.Question
---@return { decision: kognisant.Decision }
function M.on_question(project, question)
  if project.awaits_question and question.kind == 'question' and not question.turnId then
    return { decision = ask_at_once(question) }
  end
  local request, turn = coroutine.running(), project.turns[question.turnId or '']
  local approval = { question = question, show_outcome = require('kognisant.chat').of(project):show_question(question) }
  function approval.settle(outcome)
    local index = vim.iter(ipairs(project.approvals)):find(function(_, each)
      return each == approval
    end)
    if index then
      table.remove(project.approvals, index)
      if turn then
        turn.questions = turn.questions - 1
      end
      approval.show_outcome(outcome)
      project:show_status()
      coroutine.resume(request, outcome == 'void' and 'deny' or outcome)
    end
  end
  table.insert(project.approvals, approval)
  if turn then
    turn.questions = turn.questions + 1
  end
  project:show_status()
  return { decision = coroutine.yield() }
end

---@param project kognisant.Project
---@param decision? kognisant.Decision Without it, the user picks one.
function M.answer(project, decision)
  local approval = M.current(project)
  if not approval then
    require('kognisant.ui.notify').info('Nothing is waiting for approval.')
  elseif decision and is_offered(approval.question, decision) then
    approval.settle(decision)
  elseif decision == 'always' and not approval.question.accept then
    approval.settle('once')
  elseif decision then
    require('kognisant.ui.notify').info(('Answer this one with %s.'):format(M.keys_of(approval.question)))
  else
    vim.ui.select(M.choices(approval.question), {
      prompt = require('kognisant.ui.text').one_line(approval.question.title),
      kind = 'kognisant.approval',
      format_item = function(choice)
        return choice.label
      end,
    }, function(choice)
      if choice then
        approval.settle(choice.decision)
      end
    end)
  end
end

---@param project kognisant.Project
---@param turn_id? string Without it, every question.
function M.void(project, turn_id)
  for _, approval in ipairs(vim.list_slice(project.approvals)) do
    if not turn_id or approval.question.turnId == turn_id then
      approval.settle('void')
    end
  end
end

return M
