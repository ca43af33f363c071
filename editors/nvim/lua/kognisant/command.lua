-- `:Kognisant` and its completion.
local kognisant = require('kognisant')

local M = {}

---@class kognisant.Subcommand
---@field run fun(argument: string?, lines: kognisant.LineRange?)
---@field choices? string[]
---@field takes_text? boolean

local SCOPES = { 'hunk', 'file', 'all' }

---@type table<string, kognisant.Subcommand>
local SUBCOMMANDS = {
  inline = { run = kognisant.inline, takes_text = true },
  chat = { run = kognisant.chat, takes_text = true },
  toggle = { run = kognisant.toggle },
  new = { run = kognisant.new_session },
  review = { run = kognisant.review },
  accept = { run = kognisant.accept, choices = SCOPES },
  reject = { run = kognisant.reject, choices = SCOPES },
  refine = { run = kognisant.refine, takes_text = true },
  check = { run = kognisant.check, takes_text = true },
  fix = { run = kognisant.fix, takes_text = true },
  jobs = { run = kognisant.jobs, takes_text = true, choices = { 'add', 'allow', 'release', 'run', 'stop' } },
  inspector = { run = kognisant.inspector },
  approve = { run = kognisant.approve, choices = { 'once', 'always', 'deny', 'accept' } },
  errors = { run = kognisant.fix_errors },
  stop = { run = kognisant.stop },
  sessions = { run = kognisant.sessions },
  rewind = { run = kognisant.rewind },
  rename = { run = kognisant.rename_session, takes_text = true },
  delete = { run = kognisant.delete_session },
  image = { run = kognisant.image, takes_text = true },
  commit = { run = kognisant.commit_message },
  models = { run = kognisant.models },
  trust = {
    run = function()
      local project, trust = require('kognisant.projects').current(), require('kognisant.server.trust')
      trust.ask(project.root)
      if not vim.uv.fs_stat(trust.config_file(project.root)) then
        require('kognisant.ui.notify').info('To trust the whole project, pipelines too: :Kognisant /trust')
      end
      project:sync_trust()
    end,
  },
  restart = {
    run = function()
      require('kognisant.projects').current().connection:restart()
    end,
  },
}

---@param call vim.api.keyset.create_user_command.command_args
function M.run(call)
  local notify = require('kognisant.ui.notify')
  local lines = call.range > 0 and { call.line1, call.line2 } or nil
  local name, rest = call.args:match('^(%S*)%s*(.-)%s*$')
  local subcommand = SUBCOMMANDS[name == '' and (lines and 'inline' or 'chat') or name]
  if vim.startswith(name, '/') then
    kognisant.chat(call.args)
  elseif not subcommand then
    notify.error((':Kognisant has no subcommand %s. To send a message, use inline or chat.'):format(name))
  elseif rest == '' or subcommand.takes_text or vim.list_contains(subcommand.choices or {}, rest) then
    subcommand.run(rest ~= '' and rest or nil, lines)
  else
    local choices = subcommand.choices and table.concat(subcommand.choices, ', ')
    notify.error((':Kognisant %s takes %s.'):format(name, choices and 'one of ' .. choices or 'no argument'))
  end
end

---@param lead string
---@param line string The command line up to the cursor.
---@return string[]
function M.complete(lead, line)
  local name, rest = line:match('K%a*%s+(%S+)%s+(.*)$')
  local words = vim.tbl_keys(SUBCOMMANDS)
  table.sort(words)
  if name == 'image' then
    return vim.fn.getcompletion(lead, 'file')
  elseif name then
    words = rest == lead and SUBCOMMANDS[name] and SUBCOMMANDS[name].choices or {}
  end
  return vim.tbl_filter(function(word)
    return vim.startswith(word, lead)
  end, words)
end

return M
