-- A commit message, written into the buffer that git has opened for it.
local notify = require('kognisant.ui.notify')
local turns = require('kognisant.turns')

local M = {}

---Puts it after whatever the user has typed, and before git's comments.
---@param buf integer
---@param lines string[]
local function insert(buf, lines)
  local typed = 0
  for number, line in ipairs(vim.api.nvim_buf_get_lines(buf, 0, -1, true)) do
    if vim.startswith(line, '#') then
      break
    end
    typed = line:find('%S') and number or typed
  end
  vim.api.nvim_buf_set_lines(buf, typed, typed, true, typed > 0 and vim.list_extend({ '' }, lines) or lines)
end

function M.write()
  local buf, project = vim.api.nvim_get_current_buf(), require('kognisant.projects').started()
  if not project then
    return
  end
  local function ignore() end
  local view = { message = '/commit-message', on_event = ignore, on_worker = ignore, on_tick = ignore }
  function view.on_end(_, result)
    local lines = require('kognisant.ui.text').lines(result.text)
    if result.status ~= 'completed' then
      notify.error(result.error or 'No commit message was written.')
    elseif vim.api.nvim_buf_is_loaded(buf) and vim.bo[buf].filetype == 'gitcommit' then
      insert(buf, lines)
    else
      vim.fn.setreg('"', lines, 'l')
      notify.info('The commit message is yanked: ' .. lines[1])
    end
  end
  notify.info('Writing a commit message…')
  turns.run(project, 'kognisant/turn', { message = '/commit-message' }, view)
end

return M
