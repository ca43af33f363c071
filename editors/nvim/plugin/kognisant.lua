-- Only declarations: every module loads on first use, so start-up stays short.
if vim.g.loaded_kognisant then
  return
end
vim.g.loaded_kognisant = true

if vim.fn.has('nvim-0.11') == 0 then
  vim.notify('Kognisant needs Neovim 0.11 or later.', vim.log.levels.ERROR)
  return
end

vim.api.nvim_create_user_command('Kognisant', function(call)
  require('kognisant.command').run(call)
end, {
  desc = 'Chat with the coding agent, or review what it proposes',
  nargs = '*',
  range = true,
  complete = function(lead, line, column)
    return require('kognisant.command').complete(lead, line:sub(1, column))
  end,
})

for name, call in pairs({
  ['inline'] = 'inline()',
  ['chat'] = 'chat()',
  ['toggle'] = 'toggle()',
  ['review'] = 'review()',
  ['accept'] = 'accept()',
  ['accept-hunk'] = 'accept("hunk")',
  ['accept-all'] = 'accept("all")',
  ['reject'] = 'reject()',
  ['reject-hunk'] = 'reject("hunk")',
  ['reject-all'] = 'reject("all")',
  ['refine'] = 'refine()',
  ['check'] = 'check()',
  ['fix'] = 'fix()',
  ['approve'] = 'approve()',
  ['errors'] = 'fix_errors()',
  ['stop'] = 'stop()',
  ['sessions'] = 'sessions()',
  ['models'] = 'models()',
}) do
  for _, mode in ipairs((name == 'inline' or name == 'chat') and { 'n', 'x' } or { 'n' }) do
    local keys = '<Cmd>lua require("kognisant").' .. call .. '<CR>'
    vim.api.nvim_set_keymap(mode, '<Plug>(kognisant-' .. name .. ')', keys, { noremap = true })
  end
end

---@param buf integer
local function attach_soon(buf)
  vim.schedule(function()
    require('kognisant.projects').attach(buf)
  end)
end

local function start_for_pipelines()
  vim.schedule(function()
    if vim.fn.finddir('.kognisant/pipelines', ';') ~= '' then
      require('kognisant.projects').start_here()
    end
  end)
end

local group = vim.api.nvim_create_augroup('kognisant', {})

-- Not `vim.filetype.add()`, whose module costs more to load than all of this file.
vim.api.nvim_create_autocmd({ 'BufReadPost', 'BufNewFile', 'BufFilePost' }, {
  group = group,
  pattern = '*.[sS][oO][vV]',
  command = 'setfiletype sov',
})

vim.api.nvim_create_autocmd({ 'VimEnter', 'DirChanged' }, {
  group = group,
  desc = 'Pipelines run even before a file is opened',
  callback = start_for_pipelines,
})

vim.api.nvim_create_autocmd({ 'BufReadPost', 'BufNewFile', 'BufFilePost', 'BufWritePost' }, {
  group = group,
  desc = 'Attach file buffers to the Kognisant server',
  callback = function(event)
    attach_soon(event.buf)
  end,
})

-- A plugin manager may load this after files have been opened.
if vim.v.vim_did_enter == 1 then
  vim.cmd('silent doautoall <nomodeline> kognisant BufReadPost')
  start_for_pipelines()
end
