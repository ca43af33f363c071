local M = {}

---@class kognisant.Options
---@field cmd? string[]
---@field provider? string|table
local defaults = {
  autostart = true,
  root_markers = { '.git', '.kognisant' },
  save_on_accept = true,
  ---@type table<string, any>
  settings = {},
  chat = { side = 'right', width = 0.4 },
  ---@type table<string, string|false>
  keys = {
    accept = '<CR>',
    reject = '<BS>',
    refine = '+',
    check = 'gC',
    accept_file = 'g<CR>',
    reject_file = 'g<BS>',
    accept_all = 'gA',
    reject_all = 'gX',
    next_hunk = ']c',
    previous_hunk = '[c',
    stop = '<C-c>',
    reasoning = '<Tab>',
    close = 'q',
  },
}

M.options = defaults

---@param name string With its section, as in `chat.width`.
---@param value any
---@param default any
---@return string?
local function fault_in(name, value, default)
  local wanted = name == 'cmd' and 'table' or type(default)
  if name == 'provider' then
    local provider = type(value) == 'table' and value[1] or value
    return type(provider) ~= 'string' and "it must be a provider's name, or a table that starts with one" or nil
  elseif wanted == 'nil' then
    return 'there is no such option'
  elseif type(value) ~= wanted and not (value == false and vim.startswith(name, 'keys.')) then
    return 'it must be a ' .. wanted
  elseif name == 'chat.side' and value ~= 'left' and value ~= 'right' then
    return 'it must be "left" or "right"'
  elseif name == 'chat.width' and value <= 0 then
    return 'it must be above 0'
  elseif value == '' or (name == 'cmd' and type(value[1]) ~= 'string') then
    return 'it must not be empty'
  end
end

---@param given table
---@param base table
---@param prefix string
---@param faults string[]
---@return table
local function merged(given, base, prefix, faults)
  local result = vim.deepcopy(base)
  for key, value in pairs(given) do
    local name = prefix .. tostring(key)
    local fault = fault_in(name, value, base[key])
    if fault then
      table.insert(faults, ('The option %s is ignored: %s.'):format(name, fault))
    else
      result[key] = (name == 'chat' or name == 'keys') and merged(value, base[key], name .. '.', faults) or value
    end
  end
  return result
end

---@return table # The option `settings`, with the model of the option `provider` first in its pool.
function M.server_settings()
  local provider, settings = M.options.provider, M.options.settings
  if not provider then
    return settings
  end
  local entry = type(provider) == 'table' and vim.deepcopy(provider) or { provider }
  entry.provider = table.remove(entry, 1)
  local others = type(settings.models) == 'table' and settings.models or {}
  return vim.tbl_extend('force', settings, { models = vim.list_extend({ entry }, others) })
end

---What was wrong with the last `setup()`.
---@type string[]
M.faults = {}

---A bad value costs only that option.
---@param given table
function M.set(given)
  M.faults = {}
  M.options = merged(given, defaults, '', M.faults)
  if #M.faults > 0 then
    vim.schedule(function()
      require('kognisant.ui.notify').warn(table.concat(M.faults, '\n'))
    end)
  end
end

return M
