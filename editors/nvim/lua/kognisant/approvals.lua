-- The server's questions. They wait in the chat, since a dialog would catch keys meant for a buffer.
local M = {}

---@class kognisant.Approval
---@field question kognisant.Question
---@field settle fun(outcome: kognisant.Decision|'void')

---@type { decision: kognisant.Decision, label: string }[]
local CHOICES = {
  { decision = 'once', label = 'Allow once' },
  { decision = 'always', label = 'Always allow' },
  { decision = 'deny', label = 'Deny' },
}

---Runs in the coroutine that Neovim gives a server's request, and yields until the user decides.
---@param project kognisant.Project
---@param question kognisant.Question
---@return { decision: kognisant.Decision }
function M.on_question(project, question)
  local request, turn = coroutine.running(), project.turns[question.turnId or '']
  local show_outcome = require('kognisant.chat').of(project):show_question(question)
  local approval = { question = question }
  function approval.settle(outcome)
    local index = vim.iter(ipairs(project.approvals)):find(function(_, each)
      return each == approval
    end)
    if index then
      table.remove(project.approvals, index)
      if turn then
        turn.questions = turn.questions - 1
      end
      show_outcome(outcome)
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
  local approval = project.approvals[1]
  if not approval then
    require('kognisant.ui.notify').info('Nothing is waiting for approval.')
  elseif decision then
    approval.settle(decision)
  else
    vim.ui.select(CHOICES, {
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
