-- Finding the server. A project's own folders are never searched, since a clone could ship a program.
local M = {}

local NAME = 'kognisant-lsp'

---The clone that this plugin is part of, which holds the server's source too.
---@return string
local function clone()
  local this_file = vim.fn.fnamemodify(debug.getinfo(1, 'S').source:sub(2), ':p')
  return vim.fn.fnamemodify(this_file, ':h:h:h:h:h:h')
end

---Only absolute ones: by a bare name, Windows would find a program in the current folder first.
---@return string[]
local function folders()
  local is_windows = vim.fn.has('win32') == 1
  local found = vim.split(vim.env.PATH or '', is_windows and ';' or ':')
  table.insert(found, clone() .. (is_windows and '/.venv/Scripts' or '/.venv/bin'))
  table.insert(found, vim.fs.normalize('~/.local/bin'))
  return vim.tbl_filter(function(folder)
    return folder:find('^[/\\]') ~= nil or folder:find('^%a:[/\\]') ~= nil
  end, found)
end

---@return string[]?
function M.find()
  local cmd = require('kognisant.config').options.cmd
  if cmd then
    return vim.fn.executable(cmd[1]) == 1 and cmd or nil
  end
  for _, folder in ipairs(folders()) do
    local program = vim.fn.exepath(vim.fs.joinpath(folder, NAME))
    if program ~= '' then
      return { program }
    end
  end
end

---@return string
function M.advice()
  local cmd = require('kognisant.config').options.cmd
  if cmd then
    return ('The option cmd names %s, which cannot be run.'):format(cmd[1])
  end
  local source = vim.fn.shellescape(clone() .. '[local]')
  return ('%s is not installed. Run one of:\nuv tool install %s\npipx install %s'):format(NAME, source, source)
end

return M
