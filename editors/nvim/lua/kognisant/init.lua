-- The public functions. Every other module is private.
local M = {}

---@return kognisant.Chat
local function chat_at_hand()
  return require('kognisant.chat').of(require('kognisant.projects').current())
end

---Optional: the plugin works with its defaults.
---@param options? table See `:help kognisant-options`.
function M.setup(options)
  require('kognisant.config').set(options or {})
  -- A plugin manager does not source a subfolder that joined 'runtimepath' late.
  vim.cmd.runtime('plugin/kognisant.lua')
  if package.loaded['kognisant.projects'] then
    require('kognisant.projects').send_settings()
  end
end

---Ask about, or change, the selection or the code at the cursor.
---@param message? string Without it, a prompt opens.
---@param lines? kognisant.LineRange
function M.inline(message, lines)
  require('kognisant.inline').ask(message, lines)
end

---Open the chat. A selection goes with the next message.
---@param message? string Sent at once, with the cursor left where it is.
---@param lines? kognisant.LineRange
function M.chat(message, lines)
  require('kognisant.chat').open(message, lines)
end

function M.toggle()
  require('kognisant.chat').toggle()
end

function M.new_session()
  require('kognisant.chat').new_session()
end

function M.review()
  require('kognisant.pickers').proposal()
end

---@param scope? kognisant.Scope Without it: the hunk in a review, the file in a buffer, and all in the chat.
function M.accept(scope)
  require('kognisant.decide').settle('accept', scope)
end

---@param scope? kognisant.Scope
function M.reject(scope)
  require('kognisant.decide').settle('reject', scope)
end

---Have the change at the cursor revised, or redone if it is in conflict.
---@param comment? string Without it, a prompt opens.
function M.refine(comment)
  require('kognisant.decide').refine(comment)
end

---Run the project's check on the proposal at hand.
---@param command? string Without it, the `check_command`, the last one or the project's usual one.
function M.check(command)
  require('kognisant.decide').check(command)
end

---Have the failing tests fixed, in the chat.
---@param command? string
function M.fix(command)
  M.chat(vim.trim('/fix ' .. (command or '')))
end

---List the pipelines and their health in the chat.
---@param arguments? string Those of `/jobs`, such as `add keep_green`.
function M.jobs(arguments)
  M.chat(vim.trim('/jobs ' .. (arguments or '')))
end

---Open the inspector in the browser.
function M.inspector()
  require('kognisant.inspector').open()
end

---Answer the question that a turn is waiting on.
---@param decision? kognisant.Decision Without it, a picker opens.
function M.approve(decision)
  require('kognisant.approvals').answer(require('kognisant.projects').current(), decision)
end

---Have the errors that appeared after the last accept fixed.
function M.fix_errors()
  require('kognisant.knowledge.new_errors').take(require('kognisant.projects').current())
end

---Cancel the project's running turns.
function M.stop()
  require('kognisant.turns').stop_all(require('kognisant.projects').current())
end

function M.sessions()
  require('kognisant.pickers').session()
end

---Go back to an earlier message of the chat, or fork from it.
function M.rewind()
  require('kognisant.chat.history').pick_message(chat_at_hand())
end

---@param title? string Without it, a prompt opens.
function M.rename_session(title)
  require('kognisant.chat.history').rename(chat_at_hand(), title)
end

function M.delete_session()
  require('kognisant.chat.history').delete(chat_at_hand())
end

---Attach an image to the next message.
---@param path? string Without it, the clipboard's.
function M.image(path)
  require('kognisant.chat').attach_image(path)
end

---Write a commit message into this `gitcommit` buffer, or else yank it.
function M.commit_message()
  require('kognisant.commit_message').write()
end

function M.models()
  require('kognisant.pickers').model()
end

---The model, phase, valence, pending hunks, waiting pipelines and log count. Empty until a server runs.
---@return string
function M.statusline()
  return package.loaded['kognisant.projects'] and require('kognisant.statusline').text() or ''
end

return M
