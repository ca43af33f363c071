-- Opening what an answer names: a file and a line, or a web address.
local windows = require('kognisant.ui.windows')

local M = {}

---It opens in a window for code, so the chat keeps its own.
---@param project kognisant.Project
---@param uri string
---@param line? integer From 0.
function M.open(project, uri, line)
  local proposals = require('kognisant.proposals')
  local creating = not vim.uv.fs_stat(vim.uri_to_fname(uri))
    and vim.iter(project.proposals):find(function(proposal)
      return proposals.file_in(proposal, uri) ~= nil
    end)
  if creating then
    return require('kognisant.review').open(project, creating.sessionId, uri)
  end
  local buf = vim.uri_to_bufnr(uri)
  local win = windows.showing(buf)
    or windows.for_code()
    or vim.api.nvim_open_win(buf, false, { split = 'left', win = -1 })
  vim.api.nvim_set_current_win(win)
  vim.cmd("normal! m'")
  vim.bo[buf].buflisted = true
  windows.show(win, buf)
  if line then
    windows.go_to(win, line + 1)
  end
end

---@return boolean
function M.is_at_cursor()
  local word = vim.fn.expand('<cWORD>')
  return (word:find('https?://') or word:find('%w%.%a%w*:%d')) ~= nil
end

---@param project kognisant.Project
function M.open_at_cursor(project)
  local word = vim.fn.expand('<cWORD>')
  local address = word:match('https?://[^%s<>()`"]*[%w/]')
  if address then
    local _, failure = vim.ui.open(address)
    return failure and require('kognisant.ui.notify').warn(failure)
  end
  project.connection:ask('kognisant/place', { text = word }, function(place)
    if place.uri then
      M.open(project, place.uri, place.line)
    else
      require('kognisant.ui.notify').info(('No one file of this project is called %s.'):format(word))
    end
  end)
end

return M
