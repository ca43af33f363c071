-- Accepted edits: one undo step each, and saved if the buffer had nothing unsaved.
local M = {}

---Buffers to save once the server has seen the edit, with their 'changedtick' just after it.
---@type table<integer, integer>
local unsaved = {}

---@param buf integer
local function close_undo_step(buf)
  vim.api.nvim_buf_call(buf, function()
    vim.cmd('let &l:undolevels = &l:undolevels')
  end)
end

---@param buf integer
---@return boolean
local function holds_only_accepted_edits(buf)
  return not vim.bo[buf].modified or unsaved[buf] == vim.b[buf].changedtick
end

---@param edit lsp.WorkspaceEdit
local function apply(edit)
  for _, change in ipairs(edit.documentChanges or {}) do
    local buf = change.textDocument and vim.uri_to_bufnr(change.textDocument.uri)
    local should_save = false
    if buf then
      vim.fn.bufload(buf)
      vim.bo[buf].buflisted = true
      vim.b[buf].kognisant_edited = true -- Unloading it now would lose the undo step.
      require('kognisant.projects').attach(buf)
      should_save = holds_only_accepted_edits(buf)
      close_undo_step(buf)
    end
    vim.lsp.util.apply_workspace_edit({ documentChanges = { change } }, 'utf-8')
    if buf then
      unsaved[buf] = should_save and vim.b[buf].changedtick or nil
      close_undo_step(buf)
    end
  end
end

---@param params lsp.ApplyWorkspaceEditParams
---@return lsp.ApplyWorkspaceEditResult
function M.apply(params)
  local applied, fault = pcall(apply, params.edit)
  return { applied = applied, failureReason = not applied and tostring(fault):gsub('^.-:%d+: ', '') or nil }
end

---@param buf integer
---@param command string
local function write(buf, command)
  vim.api.nvim_buf_call(buf, function()
    local saved, fault = pcall(vim.api.nvim_command, command)
    close_undo_step(buf)
    if not saved then
      require('kognisant.ui.notify').warn(('%s was not saved: %s'):format(vim.fn.expand('%:.'), fault))
    end
  end)
end

---@param uris string[]
function M.save_files(uris)
  for _, uri in ipairs(uris) do
    write(vim.uri_to_bufnr(uri), 'silent update')
  end
end

---Not done with the edit itself: a formatter would change the text before the server has confirmed it.
function M.save()
  local ticks = unsaved
  unsaved = {}
  if not require('kognisant.config').options.save_on_accept then
    return
  end
  for buf, tick in pairs(ticks) do
    if vim.api.nvim_buf_is_loaded(buf) and vim.b[buf].changedtick == tick then
      -- Joined, so that the same `u` undoes what a formatter changes on saving.
      write(buf, 'undojoin | silent update')
    end
  end
end

return M
